/* What SMs save each other by reading the same data. A slice of the chip cannot see that for itself. */
#pragma once

#include "sim/fast/survey.h"

typedef struct {
    double dram_share;  /* of the bytes that SMs ask for, those that come from DRAM; infinite if nothing is
                           saved */
    double input_bytes; /* all that is read, if L2 can hold it; otherwise infinite */
    bool inputs_stay;   /* in L2 once they are there, since too little is written to push any out */
} Sharing;

/* Runs the start of the launch on the whole chip. `chip` is ready to run it, and is left as it was. */
Sharing sharing_in(const Chip *chip, const Survey *survey);
