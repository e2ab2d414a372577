/* The life of a block on its SM. */
#include "sim/sm.h"

static void cluster_clear(void *data)
{
    Cluster *cluster = data;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        region_reset(&cluster->states[rank].shared);
        g_free(cluster->blocks[rank].mbarriers);
    }
    g_free(cluster->states);
}

void cluster_release(Cluster *cluster)
{
    g_rc_box_release_full(cluster, cluster_clear);
}

static void seat(SubCore *core, Warp *warp, uint32_t place)
{
    core->warps[place] = warp;
    warp->place = (uint8_t)place;
}

static void join_core(Warp *warp, SubCore *core)
{
    uint32_t place = core->scheduler.count;
    for (; place && core->warps[place - 1]->block->serial > warp->block->serial; place--)
        seat(core, core->warps[place - 1], place);
    scheduler_insert(&core->scheduler, place, !place || core->warps[place - 1]->block != warp->block);
    seat(core, warp, place);
    warp->core = core;
}

static void leave_core(const Warp *warp)
{
    SubCore *core = warp->core;
    scheduler_remove(&core->scheduler, warp->place);
    for (uint32_t place = warp->place; place < core->scheduler.count; place++)
        seat(core, core->warps[place + 1], place);
    scheduler_choose(&core->scheduler);
}

void perform_hand_over(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    (void)operation;
    SubCore *target = request->count ? &sm->cores[SCALAR_CORE] : warp->home;
    if (target == warp->core)
        return;
    const bool is_testing = warp->wait.operation != NULL;
    warp->core->waiting_warps -= is_testing;
    target->waiting_warps += is_testing;
    leave_core(warp);
    join_core(warp, target);
    warp_delay(warp, now + sm->chip->gpu->scalar.handover_latency, STALL_hand_over);
}

static void reset_async_work(AsyncWork *async, const Chip *chip)
{
    if (!(chip->program->actions & low_bits(LAST_GROUPED_ACTION + 1) & ~low_bits(FIRST_GROUPED_ACTION)))
        return;
    groups_reset(&async->copy_groups, chip->group_halvings);
    groups_reset(&async->bulk_groups, chip->group_halvings);
    groups_reset(&async->wgmma_groups, chip->group_halvings);
}

static void warp_launch(Resident *block, uint32_t index, Cycle block_start)
{
    Sm *sm = block->sm;
    const Gpu *gpu = sm->chip->gpu;
    const uint32_t slot = block->slot * sm->chip->warps_per_block + index;
    /* Successive blocks start on successive schedulers, so that unlike warps of each do not pile up on one.
     */
    const uint64_t turn = sm->chip->warps_per_block % gpu->sm.schedulers ? 0 : block->serial - 1;
    SubCore *core = &sm->cores[(slot + turn) % gpu->sm.schedulers];
    Warp *warp = &block->warps[index];
    if (!sm->steppers[slot])
        sm->steppers[slot] = stepper_new(sm->chip->machine, sm->id * gpu->sm.warps + slot);
    Stepper *stepper = sm->steppers[slot];
    const Cycle start = MAX(block_start, sm->launch_free);
    sm->launch_free = start + gpu->launch.warp_interval;
    memset(warp, 0, sizeof *warp);
    warp->async = &sm->async[slot];
    reset_async_work(warp->async, sm->chip);
    warp->issued_at = start - 1;
    warp->due = start;
    warp->slot = (uint8_t)block->slot;
    warp->index = (uint8_t)index;
    warp->stepper = stepper;
    warp->home = core;
    warp->block = block;
    warp->tally = role_tally_warp(sm->chip->tally, index);
    warp->registers = registers_allocated(gpu, sm->chip->program->registers);
    join_core(warp, core);
    ANNOUNCE(sm->chip, on_warp_start,
             &(WarpNews){ sm->id, block->slot, index, (uint32_t)(core - sm->cores), start });
    warp_begin(warp, stepper_start(stepper, block->state, index));
}

static void block_launch(Resident *block, Cycle at)
{
    Sm *sm = block->sm;
    if (sm->launched_blocks == 0)
        sm->code.arrives_at[1] = at + sm->chip->gpu->fetch.start_latency;
    if (sm->resident_blocks++ == 0)
        sm->active_until = MAX(sm->active_until, at);
    sm->blocks[block->slot] = block;
    block->serial = ++sm->launched_blocks;
    ANNOUNCE(sm->chip, on_block_start, &(BlockNews){ block->state, block->slot, at });
    for (uint32_t index = 0; index < block->live_warps; index++)
        warp_launch(block, index, at);
}

void cluster_launch(Chip *chip, Sm *sms, uint64_t index, const Vacancy *places, Cycle at)
{
    const uint32_t size = (uint32_t)dim3_volume(chip->program->cluster);
    Cluster *cluster = g_rc_box_alloc0(sizeof(Cluster) + size * sizeof(Resident));
    cluster->size = size;
    cluster->live_warps = size * chip->warps_per_block;
    cluster->states = g_new(BlockState, size);
    machine_place_cluster(chip->machine, index, cluster->states);
    for (uint32_t rank = 0; rank < size; rank++) {
        Sm *sm = &sms[places[rank].sm];
        cluster->states[rank].sm = sm->id;
        cluster->blocks[rank] = (Resident){ sm,
                                            g_rc_box_acquire(cluster),
                                            &cluster->states[rank],
                                            &sm->warps[(size_t)places[rank].slot * chip->warps_per_block],
                                            places[rank].slot,
                                            .live_warps = chip->warps_per_block };
        block_launch(&cluster->blocks[rank], at);
    }
    cluster_release(cluster);
}

/* The request goes to the dispatcher and back, as the news of a free place does. */
void perform_cancel_launch(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now)
{
    Chip *chip = sm->chip;
    const bool succeeds = chip->unstarted.next < chip->unstarted.count;
    stepper_answer(warp->stepper, operation, succeeds ? take_cluster(&chip->unstarted) + 1 : 0);
    chip->finished_blocks += succeeds ? warp->block->cluster->size : 0;
    for (const MbarrierRequest *use = request->mbarriers; use < request->mbarriers + request->mbarrier_count;
         use++)
        post_mbarrier_change(warp->block, origin_of(warp, operation, now), use, true,
                             now + chip->gpu->launch.block_latency);
}

static void block_exit(Resident *block, Cycle end)
{
    Sm *sm = block->sm;
    Chip *chip = sm->chip;
    announce_issues(chip);
    ANNOUNCE(chip, on_block_end, &(BlockNews){ block->state, block->slot, end });
    sm->active_cycles += end - MIN(sm->active_until, end);
    sm->active_until = MAX(sm->active_until, end);
    sm->resident_blocks--;
    sm->blocks[block->slot] = NULL;
    if (block->state->tensor_columns)
        grant_columns(sm, end);
    chip->finished_blocks++;
    chip->last_end = MAX(chip->last_end, end);
    g_array_append_vals(chip->vacancies,
                        &(Vacancy){ end + chip->gpu->launch.block_latency, sm->id, block->slot }, 1);
    cluster_release(block->cluster);
}

RARE void warp_exit(Warp *warp, Cycle now)
{
    Resident *block = warp->block;
    stop_waiting(warp);
    leave_core(warp);
    warp->operation = NULL;
    block->ends_at =
        MAX(block->ends_at, MAX(now + 1, write_admitted_at(block->sm->chip->crossbar, warp->stores_done)));
    block->live_warps--;
    block->cluster->live_warps--;
    release_barriers_after_exit(block, warp, now);
    if (block->live_warps == 0)
        block_exit(block, block->ends_at);
}
