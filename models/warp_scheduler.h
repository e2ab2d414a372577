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
    /* No warp but `pick` can issue before this cycle, nor before that pipe is free. */
    Cycle rivals_from;
    Pipe rivals_pipe;
    uint8_t ties_won; /* 1 if `pick` would go before any rival that is ready at the same time, or else 0 */
    Cycle pipe_free[PIPE_COUNT];
    uint8_t pipe[MAX_SM_WARPS];       /* warps are kept block by block, the oldest first */
    uint8_t block_ends[MAX_SM_WARPS]; /* for each, the place after its block's last */
    Cycle ready[MAX_SM_WARPS];
} WarpScheduler;

static inline Cycle scheduler_ready_with_pipe(const WarpScheduler *scheduler, size_t warp)
{
    return MAX(scheduler->ready[warp], scheduler->pipe_free[scheduler->pipe[warp]]);
}

static inline Cycle scheduler_earliest(const WarpScheduler *scheduler, size_t warp)
{
    return MAX(scheduler_ready_with_pipe(scheduler, warp), scheduler->free_at);
}

/* Whose turn comes after this warp's. */
static inline uint32_t scheduler_next_in_block(const WarpScheduler *scheduler, uint32_t warp)
{
    const bool is_first = warp == 0 || scheduler->block_ends[warp - 1] == warp;
    return (is_first ? scheduler->block_ends[warp] : warp) - 1;
}

/* Sets `next` and `pick`. It, or scheduler_offer, must follow whatever makes a warp ready sooner. */
void scheduler_choose(WarpScheduler *scheduler);

/* scheduler_choose, for when only this warp has changed, by being ready sooner. */
void scheduler_offer(WarpScheduler *scheduler, uint32_t warp);

static inline Cycle scheduler_rivals_ready_at(const WarpScheduler *scheduler)
{
    return MAX(scheduler->rivals_from, scheduler->pipe_free[scheduler->rivals_pipe]);
}

/* But for round robin, the warp that issued last goes on for as long as no other can take its turn. That is
 * sure to hold before this cycle. */
static inline Cycle scheduler_rivalled_at(const WarpScheduler *scheduler)
{
    return scheduler_rivals_ready_at(scheduler) + scheduler->ties_won;
}

/* For scheduler_choose_again alone: `pick` cannot issue until `own`, and a rival may be sooner. */
void scheduler_choose_rival(WarpScheduler *scheduler, Cycle own);

/* scheduler_choose under any policy but round robin, for when `pick` has issued and only it has changed: it
 * is now ready at this time and for this pipe. It seldom looks at the others. */
static inline void scheduler_choose_again(WarpScheduler *scheduler, Cycle ready, size_t pipe)
{
    const Cycle next = MAX(ready, scheduler->pipe_free[pipe]);
    if ((next <= scheduler->free_at || next < scheduler_rivalled_at(scheduler)) &&
        (pipe != PIPE_SPECIAL || scheduler->policy == POLICY_OLDEST_BLOCK))
        scheduler->next = MAX(next, scheduler->free_at);
    else
        scheduler_choose_rival(scheduler, next);
}

/* A new warp goes behind the others of its block, if there are any. The later warps each move a place, and
 * after either the scheduler must choose again. */
void scheduler_insert(WarpScheduler *scheduler, uint32_t place, bool starts_block);
void scheduler_remove(WarpScheduler *scheduler, uint32_t place);
