#include "sim/observers/blame.h"

#include "sim/observers/states.h"

static Cycle *freed_at(Place *place, uint32_t barrier)
{
    return &place->freed_at[barrier / sizeof(uint64_t) % TRACKED_BARRIERS];
}

void blame_on_request(Blame *blame, const Origin *origin, const Request *request)
{
    const Action action = origin->operation->action;
    if (action == ACTION_bulk_copy && request->copy_count) {
        const BulkCopy *copy = request->copies;
        if (copy->kind == BULK_LOAD)
            *freed_at(blame->place, copy->barrier) = blame->passed_at;
        else if (copy->kind == BULK_STORE || copy->kind == BULK_REDUCE)
            blame->place->stored_at = origin->at;
    } else if (action == ACTION_async_arrive && request->mbarrier_count) {
        *freed_at(blame->place, request->mbarriers->address) = blame->passed_at;
    } else if ((action == ACTION_store || action == ACTION_atomic) && request->space == SPACE_GLOBAL) {
        blame->place->stored_at = origin->at;
    }
}

void blame_on_mbarrier_pass(Blame *blame, const Origin *test, uint32_t address, Cycle at)
{
    const Cycle freed = *freed_at(blame->place, address);
    blame->passed_at = at;
    if (freed > test->at)
        blame->starved_until = freed;
}

static Cause cause_of(Stall stall)
{
    static const uint8_t causes[STATE_COUNT] = {
        [STATE_OTHER] = CAUSE_overhead, [STATE_ARITHMETIC] = CAUSE_math, [STATE_SPECIAL] = CAUSE_math,
        [STATE_SHARED] = CAUSE_shared,  [STATE_TENSOR] = CAUSE_blocking, [STATE_DATA] = CAUSE_data,
        [STATE_STAGE] = CAUSE_stage,    [STATE_BARRIER] = CAUSE_barrier, [STATE_DRAINING] = CAUSE_epilogue,
    };
    return causes[state_of(stall)];
}

Cause blame_wait(const Issue *issue)
{
    return cause_of(issue->waited ? issue->cause : STALL_dependency);
}

static Cycle take(Cycle *left, Cycle wanted)
{
    const Cycle taken = MIN(*left, wanted);
    *left -= taken;
    return taken;
}

/* Adds the cycles from `since` up to the issue, the last first. This runs for most issues on the chip, so it
 * takes together the parts that are always STATE_ARITHMETIC. */
static void add_parts(const Blame *blame, const Issue *issue, Cycle since, uint64_t *cycles)
{
    Cycle left = issue->at - since, math = take(&left, issue->passed_over + issue->held);
    if (issue->throttled)
        cycles[cause_of(throttle_of(issue->operation->pipe))] += take(&left, issue->throttled);
    if (issue->waited) {
        Cycle waited = take(&left, issue->waited);
        if (issue->cause == STALL_full_barrier || issue->cause == STALL_empty_barrier)
            cycles[CAUSE_overhead] += take(&waited, blame->test_latency);
        cycles[cause_of(issue->cause)] += waited;
    }
    cycles[CAUSE_math] += math + take(&left, issue->branched + issue->stalled);
}

/* Before the warp began, its place was held by a block that was finishing, and then by none. */
static void add_time_before_start(const Blame *blame, Cycle since, uint64_t *cycles)
{
    if (since < blame->started_at) {
        const Cycle vacated_at = CLAMP(blame->place->vacated_at, since, blame->started_at);
        cycles[CAUSE_epilogue] += vacated_at - since;
        cycles[CAUSE_launch] += blame->started_at - vacated_at;
    }
}

void blame_issue_gap(const Blame *blame, const Issue *issue, Cycle since, uint64_t *cycles)
{
    add_time_before_start(blame, since, cycles);
    add_parts(blame, issue, since, cycles);
}

