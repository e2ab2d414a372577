/* Which function carries out the request of each action. */
#include "sim/sm.h"

static void perform_nothing(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    (void)sm, (void)warp, (void)operation, (void)request, (void)now;
}

static void perform_sleep(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    enum { LONGEST_SLEEP_NS = 1000000 };
    (void)operation;
    warp_delay(warp,
               now + (Cycle)(MIN(request->count, LONGEST_SLEEP_NS) * sm->chip->gpu->clock.sm_mhz / 1000),
               STALL_sleeping);
}

Performer *const performers[ACTION_COUNT] = {
    [ACTION_collective] = perform_nothing,
    [ACTION_clock] = perform_nothing,
    [ACTION_parameter] = perform_constant,
    [ACTION_constant] = perform_constant,
    [ACTION_shuffle] = perform_shuffle,
    [ACTION_load] = perform_load,
    [ACTION_store] = perform_store,
    [ACTION_atomic] = perform_atomic,
    [ACTION_prefetch] = perform_prefetch,
    [ACTION_async_copy] = perform_async_copy,
    [ACTION_async_commit] = perform_commit,
    [ACTION_async_wait] = perform_wait,
    [ACTION_async_arrive] = perform_async_arrive,
    [ACTION_bulk_copy] = perform_bulk_copy,
    [ACTION_bulk_commit] = perform_commit,
    [ACTION_bulk_wait] = perform_wait,
    [ACTION_wgmma] = perform_wgmma,
    [ACTION_wgmma_commit] = perform_wgmma_commit,
    [ACTION_wgmma_wait] = perform_wait,
    [ACTION_tcgen05_allocate] = perform_tensor_allocate,
    [ACTION_tcgen05_free] = perform_tensor_free,
    [ACTION_tcgen05_load] = perform_tensor_access,
    [ACTION_tcgen05_store] = perform_tensor_access,
    [ACTION_tcgen05_wait] = perform_tensor_wait,
    [ACTION_tcgen05_mma] = perform_tensor_work,
    [ACTION_tcgen05_copy] = perform_tensor_work,
    [ACTION_tcgen05_commit] = perform_tensor_commit,
    [ACTION_cancel_launch] = perform_cancel_launch,
    [ACTION_mbarrier_init] = perform_mbarrier_init,
    [ACTION_mbarrier_update] = perform_mbarrier_update,
    [ACTION_mbarrier_test] = perform_mbarrier_test,
    [ACTION_barrier_arrive] = perform_barrier,
    [ACTION_barrier_sync] = perform_barrier,
    [ACTION_cluster_arrive] = perform_cluster_arrive,
    [ACTION_cluster_wait] = perform_cluster_wait,
    [ACTION_fence] = perform_fence,
    [ACTION_setmaxnreg] = perform_setmaxnreg,
    [ACTION_hand_over] = perform_hand_over,
    [ACTION_sleep] = perform_sleep,
};
