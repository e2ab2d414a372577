/* An SM's tensor memory, and the engine behind tcgen05, which drives all of the SM's tensor cores as one. */
#pragma once

#include "models/queue.h"
#include "models/shared_memory.h"
#include "models/tensor_core.h"

enum { TENSOR_LANES = 128, COLUMN_UNIT = 32 };

/* A bit for every COLUMN_UNIT columns. */
typedef uint64_t ColumnSet;

ColumnSet column_set(uint32_t first, uint32_t count);
bool columns_held(ColumnSet held, uint32_t first, uint32_t count);

/* The lowest free stretch that is aligned to its own size. False if there is none. */
bool columns_find(const Gpu *gpu, ColumnSet taken, uint32_t count, uint32_t *first);

/* What an MMA's accumulator takes. The engine goes column by column, however many lanes are used. */
uint32_t tcgen05_columns(MatrixWork work);

typedef struct {
    uint32_t cycles;        /* for which it holds the engine */
    uint32_t tensor_cycles; /* those in which the tensor cores work */
    uint32_t latency;       /* its start to the arrival of a commit behind it */
    uint32_t shared_bytes;
} EngineJob;

EngineJob engine_product(const Gpu *gpu, MatrixWork work);
EngineJob engine_copy(const Gpu *gpu, uint32_t bytes, bool from_shared);

typedef struct {
    Queue waiting;
    Cycle free_at;
    Cycle port_free[WARPGROUP_WARPS]; /* each quarter of the lanes has its own path to registers */
} TensorMemory;

TensorMemory tensor_memory_for(HostPool *pool, const Gpu *gpu);

/* Books a job at `start`, which is no earlier than `free_at`. */
void engine_run(TensorMemory *memory, SharedPort *shared, EngineJob job, Cycle start);

/* A load or store by one warp. Returns when it is complete. */
Cycle tensor_memory_access(TensorMemory *memory, const Gpu *gpu, uint32_t quarter, uint32_t bytes, Cycle now);
