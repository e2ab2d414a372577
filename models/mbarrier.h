/* An mbarrier: a phase completes when no arrivals are pending and no bytes are outstanding. */
#pragma once

#include "models/gpu.h"

typedef struct {
    int32_t expected, pending;
    int32_t bytes; /* negative while data has landed ahead of its expect_tx */
    uint32_t phase;
} Mbarrier;

typedef struct {
    int32_t arrivals; /* negative for the increment of cp.async.mbarrier.arrive. For an init: the count */
    int32_t drops;    /* arrivals that also leave for good */
    int32_t bytes;    /* positive when expected, negative when landed */
} MbarrierChange;

static inline Mbarrier mbarrier_expecting(int32_t arrivals)
{
    return (Mbarrier){ .expected = arrivals, .pending = arrivals };
}

/* Returns whether a phase completed. */
bool mbarrier_apply(Mbarrier *barrier, MbarrierChange change);

/* Only the current phase and the one before can be told apart, so parity 1 passes on a fresh barrier. */
static inline bool mbarrier_has_passed(const Mbarrier *barrier, uint32_t parity)
{
    return (barrier->phase ^ parity) & 1;
}

/* What an arrival returns: the phase in the low word, and the count that was pending in the high one. */
static inline uint64_t mbarrier_token(const Mbarrier *barrier)
{
    return (uint64_t)(uint32_t)barrier->pending << 32 | barrier->phase;
}
