/* Everything that a running kernel can observe, time apart: memory, and its place in the grid. */
#pragma once

#include "isa/exec/region.h"
#include "isa/exec/value.h"
#include "isa/program.h"
#include "models/tensor_memory.h"

/* Global memory, which lasts from one launch to the next. */
typedef struct {
    const LaunchFile *file;
    Region *buffers; /* in the file's order */
} GlobalMemory;

GlobalMemory global_memory_for(const LaunchFile *file);
void global_memory_clear(GlobalMemory *memory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GlobalMemory, global_memory_clear)

/* Bytes that are not known read as zero. */
GBytes *global_memory_contents(const GlobalMemory *memory, uint32_t buffer);

typedef enum {
    HALT_NONE,
    HALT_OUT_OF_BOUNDS,
    HALT_TRAP,
    HALT_CANNOT_TELL, /* the launch file does not say enough to go on */
} HaltKind;

typedef struct {
    HaltKind kind;
    uint32_t line;
    char *message;
} Halt;

enum { REMEMBERED_RESULTS = 1 << 13 };

/* A result that took all 32 lanes to work out. Every block works out the same few, over and over. */
typedef struct {
    const void *key;
    Value in[MAX_COMPUTE_SOURCES], out;
} Memo;

typedef struct {
    Cycle cycle;
    double nanoseconds;
} Instant;

typedef struct Stepper Stepper;

/* One launch. */
typedef struct {
    const Program *program;
    const Launch *launch;
    const Gpu *gpu;
    GlobalMemory *global;
    Region module_data, constants, parameters;
    ShapeTable *shapes;
    Memo *memos;
    GPtrArray *steppers;    /* all that were made, which it owns */
    HostPool *pool;         /* that they lie in; null until there is one */
    uint32_t shape_limit;   /* at which unused shapes are swept away */
    double *branch_credits; /* for each of the launch's branch shares */
    uint64_t changes;       /* counts atomics that changed memory */
    Instant now;            /* of the request being made; its issuer sets it */
    bool wants_details;     /* of each request */
    Halt halt;
} Machine;

Machine *machine_new(const Program *program, const Launch *launch, GlobalMemory *global, const Gpu *gpu);
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

/* Drops the shapes that no register holds any more. No Value may be held elsewhere meanwhile. */
void machine_sweep_shapes(Machine *machine);

/* The part of global memory that holds these bytes, or null. */
Region *machine_global_region(Machine *machine, uint64_t address, uint64_t size);

typedef struct BlockState {
    Dim3 id;
    uint32_t rank, sm;
    Region shared;
    struct BlockState *cluster; /* all the cluster's blocks, by rank */
    ColumnSet tensor_columns;   /* those that it has allocated */
    uint64_t cluster_number;
} BlockState;

/* `size` is that of a cluster, and `cluster` its number. */
Dim3 first_block_of(Dim3 grid, Dim3 size, uint64_t cluster);
Dim3 machine_first_block(const Machine *machine, uint64_t cluster);

/* Sets up the blocks of the launch's `index`th cluster; a block on its own is a cluster of one. */
void machine_place_cluster(const Machine *machine, uint64_t index, BlockState *blocks);
