/* An SM's L1: sectored and write-through, in whatever room shared memory leaves. */
#pragma once

#include "config/warmer.h"
#include "models/gpu.h"

enum { L1_WAYS = 4 };

typedef struct {
    uint32_t tag : 28, sectors : LINE_SECTORS;
    uint32_t filled_at; /* the low bits of the cycle */
} L1Line;

typedef struct {
    L1Line *lines; /* each set has its most recently used first */
    uint32_t set_count;
    uint32_t look_ups; /* in the SM's latest turn; only l1_warm_host heeds them */
} L1;

/* The bytes left for L1 once the driver has set aside room for `shared_bytes`. */
uint32_t l1_bytes_beside(const Gpu *gpu, uint32_t shared_bytes);

L1 l1_of_size(HostPool *pool, uint32_t bytes);

/* Asks for all the tags, if a fair part of them is likely to be wanted. */
void l1_warm_host(Warmer *warmer, const L1 *l1);

/* The first of the ways in which a line can be. */
L1Line *l1_set_of(const L1 *l1, uint64_t line);

/* The entry for a line, which takes the place of the least recently used if it is not there. */
L1Line *l1_claim(L1Line set[L1_WAYS], uint64_t line);

static inline void l1_fill(L1Line *line, uint32_t sectors, Cycle at)
{
    line->sectors = (line->sectors | sectors) & 15;
    line->filled_at = (uint32_t)at;
}

/* When the sectors of a line that has any are there, and `now` at the earliest. */
static inline Cycle l1_filled_at(const L1Line *line, Cycle now)
{
    enum { LONGEST_FILL = 1 << 24 };
    const uint32_t ahead = line->filled_at - (uint32_t)now;
    return now + (ahead < LONGEST_FILL ? ahead : 0);
}
