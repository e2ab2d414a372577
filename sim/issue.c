/* The issue loop. Nothing ticks: each scheduler knows when it issues next, and the soonest goes first. */
#include "sim/sm.h"

void announce_issues(Chip *chip)
{
    ANNOUNCE(chip, on_issues, chip->issues, chip->issue_count);
    chip->issue_count = 0;
}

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
    return MAX(warp->issued_at + 1 + warp->stalled + warp->branched, hold_end(hold));
}

static inline void find_ready_time(Warp *warp)
{
    Hold hold = warp->blocked;
    FOR_EACH_BIT (counter, warp->operation->waits)
        hold = MAX(hold, warp->counters[counter]);
    warp->cause = (uint8_t)hold;
    warp->core->scheduler.ready[warp->place] = ready_after(warp, hold);
}

RARE static void leave_for_exit(Warp *warp)
{
    warp_delay(warp, warp->stores_sent, STALL_drain);
    await_bulk_stores(warp, warp->bulk_groups.open, STALL_drain);
}

static inline void take_up(Warp *warp, const Operation *operation)
{
    SubCore *core = warp->core;
    const Cycle pipe_free = core->scheduler.pipe_free[operation->pipe], now = warp->issued_at + 1;
    warp->operation = operation;
    warp->throttle_mark = core->pipe_blocked[operation->pipe] - (MAX(pipe_free, now) - now);
    core->scheduler.pipe[warp->place] = operation->pipe;
    if (operation->action == ACTION_wgmma)
        warp_delay(warp, groups_awaited(&warp->wgmmas, warp->block->sm->chip->gpu->tensor.wgmma_queue - 1),
                   STALL_wgmma_queue);
    if (operation->fetch) {
        const Cycle wanted = ready_after(warp, warp->blocked);
        warp_delay(warp, first_touch(core->code, operation->fetch, wanted), STALL_instruction_fetch);
    }
    if (G_UNLIKELY(operation->action == ACTION_exit)) {
        leave_for_exit(warp);
        if (warp->is_waiting)
            return;
    }
    find_ready_time(warp);
}

/* Instructions are prefetched in a straight line, so a target far ahead is slower to come, and slower yet the
 * first time. */
static void jump(Warp *warp, const Operation *from, const Operation *to, const Gpu *gpu)
{
    const bool is_far = to - from > gpu->fetch.code_bytes / INSTRUCTION_BYTES;
    warp->branched =
        (uint8_t)MIN(gpu->pipes.taken_latency + (is_far ? gpu->fetch.far_jump_latency : 0), UINT8_MAX);
    if (is_far && to->fetch)
        first_touch(warp->core->code, to->fetch,
                    ready_after(warp, warp->blocked) + gpu->fetch.jump_miss_latency);
}

static inline void move_on(Warp *warp, const Operation *done, const Operation *next, const Gpu *gpu)
{
    warp->branched = 0;
    if (next != done + 1 && next->action != ACTION_exit)
        jump(warp, done, next, gpu);
    take_up(warp, next);
}

RARE void warp_begin(Warp *warp, const Operation *operation)
{
    take_up(warp, operation);
    scheduler_choose(&warp->core->scheduler);
}

void warp_reconsider(Warp *warp)
{
    if (!warp->is_waiting) {
        find_ready_time(warp);
        scheduler_offer(&warp->core->scheduler, warp->place);
    }
}

HOT_PATH void warp_resume(Warp *warp, Cycle at)
{
    const Operation *operation = warp->operation;
    warp->is_waiting = false;
    warp->core->waiting_warps--;
    warp_delay(warp, at, warp->cause);
    if (operation->action == ACTION_exit)
        find_ready_time(warp);
    else
        move_on(warp, operation, stepper_next(warp->stepper, operation), warp->block->sm->chip->gpu);
    scheduler_offer(&warp->core->scheduler, warp->place);
}

