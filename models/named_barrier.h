/* A barrier that warps arrive at and that resets when enough have: bar.sync's, and the cluster's. */
#pragma once

#include "models/gpu.h"

typedef struct {
    uint32_t arrived; /* warps */
    uint32_t votes;   /* threads, for bar.red */
    Cycle latest;     /* arrival; they are not always made in time order */
} WarpBarrier;

static inline void barrier_arrive(WarpBarrier *barrier, Cycle at, uint32_t votes)
{
    barrier->arrived++;
    barrier->votes += votes;
    barrier->latest = MAX(barrier->latest, at);
}

/* If `expected` warps are there, hands over the state as it was and starts afresh. */
static inline bool barrier_complete(WarpBarrier *barrier, uint32_t expected, WarpBarrier *outcome)
{
    if (barrier->arrived == 0 || barrier->arrived < expected)
        return false;
    *outcome = *barrier;
    *barrier = (WarpBarrier){ 0 };
    return true;
}
