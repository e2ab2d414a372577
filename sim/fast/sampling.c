#include "sim/fast/sampling.h"

#include "sim/fast/cutters.h"
#include "sim/fast/tallies.h"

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
    Pace *pace; /* null if loops stay whole */
    Cutters cutters;
    TimeCut time_cut;
    uint64_t dropped; /* waves or rounds */
} Sampling;

/* What the cuts take from a wave or a round. */
static Figures cut_from_wave(const Sampling *sampling)
{
    const Plan *plan = sampling->plan;
    const double rounds = plan->rounds ? plan->rounds->count : 1;
    return plan->cuts ? figures_times(pace_of_step(sampling->pace), (double)plan->cuts->block_steps / rounds)
                      : (Figures){ 0 };
}

static void on_branch(void *self, Warp *warp)
{
    cutters_note_branch(&((Sampling *)self)->cutters, warp);
}

static uint64_t drop_waves(Sampling *sampling)
{
    ClusterQueue *unstarted = &sampling->chip->unstarted;
    RoundCutter *rounds = sampling->cutters.rounds;
    const ClusterQueue queue = rounds ? round_cutter_progress(rounds) : *unstarted;
    const uint64_t spare =
        waves_watch(&sampling->waves, sampling->chip, &queue, cut_from_wave(sampling).of[FIGURE_CYCLES]);
    if (rounds)
        return spare ? round_cutter_drop(rounds, spare) : 0;
    unstarted->count -= spare * sampling->waves.size;
    return spare;
}