/* Of the cycles that a ready warp spent not issuing, those in which its pipe refused work. The last refusal
 * is known exactly; before it, the pipe is taken to have been as busy as it was since the warp's previous
 * issue. */
static uint32_t throttled_part(const SubCore *core, const Warp *warp, Cycle ready, Cycle now)
{
    const uint32_t pipe = warp->operation->pipe;
    const Cycle from = MAX(core->pipe_taken_at[pipe] + 1, ready), to = core->scheduler.pipe_free[pipe];
    const uint64_t exact = to > from ? to - from : 0,
                   blocked = core->pipe_blocked[pipe] - warp->throttle_mark;
    if (exact == now - ready || blocked <= exact)
        return (uint32_t)exact;
    const float share = (float)(int64_t)(blocked - exact) / (float)(int64_t)(now - warp->issued_at - exact);
    return (uint32_t)exact + (uint32_t)((float)(int64_t)(now - ready - exact) * MIN(share, 1) + 0.5F);
}

RARE static void tell_of_issue(Chip *chip, const Issue *issue)
{
    /* Not when the batch fills, so that an issue is never told before what its request did. */
    if (chip->issue_count == ISSUE_BATCH)
        announce_issues(chip);
    chip->issues[chip->issue_count++] = *issue;
}

static inline void record_issue(Sm *sm, const SubCore *core, const Warp *warp, Cycle now, bool is_observed)
{
    const Cycle ready = core->scheduler.ready[warp->place];
    Issue issue = { warp->operation,
                    now,
                    (uint16_t)sm->id,
                    warp->slot,
                    warp->index,
                    warp->cause,
                    warp->stalled,
                    warp->branched,
                    (uint32_t)(ready - warp->issued_at - 1) - warp->stalled - warp->branched,
                    0,
                    0,
                    0 };
    if (now > ready) {
        issue.throttled = throttled_part(core, warp, ready, now);
        const uint32_t rest = (uint32_t)(now - ready) - issue.throttled;
        issue.held = (uint32_t)MIN(rest, core->scheduler.free_at - core->issued_at - 1);
        issue.passed_over = rest - issue.held;
    }
    warp_tally_add(warp->tally, &issue);
    if (is_observed)
        tell_of_issue(sm->chip, &issue);
}

void block_pipe(SubCore *core, Pipe pipe, Cycle now, Cycle until)
{
    if (until > MAX(now + 1, core->scheduler.pipe_free[pipe])) {
        core->pipe_blocked[pipe] += until - MAX(now + 1, core->scheduler.pipe_free[pipe]);
        core->pipe_taken_at[pipe] = now;
        core->scheduler.pipe_free[pipe] = until;
    }
}

static inline void book_pipe(SubCore *core, const Operation *operation, Cycle now)
{
    const size_t pipe = operation->pipe;
    core->pipe_blocked[pipe] += operation->refusal;
    core->pipe_taken_at[pipe] = now;
    core->scheduler.pipe_free[pipe] = now + operation->interval;
}

/* Returns the first cycle at which the scheduler can issue again. */
static inline Cycle book_reads(SubCore *core, uint32_t reads, Cycle now)
{
    return read_ports_book(&core->ports, now, reads, now < core->tensor_free);
}

static inline void start_issue(Sm *sm, SubCore *core, Warp *warp, Cycle now, bool is_observed)
{
    WarpScheduler *scheduler = &core->scheduler;
    const Operation *operation = warp->operation;
    record_issue(sm, core, warp, now, is_observed);
    book_pipe(core, operation, now);
    scheduler->free_at =
        book_reads(core, scheduler->last == scheduler->pick ? operation->fresh_reads : operation->reads, now);
    scheduler->last = scheduler->pick;
    core->issued_at = warp->issued_at = now;
    warp->stalled = operation->stall - 1;
    sm->tensor_load += operation->tensor_load;
    sm->chip->working_issues += !operation->polls;
}

