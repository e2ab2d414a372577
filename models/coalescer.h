/* What a warp's 32 addresses come to: the lines and sectors that they touch, and the bank conflicts among
 * them. Kernels use a few patterns over and over, so each is worked out once. */
#pragma once

#include "models/access.h"

typedef struct {
    int64_t line; /* counted from the one that holds the access's base */
    uint8_t sectors;
    uint8_t partial; /* sectors not wholly covered */
} LineUse;

typedef struct {
    uint64_t pattern, key;
    uint8_t wavefronts; /* passes through the 32 banks */
    uint8_t repeats;    /* most lanes with one address */
    uint8_t distinct;   /* addresses */
    uint8_t lane_count, line_count;
    LineUse lines[WARP_SIZE];
} Footprint;

enum { REMEMBERED_FOOTPRINTS = 2048 };

typedef struct {
    Footprint remembered[REMEMBERED_FOOTPRINTS];
} Coalescer;

/* `may_pair` lets neighbouring lanes that read one wide value share their place in a pass. */
const Footprint *coalesce(Coalescer *coalescer, const WarpAccess *access, bool may_pair);