static void on_dispatch(void *self)
{
    Sampling *sampling = self;
    if (sampling->plan->slice)
        slice_allow_reads(sampling->plan->slice, sampling->chip);
    if (sampling->plan->drops_waves && !sampling->dropped)
        sampling->dropped = drop_waves(sampling);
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

static Figures make_up_loops(const Sampling *sampling, Figures traffic)
{
    const Cuts *cuts = sampling->plan->cuts;
    loop_cutter_make_up(sampling->cutters.loops, sampling->time_cut.block_cycles, sampling->chip->tally);
    scale_products(sampling->chip, growth(cuts->whole.products, cuts->kept.products));
    return figures_plus(sampling->time_cut.launch, traffic_cut(cuts, traffic), 1);
}

/* Returns the launch's work over what was simulated. `longer` is the time dropped over the time run. */
static double make_up_work(const Sampling *sampling, double longer)
{
    Chip *chip = sampling->chip;
    if (sampling->cutters.rounds)
        return round_cutter_make_up(sampling->cutters.rounds, longer);
    const uint64_t clusters = chip->unstarted.count;
    const double times = growth(clusters + sampling->dropped * sampling->waves.size, clusters);
    scale_work(chip, times);
    return times;
}

/* Time and traffic go by the steady period. What blocks do themselves goes by their number. `so_far` is the
 * run with its loops whole. */
static Figures make_up_waves(const Sampling *sampling, Figures so_far)
{
    const Chip *chip = sampling->chip;
    const Waves *waves = &sampling->waves;
    const Figures wave = figures_plus(figures_plus(waves->period, cut_from_wave(sampling), 1),
                                      traffic_cut(sampling->plan->cuts, waves->period), 1);
    Figures skipped = figures_times(wave, (double)sampling->dropped);
    const uint64_t wave_blocks = waves->size * dim3_volume(chip->program->cluster);
    skipped.of[FIGURE_ACTIVE_CYCLES] =
        skipped.of[FIGURE_CYCLES] * (double)MIN(wave_blocks, chip->gpu->chip.sms);
    const double times =
        make_up_work(sampling, skipped.of[FIGURE_ACTIVE_CYCLES] / so_far.of[FIGURE_ACTIVE_CYCLES]);
    skipped.of[FIGURE_WAVEFRONTS] = so_far.of[FIGURE_WAVEFRONTS] * (times - 1);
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
static Figures make_up_chip(Chip *chip, double times, Figures simulated, Figures traffic, Figures skipped)
{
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
        loop_cutter_finish(sampling->cutters.loops);
    const uint64_t issued = role_tally_work(tally).instructions;
    const Figures simulated = { { [FIGURE_ACTIVE_CYCLES] = (double)totals.sm_active_cycles,
                                  [FIGURE_WAVEFRONTS] = (double)totals.shared_wavefronts } };
    if (sampling->plan->cuts)
        sample->skipped = make_up_loops(sampling, traffic);
    if (sampling->dropped)
        sample->skipped = figures_plus(
            sample->skipped, make_up_waves(sampling, figures_plus(simulated, sample->skipped, 1)), 1);
    if (sampling->plan->slice)
        sample->skipped =
            make_up_chip(sampling->chip, sampling->plan->slice_growth, simulated, traffic, sample->skipped);
    if (sampling->plan->cuts)
        sample->skipped.of[FIGURE_WAVEFRONTS] =
            MAX(sampling->plan->wavefronts - simulated.of[FIGURE_WAVEFRONTS], 0);
    sample->skipped_instructions = role_tally_work(tally).instructions - issued;
}

static Shortcut boldest_taken(const Sampling *sampling)
{
    return sampling->plan->cuts    ? SHORTCUT_LOOPS
           : sampling->plan->slice ? SHORTCUT_SLICE
           : sampling->dropped     ? SHORTCUT_WAVES
                                   : SHORTCUT_NONE;
}

/* An SM queues behind all that those before it booked in the same quantum, which pushes a GPC's SMs apart. On
 * the whole chip they book all of a quantum at their port, and a quarter of one at L2. In a slice they book
 * half of L2's, and would merge too few reads. */
static bool drifts_by_turns(const Plan *plan)
{
    return plan->slice && plan->slice->kinship == KINSHIP_MERGING;
}

static ChipTotals run_plan(Chip *chip, const Plan *plan, const SimOptions *options, Result *result,
                           Sample *sample)
{
    const Cuts *cuts = plan->cuts;
    g_autoptr(Pace) pace = cuts ? pace_new(chip) : NULL;
    g_autoptr(LoopCutter) loops = cuts ? loop_cutter_new(chip, cuts, pace) : NULL;
    g_autoptr(RoundCutter) rounds =
        plan->rounds && plan->drops_waves ? round_cutter_new(chip, plan->rounds) : NULL;
    Sampling sampling = { chip, plan, waves_for(plan->waves), pace, .cutters = { loops, rounds } };
    const Figures before = figures_of_traffic(chip);
    chip->sampler = (Sampler){ &sampling, loops || rounds ? on_branch : NULL, .on_dispatch = on_dispatch,
                               .shortens_quantum = drifts_by_turns(plan) };
    const ChipTotals totals =
        cuts ? run_with_cuts(&sampling, options, result) : chip_run(chip, options, result);
    chip->sampler = (Sampler){ 0 };

    const bool is_sound =
        !result->faults->len && !chip->machine->halt.kind && (!cuts || pace_is_sure(&sampling));
    *sample = (Sample){ .failed = is_sound ? SHORTCUT_NONE : boldest_taken(&sampling),
                        .why_exact = plan->why_exact };
    if (is_sound)
        make_up(&sampling, totals, figures_plus(figures_of_traffic(chip), before, -1), sample);
    waves_clear(&sampling.waves);
    return totals;
}

ChipTotals chip_run_sampled(Chip *chip, const SimOptions *options, Shortcut allowed, Result *result,
                            Sample *sample)
{
    Plan plan =
        plan_launch(chip, (double)(options->fast_effort ? options->fast_effort : USUAL_EFFORT), allowed);
    if (plan.slice)
        slice_take_chip(plan.slice, chip);
    const ChipTotals totals = run_plan(chip, &plan, options, result, sample);
    if (plan.slice)
        slice_return_chip(plan.slice, chip);
    if (plan.slice && plan.slice->sharing.staying == STAYING_CROWDED_OUT && !sample->failed)
        g_ptr_array_add(
            result->warnings,
            g_strdup_printf("%s: this kernel's local memory crowds L2, which --fast follows only roughly; "
                            "run without it for a surer figure",
                            chip->machine->launch->ptx_path));
    plan_clear(&plan);
    return totals;
}
