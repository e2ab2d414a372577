/* Setting an SM up and clearing it away, and what the chip asks of one between its turns. */
#include "sim/sm.h"

static void sm_init(Sm *sm, HostPool *pool, Chip *chip, uint32_t id, Warp *warps, AsyncWork *async)
{
    const Gpu *gpu = chip->gpu;
    const Program *program = chip->program;
    const SmPort port = port_for(pool, chip->crossbar, gpc_of_sm(gpu, id));
    *sm = (Sm){
        chip,
        id,
        .events.next = NEVER,
        .lsu = lsu_for(pool, gpu, chip->coalescer, port, chip->blocks_per_sm * program->shared_bytes),
        .tensor_memory = tensor_memory_for(pool, gpu),
        .code = first_touch_of(program->operation_count / (gpu->fetch.code_bytes / INSTRUCTION_BYTES) + 2,
                               gpu->fetch.code_miss_latency),
        .constants = first_touch_of(
            (CONSTANT_BANK_BYTES + program->kernel->constant_data->len) / gpu->fetch.constant_line_bytes + 1,
            gpu->fetch.constant_miss_latency),
        .warps = warps,
        .async = async,
        .blocks = g_new0(Resident *, chip->blocks_per_sm),
    };
    sm->tma = tma_for(pool, gpu, &sm->lsu.port, &sm->lsu.shared);
    for (SubCore *core = sm->cores; core < sm->cores + SUB_CORES; core++)
        *core = (SubCore){ read_ports_for(gpu), .wgmmas = queue_of_depth(pool, gpu->tensor.wgmma_queue),
                           .scheduler = { .next = NEVER, .last = MAX_SM_WARPS, .policy = gpu->sm.policy },
                           .code = &sm->code, .feeder = lsu_feeder_for(pool, gpu) };
}

Sm *sms_new(Chip *chip, HostPool *pool)
{
    const size_t count = chip->gpu->chip.sms, slots = warp_slots(chip);
    Sm *sms = host_table_new(count * (sizeof(Sm) + slots * (sizeof(Warp) + sizeof(AsyncWork))));
    Warp *warps = (Warp *)&sms[count];
    AsyncWork *async = (AsyncWork *)&warps[count * slots];
    for (uint32_t id = 0; id < count; id++)
        sm_init(&sms[id], pool, chip, id, &warps[id * slots], &async[id * slots]);
    return sms;
}

static void sm_clear(Sm *sm)
{
    while (sm->events.count)
        cluster_release(events_take(&sm->events).block->cluster);
    for (uint32_t i = sm->tma.first; i < sm->tma.jobs->len; i++)
        cluster_release(((Resident *)g_array_index(sm->tma.jobs, TmaJob, i).block)->cluster);
    for (uint32_t slot = 0; slot < sm->chip->blocks_per_sm; slot++)
        if (sm->blocks[slot])
            cluster_release(sm->blocks[slot]->cluster);
    g_free(sm->events.heap);
    tma_clear(&sm->tma);
    first_touch_clear(&sm->code);
    first_touch_clear(&sm->constants);
    g_free(sm->blocks);
}

void sms_free(Sm *sms)
{
    for (uint32_t id = 0; id < sms->chip->gpu->chip.sms; id++)
        sm_clear(&sms[id]);
    host_table_free(sms);
}

Cycle sm_next(const Sm *sm)
{
    Cycle next = MIN(sm->events.next, tma_next(&sm->tma));
    for (uint32_t i = 0; i < MAX_SCHEDULERS + sm->chip->gpu->scalar.cores; i++)
        next = MIN(next, sm->cores[i].scheduler.next);
    return next;
}

void sm_warm_host_early(const Chip *chip, const Sm *sm)
{
    const size_t warps = warp_slots(chip), on_core = divide_up(warps, MAX_SCHEDULERS);
    warm_host(sm, offsetof(Sm, steppers) + warps * sizeof(Stepper *));
    for (const SubCore *core = sm->cores; core < sm->cores + MAX_SCHEDULERS; core++) {
        warm_host(core, offsetof(SubCore, scheduler.ready) + on_core * sizeof(Cycle));
        warm_host(core->warps, on_core * sizeof(Warp *));
    }
}

