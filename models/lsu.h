/* The load/store unit. Each scheduler queues its memory instructions and feeds them, in order, to the SM's
 * one shared-memory port and, for global memory, through the L1's tags to the crossbar. */
#pragma once

#include "models/coalescer.h"
#include "models/crossbar.h"
#include "models/l1.h"
#include "models/queue.h"
#include "models/shared_memory.h"

/* One scheduler's end of it. */
typedef struct {
    Queue shared_queue, global_queue;
    double free_at; /* its path to and from the register file */
} LsuFeeder;

typedef struct {
    const Gpu *gpu;
    Coalescer *coalescer; /* only a memo, so all SMs use one */
    SharedPort shared;
    SmPort port;
    L1 l1;
    Queue misses, copies; /* cp.async that bypasses L1 lands in shared memory, and holds no line */
    Queue at_tags;        /* those copies, until their lines have been looked up */
    double tags_free, remote_free;
} Lsu;

LsuFeeder lsu_feeder_for(HostPool *pool, const Gpu *gpu);
Lsu lsu_for(HostPool *pool, const Gpu *gpu, Coalescer *coalescer, SmPort port, uint32_t shared_bytes_in_use);

typedef enum { LSU_LOAD, LSU_STORE, LSU_ATOMIC, LSU_COPY, LSU_PREFETCH } LsuKind;

typedef struct {
    LsuKind kind;
    const WarpAccess *access;
    const WarpAccess *shared_side; /* LSU_COPY */
    bool is_matrix, is_remote, is_local, bypasses_l1;
    uint32_t prefetch_bytes;
} LsuJob;

typedef struct {
    Cycle left; /* when the unit had read its operands and passed it on */
    Cycle done; /* when its result is there, or its write has been taken */
} LsuTimes;

/* Shared memory's latency is that of one word a lane. A result of `bytes` takes this much longer to write
 * back. */
static inline uint32_t lsu_writing_cycles(const Gpu *gpu, uint32_t bytes)
{
    return (MAX(bytes, LINE_BYTES) - LINE_BYTES) / gpu->lsu.load_bytes_per_cycle;
}

/* What an access to shared memory takes, whenever it is made. */
typedef struct {
    double feeding_cycles;
    uint32_t wavefronts, latency;
    uint32_t remote_bytes; /* that go to or come from another SM */
} SharedCost;

SharedCost lsu_shared_cost(const Lsu *lsu, const LsuJob *job);
LsuTimes lsu_shared(Lsu *lsu, LsuFeeder *feeder, const SharedCost *cost, Cycle now);
LsuTimes lsu_global(Lsu *lsu, LsuFeeder *feeder, const LsuJob *job, Cycle now);
LsuTimes lsu_shuffle(Lsu *lsu, LsuFeeder *feeder, Cycle now);
