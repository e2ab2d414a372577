/* How many blocks fit on an SM, by the rules of the CUDA occupancy calculator. */
#pragma once

#include "models/gpu.h"

typedef struct {
    uint32_t warps, registers_per_thread, barriers;
    uint32_t shared_bytes; /* with what the driver reserves */
} BlockNeeds;

typedef struct {
    uint32_t blocks;
    const char *limit; /* the resource that runs out first */
} Occupancy;

Occupancy occupancy_of(const Gpu *gpu, BlockNeeds needs);
