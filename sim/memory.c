/* Hands a warp's loads, stores and fences to the models. */
#include "sim/sm.h"

/* Lanes that read different constants are served one after another. */
static Cycle constant_ready_at(Sm *sm, const WarpAccess *access, Cycle now)
{
    const Gpu *gpu = sm->chip->gpu;
    const bool is_uniform = (uint32_t)access->pattern == 0;
    Cycle ready = now;
    FOR_EACH_BIT (lane, is_uniform ? 1 : access->lanes) {
        const uint64_t address = access->base + (uint64_t)access->offsets[lane];
        const Cycle arrives =
            first_touch(&sm->constants, (uint32_t)address / gpu->fetch.constant_line_bytes, now);
        ready = MAX(ready, arrives);
    }
    return is_uniform
               ? ready
               : ready + (coalesce(sm->lsu.coalescer, access, false)->distinct - 1U) * gpu->lsu.interval;
}

void perform_constant(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    const Cycle ready = constant_ready_at(sm, &request->access, now);
    if (operation->action == ACTION_parameter)
        warp_delay(warp, ready, STALL_constant_load);
    else
        warp_set_counter(warp, operation, ready + sm->chip->gpu->fetch.constant_latency, STALL_shared_load);
}

static void note_queue(SubCore *core, bool is_shared, Cycle now)
{
    block_pipe(core, is_shared ? PIPE_SHARED : PIPE_GLOBAL, now,
               queue_has_room_at(is_shared ? &core->feeder.shared_queue : &core->feeder.global_queue));
}

void perform_shuffle(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    (void)request;
    warp_set_counter(warp, operation, lsu_shuffle(&sm->lsu, &warp->core->feeder, now).done,
                     STALL_shared_load);
    note_queue(warp->core, true, now);
}

static inline void note_access(Warp *warp, const Operation *operation, LsuTimes times, bool is_shared,
                               Cycle now)
{
    note_queue(warp->core, is_shared, now);
    warp_set_counter(warp, operation, times.done, is_shared ? STALL_shared_load : STALL_global_load);
    if (is_shared)
        warp->shared_through = MAX(warp->shared_through, times.left);
}

static inline void pass_to_lsu(Sm *sm, Warp *warp, const Operation *operation, const Request *request,
                               LsuJob job, bool is_shared, Cycle now)
{
    LsuFeeder *feeder = &warp->core->feeder;
    const LsuTimes times =
        is_shared ? lsu_shared(&sm->lsu, feeder, (SharedCost[]){ lsu_shared_cost(&sm->lsu, &job) }, now)
                  : lsu_global(&sm->lsu, feeder, &job, now);
    note_access(warp, operation, times, is_shared, now);
    if (job.kind == LSU_COPY || job.kind == LSU_STORE)
        warp->counters[OPERANDS_COUNTER] = hold_until(times.left + sm->chip->gpu->lsu.operand_latency,
                                                      is_shared ? STALL_shared_load : STALL_global_load);
    if (job.kind == LSU_COPY) {
        groups_add(&warp->async->copy_groups, times.done);
        ANNOUNCE(sm->chip, on_async_copy, (Origin[]){ origin_of(warp, operation, now) }, request, times.done);
    }
    if (job.kind == LSU_STORE || job.kind == LSU_ATOMIC) {
        warp->stores_sent = MAX(warp->stores_sent, times.left);
        warp->stores_done = MAX(warp->stores_done, times.done);
    }
    for (uint32_t i = 0; job.kind != LSU_LOAD && i < request->mbarrier_count; i++)
        post_mbarrier_change(warp->block, origin_of(warp, operation, now), &request->mbarriers[i], true,
                             times.left);
}

