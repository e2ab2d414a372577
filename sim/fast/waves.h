/* Watches the dispatcher, and once waves of blocks follow each other at a steady period, lets whole ones be
 * taken off the end of its queue. The launch keeps its first waves and its partial last one. */
#pragma once

#include "sim/fast/cuts.h"
#include "sim/fast/figures.h"

/* The first is cold, and a wave's period is known when the next has started. */
enum { FEWEST_WAVES = 3 };

/* As SMs drift apart they share less, so a period that memory sets can stand still for fewer waves than this
 * and then move on. */
enum { UNSURE_WAVES = 9 };

typedef struct {
    double affordable;          /* clusters to run, however soon they settle */
    double cold_clusters;       /* the period is not yet the true one before so many have started, */
    double cold_cycles;         /* nor so soon after the first */
    double burst_cycles;        /* that DRAM takes for a wave's writes, if they may decide the period */
    double longest_sure_period; /* a longer one must be seen for more waves */
    bool needs_merging; /* then none is sure, and one that has begun to rise goes on rising, in steps */
} WavePlan;

typedef struct {
    WavePlan plan;
    uint64_t cold;  /* the first waves, whose periods do not count */
    uint64_t size;  /* of a wave, in clusters */
    uint64_t noted; /* clusters that have started */
    GArray *starts; /* of Figures: for each wave, their mean when its clusters started */
    Figures period; /* once it has settled */
} Waves;

/* `gpu` is the chip's or a slice's, on which the budget pays for `affordable` clusters. With `rounds`, each
 * round of a cluster counts as a cluster from here on. They and `cuts` may be null. */
WavePlan wave_plan_for(const Chip *chip, const Gpu *gpu, const Survey *survey, const Rounds *rounds,
                       const Cuts *cuts, double affordable);

Waves waves_for(WavePlan plan);
void waves_clear(Waves *waves);

/* After each dispatch. `cut_cycles` is how much longer a wave would take with its loops whole. Returns how
 * many waves may now come off the end of the queue. */
uint64_t waves_watch(Waves *waves, const Chip *chip, const ClusterQueue *queue, double cut_cycles);
