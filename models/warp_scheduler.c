#include "models/warp_scheduler.h"

enum { FEW_WARPS = 6 };

/* Whichever pipes they want: the control pipe is never busy, so it adds nothing to the bound. */
static inline void expect_rivals_from(WarpScheduler *scheduler, Cycle from)
{
    scheduler->rivals_from = from;
    scheduler->rivals_pipe = PIPE_CONTROL;
}

static inline Cycle soonest_rival(const WarpScheduler *scheduler)
{
    Cycle soonest = NEVER;
    for (size_t warp = 0; warp < scheduler->count; warp++)
        if (warp != scheduler->pick)
            soonest = MIN(soonest, scheduler_ready_with_pipe(scheduler, warp));
    return soonest;
}

static inline void note_ties(WarpScheduler *scheduler)
{
    const bool is_sole_eldest = scheduler->pick == 0 && scheduler->block_ends[0] == 1;
    scheduler->ties_won = is_sole_eldest || scheduler->policy != POLICY_OLDEST_BLOCK;
}

typedef struct {
    Cycle ready; /* by itself and its pipe */
    size_t warp;
} Candidate;

static inline Candidate sooner_of(const WarpScheduler *scheduler, Candidate best, size_t warp)
{
    const Cycle ready = scheduler_ready_with_pipe(scheduler, warp);
    return (Candidate){ MIN(best.ready, ready), ready < best.ready ? warp : best.warp };
}

/* Looks at the warps in the policy's order, from `first` by `step` up to `end`. None can beat one that is
 * ready at once. */
static inline Candidate search(const WarpScheduler *scheduler, Candidate best, size_t first, size_t end,
                               size_t step)
{
    for (size_t warp = first; warp != end && best.ready > scheduler->free_at; warp += step)
        best = sooner_of(scheduler, best, warp);
    return best;
}

/* The oldest block that can issue does. Within it, turns go downwards from the warp that issued last. Among
 * many warps, rivals are not worth a search. */
static inline void search_blocks(WarpScheduler *scheduler)
{
    const size_t last = scheduler->last;
    Candidate best = { NEVER, 0 };
    for (size_t first = 0, end = 0; first < scheduler->count && best.ready > scheduler->free_at;
         first = end) {
        end = scheduler->block_ends[first];
        size_t warp = last > first && last < end ? last : end, left = end - first;
        do {
            warp = (warp == first ? end : warp) - 1;
            best = sooner_of(scheduler, best, warp);
        } while (--left && best.ready > scheduler->free_at);
    }
    scheduler->next = MAX(best.ready, scheduler->free_at);
    scheduler->pick = (uint32_t)best.warp;
    expect_rivals_from(scheduler, 0);
}

/* The same for a few warps, in one pass without branches that finds the nearest rival too. Each warp is
 * ranked by one number: when it can issue, then its block, then its turn. */
static inline void rank_warps(WarpScheduler *scheduler)
{
    enum { TURNS = 8, RANKS_PER_CYCLE = TURNS * TURNS };
    G_STATIC_ASSERT((int)FEW_WARPS < TURNS && MAX_SM_WARPS % TURNS == 0);
    const size_t before_last = scheduler->last - 1;
    uint64_t first = NEVER * RANKS_PER_CYCLE, second = first;
    for (size_t warp = 0; warp < scheduler->count; warp++) {
        const uint64_t rank = scheduler_earliest(scheduler, warp) * RANKS_PER_CYCLE +
                              scheduler->block_ends[warp] * TURNS + (before_last - warp) % TURNS;
        second = MIN(second, MAX(first, rank));
        first = MIN(first, rank);
    }
    scheduler->next = first / RANKS_PER_CYCLE;
    scheduler->pick = scheduler->next < NEVER ? (before_last - first) % TURNS : 0;
    expect_rivals_from(scheduler, second / RANKS_PER_CYCLE);
}

/* A warp first goes on for as long as it can issue without a gap. */
static inline void choose_by_block(WarpScheduler *scheduler)
{
    const uint32_t last = scheduler->last;
    if (last < scheduler->count && scheduler_ready_with_pipe(scheduler, last) <= scheduler->free_at) {
        scheduler->next = scheduler->free_at;
        scheduler->pick = last;
        expect_rivals_from(scheduler, 0);
    } else if (scheduler->count > FEW_WARPS) {
        search_blocks(scheduler);
    } else {
        rank_warps(scheduler);
    }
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
    const bool is_crowded = count > FEW_WARPS && scheduler->next <= scheduler->free_at;
    expect_rivals_from(scheduler, is_crowded ? 0 : soonest_rival(scheduler));
}

HOT_PATH void scheduler_choose(WarpScheduler *scheduler)
{
    if (scheduler->policy != POLICY_OLDEST_BLOCK)
        choose_by_warp(scheduler);
    else
        choose_by_block(scheduler);
    note_ties(scheduler);
}

/* Most GEMMs have two warps here, which hand the tensor pipe back and forth. Each use of the rival's pipe
 * puts it off again, so with that pipe the bound stays exact. */
static inline void choose_between_two(WarpScheduler *scheduler, Cycle own)
{
    const uint32_t other = scheduler->pick ^ 1;
    const Cycle theirs = scheduler_earliest(scheduler, other);
    const bool stays = own < theirs + scheduler->ties_won;
    scheduler->next = MIN(own, theirs);
    const uint32_t rival = stays ? other : scheduler->pick;
    scheduler->pick = rival ^ 1;
    scheduler->rivals_from = scheduler->ready[rival];
    scheduler->rivals_pipe = scheduler->pipe[rival];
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
        expect_rivals_from(scheduler, MIN(scheduler_rivals_ready_at(scheduler), earliest));
    } else if (earliest < scheduler->next) {
        expect_rivals_from(scheduler, scheduler->next);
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