void blame_watch(Blame *blame, const Issue *issue, Cycle tensor_busy_until)
{
    if (issue->at < tensor_busy_until)
        return;
    if (blame->idle_since != tensor_busy_until) {
        memset(blame->idle, 0, sizeof blame->idle);
        blame->idle_since = tensor_busy_until;
        blame->starved = blame->others_blocked = 0;
    }
    Cycle *blocked_until = &blame->place->blocked_until[issue->warp % WARPGROUP_WARPS];
    const Cause awaited = blame_wait(issue);
    if (awaited == CAUSE_blocking)
        *blocked_until = issue->at;
    else if (awaited == CAUSE_barrier)
        blame->others_blocked += interval_length(intersection(
            (Interval){ issue_start(issue), issue->at }, (Interval){ tensor_busy_until, *blocked_until }));
    add_parts(blame, issue, tensor_busy_until, blame->idle);
    if (issue->cause == STALL_full_barrier && blame->starved_until <= issue->at)
        blame->starved +=
            interval_length(intersection((Interval){ issue_start(issue), issue->at },
                                         (Interval){ tensor_busy_until, blame->starved_until }));
}

/* What a warp was doing tells less than what it was doing it for. The few instructions between a wait and the
 * next MMA would have been hidden but for that wait, and count with it. */
static Cause purpose_of(const Blame *blame, Cause doing)
{
    const Stretch *stretch = &blame->stretch;
    const bool block_has_stored = blame->place->stored_at > blame->multiplied_at;
    if (!blame->multiplied_at)
        return CAUSE_launch;
    if (doing == CAUSE_data || (doing == CAUSE_stage && stretch->loaded))
        return doing;
    if (doing == CAUSE_stage)
        return block_has_stored && !blame->has_own_accumulators ? CAUSE_epilogue : CAUSE_barrier;
    if (stretch->wrote && block_has_stored)
        return CAUSE_epilogue;
    if (doing == CAUSE_barrier || doing == CAUSE_blocking)
        return doing;
    if (stretch->computed)
        return CAUSE_math;
    if (doing == CAUSE_shared)
        return doing;
    return blame->idle[CAUSE_data]                                ? CAUSE_data
           : blame->idle[CAUSE_blocking] || blame->others_blocked ? CAUSE_blocking
                                                                  : CAUSE_overhead;
}

/* The spell of the other SM of a pair can be a little longer or shorter than the one that this warp saw. */
void blame_idle_spell(const Blame *blame, Cycle length, uint32_t cores, uint64_t *cycles)
{
    uint64_t parts[CAUSE_COUNT] = { 0 };
    add_time_before_start(blame, blame->idle_since, parts);
    for (Cause doing = 0; doing < CAUSE_COUNT; doing++)
        if (blame->idle[doing])
            parts[purpose_of(blame, doing)] += blame->idle[doing];
    parts[CAUSE_stage] += take(&parts[CAUSE_data], blame->starved);
    parts[CAUSE_blocking] += take(&parts[CAUSE_barrier], blame->others_blocked);
    for (Cause cause = 0; cause < CAUSE_COUNT && length; cause++)
        cycles[cause] += take(&length, parts[cause]) * cores;
    cycles[CAUSE_overhead] += length * cores;
}

void blame_move_on(Blame *blame, const Issue *issue, bool multiplied)
{
    const Operation *operation = issue->operation;
    const Action action = operation->action;
    if (multiplied) {
        blame->multiplied_at = issue->at + 1;
        blame->has_own_accumulators = action != ACTION_tcgen05_mma;
        blame->stretch = (Stretch){ 0 };
        return;
    }
    blame->idle[CAUSE_overhead]++;
    blame->stretch.computed |= operation->flops > 0;
    blame->stretch.wrote |= action == ACTION_store || action == ACTION_atomic;
    blame->stretch.loaded |= action == ACTION_bulk_copy || action == ACTION_async_copy ||
                             (action == ACTION_load && operation->pipe == PIPE_GLOBAL);
}
