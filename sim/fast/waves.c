#include "sim/fast/waves.h"

#include <math.h>

/* By how much of itself the period may still be changing. */
static const double settled = 0.02;

Waves waves_affording(double clusters)
{
    return (Waves){ clusters, .starts = g_array_new(false, true, sizeof(Figures)) };
}

void waves_clear(Waves *waves)
{
    g_array_unref(waves->starts);
}

static void note_starts(Waves *waves, const Chip *chip)
{
    const Figures now = figures_plus(figures_of_time(chip, chip->until), figures_of_traffic(chip), 1);
    for (; waves->noted < chip->unstarted.next; waves->noted++) {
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

void waves_watch(Waves *waves, Chip *chip, double cut_cycles)
{
    ClusterQueue *queue = &chip->unstarted;
    if (waves->noted == queue->next || waves->dropped)
        return;
    waves->size = waves->size ? waves->size : queue->next;
    const uint64_t whole_before = waves->noted / waves->size;
    note_starts(waves, chip);
    const uint64_t whole = waves->noted / waves->size, spare = (queue->count - queue->next) / waves->size;
    if (whole == whole_before || whole < FEWEST_WAVES || !spare ||
        (double)(queue->count - (spare - 1) * waves->size) <= waves->affordable)
        return;
    /* The latest third of the run is held against the third before. */
    const uint64_t third = whole / 3;
    const Figures late = period_before(waves, whole - 1, third),
                  early = period_before(waves, whole - 1 - third, third);
    const double cycles = late.of[FIGURE_CYCLES];
    if (fabs(cycles - early.of[FIGURE_CYCLES]) > settled * (cycles + cut_cycles))
        return;
    waves->period = whole > FEWEST_WAVES ? period_before(waves, whole - 1, 2 * third) : late;
    waves->dropped = spare;
    queue->count -= spare * waves->size;
}
