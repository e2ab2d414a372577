#include "sim/fast/sampling.h"

#include "sim/fast/loops.h"

#include <math.h>

/* About a third of a second. */
enum { USUAL_EFFORT = 16000000 };

/* A step's time on the whole chip, over its time on one SM alone. Outside these it depends on how blocks have
 * drifted against each other, and cut loops drift otherwise than whole ones. */
static const double quickest_pace = 0.75, slowest_pace = 1.2;

/* A cut loop gives the clock less time to follow its load, so the clock is made this much quicker. */
static const double clock_haste = 4;

typedef struct {
    Chip *chip;
    const Plan *plan;
    Waves waves;
    Pace *pace; /* null if loops stay whole, as then is the next */
    LoopCutter *cutter;
    TimeCut time_cut;
} Sampling;

/* What the cuts take from a wave. */
static Figures cut_from_wave(const Sampling *sampling)
{
    return sampling->plan->cuts
               ? figures_times(pace_of_step(sampling->pace), (double)sampling->plan->cuts->block_steps)
               : (Figures){ 0 };
}

static void on_branch(void *self, Warp *warp)
{
    loop_cutter_note_branch(((Sampling *)self)->cutter, warp);
}

static void on_dispatch(void *self)
{
    Sampling *sampling = self;
    if (sampling->plan->slice)
        slice_allow_reads(sampling->plan->slice, sampling->chip);
    if (sampling->plan->drops_waves)
        waves_watch(&sampling->waves, sampling->chip, cut_from_wave(sampling).of[FIGURE_CYCLES]);
}

static void on_end(void *self, const Sm *sms)
{
    Sampling *sampling = self;
    sampling->time_cut = pace_time_cut(sampling->pace, sms);
}

static double growth(uint64_t whole, uint64_t kept)
{
    return kept ? (double)whole / (double)kept : 1;
}

/* How much more traffic there would be with the loops whole. */
static Figures traffic_cut(const Cuts *cuts, Figures traffic)
{
    const double reads = cuts ? growth(cuts->whole.lines_read, cuts->kept.lines_read) - 1 : 0,
                 writes = cuts ? growth(cuts->whole.lines_written, cuts->kept.lines_written) - 1 : 0;
    return (Figures){ { [FIGURE_L2_READ_BYTES] = reads * traffic.of[FIGURE_L2_READ_BYTES],
                        [FIGURE_DRAM_READ_BYTES] = reads * traffic.of[FIGURE_DRAM_READ_BYTES],
                        [FIGURE_DRAM_WRITE_BYTES] = writes * traffic.of[FIGURE_DRAM_WRITE_BYTES] } };
}

static void scale_products(Chip *chip, double times)
{
    chip->tcgen05_cycles = (uint64_t)llround((double)chip->tcgen05_cycles * times);
    chip->tcgen05_flops *= times;
}

static void scale_counts(uint64_t *counts, size_t count, double times)
{
    for (size_t i = 0; i < count; i++)
        counts[i] = (uint64_t)llround((double)counts[i] * times);
}

/* All that blocks do themselves. */
static void scale_work(Chip *chip, double times)
{
    for (uint32_t index = 0; index < chip->warps_per_block; index++) {
        WarpTally *warp = role_tally_warp(chip->tally, index);
        scale_counts(warp->waits, STALL_COUNT, times);
        scale_counts(warp->issues, chip->program->operation_count, times);
    }
    scale_products(chip, times);
}

static Figures make_up_loops(const Sampling *sampling, Figures traffic)
{
    const Cuts *cuts = sampling->plan->cuts;
    loop_cutter_make_up(sampling->cutter, sampling->time_cut.block_cycles, sampling->chip->tally);
    scale_products(sampling->chip, growth(cuts->whole.products, cuts->kept.products));
    return figures_plus(sampling->time_cut.launch, traffic_cut(cuts, traffic), 1);
}

/* Time and traffic go by the steady period. What blocks do themselves goes by their number. */
static Figures make_up_waves(const Sampling *sampling, double wavefronts)
{
    Chip *chip = sampling->chip;
    const Waves *waves = &sampling->waves;
    const double times = growth(chip->unstarted.count + waves->dropped * waves->size, chip->unstarted.count);
    scale_work(chip, times);
    const Figures wave = figures_plus(figures_plus(waves->period, cut_from_wave(sampling), 1),
                                      traffic_cut(sampling->plan->cuts, waves->period), 1);
    Figures skipped = figures_times(wave, (double)waves->dropped);
    const uint64_t wave_blocks = waves->size * dim3_volume(chip->program->cluster);
    skipped.of[FIGURE_ACTIVE_CYCLES] =
        skipped.of[FIGURE_CYCLES] * (double)MIN(wave_blocks, chip->gpu->chip.sms);
    skipped.of[FIGURE_WAVEFRONTS] = wavefronts * (times - 1);
    return skipped;
}

