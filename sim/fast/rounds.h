/* A persistent kernel has one wave of blocks, which go through their tiles in rounds. This finds the loop in
 * which each warp does so. In a round every warp that writes does so once, so teams that take tiles in turn
 * have one each. */
#pragma once

#include "sim/fast/census.h"

/* The first clusters may have a tile more than the others. */
typedef enum { LONG_CLUSTER, SHORT_CLUSTER, CLUSTER_LENGTHS } ClusterLength;

typedef struct {
    const Operation *latch; /* null if the warp has no such loop */
    uint64_t trips[CLUSTER_LENGTHS], trips_per_round;
} TileLoop;

typedef struct {
    double count;        /* of the first cluster; a fraction if some of its teams have a tile less */
    double instructions; /* that a cluster issues in one */
    double cycles_alone; /* of one, on an SM with the memory to itself; try_rounds sets it */
    uint64_t spare;      /* the most that can be dropped */
    uint64_t long_ones;  /* see Census */
    uint32_t pacer;      /* a warp that is in every round */
    TileLoop loops[];    /* by warp_in_cluster */
} Rounds;

/* 0 if the launch is not persistent. */
double count_rounds(const Chip *chip, const Survey *survey);

/* Null if the launch has none to spare. Free it with g_free. */
Rounds *rounds_in(const Chip *chip, const Census *census);

/* Of a cluster's work. All of it if `rounds` is null. */
static inline double share_never_dropped(const Rounds *rounds)
{
    return rounds ? 1 - (double)rounds->spare / rounds->count : 1;
}

static inline uint64_t rounds_of_pacer(const Rounds *rounds, ClusterLength length)
{
    const TileLoop *loop = &rounds->loops[rounds->pacer];
    return loop->trips[length] / loop->trips_per_round;
}

/* Null if the warp's loop goes over the steps of its tiles as well. */
static inline const Operation *latch_of_tiles(const Rounds *rounds, uint32_t warp)
{
    enum { MOST_TEAMS = 3 };
    return rounds->loops[warp].trips_per_round <= MOST_TEAMS ? rounds->loops[warp].latch : NULL;
}
