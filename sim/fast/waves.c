#include "sim/fast/waves.h"

#include <math.h>

/* By how much of itself the period may still be changing. */
static const double settled = 0.02;

/* Persistent blocks drift without bound. Memory is taken to set their period if a round takes this many times
 * as long as on an SM alone. */
static const double unhindered = 1.15;

/* If DRAM needs this share of a period for the writes in it, the period wanders by a fifth. Rounds do that
 * for longer than waves. */
static const double busy_writing = 0.65;
enum { WRITING_ROUNDS = 24 };

/* After this many, a period that has risen is judged by its trend alone. */
enum { RISING_WAVES = 4 * UNSURE_WAVES };

/* Rounds can be shorter than the time in which the clock follows its load, which takes this many responses.
 */
enum { CLOCK_RESPONSES = 2 };

/* SMs start in step, so a wave's writes come in one burst that they all wait for. The period falls as they
 * drift apart, until a wave starts over this many times the burst's length. That is awaited only while the
 * bursts to come could hold up this share of the launch, of which about a third would go. */
static const double apart = 1.5, weighty = 0.15;

WavePlan wave_plan_for(const Chip *chip, const Gpu *gpu, const Survey *survey, const Rounds *rounds,
                       const Cuts *cuts, double affordable)
{
    const double count = rounds ? rounds->count : 1, bytes = (double)survey->labour.bytes_written / count,
                 burst = cycles_to_move(chip, gpu, bytes, gpu->dram.write_gigabytes_per_second);
    WavePlan plan = { count * affordable, .longest_sure_period = INFINITY };
    if (rounds) {
        const bool writes_much = burst > busy_writing * rounds->cycles_alone;
        plan.longest_sure_period = writes_much ? 0 : unhindered * rounds->cycles_alone;
        if (writes_much)
            plan.affordable = MAX(plan.affordable, (double)(WRITING_ROUNDS * clusters_in_wave(chip, gpu)));
        plan.cold_cycles = cuts ? 0 : CLOCK_RESPONSES * gpu->clock.response_us * gpu->clock.tensor_mhz;
    }
    /* Its blocks ask for their next few tiles as they start. */
    const bool cancels = program_has(chip->program, ACTION_cancel_launch);
    if (cancels)
        plan.cold_cycles =
            (double)survey->cycles * (cuts ? labour_effort(cuts->kept) / labour_effort(cuts->whole) : 1);
    if (cuts) /* a loop that is long enough to cut outweighs its writes */
        return plan;
    /* Writes cost DRAM nothing until L2 holds all that it may, so the period before that can look settled and
     * be wrong. As many clusters again then show the true one. */
    plan.cold_clusters = bytes > 0 ? gpu->l2.dirty_share * gpu->l2.bytes / bytes : 0;
    plan.affordable = MAX(plan.affordable, 2 * plan.cold_clusters);
    /* An SM stands idle until its block's stores are taken. */
    if (chip->blocks_per_sm == 1 && !cancels && !rounds)
        plan.burst_cycles = burst;
    return plan;
}

Waves waves_for(WavePlan plan)
{
    return (Waves){ plan, .starts = g_array_new(false, true, sizeof(Figures)) };
}

void waves_clear(Waves *waves)
{
    g_array_unref(waves->starts);
}

static void note_starts(Waves *waves, const Chip *chip, const ClusterQueue *queue)
{
    const Figures now = figures_plus(figures_of_time(chip, chip->until), figures_of_traffic(chip), 1);
    for (; waves->noted < queue->next; waves->noted++) {
        if (waves->noted % waves->size == 0)
            g_array_set_size(waves->starts, waves->starts->len + 1);
        Figures *start = &g_array_index(waves->starts, Figures, waves->starts->len - 1);
        *start = figures_plus(*start, now, 1 / (double)waves->size);
    }
}

/* The mean of the `count` periods that end with the start of wave `last`. */
static Figures period_before(const Waves *waves, uint64_t last, uint64_t count)
{
    const Figures *starts = &g_array_index(waves->starts, Figures, 0);
    return figures_times(figures_plus(starts[last], starts[last - count], -1), 1 / (double)count);
}

static double start_of(const Waves *waves, uint64_t wave)
{
    return g_array_index(waves->starts, Figures, wave).of[FIGURE_CYCLES];
}

static bool is_cold(const Waves *waves, uint64_t wave)
{
    return (double)((wave + 1) * waves->size) <= waves->plan.cold_clusters ||
           start_of(waves, wave) - start_of(waves, 0) < waves->plan.cold_cycles;
}

/* Of a wave whose last cluster has just started. */
static bool is_in_step(const Waves *waves, const Chip *chip, const ClusterQueue *queue, uint64_t wave)
{
    const double burst = waves->plan.burst_cycles, period = start_of(waves, wave) - start_of(waves, wave - 1),
                 spread = 2 * (figures_of_time(chip, chip->until).of[FIGURE_CYCLES] - start_of(waves, wave)),
                 share_left = 1 - (double)queue->next / (double)queue->count;
    return spread < apart * burst && MIN(burst, period - burst) * share_left > weighty * period;
}

/* The latest third of the warm waves is held against the third before. */
static bool has_settled(const Waves *waves, uint64_t last, uint64_t spare, double cut_cycles)
{
    const WavePlan *plan = &waves->plan;
    const uint64_t warm = last + 1 - waves->cold, third = warm / 3;
    const double late = period_before(waves, last, third).of[FIGURE_CYCLES],
                 early = period_before(waves, last - third, third).of[FIGURE_CYCLES],
                 change = fabs(late - early) / (late + cut_cycles);
    if (change > settled)
        return false;
    if (late + cut_cycles <= plan->longest_sure_period && !plan->needs_merging &&
        plan->burst_cycles <= busy_writing * late)
        return true;
    const double mean_change_to_come = change / (double)third * (double)spare / 2;
    if (warm < UNSURE_WAVES || mean_change_to_come > settled)
        return false;
    const double first = period_before(waves, waves->cold + FEWEST_WAVES, FEWEST_WAVES).of[FIGURE_CYCLES];
    return !plan->needs_merging || warm >= RISING_WAVES || late <= (1 + settled) * first;
}

uint64_t waves_watch(Waves *waves, const Chip *chip, const ClusterQueue *queue, double cut_cycles)
{
    if (waves->noted == queue->next)
        return 0;
    waves->size = waves->size ? waves->size : queue->next;
    const uint64_t whole_before = waves->noted / waves->size;
    note_starts(waves, chip, queue);
    const uint64_t whole = waves->noted / waves->size, spare = (queue->count - queue->next) / waves->size;
    if (whole == whole_before)
        return 0;
    if (is_cold(waves, whole - 1))
        waves->cold = whole;
    else if (whole >= FEWEST_WAVES && is_in_step(waves, chip, queue, whole - 1))
        waves->cold = MAX(waves->cold, whole + 1 - FEWEST_WAVES);
    const uint64_t warm = whole - waves->cold;
    if (warm < FEWEST_WAVES || !spare ||
        (double)(queue->count - (spare - 1) * waves->size) <= waves->plan.affordable)
        return 0;
    if (!has_settled(waves, whole - 1, spare, cut_cycles))
        return 0;
    waves->period = period_before(waves, whole - 1, whole > FEWEST_WAVES ? warm / 3 * 2 : 1);
    return spare;
}