static ChipTotals run_with_cuts(Sampling *sampling, const SimOptions *options, Result *result)
{
    Chip *chip = sampling->chip;
    Clock *clock = chip->crossbar->clock;
    L2 *l2 = chip->crossbar->l2;
    const uint32_t all_sets = l2->set_count;
    Gpu hasty = *chip->gpu;
    hasty.clock.response_us /= clock_haste;
    clock->gpu = &hasty;
    l2->set_count = (uint32_t)ceil(all_sets * sampling->plan->l2_share);
    chip->sampler.on_branch = on_branch;
    chip->sampler.on_end = on_end;
    const ChipTotals totals = chip_run(chip, options, result);
    l2->set_count = all_sets;
    clock->gpu = chip->gpu;
    return totals;
}

static bool pace_is_sure(const Sampling *sampling)
{
    const double pace = pace_of_step(sampling->pace).of[FIGURE_CYCLES] / sampling->plan->step_alone;
    return pace >= quickest_pace && pace <= slowest_pace;
}

/* The rest of the chip does the like in the same time. None of the slice's traffic is in the whole chip's
 * counts. */
static Figures make_up_chip(Chip *chip, double times, ChipTotals totals, Figures traffic, Figures skipped)
{
    const Figures simulated = { { [FIGURE_ACTIVE_CYCLES] = (double)totals.sm_active_cycles,
                                  [FIGURE_WAVEFRONTS] = (double)totals.shared_wavefronts } };
    scale_work(chip, times);
    for (FigureKind kind = FIGURE_ACTIVE_CYCLES; kind < FIGURE_COUNT; kind++)
        skipped.of[kind] =
            (skipped.of[kind] + simulated.of[kind] + traffic.of[kind]) * times - simulated.of[kind];
    return skipped;
}

static void make_up(const Sampling *sampling, ChipTotals totals, Figures traffic, Sample *sample)
{
    const RoleTally *tally = sampling->chip->tally;
    if (sampling->plan->cuts)
        loop_cutter_finish(sampling->cutter);
    const uint64_t simulated = role_tally_work(tally).instructions;
    if (sampling->plan->cuts)
        sample->skipped = make_up_loops(sampling, traffic);
    const double wavefronts = (double)totals.shared_wavefronts + sample->skipped.of[FIGURE_WAVEFRONTS];
    if (sampling->waves.dropped)
        sample->skipped = figures_plus(sample->skipped, make_up_waves(sampling, wavefronts), 1);
    if (sampling->plan->slice)
        sample->skipped =
            make_up_chip(sampling->chip, sampling->plan->slice_growth, totals, traffic, sample->skipped);
    sample->skipped_instructions = role_tally_work(tally).instructions - simulated;
}

static Shortcut boldest_taken(const Sampling *sampling)
{
    return sampling->plan->cuts      ? SHORTCUT_LOOPS
           : sampling->plan->slice   ? SHORTCUT_SLICE
           : sampling->waves.dropped ? SHORTCUT_WAVES
                                     : SHORTCUT_NONE;
}

static ChipTotals run_plan(Chip *chip, const Plan *plan, const SimOptions *options, Result *result,
                           Sample *sample)
{
    const Cuts *cuts = plan->cuts;
    g_autoptr(Pace) pace = cuts ? pace_new(chip) : NULL;
    g_autoptr(LoopCutter) cutter = cuts ? loop_cutter_new(chip, cuts, pace) : NULL;
    Sampling sampling = { chip, plan, waves_for(plan->waves), pace, .cutter = cutter };
    const Figures before = figures_of_traffic(chip);
    chip->sampler = (Sampler){ &sampling, .on_dispatch = on_dispatch };
    const ChipTotals totals =
        cuts ? run_with_cuts(&sampling, options, result) : chip_run(chip, options, result);
    chip->sampler = (Sampler){ 0 };

    const bool is_sound =
        !result->faults->len && !chip->machine->halt.kind && (!cuts || pace_is_sure(&sampling));
    *sample = (Sample){ .failed = is_sound ? SHORTCUT_NONE : boldest_taken(&sampling) };
    if (is_sound)
        make_up(&sampling, totals, figures_plus(figures_of_traffic(chip), before, -1), sample);
    waves_clear(&sampling.waves);
    return totals;
}

ChipTotals chip_run_sampled(Chip *chip, const SimOptions *options, Shortcut allowed, Result *result,
                            Sample *sample)
{
    const Plan plan =
        plan_launch(chip, (double)(options->fast_effort ? options->fast_effort : USUAL_EFFORT), allowed);
    if (plan.slice)
        slice_take_chip(plan.slice, chip);
    const ChipTotals totals = run_plan(chip, &plan, options, result, sample);
    if (plan.slice)
        slice_return_chip(plan.slice, chip);
    slice_free(plan.slice);
    cuts_free(plan.cuts);
    return totals;
}
