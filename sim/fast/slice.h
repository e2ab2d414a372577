/* A few of the chip's GPCs with their share of its blocks, L2 and DRAM. Their SMs drift and merge reads for
 * as long as the launch lasts, as those of the whole chip would. */
#pragma once

#include "sim/fast/census.h"
#include "sim/fast/sharing.h"

/* Of a launch's clusters. Those whose reads must merge are alike too. */
typedef enum { KINSHIP_UNLIKE, KINSHIP_ALIKE, KINSHIP_MERGING } Kinship;

typedef struct {
    Gpu gpu;
    GArray *clusters; /* of uint64_t: the numbers of those that it runs, in order */
    Sharing sharing;
    Kinship kinship;
    double allowed_bytes;     /* of inputs from DRAM, so far */
    Crossbar *whole_crossbar; /* the chip's own, while it is the slice */
} Slice;

bool slice_can_stand_for(const Chip *chip, const Census *census);

/* The SMs of whole GPCs that come to about this share of the chip, and to half at most. */
uint32_t slice_sms_for(const Chip *chip, double share, uint32_t fewest_gpcs);

/* Among which a slice's SMs are spread, however few they are. */
uint32_t slice_fewest_gpcs(const Chip *chip, Sharing sharing);

/* The SMs of a slice that is about this many times thinner. */
uint32_t slice_thinned(const Slice *slice, const Chip *chip, double times);

/* `chip` is ready to run the launch, and is left as it was. Clusters that are alike are taken a few
 * neighbours at a time, as the dispatcher would hand them to one GPC; others are spread as evenly as can be.
 */
Slice *slice_new(const Chip *chip, uint32_t sms, Sharing sharing, Kinship kinship);
void slice_free(Slice *slice);

/* Makes the chip the slice, and whole again. The clock runs on throughout. */
void slice_take_chip(Slice *slice, Chip *chip);
void slice_return_chip(Slice *slice, Chip *chip);

/* After each quantum. */
void slice_allow_reads(Slice *slice, const Chip *chip);
