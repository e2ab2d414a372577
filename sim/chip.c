/* SMs take turns to run ahead by a quantum, which keeps each one's state in the host's caches. They meet only
 * in the memory system, whose calendars take bookings out of order, and within clusters, which shorten the
 * quantum. */
#include "sim/chip.h"

#include "sim/deadlock.h"
#include "sim/dispatch.h"
#include "sim/endless.h"

enum { QUANTA_BETWEEN_REPORTS = 64 };

/* Nothing that one SM does can reach another sooner than this. */
static Cycle quantum_for(const Chip *chip)
{
    const Gpu *gpu = chip->gpu;
    const uint32_t quantum = MIN(gpu->crossbar.latency + gpu->l2.latency, gpu->launch.block_latency);
    const uint32_t longest =
        dim3_volume(chip->program->cluster) > 1 ? MIN(quantum, gpu->cluster.latency) : quantum;
    return chip->sampler.shortens_quantum ? longest - longest / 4 : longest;
}

static Sm *neighbour(Sm *sms, uint32_t count, Sm *sm, bool is_before)
{
    if (is_before)
        return (sm == sms ? sms + count : sm) - 1;
    return sm + 1 == sms + count ? sms : sm + 1;
}

/* An SM queues behind all that those before it booked. Neighbours that kept their order would be pushed
 * apart, and merge too few reads. So one of every two quanta goes backwards, by the Thue-Morse sequence,
 * which has no period for a loop to fall in with. */
static bool quantum_goes_backwards(uint64_t number)
{
    return __builtin_parityll(number);
}

/* Going first wins ties for bandwidth, so the order starts somewhere else each time. */
static void run_quantum(Chip *chip, Sm *sms, uint64_t number, bool *used_tensor_cores)
{
    const uint32_t count = chip->gpu->chip.sms;
    const bool goes_backwards = quantum_goes_backwards(number);
    Sm *next = &sms[(pick_evenly(number, count) + count - goes_backwards) % count],
       *after_next = neighbour(sms, count, next, goes_backwards);
    double tensor_load = 0;
    for (uint32_t turn = 0; turn < count && !chip->machine->halt.kind; turn++) {
        Sm *sm = next;
        next = after_next;
        after_next = neighbour(sms, count, next, goes_backwards);
        warm_turns_to_come(chip, sm, next, after_next);
        if (sm_next(sm) >= chip->until)
            continue;
        sm_run(sm);
        tensor_load += sm->tensor_load;
        used_tensor_cores[sm->lsu.port.gpc - chip->crossbar->gpcs] |= sm->tensor_load > 0;
        sm->tensor_load = 0;
    }
    clock_advance(chip->crossbar->clock, chip->until,
                  crossbar_take_activity(chip->crossbar, chip->until, tensor_load));
    const L2 *l2 = chip->crossbar->l2;
    ANNOUNCE(chip, on_traffic,
             &(TrafficNews){ chip->until, clock_microseconds_at(chip->crossbar->clock, chip->until),
                             l2->read_bytes, l2->dram.read_bytes, l2->dram.written_bytes });
}

static Cycle soonest_work(const Chip *chip, const Sm *sms)
{
    Cycle next = NEVER;
    for (const Sm *sm = sms; sm < sms + chip->gpu->chip.sms && next > chip->until; sm++) {
        const Cycle own = sm_next(sm);
        next = MIN(next, own);
    }
    return MAX(next, chip->until);
}

static ChipTotals add_up(const Chip *chip, const Sm *sms, Cycle start, const bool *used_tensor_cores)
{
    const Gpu *gpu = chip->gpu;
    ChipTotals totals = { .cycles =
                              MAX(MAX(chip->last_end, chip->crossbar->last_write_done), start) - start };
    for (const Sm *sm = sms; sm < sms + gpu->chip.sms; sm++) {
        totals.sm_active_cycles += sm->active_cycles;
        totals.shared_wavefronts += sm->lsu.shared.wavefronts;
        totals.clock_was_split |= !used_tensor_cores[gpc_of_sm(gpu, sm->id)];
    }
    return totals;
}

static uint64_t blocks_to_run(const Chip *chip)
{
    return chip->unstarted.count * dim3_volume(chip->program->cluster);
}

ChipTotals chip_run(Chip *chip, const SimOptions *options, Result *result)
{
    const Gpu *gpu = chip->gpu;
    const Cycle start = chip->until = chip->crossbar->clock->cycle + 1, quantum = quantum_for(chip);
    g_autoptr(HostPool) pool = host_pool_new((size_t)gpu->chip.sms * SM_POOL_BYTES);
    Sm *sms = sms_new(chip, pool);
    g_autofree bool *used_tensor_cores = g_new0(bool, gpu->chip.gpcs);
    chip->shared_loads = g_new0(PricedLoad, chip->program->operation_count);
    ANNOUNCE(chip, on_launch,
             &(LaunchNews){ chip->machine->launch, chip->program, chip->warps_per_block, chip->blocks_per_sm,
                            start });
    g_autoptr(GArray) chosen =
        options->choose_clusters
            ? options->choose_clusters(options->context, chip->machine->launch, chip->program)
            : NULL;
    Dispatcher dispatcher = dispatcher_start(chip, sms, chip->chosen ? chip->chosen : chosen, start);
    Watchdog watchdog = { 0, start, NEVER };
    Lookout lookout = { 0 };
    for (uint64_t number = 0; chip->finished_blocks < blocks_to_run(chip) && !chip->machine->halt.kind;
         number++) {
        if (chip->sampler.on_dispatch)
            chip->sampler.on_dispatch(chip->sampler.self);
        const Cycle next = soonest_work(chip, sms);
        if (watchdog_barks(&watchdog, chip, sms, next)) {
            report_deadlock(chip, sms, result);
            break;
        }
        chip->until = next + quantum;
        run_quantum(chip, sms, number, used_tensor_cores);
        dispatch(&dispatcher);
        look_for_endless_loop(&lookout, chip, sms);
        if (options->on_progress && number % QUANTA_BETWEEN_REPORTS == 0)
            options->on_progress(options->context,
                                 (double)chip->finished_blocks / (double)blocks_to_run(chip), chip->until);
    }
    announce_issues(chip);
    if (chip->sampler.on_end)
        chip->sampler.on_end(chip->sampler.self, sms);
    const ChipTotals totals = add_up(chip, sms, start, used_tensor_cores);
    ANNOUNCE(chip, on_launch_end, start + totals.cycles);
    dispatcher_clear(&dispatcher);
    sms_free(sms);
    g_clear_pointer(&chip->shared_loads, g_free);
    return totals;
}
