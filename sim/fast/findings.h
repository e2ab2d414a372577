/* How much a launch's time hangs on DRAM and on what stays in L2. Every short cut disturbs both. */
#pragma once

#include "sim/fast/sharing.h"
#include "sim/fast/trial.h"

typedef struct {
    const Chip *chip;
    const Census *census;
    Sharing sharing;
    Solo solo; /* not a number if nothing below needs it */
} Findings;

/* `chip` is ready to run the launch, and is left as it was. `rounds` may be null. */
Findings findings_for(const Chip *chip, const Census *census, const Rounds *rounds, LoopTrial loop);

/* A slice can be told what L2 would hold, or the launch would take as long if no input stayed there. */
bool slice_has_its_l2(const Findings *found, const Rounds *rounds, LoopTrial loop);

/* Its pace changes so much with what L2 holds that the first waves do not show it. */
bool hangs_on_l2(const Findings *found);

bool feels_latency(const Findings *found);

/* Its pace changes with what L2 holds, which cut loops would disturb. */
bool feels_l2(const Findings *found);

/* The share of a cluster's work that must be kept for its writes to stay hidden behind that of others. */
double share_to_hide_writes(const Findings *found);
