#include "sim/fast/findings.h"

#include <math.h>

/* Of Solo.latency_cost. Up to the first it does not matter which reads hit in L2. Above the second memory
 * sets the pace of rounds and of cut loops, and above the third that of waves. */
static const double latency_is_hidden = 1.03, latency_is_felt = 1.1, latency_decides = 1.2;

/* Shares of DRAM's time. A kernel hardly waits for DRAM up to the first, nor for a wave's writes up to the
 * second. */
static const double light_traffic = 0.5, light_writing = 0.35;

Findings findings_for(const Chip *chip, const Census *census, const Rounds *rounds, LoopTrial loop)
{
    Findings found = { chip, census, sharing_in(chip, census->first), { NAN, NAN } };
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

bool slice_has_its_l2(const Findings *found)
{
    if (found->sharing.staying != STAYING_BOUNDED)
        return found->sharing.staying != STAYING_UNKNOWN;
    const double fetched = found->sharing.dram_share * (double)found->census->first->labour.bytes_read;
    return found->solo.latency_cost <= latency_is_hidden &&
           dram_load(found, fetched, found->chip->gpu->dram.gigabytes_per_second) + writing_load(found) <=
               light_traffic;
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
