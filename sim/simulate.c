/* Runs a launch file's launches in turn, and adds up what they did. */
#include "sim/simulate.h"

#include "isa/ptx/source_map.h"
#include "sim/admission.h"
#include "sim/fast/sampling.h"
#include "sim/ledger.h"
#include "sim/observers/roles.h"

#include <math.h>

typedef struct {
    const Gpu *gpu;
    const LaunchFile *file;
    const SimOptions *options;
    GlobalMemory *memory;
    Crossbar *crossbar;
    Result *result;
    Ledger *ledger;
    uint64_t tensor_cycles, sm_active_cycles;
    double longest;  /* cycles */
    Shortcut failed; /* the one that a launch took in vain */
} Run;

static bool report_halt(const Machine *machine, Result *result, GError **error)
{
    const Halt *halt = &machine->halt;
    const Location at = { machine->program->kernel->at.file, halt->line };
    if (halt->kind == HALT_NONE)
        return true;
    if (halt->kind == HALT_CANNOT_TELL)
        return fail_at(error, at, "%s", halt->message);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s:%u: %s", at.file, at.line, halt->message);
    g_autoptr(SourceMap) sources = source_map_new(machine->launch->ptx);
    const Location source = source_of(sources, at.line);
    if (source.file)
        g_string_append_printf(text, "\n  That line comes from %s:%u.", source.file, source.line);
    fault_add_line(result_add_fault(result, halt->kind == HALT_TRAP ? FAULT_TRAP : FAULT_OUT_OF_BOUNDS,
                                    g_string_free(text, false)),
                   at.line);
    return true;
}

/* Nsight Compute's count is that of the fastest GPC, which is any that never slowed for its tensor cores. */
static void add_time(Run *run, ChipTotals totals, const Clock *before, Figures skipped)
{
    const Cycle start = before->cycle + 1, end = start + totals.cycles;
    const Gpu *gpu = run->gpu;
    const double running_us = clock_microseconds_at(run->crossbar->clock, end) -
                              clock_microseconds_at(before, start) + skipped.of[FIGURE_MICROSECONDS];
    const double running = totals.clock_was_split ? running_us * gpu->clock.sm_mhz
                                                  : clock_fastest_count_at(run->crossbar->clock, end) -
                                                        clock_fastest_count_at(before, start) +
                                                        skipped.of[FIGURE_FASTEST_CYCLES];
    run->result->time_us += running_us + gpu->launch.overhead_us;
    run->result->cycles += (uint64_t)llround(running + gpu->launch.overhead_us * gpu->clock.sm_mhz);
}

static void describe_kernel(Result *result, const Gpu *gpu, const Program *program, Occupancy occupancy)
{
    result->blocks_per_sm = occupancy.blocks;
    result->occupancy_limit = occupancy.limit;
    result->registers = program->registers;
    result->registers_estimated = program->registers_estimated;
    result->shared_bytes = program->shared_bytes - gpu->shared.reserved_bytes;
}

static void add_work(Run *run, const Launch *launch, const Program *program, const RoleTally *tally)
{
    const Work work = role_tally_work(tally);
    g_autofree char *prefix =
        run->file->launches->len > 1 ? g_strconcat(program->kernel->name, " ", NULL) : g_strdup("");
    role_tally_report(tally, prefix, run->result->roles);
    run->result->warp_instructions += work.instructions;
    run->result->flops += launch->flops ? (double)launch->flops : work.flops;
    run->tensor_cycles += work.tensor_cycles;
    FOR_EACH_POINTER (const char, warning, program->warnings)
        g_ptr_array_add(run->result->warnings, g_strdup(warning));
}

