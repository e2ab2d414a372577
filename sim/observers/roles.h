/* Counts stalls for each warp of a block, over all blocks, and groups the warps by the code that they ran. */
#pragma once

#include "isa/program.h"
#include "sim/observer.h"

typedef struct RoleTally RoleTally;

RoleTally *role_tally_new(const Program *program, uint32_t warps_per_block);
void role_tally_free(RoleTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RoleTally, role_tally_free)

/* Counts only which operations were issued. */
void role_tally_add(RoleTally *tally, const Issue *issues, size_t count);

void role_tally_merge(RoleTally *tally, const RoleTally *other);

/* Every run keeps these, so the issue loop adds to them itself instead of announcing a batch. */
typedef struct {
    uint64_t *issues;            /* of each operation */
    uint64_t waits[STALL_COUNT]; /* cycles, but for those of the issues and their stall counts */
} WarpTally;

/* The counts of one warp of a block. */
WarpTally *role_tally_warp(RoleTally *tally, uint32_t warp);

/* Adds all its cycles, by reason. */
void warp_tally_add_up(const WarpTally *warp, const Program *program, uint64_t cycles[STALL_COUNT]);

typedef struct {
    uint64_t instructions, tensor_cycles;
    double flops;
} Work;

Work role_tally_work(const RoleTally *tally);

/* Appends to a GArray of Role. `prefix` goes before each name. */
void role_tally_report(const RoleTally *tally, const char *prefix, GArray *roles);
