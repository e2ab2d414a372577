/* The issue loop. Nothing ticks: each scheduler knows when it issues next, and the soonest goes first.
 *
 * The compiler makes two copies of it. That for a plain run is spared observers, a scalar core and round
 * robin, and takes short cuts that change no cycle. */
#include "sim/sm.h"

void announce_issues(Chip *chip)
{
    ANNOUNCE(chip, on_issues, chip->issues, chip->issue_count);
    chip->issue_count = 0;
}

/* Of the cycles that a ready warp spent not issuing, those in which its pipe refused work. The last refusal
 * is known exactly; before it, the pipe is taken to have been as busy as it was since the warp's previous
 * issue. */
static uint64_t throttled_part(const SubCore *core, const Warp *warp, size_t pipe, Cycle ready, Cycle now)
{
    const Cycle from = MAX(core->pipe_taken_at[pipe] + 1, ready), to = core->scheduler.pipe_free[pipe];
    const uint64_t exact = MAX(to, from) - from, blocked = core->pipe_blocked[pipe] - warp->throttle_mark;
    if (exact == now - ready || blocked <= exact)
        return exact;
    const float share = (float)(int64_t)(blocked - exact) / (float)(int64_t)(now - warp->issued_at - exact);
    return exact + (uint64_t)(int64_t)((float)(int64_t)(now - ready - exact) * MIN(share, 1) + 0.5F);
}

/* The cycles between a warp's being ready and its issuing. */
typedef struct {
    uint64_t throttled, held, passed_over;
} Delay;

RARE static void tell_of_issue(Sm *sm, Warp *warp, Cycle ready, Delay delay, Cycle now)
{
    Chip *chip = sm->chip;
    /* Not when the batch fills, so that an issue is never told before what its request did. */
    if (chip->issue_count == ISSUE_BATCH)
        announce_issues(chip);
    chip->issues[chip->issue_count++] = (Issue){ warp->operation,
                                                 now,
                                                 (uint16_t)sm->id,
                                                 warp->slot,
                                                 warp->index,
                                                 warp->cause,
                                                 (uint32_t)(warp->due - warp->issued_at - 1) - warp->branched,
                                                 warp->branched,
                                                 (uint32_t)(ready - warp->due),
                                                 (uint32_t)delay.throttled,
                                                 (uint32_t)delay.held,
                                                 (uint32_t)delay.passed_over };
    warp->branched = 0;
}

static inline void explain_wait(Sm *sm, const SubCore *core, Warp *warp, Cycle now, bool is_plain)
{
    const Cycle ready = core->scheduler.ready[core->scheduler.pick];
    const size_t pipe = warp->operation->pipe;
    uint64_t *waits = warp->tally->waits;
    Delay delay = { 0 };
    waits[warp->cause] += ready - warp->due;
    if (now > ready) {
        delay.throttled = throttled_part(core, warp, pipe, ready, now);
        const uint64_t rest = now - ready - delay.throttled;
        waits[throttle_of((Pipe)pipe)] += delay.throttled;
        delay.held = MIN(rest, core->scheduler.free_at - core->issued_at - 1);
        delay.passed_over = rest - delay.held;
        waits[STALL_register_ports] += delay.held;
        waits[STALL_not_selected] += delay.passed_over;
    }
    if (!is_plain && sm->chip->observer_count)
        tell_of_issue(sm, warp, ready, delay, now);
}

static inline void book_issue(SubCore *core, uint64_t *issues, const Operation *operation, Cycle now)
{
    const size_t pipe = operation->pipe;
    core->pipe_blocked[pipe] += operation->refusal;
    core->pipe_taken_at[pipe] = now;
    core->scheduler.pipe_free[pipe] = now + operation->interval;
    if (operation->mma_reads)
        block_pipe(core, PIPE_TENSOR, now,
                   now + read_ports_book_mma(&core->ports, now, operation->mma_reads));
    issues[operation->number]++;
}

/* Returns the first cycle at which the scheduler can issue again. */
static inline Cycle book_reads(SubCore *core, uint32_t reads, Cycle now)
{
    return read_ports_book(&core->ports, now, reads, core->tensor_free);
}

