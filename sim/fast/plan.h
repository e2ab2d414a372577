/* Decides what to leave out of a launch, from a survey of a few of its clusters. */
#pragma once

#include "sim/fast/cuts.h"
#include "sim/fast/rounds.h"
#include "sim/fast/slice.h"
#include "sim/fast/waves.h"

/* Each allows those before it too. */
typedef enum { SHORTCUT_NONE, SHORTCUT_WAVES, SHORTCUT_SLICE, SHORTCUT_LOOPS } Shortcut;

typedef struct {
    Slice *slice;        /* null for the whole chip. What follows is then within the slice */
    double slice_growth; /* the launch's work over the slice's */
    bool drops_waves;
    WavePlan waves;
    Rounds *rounds;        /* if not null, these are dropped in place of waves */
    Cuts *cuts;            /* null if loops stay whole */
    double step_alone;     /* cycles that a step of those loops takes on an SM with the memory to itself */
    double l2_share;       /* that is used while they are cut */
    double wavefronts;     /* of the whole launch, if loops are cut: timed trips would not count them right */
    const char *why_exact; /* should nothing be left out */
} Plan;

/* `chip` is ready to run the launch, and is left as it was. `budget` is an effort: see labour_effort. */
Plan plan_launch(const Chip *chip, double budget, Shortcut allowed);
void plan_clear(Plan *plan);
