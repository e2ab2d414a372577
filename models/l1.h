/* An SM's L1: sectored and write-through, in whatever room shared memory leaves. */
#pragma once

#include "models/gpu.h"

enum { L1_WAYS = 4 };

typedef struct {
    uint32_t tag, sectors;
    Cycle filled_at;
} L1Line;

typedef struct {
    L1Line *lines; /* each set has its most recently used first */
    uint32_t set_count;
} L1;

/* The bytes left for L1 once the driver has set aside room for `shared_bytes`. */
uint32_t l1_bytes_beside(const Gpu *gpu, uint32_t shared_bytes);

L1 l1_of_size(uint32_t bytes);
void l1_clear(L1 *l1);

/* The entry for a line, which takes the place of the least recently used if it is not there. */
L1Line *l1_claim(L1 *l1, uint64_t line);
