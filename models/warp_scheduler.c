#include "models/warp_scheduler.h"

enum { FEW_WARPS = 6 };

/* Every warp counts as a contestant, which does no harm to a bound and spares the host a branch. */
static inline void note_rivals(WarpScheduler *scheduler)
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

static inline void note_ties(WarpScheduler *scheduler)
{
    const bool is_sole_eldest = scheduler->pick == 0 && scheduler->block_ends[0] == 1;
    scheduler->ties_won = is_sole_eldest || scheduler->policy != POLICY_OLDEST_BLOCK;
}

/* Of the warps of this block that can issue by `next`, the one whose turn comes first. Turns go downwards. */
static inline uint32_t first_in_turn(const WarpScheduler *scheduler, size_t first, size_t end)
{
    size_t warp = scheduler->last > first && scheduler->last < end ? scheduler->last : end;
    do
        warp = (warp == first ? end : warp) - 1;
    while (scheduler_ready_with_pipe(scheduler, warp) > scheduler->next);
    return (uint32_t)warp;
}

/* The oldest block that can issue does. */
static inline void search_blocks(WarpScheduler *scheduler)
{
    Cycle soonest = NEVER;
    size_t eldest = 0;
    for (size_t first = 0, end = 0; first < scheduler->count && soonest > scheduler->free_at; first = end) {
        Cycle own = NEVER;
        end = scheduler->block_ends[first];
        for (size_t warp = first; warp < end; warp++)
            own = MIN(own, scheduler_ready_with_pipe(scheduler, warp));
        eldest = own < soonest ? first : eldest;
        soonest = MIN(soonest, own);
    }
    scheduler->next = MAX(soonest, scheduler->free_at);
    scheduler->pick = soonest < NEVER ? first_in_turn(scheduler, eldest, scheduler->block_ends[eldest]) : 0;
}

/* A warp first goes on for as long as it can issue without a gap. Among many, rivals are not worth a search.
 */
static inline void choose_by_block(WarpScheduler *scheduler, bool has_many)
{
    const uint32_t last = scheduler->last;
    if (last < scheduler->count && scheduler_ready_with_pipe(scheduler, last) <= scheduler->free_at) {
        scheduler->next = scheduler->free_at;
        scheduler->pick = last;
    } else {
        search_blocks(scheduler);
    }
    if (has_many)
        scheduler->rivals_from = 0;
    else
        note_rivals(scheduler);
}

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

/* The policies that know nothing of blocks. */
static inline void choose_by_warp(WarpScheduler *scheduler)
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
    /* Among many warps that keep the scheduler busy, one is sure to be a rival at once. */
    if (count > FEW_WARPS && scheduler->next <= scheduler->free_at)
        scheduler->rivals_from = 0;
    else
        note_rivals(scheduler);
}

HOT_PATH void scheduler_choose(WarpScheduler *scheduler)
{
    if (scheduler->policy != POLICY_OLDEST_BLOCK)
        choose_by_warp(scheduler);
    else if (scheduler->count > FEW_WARPS)
        choose_by_block(scheduler, true);
    else
        choose_by_block(scheduler, false);
    note_ties(scheduler);
}

/* Most GEMMs have two warps here, which hand the tensor pipe back and forth. The rival's pipe is then the
 * contested one, whichever it is, and the bound is exact. */
static inline void choose_between_two(WarpScheduler *scheduler, Cycle own)
{
    const uint32_t other = scheduler->pick ^ 1;
    const Cycle theirs = scheduler_earliest(scheduler, other);
    const bool stays = own < theirs + scheduler->ties_won;
    scheduler->next = MIN(own, theirs);
    const uint32_t rival = stays ? other : scheduler->pick;
    scheduler->pick = rival ^ 1;
    scheduler->rivals_from = NEVER;
    scheduler->contestants_from = scheduler->ready[rival];
    scheduler->contested = scheduler->pipe[rival];
    note_ties(scheduler);
}

void scheduler_choose_rival(WarpScheduler *scheduler, Cycle own)
{
    if (scheduler->count == 2 && scheduler->policy == POLICY_OLDEST_BLOCK)
        choose_between_two(scheduler, own);
    else
        scheduler_choose(scheduler);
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

static void move_warp(WarpScheduler *scheduler, uint32_t to, uint32_t from)
{
    scheduler->ready[to] = scheduler->ready[from];
    scheduler->pipe[to] = scheduler->pipe[from];
    scheduler->block_ends[to] = scheduler->block_ends[from];
}

void scheduler_insert(WarpScheduler *scheduler, uint32_t place, bool starts_block)
{
    for (uint32_t later = scheduler->count++; later > place; later--)
        move_warp(scheduler, later, later - 1);
    scheduler->block_ends[place] = (uint8_t)place;
    for (uint32_t warp = starts_block ? place : 0; warp < scheduler->count; warp++)
        if (scheduler->block_ends[warp] >= place)
            scheduler->block_ends[warp]++;
    scheduler->last += scheduler->last >= place && scheduler->last < MAX_SM_WARPS;
}

void scheduler_remove(WarpScheduler *scheduler, uint32_t place)
{
    scheduler->count--;
    for (uint32_t later = place; later < scheduler->count; later++)
        move_warp(scheduler, later, later + 1);
    for (uint32_t warp = 0; warp < scheduler->count; warp++)
        if (scheduler->block_ends[warp] > place)
            scheduler->block_ends[warp]--;
    scheduler->last = MAX_SM_WARPS;
}
