#include "models/warp_scheduler.h"

enum { FEW_WARPS = 6 };

/* Looks at the warps in the policy's order, from `first` on by `step`. None can beat one that is ready at
 * once. */
static inline void search(WarpScheduler *scheduler, uint32_t first, uint32_t count, int32_t step)
{
    Cycle next = scheduler->next;
    uint32_t pick = scheduler->pick;
    for (uint32_t warp = first; count-- && next > scheduler->free_at; warp += (uint32_t)step) {
        const Cycle earliest = scheduler_earliest(scheduler, warp);
        pick = earliest < next ? warp : pick;
        next = MIN(next, earliest);
    }
    scheduler->next = next;
    scheduler->pick = pick;
}

/* The special-function unit serves the warp that has waited longest, whatever the policy. Two warps that are
 * both in a softmax thus stay in step, where a greedy choice would push them apart. */
static void take_turns(WarpScheduler *scheduler)
{
    for (uint32_t warp = 0; warp < scheduler->count; warp++)
        if (scheduler->pipe[warp] == PIPE_SPECIAL &&
            scheduler->ready[warp] < scheduler->ready[scheduler->pick])
            scheduler->pick = warp;
}

static void note_rivals(WarpScheduler *scheduler)
{
    const Pipe contested =
        scheduler->pipe_free[PIPE_SHARED] > scheduler->pipe_free[PIPE_TENSOR] ? PIPE_SHARED : PIPE_TENSOR;
    Cycle others = NEVER, contestants = NEVER;
    for (size_t warp = 0; warp < scheduler->count; warp++) {
        const Cycle ready = warp == scheduler->pick ? NEVER : scheduler->ready[warp];
        if (scheduler->pipe[warp] == contested)
            contestants = MIN(contestants, ready);
        else
            others = MIN(others, MAX(ready, scheduler->pipe_free[scheduler->pipe[warp]]));
    }
    scheduler->rivals_from = others;
    scheduler->contestants_from = contestants;
    scheduler->contested = contested;
}

HOT_PATH void scheduler_choose(WarpScheduler *scheduler)
{
    const uint32_t count = scheduler->count, last = scheduler->last;
    const bool stays = last < count && scheduler->policy != POLICY_ROUND_ROBIN;
    scheduler->next = stays ? scheduler_earliest(scheduler, last) : NEVER;
    scheduler->pick = last;
    if (scheduler->policy == POLICY_GREEDY_YOUNGEST) {
        search(scheduler, count - 1, count, -1);
    } else {
        const uint32_t first = !stays && last < count ? last + 1 : 0;
        search(scheduler, first, count - first, 1);
        search(scheduler, 0, first, 1);
    }
    if (scheduler->next == scheduler->pipe_free[PIPE_SPECIAL] &&
        scheduler->pipe[scheduler->pick] == PIPE_SPECIAL)
        take_turns(scheduler);
    /* Among many warps that keep the scheduler busy, one is sure to be a rival at once. */
    if (count > FEW_WARPS && scheduler->next <= scheduler->free_at)
        scheduler->rivals_from = 0;
    else
        note_rivals(scheduler);
}

void scheduler_offer(WarpScheduler *scheduler, uint32_t warp)
{
    const Cycle earliest = scheduler_earliest(scheduler, warp);
    if (earliest > scheduler->next) {
        scheduler->rivals_from = MIN(scheduler->rivals_from, earliest);
    } else if (earliest < scheduler->next) {
        scheduler->rivals_from = scheduler->next;
        scheduler->contestants_from = NEVER;
        scheduler->next = earliest;
        scheduler->pick = warp;
    } else {
        scheduler_choose(scheduler);
    }
}

void scheduler_remove(WarpScheduler *scheduler, uint32_t warp)
{
    const size_t younger = --scheduler->count - warp;
    memmove(&scheduler->ready[warp], &scheduler->ready[warp + 1], younger * sizeof scheduler->ready[0]);
    memmove(&scheduler->pipe[warp], &scheduler->pipe[warp + 1], younger * sizeof scheduler->pipe[0]);
    scheduler->last = MAX_SM_WARPS;
}