static inline void start_issue(Sm *sm, SubCore *core, Warp *warp, Cycle now, bool is_plain)
{
    WarpScheduler *scheduler = &core->scheduler;
    const Operation *operation = warp->operation;
    const uint32_t reads = scheduler->last == scheduler->pick ? operation->fresh_reads : operation->reads;
    scheduler->last = scheduler->pick;
    explain_wait(sm, core, warp, now, is_plain);
    book_issue(core, warp->tally->issues, operation, now);
    sm->tensor_load += operation->tensor_load;
    scheduler->free_at = book_reads(core, reads, now);
    core->issued_at = warp->issued_at = now;
    warp->due = now + operation->stall;
    sm->working_issues += !operation->polls;
}

static inline bool waits_are_over(const SubCore *core, const Warp *warp, const Operation *operation,
                                  Cycle now)
{
    FOR_EACH_BIT (counter, operation->waits)
        if (hold_end(warp->counters[counter]) > now)
            return false;
    return !operation->fetch || first_touch_is_there(core->code, operation->fetch, now);
}

/* Whether the warp that issued at `now` is sure to be chosen again at `due`. */
static inline bool keeps_turn(const WarpScheduler *scheduler, Cycle now, Cycle due)
{
    return due == now + 1 || due < scheduler_rivalled_at(scheduler);
}

/* Most operations issue just when the stall count before them says, and then there is nothing to choose and
 * no wait to explain. This issues such a streak from `first` on, before `limit`, and returns what follows it.
 */
static inline const Operation *issue_streak(Sm *sm, SubCore *core, Warp *warp, const Operation *first,
                                            Cycle limit)
{
    WarpScheduler *scheduler = &core->scheduler;
    Cycle now = warp->issued_at, due = warp->due;
    if (due >= limit || !keeps_turn(scheduler, now, due) || due < scheduler->free_at ||
        due < hold_end(warp->blocked))
        return first;
    const Operation *next = first;
    uint64_t *issues = warp->tally->issues;
    double tensor_load = sm->tensor_load;
    while (due >= scheduler->pipe_free[next->pipe]) {
        if (next->snags & SNAG_WAITS && !waits_are_over(core, warp, next, due))
            break;
        now = due;
        due += next->stall;
        book_issue(core, issues, next, now);
        tensor_load += next->tensor_load;
        const Cycle free_at = book_reads(core, next->fresh_reads, now);
        if (G_UNLIKELY(free_at > now + 1))
            scheduler->free_at = free_at;
        next++;
        if (next->snags & SNAG_APART || due < free_at || due >= limit || !keeps_turn(scheduler, now, due))
            break;
    }
    scheduler->free_at = MAX(scheduler->free_at, now + 1);
    core->issued_at = warp->issued_at = now;
    warp->due = due;
    sm->tensor_load = tensor_load;
    sm->working_issues += first->polls ? 0 : next->number - first->number;
    return next;
}

HOT_PATH static const Operation *after_run(Chip *chip, Warp *warp, const Operation *last)
{
    warp->operation = last;
    if (G_UNLIKELY(chip->sampler.on_branch))
        chip->sampler.on_branch(chip->sampler.self, warp);
    return warp_follow(warp, last, chip->gpu);
}

/* No other scheduler can disturb this one sooner than the lookahead, nor at all while none of its warps
 * waits. */
static Cycle undisturbed_until(const Chip *chip, const SubCore *core, Cycle now)
{
    return core->waiting_warps ? MIN(now + chip->lookahead, chip->until) : chip->until;
}

/* Goes on from an operation that the warp has issued and need not wait for. */
static inline void carry_on(Sm *sm, SubCore *core, Warp *warp, const Operation *done, Cycle limit,
                            bool is_plain)
{
    const Operation *next = done + 1;
    if (is_plain && !(next->snags & SNAG_APART))
        next = issue_streak(sm, core, warp, next, limit);
    if (next[-1].ends_run)
        next = after_run(sm->chip, warp, next - 1);
    const Cycle ready = warp_take_up(core, warp, next);
    if (is_plain || core->scheduler.policy != POLICY_ROUND_ROBIN)
        scheduler_choose_again(&core->scheduler, ready, next->pipe);
    else
        scheduler_choose(&core->scheduler);
}

