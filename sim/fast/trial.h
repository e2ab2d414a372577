/* The pace of a launch's main loop on one SM that has the memory to itself. The chip is ready to run the
 * launch, and is left as it was. */
#pragma once

#include "sim/fast/cuts.h"

/* Drops all the spare rounds of as many clusters as will share an SM, and notes the pace of the others. False
 * if the clusters then end badly, or those rounds are unlike the rest. */
bool try_rounds(const Chip *model, const Survey *survey, Rounds *rounds);

/* Tries the cuts on as many clusters as will share an SM. Returns the cycles of a step, or 0 if they fail. */
double try_cuts(const Chip *model, const Cuts *cuts, const Rounds *rounds);

typedef struct {
    /* What the loop would draw at its pace if no SM's reads were merged with its neighbours', over what L2
     * supplies. 0 if no loop can be cut and there are no rounds. */
    double overdraft;
    double cycles; /* of a cluster's whole life, going by the cut loop; 0 if it cannot be cut */
} LoopTrial;

/* It takes every short cut that there is. `rounds` may be null. */
LoopTrial try_main_loop(const Chip *chip, const Survey *survey, const Rounds *rounds);

/* Goes on from try_main_loop: the cycles of a cluster's whole life, if DRAM's reads took this much longer. */
double life_with_delay(const Chip *chip, const Survey *survey, const Rounds *rounds, LoopTrial loop,
                       Ticks delay);

typedef struct {
    double cycles;       /* of a cluster's whole life */
    double latency_cost; /* those over what they would be if DRAM answered at once */
} Solo;

/* Goes on from try_main_loop. */
Solo solo_of(const Chip *chip, const Survey *survey, const Rounds *rounds, LoopTrial loop);
