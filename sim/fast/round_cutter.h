/* Drops rounds as waves are dropped. Every warp leaves its loop over tiles that many early, and then ends as
 * it would have. */
#pragma once

#include "sim/fast/rounds.h"

typedef struct RoundCutter RoundCutter;

RoundCutter *round_cutter_new(Chip *chip, const Rounds *rounds);
void round_cutter_free(RoundCutter *cutter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RoundCutter, round_cutter_free)

/* See Sampler.on_branch. `trips` is how many the branch stands for, which is more than one after a cut. */
void round_cutter_note_branch(RoundCutter *cutter, const Warp *warp, uint64_t trips);

/* The launch as if each round of a cluster were a cluster, and all had got as far as the slowest GPC's. */
ClusterQueue round_cutter_progress(const RoundCutter *cutter);

/* Drops this many rounds, or as many as no warp has begun, and returns their number. */
uint64_t round_cutter_drop(RoundCutter *cutter, uint64_t wanted);

/* Adds the dropped rounds to the chip's tally, and returns all the work over what was run. They keep each
 * warp resident for `longer` times as long again. */
double round_cutter_make_up(const RoundCutter *cutter, double longer);
