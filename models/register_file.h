/* The register file: how it is shared out, how fast it can be read, and the pool that setmaxnreg trades in.
 */
#pragma once

#include "models/gpu.h"

/* Registers per thread, rounded up to what a warp is really given. */
static inline uint32_t registers_allocated(const Gpu *gpu, uint32_t per_thread)
{
    return (uint32_t)(round_up((uint64_t)per_thread * WARP_SIZE, gpu->registers.allocation_unit) / WARP_SIZE);
}

/* One scheduler's read ports. ptxas is taken to spread operands over the banks as well as can be, so what is
 * left is their total bandwidth, with the few cycles' slack in which an instruction may read its operands. */
typedef struct {
    uint64_t per_cycle;
    uint64_t booked;   /* reads, counted from cycle 0 */
    uint64_t with_mma; /* the same with those of mmas, which take what the others leave */
} ReadPorts;

/* An instruction has three cycles in which to read, and the last must be left for the one after it. */
enum { READ_SLACK_CYCLES = 2 };

/* A running wgmma has the whole file for its accumulators for this long, and then leaves it for as long. */
enum { WGMMA_BURST_CYCLES = 16 };

static inline ReadPorts read_ports_for(const Gpu *gpu)
{
    return (ReadPorts){ (uint64_t)gpu->registers.banks * gpu->registers.ports, 0, 0 };
}

/* Books an instruction's reads, and returns the first cycle at which the next can issue. The scheduler's
 * wgmmas run until `wgmma_end`. */
static inline Cycle read_ports_book(ReadPorts *ports, Cycle now, uint32_t reads, Cycle wgmma_end)
{
    if (!reads)
        return now + 1;
    if (now < wgmma_end && (wgmma_end - now - 1) / WGMMA_BURST_CYCLES % 2)
        return now + (wgmma_end - now - 1) % WGMMA_BURST_CYCLES + 1 + READ_SLACK_CYCLES;
    ports->with_mma += reads;
    ports->booked = MAX(ports->booked, now * ports->per_cycle) + reads;
    if (G_LIKELY(ports->booked <= (now + READ_SLACK_CYCLES) * ports->per_cycle))
        return now + 1;
    return divide_up(ports->booked, ports->per_cycle) - READ_SLACK_CYCLES + 1;
}

/* The same for an mma, which holds up only the next mma. Returns the cycles until its reads are done. */
static inline uint32_t read_ports_book_mma(ReadPorts *ports, Cycle now, uint32_t reads)
{
    const uint64_t start = now * ports->per_cycle;
    ports->with_mma = MAX(ports->with_mma, start) + reads;
    return (uint32_t)(ports->with_mma - start) / (uint32_t)ports->per_cycle;
}

/* A block's spare registers per thread. Each scheduler has its own file, and a warpgroup has a warp in each.
 */
typedef struct {
    uint32_t spare[WARPGROUP_WARPS];
} RegisterPool;

/* Changes what a warp holds to `wanted`. False, and nothing changes, if the pool cannot pay. */
static inline bool pool_trade(RegisterPool *pool, uint32_t warp, uint32_t *held, uint32_t wanted)
{
    uint32_t *spare = &pool->spare[warp % WARPGROUP_WARPS];
    if (wanted > *held + *spare)
        return false;
    *spare = *spare + *held - wanted;
    *held = wanted;
    return true;
}