static void add_skipped(Run *run, const Sample *sample)
{
    const double *skipped = sample->skipped.of;
    Result *result = run->result;
    run->sm_active_cycles += (uint64_t)llround(skipped[FIGURE_ACTIVE_CYCLES]);
    result->skipped_instructions += sample->skipped_instructions;
    result->shared_wavefronts += (uint64_t)llround(skipped[FIGURE_WAVEFRONTS]);
    result->l2_read_bytes += (uint64_t)llround(skipped[FIGURE_L2_READ_BYTES]);
    result->dram_read_bytes += (uint64_t)llround(skipped[FIGURE_DRAM_READ_BYTES]);
    result->dram_write_bytes += (uint64_t)llround(skipped[FIGURE_DRAM_WRITE_BYTES]);
}

static bool run_launch(Run *run, const Launch *launch, const Program *program, Shortcut allowed,
                       GError **error)
{
    const Gpu *gpu = run->gpu;
    Occupancy occupancy;
    if (!admit_launch(gpu, launch, program, &occupancy, error))
        return false;
    const uint32_t warps = launch_warps_per_block(launch);
    g_autoptr(Machine) machine = machine_new(program, launch, run->memory, gpu);
    g_autoptr(RoleTally) tally = role_tally_new(program, warps);
    g_autoptr(GArray) vacancies = g_array_new(false, false, sizeof(Vacancy));
    g_autofree Coalescer *coalescer = g_new0(Coalescer, 1);
    g_autofree Chip *chip = g_new(Chip, 1);
    *chip = (Chip){ gpu,
                    program,
                    machine,
                    run->crossbar,
                    coalescer,
                    warps,
                    occupancy.blocks,
                    groups_halvings_for(program->most_pending_groups),
                    .lookahead = MIN(gpu->barriers.named_latency, gpu->barriers.wake_latency),
                    .vacancies = vacancies,
                    .tally = tally,
                    .observers = run->options->observers,
                    .ledger = run->ledger,
                    .observer_count = run->options->observer_count };

    const Clock before = *run->crossbar->clock;
    Sample sample = { .why_exact = run->options->fast ? "all that it does turns out to matter" : NULL };
    const ChipTotals totals = allowed ? chip_run_sampled(chip, run->options, allowed, run->result, &sample)
                                      : chip_run(chip, run->options, run->result);
    if (sample.failed) {
        run->failed = sample.failed;
        return false;
    }
    add_time(run, totals, &before, sample.skipped);
    add_skipped(run, &sample);
    add_work(run, launch, program, tally);
    run->tensor_cycles += chip->tcgen05_cycles;
    run->result->flops += launch->flops ? 0 : chip->tcgen05_flops;
    run->sm_active_cycles += totals.sm_active_cycles;
    run->result->shared_wavefronts += totals.shared_wavefronts;
    const double cycles = (double)totals.cycles + sample.skipped.of[FIGURE_CYCLES];
    if (cycles >= run->longest) {
        run->longest = cycles;
        run->result->why_exact = sample.why_exact;
        describe_kernel(run->result, gpu, program, occupancy);
    }
    clock_advance(run->crossbar->clock, before.cycle + 1 + totals.cycles, (Activity){ 0 });
    return report_halt(machine, run->result, error);
}

static void finish(const Run *run)
{
    const Gpu *gpu = run->gpu;
    Result *result = run->result;
    double resident = 0;
    FOR_EACH_ITEM (const Role, role, result->roles) {
        for (Stall stall = 0; stall < STALL_COUNT; stall++) {
            result->warp_cycles[stall] += role->warp_cycles[stall];
            resident += (double)role->warp_cycles[stall];
        }
    }
    result->sm_active_cycles = (double)run->sm_active_cycles / gpu->chip.sms;
    result->achieved_occupancy = resident / (double)MAX(run->sm_active_cycles, 1) / gpu->sm.warps;
    result->tensor_utilization =
        (double)run->tensor_cycles / gpu->sm.schedulers / gpu->chip.sms / (double)MAX(result->cycles, 1);
    result->l2_read_bytes += run->crossbar->l2->read_bytes;
    result->dram_read_bytes += run->crossbar->l2->dram.read_bytes;
    result->dram_write_bytes += run->crossbar->l2->dram.written_bytes;
}

