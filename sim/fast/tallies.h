/* Extrapolates the issues and stalls of a sampled run. */
#pragma once

#include "sim/sm.h"

/* All that blocks do themselves; and below, their tcgen05 work alone. */
void scale_work(Chip *chip, double times);
void scale_products(Chip *chip, double times);

/* Adds the sample's issues `times` over, and waits like its own to fill the rest of `cycles`. */
void repeat_sample(WarpTally *total, const WarpTally *sample, double times, double cycles,
                   const Program *program);
