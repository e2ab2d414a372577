/* One warp scheduler. It is told when each of its warps is ready and for which pipe, and says who issues
 * next. */
#pragma once

#include "models/pipes.h"

enum { MAX_SM_WARPS = 64 };

typedef struct {
    Cycle next; /* when it issues next, or NEVER; and below, who does */
    uint32_t pick;
    uint32_t last; /* who issued last */
    uint32_t count;
    SchedulingPolicy policy;
    Cycle free_at;
    Cycle pipe_free[PIPE_COUNT];
    uint8_t pipe[MAX_SM_WARPS]; /* warps are kept oldest first */
    Cycle ready[MAX_SM_WARPS];
} WarpScheduler;

static inline Cycle scheduler_earliest(const WarpScheduler *scheduler, uint32_t warp)
{
    const Cycle ready = MAX(scheduler->ready[warp], scheduler->free_at);
    return MAX(ready, scheduler->pipe_free[scheduler->pipe[warp]]);
}

/* Sets `next` and `pick`. */
void scheduler_choose(WarpScheduler *scheduler);

/* The younger warps each move down a place. */
void scheduler_remove(WarpScheduler *scheduler, uint32_t warp);
