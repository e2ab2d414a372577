/* One launch on the whole GPU. */
#pragma once

#include "sim/simulate.h"
#include "sim/sm.h"

typedef struct {
    Cycle cycles; /* from the first block's start until the last has ended and its stores are in L2 */
    uint64_t sm_active_cycles, shared_wavefronts;
    bool clock_was_split; /* some GPC never used its tensor cores, and so kept its clock */
} ChipTotals;

/* Runs until the launch ends, the machine halts, or a deadlock is added to `result`. It starts at the clock's
 * time. */
ChipTotals chip_run(Chip *chip, const SimOptions *options, Result *result);
