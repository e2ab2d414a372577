#include "sim/fast/trial.h"

#include "sim/fast/cutters.h"
#include "sim/fast/rehearsal.h"

#include <math.h>

/* By how much the first rounds may differ in instructions from their share of all. */
static const double typical = 0.1;

/* A kernel hides DRAM's latency if that makes it take no more than this many times as long. */
static const double hidden = 1.1;

static void on_branch(void *cutters, Warp *warp)
{
    cutters_note_branch(cutters, warp);
}

static uint64_t resident_clusters(const Chip *chip)
{
    return MIN(clusters_in_launch(chip), clusters_in_wave(chip, chip->gpu));
}

static uint64_t clusters_on_sm(const Chip *chip)
{
    return divide_up(resident_clusters(chip), clusters_side_by_side(chip, chip->gpu));
}

/* Null if there are no rounds. */
static RoundCutter *drop_rounds(Chip *chip, const Rounds *rounds, uint64_t count)
{
    RoundCutter *cutter = rounds ? round_cutter_new(chip, rounds) : NULL;
    if (cutter)
        round_cutter_drop(cutter, count);
    return cutter;
}

typedef enum { USUAL_DRAM, INSTANT_DRAM } DramKind;

/* The cycles for the rounds that are left, or 0 if they end badly or are unlike those that are dropped. */
static double time_without(const Chip *model, const Survey *survey, const Rounds *rounds, uint64_t dropped,
                           DramKind dram)
{
    const uint64_t clusters = clusters_on_sm(model);
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(model);
    Chip *chip = &rehearsal->chip;
    if (dram == INSTANT_DRAM)
        chip->crossbar->l2->dram.latency = 0;
    g_autoptr(RoundCutter) cutter = drop_rounds(chip, rounds, dropped);
    chip->sampler = (Sampler){ &(Cutters){ .rounds = cutter }, .on_branch = on_branch };
    if (!rehearsal_run(rehearsal, 0, clusters))
        return 0;
    const double issued = (double)role_tally_work(chip->tally).instructions / (double)clusters,
                 expected = (double)survey->labour.instructions - (double)dropped * rounds->instructions;
    return fabs(issued / expected - 1) <= typical ? (double)chip->last_end : 0;
}

bool try_rounds(const Chip *model, const Survey *survey, Rounds *rounds)
{
    const double cycles = time_without(model, survey, rounds, rounds->spare, USUAL_DRAM);
    if (cycles == 0)
        return false;
    rounds->cycles_alone = time_without(model, survey, rounds, rounds->spare - 1, USUAL_DRAM) - cycles;
    rounds->feels_latency =
        cycles > hidden * time_without(model, survey, rounds, rounds->spare, INSTANT_DRAM);
    return rounds->cycles_alone > 0;
}

double try_cuts(const Chip *model, const Cuts *cuts, const Rounds *rounds)
{
    const uint64_t clusters = clusters_on_sm(model);
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(model);
    Chip *chip = &rehearsal->chip;
    g_autoptr(Pace) pace = pace_new(chip);
    g_autoptr(LoopCutter) loop_cutter = loop_cutter_new(chip, cuts, pace);
    g_autoptr(RoundCutter) round_cutter = drop_rounds(chip, rounds, rounds ? rounds->spare : 0);
    chip->sampler = (Sampler){ &(Cutters){ loop_cutter, round_cutter }, .on_branch = on_branch };
    return rehearsal_run(rehearsal, 0, clusters) ? pace_of_step(pace).of[FIGURE_CYCLES] : 0;
}

/* Of clusters that each read `bytes` in `cycles`. */
static double share_of_l2(const Chip *chip, double bytes, double cycles)
{
    const Gpu *gpu = chip->gpu;
    const double ticks = cycles * gpu->clock.l2_mhz / gpu->clock.tensor_mhz;
    return bytes * (double)resident_clusters(chip) / ticks /
           MIN(gpu->l2.read_bytes_per_tick, gpu->chip.gpcs * gpu->crossbar.gpc_read_bytes_per_tick);
}

double overdraft_of(const Chip *chip, const Survey *survey, const Rounds *rounds)
{
    g_autoptr(Cuts) cuts = cuts_for(chip, survey, rounds, 0);
    const double step_cycles = cuts ? try_cuts(chip, cuts, rounds) : 0;
    if (cuts && step_cycles > 0)
        return share_of_l2(chip, (double)(cuts->whole.bytes_read - cuts->kept.bytes_read),
                           (double)cuts->block_steps * step_cycles);
    return rounds ? share_of_l2(chip, (double)survey->labour.bytes_read / rounds->count, rounds->cycles_alone)
                  : 0;
}