/* Last first, because what a kernel stores matters only if one after it reads global memory. */
static GPtrArray *programs_for(const Gpu *gpu, const LaunchFile *file, const SimOptions *options,
                               GError **error)
{
    bool global_is_read = options->read_back != NULL;
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func((GDestroyNotify)program_free);
    for (uint32_t i = file->launches->len; i--;) {
        Program *program = (options->wants_details ? program_new_with_details : program_new)(
            &g_array_index(file->launches, Launch, i), gpu, global_is_read, error);
        if (!program)
            return NULL;
        g_ptr_array_insert(programs, 0, program);
        global_is_read = program->read_spaces >> SPACE_GLOBAL & 1;
    }
    return g_steal_pointer(&programs);
}

/* What a launch stores can steer those after it, and then none of it may be left out. */
static bool steers_later_launch(const GPtrArray *programs, uint32_t launch)
{
    while (++launch < programs->len)
        if (((const Program *)programs->pdata[launch])->read_spaces >> SPACE_GLOBAL & 1)
            return true;
    return false;
}

/* If a shortcut fails, the result is null with no error, and `allowed` is lowered. */
static Result *run_file(const Gpu *gpu, const LaunchFile *file, const SimOptions *options, Shortcut *allowed,
                        Ledger *ledger, GError **error)
{
    uint32_t read_back = 0;
    if (options->read_back && !buffer_find(file->buffers, options->read_back,
                                           g_array_index(file->launches, Launch, 0).at, &read_back, error))
        return NULL;
    g_autoptr(GPtrArray) programs = programs_for(gpu, file, options, error);
    if (!programs)
        return NULL;

    g_autoptr(Result) result = result_new();
    g_auto(GlobalMemory) memory = global_memory_for(file);
    Clock clock = clock_at_rest(gpu);
    Run run = { gpu, file, options, &memory, crossbar_new(gpu, &clock), result, .ledger = ledger };
    bool ran = true;
    for (uint32_t i = 0; i < programs->len && ran && result->faults->len == 0; i++)
        ran = run_launch(&run, &g_array_index(file->launches, Launch, i), programs->pdata[i],
                         steers_later_launch(programs, i) ? SHORTCUT_NONE : *allowed, error);
    if (run.failed)
        *allowed = run.failed - 1;
    finish(&run);
    crossbar_free(run.crossbar);
    if (options->read_back)
        result->read_back = global_memory_contents(&memory, read_back);
    return ran ? g_steal_pointer(&result) : NULL;
}

static Result *run_with_shortcuts(const Gpu *gpu, const LaunchFile *file, const SimOptions *options,
                                  GError **error)
{
    const bool needs_all =
        options->read_back || options->choose_clusters || options->observer_count || options->wants_details;
    Shortcut allowed = options->fast && !needs_all ? SHORTCUT_LOOPS : SHORTCUT_NONE;
    while (true) {
        const Shortcut tried = allowed;
        Result *result = run_file(gpu, file, options, &allowed, NULL, error);
        if (allowed == tried)
            return result;
    }
}

/* Runs repeat exactly, so one that hangs is made again to note who sent what to each barrier. */
Result *simulate(const Gpu *gpu, const LaunchFile *file, const SimOptions *options, GError **error)
{
    SimOptions chosen = options ? *options : (SimOptions){ 0 };
    Result *result = run_with_shortcuts(gpu, file, &chosen, error);
    if (!result || !result->faults->len || g_array_index(result->faults, Fault, 0).kind != FAULT_DEADLOCK)
        return result;
    result_free(result);
    g_autoptr(Ledger) ledger = ledger_new();
    const Observer observer = ledger_observer(ledger);
    chosen.observers = &observer;
    chosen.observer_count = 1;
    return run_file(gpu, file, &chosen, &(Shortcut){ SHORTCUT_NONE }, ledger, error);
}
