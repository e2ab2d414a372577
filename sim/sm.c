/* Setting an SM up and clearing it away, and what the chip asks of one between its turns. */
#include "sim/sm.h"

void sm_init(Sm *sm, Chip *chip, uint32_t id)
{
    const Gpu *gpu = chip->gpu;
    const Program *program = chip->program;
    const SmPort port = port_for(chip->crossbar, gpc_of_sm(gpu, id));
    *sm = (Sm){
        chip,
        id,
        .events.next = NEVER,
        .lsu = lsu_for(gpu, chip->coalescer, port, chip->blocks_per_sm * program->shared_bytes),
        .tensor_memory = tensor_memory_for(gpu),
        .code = first_touch_of(program->operation_count / (gpu->fetch.code_bytes / INSTRUCTION_BYTES) + 2,
                               gpu->fetch.code_miss_latency),
        .constants = first_touch_of(
            (CONSTANT_BANK_BYTES + program->kernel->constant_data->len) / gpu->fetch.constant_line_bytes + 1,
            gpu->fetch.constant_miss_latency),
        .warps = g_new0(Warp, (size_t)chip->blocks_per_sm * chip->warps_per_block),
        .blocks = g_new0(Resident *, chip->blocks_per_sm),
    };
    sm->tma = tma_for(gpu, &sm->lsu.port, &sm->lsu.shared);
    for (SubCore *core = sm->cores; core < sm->cores + SUB_CORES; core++)
        *core = (SubCore){ { .next = NEVER, .last = MAX_SM_WARPS, .policy = gpu->sm.policy },
                           read_ports_for(gpu),
                           .code = &sm->code,
                           .feeder = lsu_feeder_for(gpu) };
}

void sm_clear(Sm *sm)
{
    while (sm->events.count)
        cluster_release(events_take(&sm->events).block->cluster);
    for (uint32_t i = sm->tma.first; i < sm->tma.jobs->len; i++)
        cluster_release(((Resident *)g_array_index(sm->tma.jobs, TmaJob, i).block)->cluster);
    for (uint32_t slot = 0; slot < sm->chip->blocks_per_sm; slot++)
        if (sm->blocks[slot])
            cluster_release(sm->blocks[slot]->cluster);
    for (SubCore *core = sm->cores; core < sm->cores + SUB_CORES; core++) {
        lsu_feeder_clear(&core->feeder);
    }
    g_free(sm->events.heap);
    lsu_clear(&sm->lsu);
    tma_clear(&sm->tma);
    tensor_memory_clear(&sm->tensor_memory);
    first_touch_clear(&sm->code);
    first_touch_clear(&sm->constants);
    g_free(sm->warps);
    g_free(sm->blocks);
}

Cycle sm_next(const Sm *sm)
{
    Cycle next = MIN(sm->events.next, tma_next(&sm->tma));
    for (uint32_t i = 0; i < MAX_SCHEDULERS + sm->chip->gpu->scalar.cores; i++)
        next = MIN(next, sm->cores[i].scheduler.next);
    return next;
}

void sm_warm_host(const Sm *sm)
{
    enum { HOT_WARP_BYTES = 3 * HOST_LINE_BYTES, STEPPERS_BUDGET = 24 * KIB };
    const uint32_t slots = sm->chip->blocks_per_sm * sm->chip->warps_per_block;
    const size_t stepper_bytes = MIN(stepper_size(sm->chip->program), STEPPERS_BUDGET / slots);
    warm_host(sm->cores, MAX_SCHEDULERS * sizeof(SubCore));
    for (uint32_t slot = 0; slot < slots && sm->steppers[slot]; slot++) {
        warm_host(&sm->warps[slot], HOT_WARP_BYTES);
        warm_host(sm->steppers[slot], stepper_bytes);
    }
}
