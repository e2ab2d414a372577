/* Makes the cuts as the warps come to them. Nothing that has to do with time is touched, so a pipeline that
 * was full before a cut is full after it. */
#pragma once

#include "sim/fast/cuts.h"
#include "sim/fast/pace.h"
#include "sim/observers/roles.h"

typedef struct LoopCutter LoopCutter;

LoopCutter *loop_cutter_new(Chip *chip, const Cuts *cuts, Pace *pace);
void loop_cutter_free(LoopCutter *cutter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopCutter, loop_cutter_free)

/* See Sampler.on_branch. Returns the trips that the warp has skipped here. */
uint64_t loop_cutter_note_branch(LoopCutter *cutter, Warp *warp);

/* Completes the chip's tally of what was simulated, once the launch has ended. */
void loop_cutter_finish(const LoopCutter *cutter);

/* Adds the issues and stalls of what was cut, which kept blocks resident for `block_cycles` in all. */
void loop_cutter_make_up(const LoopCutter *cutter, double block_cycles, RoleTally *tally);
