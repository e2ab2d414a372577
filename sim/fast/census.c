#include "sim/fast/census.h"

#include "sim/fast/rehearsal.h"

#include <math.h>

enum { SPOT_CHECKS = 3 };

/* By how much clusters may differ in instructions and still be alike, as those on a matrix's edge are; and by
 * how much before that is worth allowing for. */
static const double alike = 0.1, same = 0.02;

/* Not a number if it cannot finish alone. */
static double work_of(const Chip *chip, const Census *census, uint64_t cluster)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(chip);
    rehearsal->chip.sampler.copies_first_rows = true;
    if (!rehearsal_run(rehearsal, cluster, 1))
        return NAN;
    return (double)role_tally_work(rehearsal->chip.tally).instructions /
           (double)census->first->labour.instructions;
}

/* The blocks of a persistent kernel take tiles in turn, so that the first ones may have a tile more. This
 * bisects until the work of those left in doubt does not matter. */
static void find_step(const Chip *chip, Census *census)
{
    const double tolerated = same * (double)census->clusters / (1 - census->short_share);
    uint64_t last_long = 0, first_short = census->clusters - 1;
    while ((double)(first_short - last_long) > MAX(tolerated, 1) && census->are_alike) {
        const uint64_t middle = (last_long + first_short) / 2;
        const double work = work_of(chip, census, middle);
        const bool is_long = work > (1 + census->short_share) / 2;
        census->are_alike = fabs(work - (is_long ? 1 : census->short_share)) <= alike;
        *(is_long ? &last_long : &first_short) = middle;
    }
    census->long_ones = (last_long + first_short + 1) / 2;
}

/* Unlike clusters all count as the mean of those that were tried. */
static void spot_check(const Chip *chip, Census *census, double last)
{
    double sum = 1 + last;
    census->are_alike = fabs(last - 1) <= alike;
    for (uint64_t check = 1; check < SPOT_CHECKS; check++) {
        const double work = work_of(chip, census, mix_bits(check) % census->clusters);
        census->are_alike &= fabs(work - 1) <= alike;
        sum += work;
    }
    if (!census->are_alike) {
        census->long_ones = 0;
        census->short_share = sum / (1 + SPOT_CHECKS);
    }
}

/* Of a single wave that is too small to be sliced no cluster is left out, so none needs to stand for another.
 * And among many rounds a tile more or less does not matter. */
Census census_from(const Chip *chip, const Survey *first, double rounds)
{
    const uint64_t clusters = clusters_in_launch(chip);
    Census census = { first, NULL, clusters, .are_alike = true, .long_ones = clusters, .short_share = 1 };
    if (!fills_half_the_chip(chip) || rounds * same >= 1)
        return census;
    census.last = rounds > 0 ? survey_cluster(chip, clusters - 1) : NULL;
    const double last = census.last
                            ? (double)census.last->labour.instructions / (double)first->labour.instructions
                            : work_of(chip, &census, clusters - 1);
    if (has_one_wave(chip) && last < 1 - same) {
        census.short_share = last;
        find_step(chip, &census);
    } else if (!is_persistent(chip, first) || isnan(last) || last > 1 + same) {
        spot_check(chip, &census, last);
    }
    return census;
}

void census_clear(Census *census)
{
    survey_free(census->last);
}

double census_work(const Census *census, const GArray *clusters)
{
    uint64_t long_ones = clusters ? 0 : census->long_ones;
    for (uint32_t i = 0; clusters && i < clusters->len; i++)
        long_ones += g_array_index(clusters, uint64_t, i) < census->long_ones;
    return (double)long_ones +
           census->short_share * (double)((clusters ? clusters->len : census->clusters) - long_ones);
}