RARE static void stop_after_request(Warp *warp, const Operation *operation, const Gpu *gpu)
{
    if (!warp->is_waiting)
        warp_take_up(warp->core, warp, warp_follow(warp, operation, gpu));
    scheduler_choose(&warp->core->scheduler);
}

/* Returns whether the warp simply goes on to the next operation in the array. */
static inline bool make_request(Sm *sm, SubCore *core, Warp *warp, Cycle now, bool is_plain)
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
        if (!is_plain)
            ANNOUNCE(chip, on_request, (Origin[]){ origin_of(warp, operation, now) }, &chip->request);
        performers[operation->action](sm, warp, operation, &chip->request, now);
    }
    if (G_LIKELY(!warp->is_waiting && (is_plain || warp->core == core) &&
                 stepper_goes_straight_on(warp->stepper, operation)))
        return true;
    stop_after_request(warp, operation, chip->gpu);
    return false;
}

/* A special register is read through the pipe that leads to shared memory, behind what is queued there. */
static Cycle starts_at(const Sm *sm, const Operation *operation, Cycle now)
{
    return operation->action == ACTION_special_register ? MAX(now, cycle_below(sm->lsu.shared.free_at)) : now;
}

static inline void start_counter(const Sm *sm, Warp *warp, const Operation *operation, Cycle now)
{
    if (operation->counter)
        warp_set_counter(warp, operation, starts_at(sm, operation, now) + operation->latency,
                         STALL_special_function);
}

/* The scheduler is the SM's soonest, so it may make a request. After that it issues only what concerns it
 * alone. */
static inline void take_turn(Sm *sm, SubCore *core, Cycle now, bool is_plain)
{
    WarpScheduler *scheduler = &core->scheduler;
    Warp *warp = core->warps[scheduler->pick];
    const Operation *operation = warp->operation;
    bool goes_on = true;
    warm_some(&sm->chip->warmer);
    start_issue(sm, core, warp, now, is_plain);
    if (operation->action < FIRST_REQUESTING_ACTION)
        start_counter(sm, warp, operation, now);
    else if (!is_plain || !operation->only_times_shared_load || !try_shared_load(sm, warp, operation, now))
        goes_on = make_request(sm, core, warp, now, is_plain);
    const Cycle limit = undisturbed_until(sm->chip, core, now);
    if (goes_on)
        carry_on(sm, core, warp, operation, limit, is_plain);
    while ((now = scheduler->next) < limit) {
        warp = core->warps[scheduler->pick];
        operation = warp->operation;
        if (operation->action >= FIRST_REQUESTING_ACTION)
            return;
        start_issue(sm, core, warp, now, is_plain);
        start_counter(sm, warp, operation, now);
        carry_on(sm, core, warp, operation, limit, is_plain);
    }
}

static inline void run_schedulers(Sm *sm, bool is_plain)
{
    const Cycle until = sm->chip->until;
    while (true) {
        SubCore *core = sm->cores;
        Cycle now = core->scheduler.next;
        for (SubCore *other = core + 1; other < sm->cores + (is_plain ? MAX_SCHEDULERS : SUB_CORES);
             other++) {
            core = other->scheduler.next < now ? other : core;
            now = MIN(now, other->scheduler.next);
        }
        FORGET_ORIGIN(core);
        if (G_LIKELY(now < sm->events.next && now < until))
            take_turn(sm, core, now, is_plain);
        else if (sm->events.next < until)
            deliver_event(sm);
        else
            return;
    }
}

HOT_PATH static void run_plainly(Sm *sm)
{
    run_schedulers(sm, true);
}

HOT_PATH static void run_in_full(Sm *sm)
{
    run_schedulers(sm, false);
}

void sm_run(Sm *sm)
{
    Chip *chip = sm->chip;
    const Gpu *gpu = chip->gpu;
    sm->working_issues = sm->lsu.l1.look_ups = 0;
    run_tma(sm);
    if (chip->observer_count || chip->machine->wants_details || gpu->scalar.cores ||
        gpu->sm.policy == POLICY_ROUND_ROBIN)
        run_in_full(sm);
    else
        run_plainly(sm);
    chip->working_issues += sm->working_issues;
}