static inline bool waits_are_over(const SubCore *core, const Warp *warp, const Operation *operation,
                                  Cycle now)
{
    FOR_EACH_BIT (counter, operation->waits)
        if (hold_end(warp->counters[counter]) > now)
            return false;
    return !operation->fetch || first_touch_is_there(core->code, operation->fetch, now);
}

/* Most operations issue just when the stall count before them says, and then there is nothing to choose and
 * no wait to explain. This issues such a streak after `done`, before `limit`, and returns the last of it. */
HOT_PATH static const Operation *issue_streak(Sm *sm, SubCore *core, Warp *warp, const Operation *done,
                                              Cycle limit)
{
    WarpScheduler *scheduler = &core->scheduler;
    const Operation *next = done + 1;
    uint64_t *issues = warp_tally_issues_of(warp->tally, next);
    double tensor_load = sm->tensor_load;
    Cycle now = warp->issued_at, due = now + done->stall, clear_until = 0;
    for (; due >= scheduler->pipe_free[next->pipe]; due += next++->stall) {
        /* Its own issues put rivals off, so this is asked again only when it seems to have run out. */
        if (due > clear_until) {
            clear_until = MIN(MAX(scheduler_unrivalled_until(scheduler), now + 1), limit - 1);
            if (due > clear_until || due < scheduler->free_at)
                break;
        }
        if (next->snags) {
            if (next->snags & SNAG_APART ||
                (next->snags & SNAG_WAITS && !waits_are_over(core, warp, next, due)))
                break;
            const Cycle free_at = book_reads(core, next->fresh_reads, due);
            if (G_UNLIKELY(free_at > due + 1)) {
                scheduler->free_at = free_at;
                clear_until = 0;
            }
        }
        now = due;
        book_pipe(core, next, now);
        tensor_load += next->tensor_load;
        ++*issues++;
    }
    const Operation *last = next - 1;
    const uint64_t count = (uint64_t)(last - done);
    warp_tally_add_streak(warp->tally, count, now - warp->issued_at);
    scheduler->free_at = MAX(scheduler->free_at, now + 1);
    core->issued_at = warp->issued_at = now;
    warp->stalled = last->stall - 1;
    sm->tensor_load = tensor_load;
    sm->chip->working_issues += done->polls ? 0 : count;
    return last;
}

static inline bool may_start_streak(const SubCore *core, const Warp *warp, const Operation *done)
{
    return !(done[1].snags & SNAG_APART) && hold_end(warp->blocked) <= warp->issued_at + done->stall &&
           scheduler_is_greedy_for_last(&core->scheduler);
}

static const Operation *after_run(const Sampler *sampler, Warp *warp, const Operation *last)
{
    warp->operation = last;
    if (G_UNLIKELY(sampler->on_branch))
        sampler->on_branch(sampler->self, warp);
    return stepper_next(warp->stepper, last);
}

/* No other scheduler can disturb this one sooner than the lookahead, nor at all while none of its warps
 * waits. */
static Cycle undisturbed_until(const Chip *chip, const SubCore *core, Cycle now)
{
    return core->waiting_warps ? MIN(now + chip->lookahead, chip->until) : chip->until;
}

/* Goes on from an operation that the warp has issued and need not wait for. Observers hear of every issue, so
 * they get no streaks. */
static inline void carry_on(Sm *sm, SubCore *core, Warp *warp, const Operation *done, Cycle limit,
                            bool is_observed)
{
    const Operation *last =
        !is_observed && may_start_streak(core, warp, done) ? issue_streak(sm, core, warp, done, limit) : done;
    move_on(warp, last, last->ends_run ? after_run(&sm->chip->sampler, warp, last) : last + 1, sm->chip->gpu);
    scheduler_choose_again(&core->scheduler);
}

