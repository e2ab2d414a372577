#include "sim/fast/rounds.h"

#include "sim/fast/waves.h"

#include <math.h>

/* Of the loops to which the warp keeps coming back for most of its life. */
static const SurveyedLoop *outermost_loop(const GArray *loops)
{
    uint64_t longest = 0;
    FOR_EACH_ITEM (const SurveyedLoop, loop, loops)
        longest = MAX(longest, loop->instructions);
    const SurveyedLoop *outermost = NULL;
    FOR_EACH_ITEM (const SurveyedLoop, loop, loops)
        if (loop->instructions > longest / 2 && (!outermost || loop->latch > outermost->latch))
            outermost = loop;
    return outermost;
}

/* One loop may go over tiles and their steps together, and so have many trips for each that writes. */
static double count_with_pacer(const Survey *survey, uint32_t *pacer)
{
    double sum = 0, most = 0;
    uint32_t writers = 0;
    for (uint32_t warp = 0; warp < survey->labour.warps; warp++) {
        const SurveyedLoop *loop = outermost_loop(survey->loops[warp]);
        if (!loop || loop->writing_trips < FEWEST_WAVES)
            continue;
        const double own = (double)loop->trips / round((double)loop->trips / (double)loop->writing_trips);
        *pacer = own > most ? warp : *pacer;
        most = MAX(most, own);
        sum += own;
        writers++;
    }
    return writers ? sum / writers : 0;
}

double count_rounds(const Chip *chip, const Survey *survey)
{
    return has_one_wave(chip) ? count_with_pacer(survey, &(uint32_t){ 0 }) : 0;
}

static uint64_t trips_round(const GArray *loops, const Operation *latch)
{
    FOR_EACH_ITEM (const SurveyedLoop, loop, loops)
        if (loop->latch == latch)
            return loop->trips;
    return 0;
}

static void find_loops(Rounds *rounds, const Survey *first, const Survey *last)
{
    for (uint32_t warp = 0; warp < first->labour.warps; warp++) {
        const SurveyedLoop *loop = outermost_loop(first->loops[warp]);
        const uint64_t each = loop ? (uint64_t)llround((double)loop->trips / rounds->count) : 0;
        if (!each)
            continue;
        rounds->loops[warp] =
            (TileLoop){ loop->latch, { loop->trips, trips_round(last->loops[warp], loop->latch) }, each };
        rounds->instructions += (double)(each * loop->instructions) / (double)(loop->trips - 1);
    }
}

Rounds *rounds_in(const Chip *chip, const Census *census)
{
    const Survey *first = census->first;
    g_autofree Rounds *rounds = g_malloc0(sizeof *rounds + first->labour.warps * sizeof(TileLoop));
    rounds->count = has_one_wave(chip) && census->are_alike ? count_with_pacer(first, &rounds->pacer) : 0;
    rounds->long_ones = census->long_ones;
    if (rounds->count <= FEWEST_WAVES + 1)
        return NULL;
    find_loops(rounds, first, census->last && census->long_ones < census->clusters ? census->last : first);
    if (!rounds->loops[rounds->pacer].latch || rounds_of_pacer(rounds, SHORT_CLUSTER) <= FEWEST_WAVES)
        return NULL;
    rounds->spare = rounds_of_pacer(rounds, SHORT_CLUSTER) - FEWEST_WAVES;
    return g_steal_pointer(&rounds);
}
