/* When a warp can issue its next operation, and what holds it until then. */
#include "sim/sm.h"

void warp_delay(Warp *warp, Cycle until, Stall cause)
{
    warp->blocked = MAX(warp->blocked, hold_until(until, cause));
}

void warp_suspend(Warp *warp, Stall cause)
{
    warp->is_waiting = true;
    warp->core->waiting_warps++;
    warp->cause = (uint8_t)cause;
    warp->core->scheduler.ready[warp->place] = NEVER;
}

void warp_set_counter(Warp *warp, const Operation *operation, Cycle until, Stall cause)
{
    warp->counters[operation->counter] = MAX(warp->counters[operation->counter], hold_until(until, cause));
}

/* When it can issue again, if `hold` is all that holds it besides its last issue. */
static inline Cycle ready_after(const Warp *warp, Hold hold)
{
    return MAX(warp->due, hold_end(hold));
}

static inline Cycle find_ready_time(SubCore *core, Warp *warp, const Operation *operation)
{
    Hold hold = warp->blocked;
    FOR_EACH_BIT (counter, operation->waits)
        hold = MAX(hold, warp->counters[counter]);
    const Cycle ready = core->scheduler.ready[warp->place] = ready_after(warp, hold);
    warp->cause = (uint8_t)hold;
    return ready;
}

RARE static void leave_for_exit(Warp *warp)
{
    warp_delay(warp, warp->stores_sent, STALL_drain);
    await_bulk_stores(warp, warp->async->bulk_groups.open, STALL_drain);
}

Cycle warp_take_up(SubCore *core, Warp *warp, const Operation *operation)
{
    const size_t pipe = operation->pipe;
    const Cycle now = warp->issued_at + 1;
    warp->operation = operation;
    warp->throttle_mark = core->pipe_blocked[pipe] - (MAX(core->scheduler.pipe_free[pipe], now) - now);
    core->scheduler.pipe[warp->place] = (uint8_t)pipe;
    if (operation->snags & SNAG_HOLDS) {
        if (operation->fetch)
            warp_delay(warp, first_touch(core->code, operation->fetch, ready_after(warp, warp->blocked)),
                       STALL_instruction_fetch);
        if (G_UNLIKELY(operation->action == ACTION_exit)) {
            leave_for_exit(warp);
            if (warp->is_waiting)
                return NEVER;
        }
    }
    return find_ready_time(core, warp, operation);
}

/* Instructions are prefetched in a straight line, so a target far ahead is slower to come, and slower yet the
 * first time. */
static void jump(Warp *warp, const Operation *from, const Operation *to, const Gpu *gpu)
{
    const bool is_far = to - from > gpu->fetch.code_bytes / INSTRUCTION_BYTES;
    const uint32_t cycles =
        MIN(gpu->pipes.taken_latency + (is_far ? gpu->fetch.far_jump_latency : 0), UINT8_MAX);
    warp->branched = (uint8_t)cycles;
    warp->due += cycles;
    warp->tally->waits[STALL_branch] += cycles;
    if (is_far && to->fetch)
        first_touch(warp->core->code, to->fetch,
                    ready_after(warp, warp->blocked) + gpu->fetch.jump_miss_latency);
}

const Operation *warp_follow(Warp *warp, const Operation *done, const Gpu *gpu)
{
    const Operation *next = stepper_next(warp->stepper, done);
    if (next != done + 1 && next->action != ACTION_exit)
        jump(warp, done, next, gpu);
    return next;
}

RARE void warp_begin(Warp *warp, const Operation *operation)
{
    warp_take_up(warp->core, warp, operation);
    scheduler_choose(&warp->core->scheduler);
}

void warp_reconsider(Warp *warp)
{
    if (!warp->is_waiting) {
        find_ready_time(warp->core, warp, warp->operation);
        scheduler_offer(&warp->core->scheduler, warp->place);
    }
}

HOT_PATH void warp_resume(Warp *warp, Cycle at)
{
    const Operation *operation = warp->operation;
    SubCore *core = warp->core;
    warp->is_waiting = false;
    core->waiting_warps--;
    warp_delay(warp, at, warp->cause);
    if (operation->action == ACTION_exit)
        find_ready_time(core, warp, operation);
    else
        warp_take_up(core, warp, warp_follow(warp, operation, warp->block->sm->chip->gpu));
    scheduler_offer(&core->scheduler, warp->place);
}

void block_pipe(SubCore *core, Pipe pipe, Cycle now, Cycle until)
{
    if (until > MAX(now + 1, core->scheduler.pipe_free[pipe])) {
        core->pipe_blocked[pipe] += until - MAX(now + 1, core->scheduler.pipe_free[pipe]);
        core->pipe_taken_at[pipe] = now;
        core->scheduler.pipe_free[pipe] = until;
    }
}