static inline void perform_access(Sm *sm, Warp *warp, const Operation *operation, const Request *request,
                                  LsuKind kind, Cycle now)
{
    const Space space = request->space;
    const LsuJob job = { kind,
                         &request->access,
                         NULL,
                         request->is_matrix,
                         space == SPACE_CLUSTER,
                         space == SPACE_LOCAL,
                         request->bypasses_l1,
                         request->prefetch_bytes };
    if (space == SPACE_GLOBAL || space == SPACE_LOCAL)
        pass_to_lsu(sm, warp, operation, request, job, false, now);
    else if (space == SPACE_SHARED || space == SPACE_CLUSTER)
        pass_to_lsu(sm, warp, operation, request, job, true, now);
    else
        perform_constant(sm, warp, operation, request, now);
}

HOT_PATH void perform_load(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    perform_access(sm, warp, operation, request, LSU_LOAD, now);
}

HOT_PATH void perform_store(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    perform_access(sm, warp, operation, request, LSU_STORE, now);
}

void perform_atomic(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    perform_access(sm, warp, operation, request, LSU_ATOMIC, now);
}

void perform_prefetch(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    const LsuJob job = { LSU_PREFETCH, &request->access, .bypasses_l1 = true, .prefetch_bytes = LINE_BYTES };
    pass_to_lsu(sm, warp, operation, request, job, false, now);
}

HOT_PATH void perform_async_copy(Sm *sm, Warp *warp, const Operation *operation, const Request *request,
                                 Cycle now)
{
    const LsuJob job = { LSU_COPY, &request->access, &request->shared_side,
                         .bypasses_l1 = request->bypasses_l1, .prefetch_bytes = request->prefetch_bytes };
    pass_to_lsu(sm, warp, operation, request, job, false, now);
}

RARE static void price_shared_load(const Sm *sm, const Warp *warp, const Operation *operation,
                                   uint64_t layout)
{
    WarpAccess access;
    const bool is_matrix = stepper_describe_shared_load(warp->stepper, operation, &access);
    sm->chip->shared_loads[operation->number] =
        (PricedLoad){ layout,
                      lsu_shared_cost(&sm->lsu, &(LsuJob){ LSU_LOAD, &access, .is_matrix = is_matrix }) };
}

/* These are most of all requests, and one nearly always costs what it did the last time. */
HOT_PATH bool try_shared_load(Sm *sm, Warp *warp, const Operation *operation, Cycle now)
{
    const uint64_t layout = stepper_try_shared_load(warp->stepper, operation);
    if (!layout)
        return false;
    const PricedLoad *load = &sm->chip->shared_loads[operation->number];
    if (G_UNLIKELY(load->layout != layout))
        price_shared_load(sm, warp, operation, layout);
    note_access(warp, operation, lsu_shared(&sm->lsu, &warp->core->feeder, &load->cost, now), true, now);
    return true;
}

Cycle fence_done_at(const Sm *sm, const Warp *warp, FenceScope scope, Cycle now)
{
    const LsuSpec *spec = &sm->chip->gpu->lsu;
    switch (scope) {
    case FENCE_DEVICE:
        return MAX(MAX(now, warp->stores_sent) + spec->device_fence_latency, warp->stores_done);
    case FENCE_TENSOR_MAP: return MAX(now, warp->stores_done) + sm->chip->gpu->tma.map_latency;
    case FENCE_BLOCK: return MAX(MAX(now, warp->stores_sent), warp->shared_through) + spec->fence_latency;
    case FENCE_LOCAL: break;
    }
    return now;
}

void perform_fence(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    (void)operation;
    sm->tma.map_is_stale |= request->scope == FENCE_TENSOR_MAP;
    const Cycle done = fence_done_at(sm, warp, request->scope, now);
    warp_delay(warp, done, request->scope == FENCE_DEVICE ? STALL_device_fence : STALL_block_fence);
    if (request->scope == FENCE_BLOCK)
        warp->fenced_at = MAX(done, (Cycle)sm->lsu.shared.free_at) + sm->chip->gpu->shared.latency;
}