/* Returns whether the warp simply goes on to the next operation in the array. */
static inline bool make_request(Sm *sm, SubCore *core, Warp *warp, Cycle now, bool is_observed)
{
    Chip *chip = sm->chip;
    const Operation *operation = warp->operation;
    if (G_UNLIKELY(operation->action == ACTION_exit)) {
        warp_exit(warp, now);
        return false;
    }
    chip->machine->now.cycle = now;
    if (G_UNLIKELY(operation->action == ACTION_clock))
        chip->machine->now.nanoseconds = 1000 * clock_microseconds_at(chip->crossbar->clock, now);
    stepper_issue(warp->stepper, operation, &chip->request);
    if (chip->request.lanes) {
        if (is_observed)
            ANNOUNCE(chip, on_request, (Origin[]){ origin_of(warp, operation, now) }, &chip->request);
        performers[operation->action](sm, warp, operation, &chip->request, now);
    }
    if (G_LIKELY(!warp->is_waiting && warp->core == core &&
                 stepper_goes_straight_on(warp->stepper, operation)))
        return true;
    if (!warp->is_waiting)
        move_on(warp, operation, stepper_next(warp->stepper, operation), chip->gpu);
    scheduler_choose(&warp->core->scheduler);
    return false;
}

/* A special register is read through the pipe that leads to shared memory, behind what is queued there. */
static Cycle starts_at(const Sm *sm, const Operation *operation, Cycle now)
{
    return operation->action == ACTION_special_register ? MAX(now, (Cycle)sm->lsu.shared.free_at) : now;
}

static inline bool requests_next(const SubCore *core)
{
    return core->warps[core->scheduler.pick]->operation->action >= FIRST_REQUESTING_ACTION;
}

/* The scheduler is the SM's soonest, so it may make a request. After that it issues only what concerns it
 * alone. */
static inline void take_turn(Sm *sm, SubCore *core, Cycle now, bool is_observed)
{
    WarpScheduler *scheduler = &core->scheduler;
    Cycle limit = undisturbed_until(sm->chip, core, now);
    do {
        Warp *warp = core->warps[scheduler->pick];
        const Operation *operation = warp->operation;
        now = scheduler->next;
        start_issue(sm, core, warp, now, is_observed);
        if (operation->action >= FIRST_REQUESTING_ACTION) {
            const bool goes_on = make_request(sm, core, warp, now, is_observed);
            limit = undisturbed_until(sm->chip, core, now);
            if (!goes_on)
                continue;
        } else if (operation->counter) {
            warp_set_counter(warp, operation, starts_at(sm, operation, now) + operation->latency,
                             STALL_special_function);
        }
        carry_on(sm, core, warp, operation, limit, is_observed);
    } while (scheduler->next < limit && !requests_next(core));
}

static inline void run_schedulers(Sm *sm, bool is_observed)
{
    enum { CORE_BITS = 3 };
    const Cycle until = sm->chip->until;
    const bool has_scalar_core = sm->chip->gpu->scalar.cores;
    while (true) {
        uint64_t soonest = UINT64_MAX;
        for (uint32_t i = 0; i < MAX_SCHEDULERS; i++)
            soonest = MIN(soonest, sm->cores[i].scheduler.next << CORE_BITS | i);
        if (G_UNLIKELY(has_scalar_core))
            soonest = MIN(soonest, sm->cores[SCALAR_CORE].scheduler.next << CORE_BITS | SCALAR_CORE);
        const Cycle now = soonest >> CORE_BITS;
        if (MIN(now, sm->events.next) >= until)
            return;
        if (sm->events.next <= now)
            deliver_event(sm);
        else
            take_turn(sm, &sm->cores[soonest & low_bits(CORE_BITS)], now, is_observed);
    }
}

HOT_PATH void sm_run(Sm *sm)
{
    run_tma(sm);
    /* The compiler makes a loop for each, so that observers cost nothing when there are none. */
    if (sm->chip->observer_count)
        run_schedulers(sm, true);
    else
        run_schedulers(sm, false);
}
