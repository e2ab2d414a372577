/* A few of a launch's clusters, run on a GPU with just the SMs that one of them needs and a memory of its
 * own. */
#pragma once

#include "sim/sm.h"

typedef struct {
    Chip chip; /* its observers and sampler are the caller's to set */
    Gpu gpu;
    Clock clock;
    GlobalMemory memory;
    uint64_t wavefronts; /* of shared memory, once it has run */
} Rehearsal;

/* `model` is ready to run the launch, and is left as it was. */
Rehearsal *rehearsal_new(const Chip *model);

/* The same on any GPU. */
Rehearsal *rehearsal_on(const Chip *model, const Gpu *stage);
void rehearsal_free(Rehearsal *rehearsal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rehearsal, rehearsal_free)

/* Runs `count` clusters from `first` on, once. Returns whether they reached their end. */
bool rehearsal_run(Rehearsal *rehearsal, uint64_t first, uint64_t count);
