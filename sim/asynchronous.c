/* What a warp starts and later waits for in groups: cp.async, bulk copies and wgmma. */
#include "sim/sm.h"

HOT_PATH void perform_wgmma(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    (void)request;
    SubCore *core = warp->core;
    const Cycle end = core->tensor_free = MAX(now, core->tensor_free) + operation->tensor_cycles;
    ANNOUNCE(sm->chip, on_tensor_work, (Origin[]){ origin_of(warp, operation, now) },
             end - operation->tensor_cycles, end);
    shared_port_feed_wgmma(&sm->lsu.shared, end, operation->tensor_cycles, operation->shared_bytes);
    queue_push(&core->wgmmas, end);
    block_pipe(core, PIPE_WGMMA, now, queue_has_room_at(&core->wgmmas));
    block_pipe(core, PIPE_TENSOR, now, end);
    groups_add(&warp->async->wgmma_groups, end + operation->latency);
}

void perform_commit(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    (void)sm, (void)request, (void)now;
    groups_commit(operation->action == ACTION_async_commit  ? &warp->async->copy_groups
                  : operation->action == ACTION_bulk_commit ? &warp->async->bulk_groups
                                                            : &warp->async->wgmma_groups);
}

static Cycle bulk_sent_at(const Warp *warp, uint64_t count)
{
    return count && count + REMEMBERED_STORES > warp->bulk_finished
               ? warp->async->bulk_sent[count % REMEMBERED_STORES]
               : 0;
}

void await_bulk_stores(Warp *warp, uint64_t count, Stall cause)
{
    if (count <= warp->bulk_finished) {
        warp_delay(warp, bulk_sent_at(warp, count), cause);
    } else {
        warp->bulk_awaited = count;
        warp_suspend(warp, cause);
    }
}

/* Measured, a wait for a bulk store to complete ends hardly later than one for its source to be read. */
HOT_PATH void perform_wait(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    (void)sm, (void)now;
    if (operation->action == ACTION_async_wait)
        warp_delay(warp, groups_awaited(&warp->async->copy_groups, request->count), STALL_cp_async);
    else if (operation->action == ACTION_wgmma_wait)
        warp_delay(warp, groups_awaited(&warp->async->wgmma_groups, request->count), STALL_wgmma);
    else
        await_bulk_stores(warp, groups_awaited(&warp->async->bulk_groups, request->count), STALL_bulk_copy);
}

void perform_async_arrive(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    const Cycle landed = MAX(warp->async->copy_groups.open, now) + sm->chip->gpu->barriers.arrive_latency;
    for (const MbarrierRequest *use = request->mbarriers; use < request->mbarriers + request->mbarrier_count;
         use++) {
        if (!request->was_counted)
            mbarrier_at(warp->block, use->address)->state.pending += use->change.arrivals;
        post_mbarrier_change(warp->block, origin_of(warp, operation, now), use, true, landed);
    }
}

void perform_bulk_copy(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    for (const BulkCopy *copy = request->copies; copy < request->copies + request->copy_count; copy++) {
        g_rc_box_acquire(warp->block->cluster);
        warp->async->bulk_groups.open += copy->kind == BULK_STORE || copy->kind == BULK_REDUCE;
        warp->has_loaded_in_bulk |= copy->kind == BULK_LOAD;
        TmaJob job = { *copy, now, warp->block, operation, warp->index };
        for (uint32_t axis = 0; sm->chip->sampler.copies_first_rows && axis < BOX_AXES; axis++)
            job.copy.box.counts[axis] = MIN(job.copy.box.counts[axis], 1);
        now = tma_submit(&sm->tma, job);
    }
    warp_delay(warp, now, STALL_bulk_copy);
    run_tma(sm);
}

/* A warp does not exit before its stores are sent, so it is still there. */
static void finish_store(Warp *warp, TmaTimes times)
{
    warp->async->bulk_sent[++warp->bulk_finished % REMEMBERED_STORES] = times.sent;
    warp->stores_done = MAX(warp->stores_done, times.landed);
    if (warp->bulk_awaited == warp->bulk_finished) {
        warp->bulk_awaited = 0;
        warp_resume(warp, times.sent);
    }
}

RARE void run_tma(Sm *sm)
{
    TmaJob job;
    TmaTimes times;
    while (tma_advance(&sm->tma, sm->chip->until, &job, &times)) {
        Resident *block = job.block;
        const Origin origin = { block->state, job.operation, job.issued_at, (uint8_t)block->slot, job.warp };
        ANNOUNCE(sm->chip, on_bulk_copy, &origin, &job.copy, times.sent, times.landed);
        if (job.copy.kind == BULK_STORE || job.copy.kind == BULK_REDUCE)
            finish_store(&block->warps[job.warp], times);
        FOR_EACH_BIT (rank, job.copy.receivers) {
            const MbarrierRequest landing = { bulk_copy_signals(&job.copy, (uint32_t)rank), job.copy.barrier,
                                              .change.bytes = -(int32_t)job.copy.bytes };
            post_mbarrier_change(block, origin, &landing, true, times.landed);
        }
        sm->chip->working_issues++;
        cluster_release(block->cluster);
    }
}
