/* An SM has left the host's cache by its next turn, so it is read in again during the turns before. Each turn
 * follows one more step of its pointers, which the turn before has read in. */
#include "sim/sm.h"

/* Where warps queue for a pipe, each scheduler gets to about one more of them for this many of the SM's
 * issues. */
enum { ISSUES_PER_WARP = 2 * MAX_SCHEDULERS };

static void warm_sm_itself(Warmer *warmer, const Chip *chip, const Sm *sm)
{
    const size_t warps = warp_slots(chip), on_core = divide_up(warps, MAX_SCHEDULERS);
    warm_soon(warmer, sm, offsetof(Sm, steppers) + warps * sizeof(Stepper *));
    warm_soon(warmer, sm->blocks, chip->blocks_per_sm * sizeof(Resident *));
    for (const SubCore *core = sm->cores; core < sm->cores + MAX_SCHEDULERS; core++) {
        warm_soon(warmer, core, offsetof(SubCore, scheduler.ready) + on_core * sizeof(Cycle));
        warm_soon(warmer, core->warps, on_core * sizeof(Warp *));
    }
}

/* It follows no pointer of the warp's, which is still cold. */
static void warm_warp(Warmer *warmer, const Sm *sm, const Warp *warp)
{
    const Chip *chip = sm->chip;
    const AsyncWork *async = &sm->async[warp - sm->warps];
    const Program *program = chip->program;
    warm_soon(warmer, warp, offsetof(Warp, counters) + program->counters * sizeof(Hold));
    stepper_warm_host(warmer, sm->steppers[warp - sm->warps], program);
    if (program_has(program, ACTION_mbarrier_test))
        warm_soon(warmer, &warp->wait, sizeof warp->wait);
    if (program_has(program, ACTION_async_copy))
        groups_warm_host(warmer, &async->copy_groups, chip->group_halvings);
    if (program_has(program, ACTION_wgmma))
        groups_warm_host(warmer, &async->wgmma_groups, chip->group_halvings);
}

/* Those that are due in this quantum, or may be woken in it. */
static void warm_ready_warps(Warmer *warmer, const Sm *sm, const SubCore *core)
{
    for (uint32_t place = 0; place < core->scheduler.count; place++)
        if (core->scheduler.ready[place] < sm->chip->until || core->scheduler.ready[place] >= NEVER)
            warm_warp(warmer, sm, core->warps[place]);
}

static void warm_warps_in_turn(Warmer *warmer, const Sm *sm, const SubCore *core)
{
    uint32_t place = core->scheduler.pick;
    for (uint64_t issues = 0; issues <= sm->working_issues; issues += ISSUES_PER_WARP) {
        warm_warp(warmer, sm, core->warps[place]);
        place = scheduler_next_in_block(&core->scheduler, place);
    }
}

/* Going by its last turn. Otherwise its warps queue for a pipe, and most that are ready will stay so. */
static bool most_warps_will_issue(const Sm *sm)
{
    return sm->working_issues >= warp_slots(sm->chip);
}

/* A unit that has been idle for a while is likely to stay so. */
static bool was_used_lately(const Chip *chip, double free_at)
{
    enum { LATELY_CYCLES = 2000 };
    return free_at + LATELY_CYCLES > cycle_as_real(chip->until);
}

static void warm_queues(Warmer *warmer, const Chip *chip, const Sm *sm)
{
    const Lsu *lsu = &sm->lsu;
    const bool passes_tags = was_used_lately(chip, lsu->tags_free);
    for (const SubCore *core = sm->cores; core < sm->cores + MAX_SCHEDULERS; core++) {
        if (was_used_lately(chip, core->feeder.free_at))
            queue_warm_host_whole(warmer, &core->feeder.shared_queue);
        if (was_used_lately(chip, cycle_as_real(core->tensor_free)))
            queue_warm_host_whole(warmer, &core->wgmmas);
        if (passes_tags)
            queue_warm_host_whole(warmer, &core->feeder.global_queue);
    }
    if (was_used_lately(chip, lsu->port.reads.free_at))
        queue_warm_host(warmer, &lsu->port.reads.credits);
    if (was_used_lately(chip, lsu->port.writes.free_at))
        queue_warm_host(warmer, &lsu->port.writes.credits);
    if (was_used_lately(chip, sm->tma.now))
        queue_warm_host(warmer, &sm->tma.in_flight);
    if (passes_tags)
        queue_warm_host(warmer, program_has(chip->program, ACTION_async_copy) ? &lsu->copies : &lsu->misses);
}

static void warm_parts_of_sm(Warmer *warmer, const Chip *chip, const Sm *sm)
{
    warm_queues(warmer, chip, sm);
    l1_warm_host(warmer, &sm->lsu.l1);
    for (const SubCore *core = sm->cores; core < sm->cores + MAX_SCHEDULERS; core++) {
        if (most_warps_will_issue(sm))
            warm_ready_warps(warmer, sm, core);
        else if (core->scheduler.next < chip->until)
            warm_warps_in_turn(warmer, sm, core);
    }
    for (uint32_t slot = 0; most_warps_will_issue(sm) && slot < chip->blocks_per_sm; slot++)
        if (sm->blocks[slot])
            warm_soon(warmer, sm->blocks[slot],
                      offsetof(Resident, barriers) + chip->program->barriers * sizeof(BlockBarrier));
    first_touch_warm_host(warmer, &sm->code);
    warm_soon(warmer, sm->events.heap, sm->events.count * sizeof(Event));
}

static void warm_parts_of_blocks(Warmer *warmer, const Chip *chip, const Sm *sm)
{
    for (uint32_t slot = 0; most_warps_will_issue(sm) && slot < chip->blocks_per_sm; slot++) {
        const Resident *block = sm->blocks[slot];
        if (block) {
            warm_soon(warmer, block->mbarriers, block->mbarrier_capacity * sizeof(BlockMbarrier));
            warm_soon(warmer, block->state, offsetof(BlockState, shared.buffer));
        }
    }
}

HOT_PATH void warm_turns_to_come(Chip *chip, const Sm *sm, const Sm *next, const Sm *after_next)
{
    Warmer *warmer = &chip->warmer;
    warm_the_rest(warmer);
    if (sm_next(sm) < chip->until)
        warm_parts_of_blocks(warmer, chip, sm);
    warm_sm_itself(warmer, chip, after_next);
    if (sm_next(next) < chip->until)
        warm_parts_of_sm(warmer, chip, next);
}
