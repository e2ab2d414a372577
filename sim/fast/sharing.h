/* What SMs save each other by reading the same data. A slice of the chip cannot see that for itself. */
#pragma once

#include "sim/fast/census.h"

/* What a slice can be told of the lines that later blocks find in L2. */
typedef enum {
    STAYING_KNOWN,
    STAYING_BOUNDED,     /* at worst, each wave fetches as much as the first */
    STAYING_CROWDED_OUT, /* by local memory, on whose room the time then hangs */
    STAYING_UNKNOWN,
} Staying;

typedef struct {
    double dram_share;  /* of the bytes that SMs ask for, those that come from DRAM; infinite if nothing is
                           saved */
    double input_bytes; /* all that is read, if it stays in L2 or may; otherwise infinite */
    Staying staying;
    double link_share; /* of the bytes that come from DRAM, those that cross between the partitions */
} Sharing;

/* Or hardly more often, by the size of the buffers that it reads. */
bool reads_inputs_once(const Chip *chip, const Census *census);

/* Runs the start of the launch on the whole chip, which is ready to run it and is left as it was. */
Sharing sharing_in(const Chip *chip, const Census *census);
