/* What a launch's clusters come to in all, from surveys of a few. */
#pragma once

#include "sim/fast/survey.h"

typedef struct {
    const Survey *first;
    Survey *last; /* null unless the launch has rounds, and clusters that may differ in them */
    uint64_t clusters;
    bool are_alike; /* or, in a single wave, the later ones are alike and have less to do */
    uint64_t
        long_ones; /* how many are like the first; and below, what part of its work each of the others has */
    double short_share;
} Census;

/* `chip` is ready to run the launch, and is left as it was. The first cluster has this many `rounds`. */
Census census_from(const Chip *chip, const Survey *first, double rounds);
void census_clear(Census *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Census, census_clear)

/* The work of these clusters, or of all if null, in units of the first one's. */
double census_work(const Census *census, const GArray *clusters);
