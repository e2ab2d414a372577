#include "sim/fast/findings.h"

#include <math.h>

/* Of the cost of latency. Up to the first, under load, it does not matter which reads hit in L2. Above the
 * second memory sets the pace of rounds and of cut loops, and above the third that of waves. */
static const double latency_is_hidden = 1.05, latency_is_felt = 1.1, latency_decides = 1.2;

/* Shares of DRAM's time. A kernel hardly waits for DRAM up to the first, nor for a wave's writes up to the
 * second. */
static const double light_traffic = 0.5, light_writing = 0.35;

Findings findings_for(const Chip *chip, const Census *census, const Rounds *rounds, LoopTrial loop)
{
    Findings found = { chip, census, sharing_in(chip, census), { NAN, NAN } };
    if (loop.overdraft > 0 || found.sharing.staying == STAYING_BOUNDED)
        found.solo = solo_of(chip, census->first, rounds, loop);
    return found;
}

/* The share of DRAM's time that a full wave takes, if each cluster moves this much at this rate. */
static double dram_load(const Findings *found, double bytes, double gigabytes_per_second)
{
    return cycles_to_move(found->chip, found->chip->gpu, bytes, gigabytes_per_second) / found->solo.cycles;
}

static double writing_load(const Findings *found)
{
    return dram_load(found, (double)found->census->first->labour.bytes_written,
                     found->chip->gpu->dram.write_gigabytes_per_second);
}

/* If each wave fetched as much as the first. */
static double reading_load(const Findings *found)
{
    return dram_load(found, found->sharing.dram_share * (double)found->census->first->labour.bytes_read,
                     found->chip->gpu->dram.gigabytes_per_second);
}

/* An SM alone finds DRAM idle. A ring that hides such a miss may not hide one that waits for the chip's
 * writes. */
static double latency_cost_under_load(const Findings *found, const Rounds *rounds, LoopTrial loop)
{
    const Ticks wait = congestion_long_wait(found->chip->crossbar->l2->dram.congestion, reading_load(found),
                                            writing_load(found));
    return found->solo.latency_cost * life_with_delay(found->chip, found->census->first, rounds, loop, wait) /
           found->solo.cycles;
}

bool slice_has_its_l2(const Findings *found, const Rounds *rounds, LoopTrial loop)
{
    if (found->sharing.staying != STAYING_BOUNDED)
        return found->sharing.staying != STAYING_UNKNOWN;
    return reading_load(found) + writing_load(found) <= light_traffic &&
           latency_cost_under_load(found, rounds, loop) <= latency_is_hidden;
}

bool hangs_on_l2(const Findings *found)
{
    return found->sharing.staying == STAYING_CROWDED_OUT ||
           (found->sharing.staying == STAYING_BOUNDED && found->solo.latency_cost > latency_decides);
}

bool feels_latency(const Findings *found)
{
    return found->solo.latency_cost > latency_is_felt;
}

bool feels_l2(const Findings *found)
{
    return found->sharing.staying == STAYING_BOUNDED && feels_latency(found);
}

double share_to_hide_writes(const Findings *found)
{
    return fmax(writing_load(found) / light_writing, 0);
}
