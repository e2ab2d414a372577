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
