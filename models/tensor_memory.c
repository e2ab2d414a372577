#include "models/tensor_memory.h"

#include <math.h>

ColumnSet column_set(uint32_t first, uint32_t count)
{
    return low_bits((uint32_t)divide_up(first + count, COLUMN_UNIT)) & ~low_bits(first / COLUMN_UNIT);
}

bool columns_held(ColumnSet held, uint32_t first, uint32_t count)
{
    return first + count <= 8 * sizeof held * COLUMN_UNIT && !(column_set(first, count) & ~held);
}

bool columns_find(const Gpu *gpu, ColumnSet taken, uint32_t count, uint32_t *first)
{
    for (*first = 0; *first + count <= gpu->tcgen05.columns; *first += count)
        if (!(column_set(*first, count) & taken))
            return true;
    return false;
}

uint32_t tcgen05_columns(MatrixWork work)
{
    return work.is_folded ? work.n * work.m / TENSOR_LANES : work.n;
}

static uint32_t reading_cycles(const Gpu *gpu, uint32_t bytes)
{
    return (uint32_t)divide_up(bytes, gpu->shared.bytes_per_cycle);
}

/* A is read before the arithmetic starts, and B while it runs. The next MMA's A is read meanwhile. */
EngineJob engine_product(const Gpu *gpu, MatrixWork work)
{
    const uint32_t row_bytes = work.k * work.input_bits / 8;
    const uint32_t a_bytes = work.a_in_registers ? 0 : work.m * row_bytes >> work.is_sparse,
                   b_bytes = work.n * row_bytes >> work.is_of_pair;
    MatrixWork share = work;
    share.m = TENSOR_LANES / gpu->sm.schedulers;
    share.n = tcgen05_columns(work);
    const uint32_t arithmetic = (uint32_t)ceil(cycles_at_peak(gpu, share));
    return (EngineJob){ MAX(arithmetic, reading_cycles(gpu, a_bytes + b_bytes)), arithmetic,
                        reading_cycles(gpu, a_bytes) + arithmetic + gpu->tcgen05.mma_latency +
                            (work.is_of_pair ? gpu->tcgen05.pair_latency : 0),
                        a_bytes + b_bytes };
}

EngineJob engine_copy(const Gpu *gpu, uint32_t bytes, bool from_shared)
{
    const uint32_t cycles = reading_cycles(gpu, bytes);
    return (EngineJob){ cycles, 0, cycles + gpu->tcgen05.mma_latency, from_shared ? bytes : 0 };
}

TensorMemory tensor_memory_for(HostPool *pool, const Gpu *gpu)
{
    return (TensorMemory){ .waiting = queue_of_depth(pool, gpu->tcgen05.queue) };
}

void engine_run(TensorMemory *memory, SharedPort *shared, EngineJob job, Cycle start)
{
    memory->free_at = start + job.cycles;
    queue_push(&memory->waiting, memory->free_at);
    for (uint32_t quarter = 0; quarter < WARPGROUP_WARPS; quarter++)
        shared_port_feed_wgmma(shared, memory->free_at, job.cycles, job.shared_bytes / WARPGROUP_WARPS);
}

Cycle tensor_memory_access(TensorMemory *memory, const Gpu *gpu, uint32_t quarter, uint32_t bytes, Cycle now)
{
    Cycle *free_at = &memory->port_free[quarter];
    *free_at = MAX(now, *free_at) + divide_up(bytes, gpu->tcgen05.bytes_per_cycle);
    return *free_at + gpu->tcgen05.access_latency;
}
