/* Writing a warp's accumulators to global memory. They pass through shared memory a piece of 16 rows at a
 * time, so that whole lines leave the SM. Each warp has its own buffers and waits for no other. */
#pragma once

#include "workloads/parts/kernel.h"

/* A warp holds its results as blocks of 16 x 8, in $acc0 and up, row of blocks after row of blocks. Of each,
 * lane 4g + t has columns 2t and 2t + 1 of row g, then those of row g + 8. */
enum { BLOCK_ROWS = 16, BLOCK_COLUMNS = 8, BLOCK_REGISTERS = 4, WGMMA_ROWS = WARPGROUP_WARPS * BLOCK_ROWS };

typedef struct {
    uint32_t m_blocks, n_blocks;
    uint32_t m_stride; /* rows from one block to the one below */
} Accumulators;

static inline uint32_t accumulator_index(const Accumulators *acc, uint32_t m_block, uint32_t n_block)
{
    return (m_block * acc->n_blocks + n_block) * BLOCK_REGISTERS;
}

static inline uint32_t accumulator_count(const Accumulators *acc)
{
    return accumulator_index(acc, acc->m_blocks, 0);
}

typedef struct {
    Matrix matrix;
    Accumulators acc;
    bool by_tma;
    uint32_t offset, buffers; /* in the block's shared memory; pieces that a warp can have on their way */
} Store;

/* Takes as many buffers as are useful and fit `room` bytes, but one at least. Returns the bytes taken. */
uint32_t store_take_buffers(Store *store, uint32_t warps, uint32_t room);

void store_pass_matrix(Kernel *kernel, const Store *store);

/* Writes the accumulators with their first element at $out_row, $out_column and, if layered, $layer. */
void store_write(Ptx *p, const Store *store);

/* Must run before the block ends. */
void store_finish(Ptx *p, const Store *store);
