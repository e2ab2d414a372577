#include "models/warp_scheduler.h"

/* A candidate is one number, so that the least wins: its cycle, then its rank under the policy, then its
 * place. */
enum { PLACE_BITS = 6, RANK_BITS = 2 };

void scheduler_choose(WarpScheduler *scheduler)
{
    const bool is_greedy = scheduler->policy != POLICY_ROUND_ROBIN;
    const uint32_t reversal = scheduler->policy == POLICY_GREEDY_YOUNGEST ? MAX_SM_WARPS - 1 : 0,
                   last = scheduler->last;
    uint64_t best = NEVER << (PLACE_BITS + RANK_BITS);
    for (uint32_t warp = 0; warp < scheduler->count; warp++) {
        const uint64_t rank = is_greedy ? warp != last : warp <= last;
        const uint64_t candidate =
            (scheduler_earliest(scheduler, warp) << RANK_BITS | rank) << PLACE_BITS | (warp ^ reversal);
        best = MIN(best, candidate);
    }
    scheduler->next = best >> (PLACE_BITS + RANK_BITS);
    scheduler->pick = (uint32_t)(best & low_bits(PLACE_BITS)) ^ reversal;
}

void scheduler_remove(WarpScheduler *scheduler, uint32_t warp)
{
    const size_t younger = --scheduler->count - warp;
    memmove(&scheduler->ready[warp], &scheduler->ready[warp + 1], younger * sizeof scheduler->ready[0]);
    memmove(&scheduler->pipe[warp], &scheduler->pipe[warp + 1], younger * sizeof scheduler->pipe[0]);
    scheduler->last = MAX_SM_WARPS;
}
