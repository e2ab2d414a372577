#include "sim/fast/trial.h"

#include "sim/fast/cutters.h"
#include "sim/fast/rehearsal.h"

#include <math.h>

/* By how much the first rounds may differ in instructions from their share of all. */
static const double typical = 0.1;

static void on_branch(void *cutters, Warp *warp)
{
    cutters_note_branch(cutters, warp);
}

static uint64_t clusters_on_sm(const Chip *chip)
{
    return divide_up(resident_clusters(chip), clusters_side_by_side(chip, chip->gpu));
}

/* Ticks that a trial adds to DRAM's latency. */
static const Ticks usual_dram = 0, instant_dram = -INFINITY;

/* All 0 if the clusters end badly. */
typedef struct {
    double cycles, step_cycles;
    double instructions; /* of each cluster */
} Trial;

/* `cuts` and `rounds` may be null. */
static Trial run_trial(const Chip *model, const Cuts *cuts, const Rounds *rounds, uint64_t dropped,
                       Ticks delay)
{
    const uint64_t clusters = clusters_on_sm(model);
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(model);
    Chip *chip = &rehearsal->chip;
    Dram *dram = &chip->crossbar->l2->dram;
    dram->latency = fmax(dram->latency + delay, 0);
    g_autoptr(Pace) pace = pace_new(chip);
    g_autoptr(LoopCutter) loop_cutter = cuts ? loop_cutter_new(chip, cuts, pace) : NULL;
    g_autoptr(RoundCutter) round_cutter = rounds ? round_cutter_new(chip, rounds) : NULL;
    if (rounds)
        round_cutter_drop(round_cutter, dropped);
    chip->sampler = (Sampler){ &(Cutters){ loop_cutter, round_cutter }, .on_branch = on_branch };
    if (!rehearsal_run(rehearsal, 0, clusters))
        return (Trial){ 0 };
    return (Trial){ (double)chip->last_end, pace_of_step(pace).of[FIGURE_CYCLES],
                    (double)role_tally_work(chip->tally).instructions / (double)clusters };
}

/* The cycles for the rounds that are left, or 0 if they end badly or are unlike those that are dropped. */
static double time_without(const Chip *model, const Survey *survey, const Rounds *rounds, uint64_t dropped)
{
    const Trial trial = run_trial(model, NULL, rounds, dropped, usual_dram);
    const double expected = (double)survey->labour.instructions - (double)dropped * rounds->instructions;
    return fabs(trial.instructions / expected - 1) <= typical ? trial.cycles : 0;
}

bool try_rounds(const Chip *model, const Survey *survey, Rounds *rounds)
{
    const double cycles = time_without(model, survey, rounds, rounds->spare);
    if (cycles == 0)
        return false;
    rounds->cycles_alone = time_without(model, survey, rounds, rounds->spare - 1) - cycles;
    return rounds->cycles_alone > 0;
}

static Trial run_shortest(const Chip *model, const Cuts *cuts, const Rounds *rounds, Ticks delay)
{
    return run_trial(model, cuts, rounds, rounds ? rounds->spare : 0, delay);
}

double try_cuts(const Chip *model, const Cuts *cuts, const Rounds *rounds)
{
    return run_shortest(model, cuts, rounds, usual_dram).step_cycles;
}

/* 0 if the trial failed. */
static double whole_life(Trial shortest, const Cuts *cuts, const Rounds *rounds)
{
    return shortest.cycles / share_never_dropped(rounds) +
           (cuts ? (double)cuts->block_steps * shortest.step_cycles : 0);
}

/* Of clusters that each read `bytes` in `cycles`. */
static double share_of_l2(const Chip *chip, double bytes, double cycles)
{
    const Gpu *gpu = chip->gpu;
    const double ticks = cycles * gpu->clock.l2_mhz / gpu->clock.tensor_mhz;
    return bytes * (double)resident_clusters(chip) / ticks /
           MIN(gpu->l2.read_bytes_per_tick, gpu->chip.gpcs * gpu->crossbar.gpc_read_bytes_per_tick);
}

LoopTrial try_main_loop(const Chip *chip, const Survey *survey, const Rounds *rounds)
{
    g_autoptr(Cuts) cuts = cuts_for(chip, survey, rounds, (CutGoal){ 0 });
    const Trial trial = cuts ? run_shortest(chip, cuts, rounds, usual_dram) : (Trial){ 0 };
    LoopTrial loop = { .cycles = whole_life(trial, cuts, rounds) };
    if (cuts && trial.step_cycles > 0)
        loop.overdraft = share_of_l2(chip, (double)(cuts->whole.bytes_read - cuts->kept.bytes_read),
                                     (double)cuts->block_steps * trial.step_cycles);
    else if (rounds)
        loop.overdraft =
            share_of_l2(chip, (double)survey->labour.bytes_read / rounds->count, rounds->cycles_alone);
    return loop;
}

double life_with_delay(const Chip *chip, const Survey *survey, const Rounds *rounds, LoopTrial loop,
                       Ticks delay)
{
    g_autoptr(Cuts) cuts = loop.cycles > 0 ? cuts_for(chip, survey, rounds, (CutGoal){ 0 }) : NULL;
    return whole_life(run_shortest(chip, cuts, rounds, delay), cuts, rounds);
}

Solo solo_of(const Chip *chip, const Survey *survey, const Rounds *rounds, LoopTrial loop)
{
    const double cycles =
        loop.cycles > 0 ? loop.cycles : life_with_delay(chip, survey, rounds, loop, usual_dram);
    return (Solo){ cycles, cycles / life_with_delay(chip, survey, rounds, loop, instant_dram) };
}
