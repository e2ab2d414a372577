/* Decides which trips to cut out of the warps' main loops. All the warps of a cluster lose the same steps of
 * their pipeline, and a number of them that leaves every mbarrier in the phase that it was in. */
#pragma once

#include "sim/fast/rounds.h"

typedef struct {
    const Operation *latch; /* of its main loop; null if the warp has none */
    GArray *firsts;         /* of uint64_t: Stretch.first of each stretch that is cut */
    uint64_t trips, cut;    /* of each */
    uint64_t life;          /* all the trips that the survey saw */
    uint32_t steps;         /* in a trip: more than one if the loop is unrolled */
    uint32_t period;        /* see Stretch */
    Labour labour;          /* of one trip; and below, how long that takes */
    Cycle cycles;
    bool writes;    /* global memory, at any time */
    bool sets_pace; /* its trips are timed for its whole block */
    bool rests;     /* it is out of the loop for some of the time that its block is in it */
} WarpCut;

typedef struct {
    Labour whole, kept;   /* of a cluster */
    uint64_t block_steps; /* that a block loses in its life */
    bool repeats;         /* it lives that life again for each launch that it cancels */
    uint32_t count;
    WarpCut warps[]; /* by warp_in_cluster */
} Cuts;

/* Efforts, of what is left of a cluster. Cuts come in whole laps, so they can end well below the first. */
typedef struct {
    double wanted, least;
} CutGoal;

/* Cuts as little as reaches the goal, or as much as is safe. Null if that is nothing. `rounds` may be null.
 */
Cuts *cuts_for(const Chip *chip, const Survey *survey, const Rounds *rounds, CutGoal goal);
void cuts_free(Cuts *cuts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cuts, cuts_free)
