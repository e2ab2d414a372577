/* --fast for one launch: simulates a part of it and extrapolates. docs/fast.md has the method. */
#pragma once

#include "sim/chip.h"
#include "sim/fast/figures.h"
#include "sim/fast/plan.h"

typedef struct {
    Shortcut failed; /* if the launch was not as its plan said: it must be run again without this one */
    Figures skipped; /* to be added to what was simulated */
    uint64_t skipped_instructions;
    const char *why_exact; /* see Result */
} Sample;

/* As chip_run, but aims to cost no more than `options->fast_effort`. The chip's tally and tcgen05 counts are
 * extrapolated in place. */
ChipTotals chip_run_sampled(Chip *chip, const SimOptions *options, Shortcut allowed, Result *result,
                            Sample *sample);
