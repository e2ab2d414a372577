/* What shortens the lives of warps in a sampled run. Either part may be null. */
#pragma once

#include "sim/fast/loops.h"
#include "sim/fast/round_cutter.h"

typedef struct {
    LoopCutter *loops;
    RoundCutter *rounds;
} Cutters;

/* See Sampler.on_branch. */
static inline void cutters_note_branch(const Cutters *cutters, Warp *warp)
{
    const uint64_t skipped = cutters->loops ? loop_cutter_note_branch(cutters->loops, warp) : 0;
    if (cutters->rounds)
        round_cutter_note_branch(cutters->rounds, warp, 1 + skipped);
}
