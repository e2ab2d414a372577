/* The SM clock against real time. It steps down while the tensor cores are in use, and droops further with
 * the power drawn; the L2's clock does neither, so memory looks faster to a slow SM. */
#pragma once

#include "models/calendar.h"

typedef struct {
    const Gpu *gpu;
    Cycle cycle; /* up to which it has run, and below the same instant as a real and in ticks */
    double cycles;
    Ticks ticks;
    double ticks_per_cycle, cycles_per_tick;
    double load;
    double fastest_cycles,
        fastest_gain; /* of the fastest GPC: its count so far, and its cycles in one of the others' */
    Cycle tensor_mode_until;
} Clock;

/* Totals over all SMs. */
typedef struct {
    double tensor_load; /* see matrix_load */
    uint64_t l2_bytes, copied_bytes, dram_bytes;
} Activity;

Clock clock_at_rest(const Gpu *gpu);

/* Runs on to `cycle`, then sets the frequency by what was done meanwhile. */
void clock_advance(Clock *clock, Cycle cycle, Activity activity);

/* These extend the present frequency to any time nearby. */
static inline Ticks clock_ticks_at(const Clock *clock, double cycle)
{
    return clock->ticks + (cycle - clock->cycles) * clock->ticks_per_cycle;
}

static inline double clock_cycle_at(const Clock *clock, Ticks ticks)
{
    return clock->cycles + (ticks - clock->ticks) * clock->cycles_per_tick;
}

static inline double clock_microseconds_at(const Clock *clock, Cycle cycle)
{
    return clock_ticks_at(clock, (double)cycle) / clock->gpu->clock.l2_mhz;
}

static inline double clock_fastest_count_at(const Clock *clock, Cycle cycle)
{
    return clock->fastest_cycles + ((double)cycle - (double)clock->cycle) * clock->fastest_gain;
}
