/* Counts stalls for each warp of a block, over all blocks, and groups the warps by the code that they ran. */
#pragma once

#include "isa/program.h"
#include "sim/observer.h"

typedef struct RoleTally RoleTally;

RoleTally *role_tally_new(const Program *program, uint32_t warps_per_block);
void role_tally_free(RoleTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RoleTally, role_tally_free)

void role_tally_add(RoleTally *tally, const Issue *issues, size_t count);

void role_tally_merge(RoleTally *tally, const RoleTally *other);

typedef struct {
    const Operation *operations;
    uint64_t *issues; /* of each of those */
    uint64_t cycles[STALL_COUNT];
} WarpTally;

/* The counts of one warp of a block. */
WarpTally *role_tally_warp(RoleTally *tally, uint32_t warp);

/* Every run does this for every issue, so the issue loop calls it itself instead of announcing a batch. */
static inline void warp_tally_add(WarpTally *warp, const Issue *issue)
{
    warp->issues[issue->operation - warp->operations]++;
    warp->cycles[STALL_issuing]++;
    warp->cycles[STALL_dependency] += issue->stalled;
    warp->cycles[STALL_branch] += issue->branched;
    warp->cycles[issue->cause] += issue->waited;
    if (issue->throttled | issue->held | issue->passed_over) {
        warp->cycles[throttle_of(issue->operation->pipe)] += issue->throttled;
        warp->cycles[STALL_register_ports] += issue->held;
        warp->cycles[STALL_not_selected] += issue->passed_over;
    }
}

/* For issues that waited out nothing but stall counts: the caller adds to the count of each operation, and
 * then says how many there were in how many cycles. */
static inline uint64_t *warp_tally_issues_of(WarpTally *warp, const Operation *operation)
{
    return &warp->issues[operation - warp->operations];
}

static inline void warp_tally_add_streak(WarpTally *warp, uint64_t issues, uint64_t cycles)
{
    warp->cycles[STALL_issuing] += issues;
    warp->cycles[STALL_dependency] += cycles - issues;
}

typedef struct {
    uint64_t instructions, tensor_cycles;
    double flops;
} Work;

Work role_tally_work(const RoleTally *tally);

/* Appends to a GArray of Role. `prefix` goes before each name. */
void role_tally_report(const RoleTally *tally, const char *prefix, GArray *roles);