/* It follows no pointer of the warp's, which would have to come first. */
static void warm_warp(const Sm *sm, const Warp *warp)
{
    const Chip *chip = sm->chip;
    const AsyncWork *async = &sm->async[warp - sm->warps];
    const Program *program = chip->program;
    warm_host(warp, offsetof(Warp, counters) + program->counters * sizeof(Hold));
    stepper_warm_host(sm->steppers[warp - sm->warps], program);
    if (program_has(program, ACTION_mbarrier_test))
        warm_host(&warp->wait, sizeof warp->wait);
    if (program_has(program, ACTION_async_copy))
        groups_warm_host(&async->copy_groups, chip->group_halvings);
    if (program_has(program, ACTION_wgmma))
        groups_warm_host(&async->wgmma_groups, chip->group_halvings);
}

/* Those that are due in this quantum, or may be woken in it. */
static void warm_warps_of(const Sm *sm, const SubCore *core)
{
    for (uint32_t place = 0; place < core->scheduler.count; place++)
        if (core->scheduler.ready[place] < sm->chip->until || core->scheduler.ready[place] >= NEVER)
            warm_warp(sm, core->warps[place]);
}

static void warm_block(const Program *program, const Resident *block)
{
    warm_host(block, offsetof(Resident, barriers) + program->barriers * sizeof(BlockBarrier));
    warm_host(block->mbarriers, block->mbarrier_capacity * sizeof(BlockMbarrier));
    warm_host(block->state, offsetof(BlockState, shared.buffer));
}

/* A unit that has been idle for a while is likely to stay so. */
static bool was_used_lately(const Chip *chip, double free_at)
{
    enum { LATELY_CYCLES = 2000 };
    return free_at + LATELY_CYCLES > cycle_as_real(chip->until);
}

static void warm_queues(const Chip *chip, const Sm *sm)
{
    const Lsu *lsu = &sm->lsu;
    const bool passes_tags = was_used_lately(chip, lsu->tags_free);
    for (const SubCore *core = sm->cores; core < sm->cores + MAX_SCHEDULERS; core++) {
        if (was_used_lately(chip, core->feeder.free_at))
            queue_warm_host_whole(&core->feeder.shared_queue);
        if (was_used_lately(chip, cycle_as_real(core->tensor_free)))
            queue_warm_host_whole(&core->wgmmas);
        if (passes_tags)
            queue_warm_host_whole(&core->feeder.global_queue);
    }
    if (was_used_lately(chip, lsu->port.reads.free_at))
        queue_warm_host(&lsu->port.reads.credits);
    if (was_used_lately(chip, lsu->port.writes.free_at))
        queue_warm_host(&lsu->port.writes.credits);
    if (was_used_lately(chip, sm->tma.now))
        queue_warm_host(&sm->tma.in_flight);
    if (passes_tags)
        queue_warm_host(program_has(chip->program, ACTION_async_copy) ? &lsu->copies : &lsu->misses);
}

void sm_warm_host(const Sm *sm)
{
    const Chip *chip = sm->chip;
    /* Where warps queue for a pipe, most that are ready will not issue. */
    const bool most_will_issue = sm->working_issues >= warp_slots(chip);
    warm_queues(chip, sm);
    for (const SubCore *core = sm->cores; core < sm->cores + MAX_SCHEDULERS; core++) {
        if (most_will_issue)
            warm_warps_of(sm, core);
        else if (core->scheduler.next < chip->until)
            warm_warp(sm, core->warps[core->scheduler.pick]);
    }
    for (uint32_t slot = 0; most_will_issue && slot < chip->blocks_per_sm; slot++)
        if (sm->blocks[slot])
            warm_block(chip->program, sm->blocks[slot]);
    warm_host(sm->events.heap, sm->events.count * sizeof(Event));
}
