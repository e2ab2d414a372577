/* A block's mbarriers and the warps that wait on them. A test holds up a dependence counter rather than its
 * warp, which goes on with other work until it needs the answer. */
#include "sim/sm.h"

static BlockMbarrier *probe(const Resident *block, uint32_t key)
{
    uint32_t place = key / sizeof(uint64_t);
    while (true) {
        BlockMbarrier *barrier = &block->mbarriers[place++ & (block->mbarrier_capacity - 1)];
        if (barrier->key == key || !barrier->key)
            return barrier;
    }
}

static void grow_table(Resident *block)
{
    g_autofree BlockMbarrier *old = block->mbarriers;
    const uint32_t old_capacity = old ? block->mbarrier_capacity : 0;
    block->mbarrier_capacity = MAX(2 * old_capacity, 16);
    block->mbarriers = g_new0(BlockMbarrier, block->mbarrier_capacity);
    for (uint32_t i = 0; i < old_capacity; i++)
        if (old[i].key)
            *probe(block, old[i].key) = old[i];
}

BlockMbarrier *mbarrier_at(Resident *block, uint32_t address)
{
    BlockMbarrier *barrier = block->mbarriers ? probe(block, address + 1) : NULL;
    if (barrier && barrier->key)
        return barrier;
    if (2 * ++block->mbarrier_count > block->mbarrier_capacity || !barrier)
        grow_table(block);
    barrier = probe(block, address + 1);
    barrier->key = address + 1;
    return barrier;
}

/* Barriers that bytes or cp.async complete are a ring's full barriers, and the others its empty ones. One
 * that tcgen05.commit completes frees a stage for a warp that loads; any other warp is waiting for the
 * product. */
static Stall stall_on(const BlockMbarrier *barrier, const Warp *warp)
{
    if (barrier->carries_data)
        return STALL_full_barrier;
    return barrier->takes_commits && !warp->has_loaded_in_bulk ? STALL_tcgen05 : STALL_empty_barrier;
}

void stop_waiting(Warp *warp)
{
    if (warp->wait.operation) {
        mbarrier_at(warp->block, warp->wait.of.address)->waiters &= ~(1U << warp->index);
        warp->wait.operation = NULL;
        warp->core->waiting_warps--;
    }
}

/* A test without a counter only looked ahead, and its "no" has been used already. */
static void answer_late(Warp *warp, Cycle at)
{
    const MbarrierWait *wait = &warp->wait;
    if (!wait->operation->counter)
        return;
    ANNOUNCE(warp->block->sm->chip, on_mbarrier_pass,
             (Origin[]){ origin_of(warp, wait->operation, wait->since) }, &wait->of, at);
    stepper_answer(warp->stepper, wait->operation, wait->decides);
}

static void wake_waiters(Resident *block, BlockMbarrier *barrier, Cycle at)
{
    const BarrierSpec *spec = &block->sm->chip->gpu->barriers;
    barrier->completed_at = at;
    FOR_EACH_BIT (index, barrier->waiters) {
        Warp *warp = &block->warps[index];
        if (!mbarrier_has_passed(&barrier->state, warp->wait.of.parity))
            continue;
        /* A test that has timed out meanwhile keeps the answer that it gave. */
        const Cycle awake = at + spec->wake_latency + (warp->wait.sleeps ? spec->sleep_latency : 0);
        if (MAX(awake, warp->issued_at) < hold_end(warp->counters[MBARRIER_COUNTER])) {
            answer_late(warp, awake);
            warp->counters[MBARRIER_COUNTER] = hold_until(awake, stall_on(barrier, warp));
            warp_reconsider(warp);
        }
        stop_waiting(warp);
    }
}

static void change_barrier(const Event *event)
{
    Resident *block = event->block;
    BlockMbarrier *barrier = mbarrier_at(block, event->address);
    barrier->carries_data |= event->brings_data || event->change.bytes;
    const bool completes = barrier->is_initialized && mbarrier_apply(&barrier->state, event->change);
    ANNOUNCE(block->sm->chip, on_mbarrier_change,
             &(MbarrierNews){ event->origin, block->state, event->address, event->change, barrier->state,
                              barrier->is_initialized, barrier->carries_data, completes, event->at });
    if (completes)
        wake_waiters(block, barrier, event->at);
}

