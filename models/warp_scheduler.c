#include "models/warp_scheduler.h"

enum { FEW_WARPS = 6 };

typedef struct {
    Cycle ready; /* by itself and its pipe */
    size_t warp;
} Candidate;

/* Looks at the warps in the policy's order, from `first` by `step` up to `end`. None can beat one that is
 * ready at once. */
static inline Candidate search(const WarpScheduler *scheduler, Candidate best, size_t first, size_t end,
                               size_t step)
{
    for (size_t warp = first; warp != end && best.ready > scheduler->free_at; warp += step) {
        const Cycle ready = scheduler_ready_with_pipe(scheduler, warp);
        best.warp = ready < best.ready ? warp : best.warp;
        best.ready = MIN(best.ready, ready);
    }
    return best;
}

/* The special-function unit serves the warp that has waited longest. Two warps that are both in a softmax
 * thus stay in step, where a greedy choice would push them apart. */
static void take_turns(WarpScheduler *scheduler)
{
    for (uint32_t warp = 0; warp < scheduler->count; warp++)
        if (scheduler->pipe[warp] == PIPE_SPECIAL &&
            scheduler->ready[warp] < scheduler->ready[scheduler->pick])
            scheduler->pick = warp;
}

/* Every warp counts as a contestant, which does no harm to a bound and spares the host a branch. */
static void note_rivals(WarpScheduler *scheduler)
{
    const Pipe contested =
        scheduler->pipe_free[PIPE_SHARED] > scheduler->pipe_free[PIPE_TENSOR] ? PIPE_SHARED : PIPE_TENSOR;
    const Cycle own = scheduler->ready[scheduler->pick], contested_free = scheduler->pipe_free[contested];
    Cycle others = NEVER, contestants = NEVER;
    scheduler->ready[scheduler->pick] = scheduler->pipe_free[contested] = NEVER;
    for (size_t warp = 0; warp < scheduler->count; warp++) {
        contestants = MIN(contestants, scheduler->ready[warp]);
        others = MIN(others, scheduler_ready_with_pipe(scheduler, warp));
    }
    scheduler->ready[scheduler->pick] = own;
    scheduler->pipe_free[contested] = contested_free;
    scheduler->rivals_from = others;
    scheduler->contestants_from = contestants;
    scheduler->contested = contested;
}

static void choose_by_warp(WarpScheduler *scheduler)
{
    const size_t count = scheduler->count, last = scheduler->last;
    const bool stays = last < count && scheduler->policy != POLICY_ROUND_ROBIN;
    Candidate best =
        stays ? (Candidate){ scheduler_ready_with_pipe(scheduler, last), last } : (Candidate){ NEVER, 0 };
    if (scheduler->policy == POLICY_GREEDY_YOUNGEST) {
        best = search(scheduler, best, count - 1, SIZE_MAX, SIZE_MAX);
    } else {
        const size_t first = !stays && last < count ? last + 1 : 0;
        best = search(scheduler, search(scheduler, best, first, count, 1), 0, first, 1);
    }
    scheduler->next = MAX(best.ready, scheduler->free_at);
    scheduler->pick = (uint32_t)best.warp;
    if (scheduler->next == scheduler->pipe_free[PIPE_SPECIAL] &&
        scheduler->pipe[scheduler->pick] == PIPE_SPECIAL)
        take_turns(scheduler);
}

/* A warp goes on while it can issue without a gap. Otherwise the oldest block that can issue does, and its
 * warps take turns, downwards. One number ranks a warp by all three, so the search has no branch. */
static void choose_by_block(WarpScheduler *scheduler)
{
    enum { PLACES = MAX_SM_WARPS };
    const size_t count = scheduler->count, last = scheduler->last;
    if (last < count && scheduler_ready_with_pipe(scheduler, last) <= scheduler->free_at) {
        scheduler->next = scheduler->free_at;
        scheduler->pick = (uint32_t)last;
        return;
    }
    const Cycle latest = UINT64_MAX / PLACES / PLACES;
    uint64_t best = UINT64_MAX;
    for (size_t warp = 0; warp < count; warp++) {
        const Cycle earliest = MIN(scheduler_earliest(scheduler, warp), latest);
        best = MIN(best, (earliest * PLACES + scheduler->elders[warp]) * PLACES + (last - 1 - warp) % PLACES);
    }
    const Cycle next = best / PLACES / PLACES;
    scheduler->next = next < latest ? next : NEVER;
    scheduler->pick = (uint32_t)((last - 1 - best) % PLACES);
}

static void note_ties(WarpScheduler *scheduler)
{
    scheduler->ties_won = scheduler->policy != POLICY_OLDEST_BLOCK || scheduler->pick == scheduler->eldest;
}

HOT_PATH void scheduler_choose(WarpScheduler *scheduler)
{
    if (scheduler->policy == POLICY_OLDEST_BLOCK)
        choose_by_block(scheduler);
    else
        choose_by_warp(scheduler);
    note_ties(scheduler);
    /* Among many warps that keep the scheduler busy, one is sure to be a rival at once. */
    if (scheduler->count > FEW_WARPS && scheduler->next <= scheduler->free_at)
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
        note_ties(scheduler);
    } else {
        scheduler_choose(scheduler);
    }
}

static void find_eldest(WarpScheduler *scheduler)
{
    uint32_t found = 0;
    for (uint32_t warp = 0; warp < scheduler->count; warp++)
        if (scheduler->elders[warp] == 0)
            scheduler->eldest = (uint8_t)(found++ ? MAX_SM_WARPS : warp);
}

uint32_t scheduler_add(WarpScheduler *scheduler, uint64_t older, uint64_t younger)
{
    const uint32_t place = scheduler->count++;
    scheduler->elders[place] = 0;
    for (uint32_t warp = 0; warp < place; warp++) {
        scheduler->elders[place] += (uint8_t)(older >> warp & 1);
        scheduler->elders[warp] += (uint8_t)(younger >> warp & 1);
    }
    find_eldest(scheduler);
    return place;
}

void scheduler_remove(WarpScheduler *scheduler, uint32_t warp)
{
    for (uint32_t other = 0; other < scheduler->count; other++)
        if (scheduler->elders[other] > scheduler->elders[warp])
            scheduler->elders[other]--;
    const size_t younger = --scheduler->count - warp;
    memmove(&scheduler->ready[warp], &scheduler->ready[warp + 1], younger * sizeof scheduler->ready[0]);
    memmove(&scheduler->pipe[warp], &scheduler->pipe[warp + 1], younger * sizeof scheduler->pipe[0]);
    memmove(&scheduler->elders[warp], &scheduler->elders[warp + 1], younger * sizeof scheduler->elders[0]);
    scheduler->last = MAX_SM_WARPS;
    find_eldest(scheduler);
}
