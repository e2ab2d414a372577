/* Watches the dispatcher, and once waves of blocks follow each other at a steady period, takes whole ones off
 * the end of its queue. The launch keeps its first waves and its partial last one. */
#pragma once

#include "sim/fast/figures.h"
#include "sim/fast/survey.h"

/* The first is cold, and a wave's period is known when the next has started. */
enum { FEWEST_WAVES = 3 };

typedef struct {
    double affordable;    /* clusters to run, however soon they settle */
    double cold_clusters; /* the period is not yet the true one before so many have started, */
    Cycle cold_cycles;    /* nor so soon after the first */
    double burst_cycles;  /* that DRAM takes for a wave's writes, if they may decide the period */
} WavePlan;

typedef struct {
    WavePlan plan;
    uint64_t cold;    /* the first waves, whose periods do not count */
    uint64_t size;    /* of a wave, in clusters */
    uint64_t noted;   /* clusters that have started */
    GArray *starts;   /* of Figures: for each wave, their mean when its clusters started */
    uint64_t dropped; /* waves; and below, what each of them is worth */
    Figures period;
} Waves;

/* For whole loops on `gpu`, which is the chip's or a slice's. */
WavePlan wave_plan_for(const Chip *chip, const Gpu *gpu, const Survey *survey, double affordable);

Waves waves_for(WavePlan plan);
void waves_clear(Waves *waves);

/* After each dispatch. `cut_cycles` is how much longer a wave would take with its loops whole. */
void waves_watch(Waves *waves, Chip *chip, double cut_cycles);