RARE void post_mbarrier_change(Resident *from, Origin origin, const MbarrierRequest *use, bool brings_data,
                               Cycle at)
{
    Resident *block = &((Cluster *)g_rc_box_acquire(from->cluster))->blocks[use->rank];
    const Cycle travel = block == from ? 0 : from->sm->chip->gpu->cluster.latency;
    events_post(&block->sm->events,
                (Event){ at + travel, 0, block, use->address, use->change, brings_data, origin });
}

RARE void deliver_event(Sm *sm)
{
    const Event event = events_take(&sm->events);
    if (event.change.bytes < 0)
        shared_port_fill(&sm->lsu.shared, (double)event.at, (uint32_t)-event.change.bytes);
    change_barrier(&event);
    sm->chip->working_issues++;
    cluster_release(event.block->cluster);
}

void perform_mbarrier_init(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    (void)operation;
    for (const MbarrierRequest *use = request->mbarriers; use < request->mbarriers + request->mbarrier_count;
         use++) {
        BlockMbarrier *barrier = mbarrier_at(warp->block, use->address);
        barrier->state = mbarrier_expecting(use->change.arrivals);
        barrier->is_initialized = use->change.arrivals > 0;
    }
    /* ptxas puts a proxy fence before an init, and waits for each. */
    warp->shared_through = MAX(warp->shared_through, now + 2 * sm->chip->gpu->shared.latency);
}

void perform_mbarrier_update(Sm *sm, Warp *warp, const Operation *operation, const Request *request,
                             Cycle now)
{
    const Cycle at = can_arrive_at(warp, now) + sm->chip->gpu->barriers.arrive_latency;
    const Origin origin = origin_of(warp, operation, now);
    if (request->wants_answer)
        stepper_answer(warp->stepper, operation,
                       mbarrier_token(&mbarrier_at(warp->block, request->mbarriers[0].address)->state));
    warp_set_counter(warp, operation, at, STALL_shared_load);
    for (const MbarrierRequest *use = request->mbarriers; use < request->mbarriers + request->mbarrier_count;
         use++) {
        if (use->rank == warp->block->state->rank)
            change_barrier(&(Event){ at, 0, warp->block, use->address, use->change, false, origin });
        else
            post_mbarrier_change(warp->block, origin, use, false, at);
    }
}

/* A loop that does nothing but repeat the test is one long sleep. */
static Cycle gives_up_at(const Gpu *gpu, const Operation *operation, const Request *request, Cycle now)
{
    if (operation->is_sole_poll && request->waits_alone)
        return NEVER;
    const Cycle hinted = (Cycle)(request->count * gpu->clock.sm_mhz / 1000);
    const Cycle patience = !request->suspends ? 0
                           : hinted           ? MIN(hinted, gpu->barriers.suspend_limit)
                                              : gpu->barriers.suspend_limit;
    return now + MAX(patience, gpu->barriers.test_latency);
}

void perform_mbarrier_test(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    const Gpu *gpu = sm->chip->gpu;
    Cycle passed_at = MAX(now, sm->test_free);
    sm->test_free = passed_at + gpu->barriers.test_interval;
    Stall cause = STALL_empty_barrier;
    stop_waiting(warp);
    for (const MbarrierRequest *use = request->mbarriers; use < request->mbarriers + request->mbarrier_count;
         use++) {
        BlockMbarrier *barrier = mbarrier_at(warp->block, use->address);
        cause = stall_on(barrier, warp);
        if (mbarrier_has_passed(&barrier->state, use->parity)) {
            passed_at = MAX(passed_at, barrier->completed_at);
            ANNOUNCE(sm->chip, on_mbarrier_pass, (Origin[]){ origin_of(warp, operation, now) }, use,
                     passed_at);
            continue;
        }
        stepper_answer(warp->stepper, operation, false);
        warp->counters[MBARRIER_COUNTER] = hold_until(gives_up_at(gpu, operation, request, now), cause);
        warp->wait =
            (MbarrierWait){ operation, *use, now, use + 1 == request->mbarriers + request->mbarrier_count,
                            request->count != 0 };
        warp->core->waiting_warps++;
        barrier->waiters |= 1U << warp->index;
        return;
    }
    stepper_answer(warp->stepper, operation, true);
    warp->counters[MBARRIER_COUNTER] = hold_until(passed_at + gpu->barriers.test_latency, cause);
}
