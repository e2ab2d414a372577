/* What SMs save each other by reading the same data. A slice of the chip cannot see that for itself. */
#pragma once

#include "sim/fast/survey.h"

typedef struct {
    double dram_share;  /* of the bytes that SMs ask for, those that come from DRAM; infinite if nothing is
                           saved */
    double input_bytes; /* all that is read, if it stays in L2; otherwise infinite */
    bool is_known;      /* if not, those two do not tell what a slice would find in L2 */
} Sharing;

/* These run the start of the launch on the whole chip, which is ready to run it and is left as it was. */
double first_wave_dram_share(const Chip *model, const Survey *survey);
Sharing sharing_in(const Chip *chip, const Survey *survey);
