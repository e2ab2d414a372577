#include "sim/fast/tallies.h"

#include <math.h>

void scale_products(Chip *chip, double times)
{
    chip->tcgen05_cycles = (uint64_t)llround((double)chip->tcgen05_cycles * times);
    chip->tcgen05_flops *= times;
}

static void scale_counts(uint64_t *counts, size_t count, double times)
{
    for (size_t i = 0; i < count; i++)
        counts[i] = (uint64_t)llround((double)counts[i] * times);
}

void scale_work(Chip *chip, double times)
{
    for (uint32_t index = 0; index < chip->warps_per_block; index++) {
        WarpTally *warp = role_tally_warp(chip->tally, index);
        scale_counts(warp->waits, STALL_COUNT, times);
        scale_counts(warp->issues, chip->program->operation_count, times);
    }
    scale_products(chip, times);
}

void repeat_sample(WarpTally *total, const WarpTally *sample, double times, double cycles,
                   const Program *program)
{
    uint64_t sampled[STALL_COUNT] = { 0 };
    double waits = 0;
    warp_tally_add_up(sample, program, sampled);
    for (uint32_t i = 0; i < program->operation_count; i++)
        total->issues[i] += (uint64_t)llround((double)sample->issues[i] * times);
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        waits += (double)sample->waits[stall];
    const double issuing = (double)(sampled[STALL_issuing] + sampled[STALL_dependency]) * times,
                 stretch = MAX(cycles - issuing, 0) / MAX(waits, 1);
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        total->waits[stall] += (uint64_t)llround((double)sample->waits[stall] * stretch);
}
