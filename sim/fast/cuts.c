#include "sim/fast/cuts.h"

#include <math.h>

/* What is kept must fill a pipeline and then show its pace: this many steps, or fewer if they are long. */
enum { ENOUGH_STEPS = 12, ENOUGH_CYCLES = 24000, FEWEST_STEPS = 4 };

/* A block's prologue and epilogue hide behind the loops of the others on its SM, which must stay long enough
 * for that. So as much is kept for each block, up to this many. */
enum { MOST_COMPANIONS = 4 };

enum { MOST_UNROLLING = 4 };

/* To cut less than one step in this many is not worth its error. */
enum { LEAST_PART = 4 };

/* Prologues and tails make some stretches of one loop a little shorter than others. */
static const double nearly = 0.75;

static uint64_t least_common_multiple(uint64_t a, uint64_t b)
{
    uint64_t multiple = a;
    while (multiple % b)
        multiple += a;
    return multiple;
}

static const Stretch *longest_stretch(const SurveyedLoop *loop)
{
    const Stretch *longest = NULL;
    FOR_EACH_ITEM (const Stretch, stretch, loop->stretches)
        longest = !longest || stretch->trips > longest->trips ? stretch : longest;
    return longest;
}

static double effort_in(const SurveyedLoop *loop)
{
    double effort = 0;
    FOR_EACH_ITEM (const Stretch, stretch, loop->stretches)
        effort += (double)stretch->trips * labour_effort(stretch->labour);
    return effort;
}

/* Of the nested loops in which a warp does its work, the one with the most trips in a row. That over
 * `tiles` is not to be cut, if there is one. */
static const SurveyedLoop *main_loop(const GArray *loops, const Operation *tiles)
{
    double most = 0;
    FOR_EACH_ITEM (const SurveyedLoop, loop, loops)
        most = MAX(most, effort_in(loop));
    const SurveyedLoop *chosen = NULL;
    FOR_EACH_ITEM (const SurveyedLoop, loop, loops)
        if (effort_in(loop) > most / 2 && loop->latch != tiles &&
            (!chosen || longest_stretch(loop)->trips > longest_stretch(chosen)->trips))
            chosen = loop;
    return chosen;
}

/* As is the MMA warp's in the second block of a pair. */
static bool is_idle(const SurveyedLoop *loop)
{
    const Labour trip = longest_stretch(loop)->labour;
    return !trip.waits && !trip.lines_read && !trip.lines_written && !trip.products;
}

static WarpCut describe_warp(const GArray *loops, const Operation *tiles)
{
    const SurveyedLoop *loop = main_loop(loops, tiles);
    WarpCut warp = { .firsts = g_array_new(false, false, sizeof(uint64_t)) };
    if (!loop || is_idle(loop))
        return warp;
    const Stretch *longest = longest_stretch(loop);
    warp.latch = loop->latch;
    warp.trips = longest->trips;
    warp.period = longest->period;
    warp.life = loop->trips;
    warp.labour = longest->labour;
    warp.cycles = MAX(longest->cycles / longest->trips, 1);
    FOR_EACH_ITEM (const Stretch, stretch, loop->stretches) {
        if ((double)stretch->trips >= nearly * (double)longest->trips) {
            g_array_append_val(warp.firsts, stretch->first);
            warp.trips = MIN(warp.trips, stretch->trips);
        }
    }
    return warp;
}

/* A persistent producer may go through all its tiles in one loop, where the consumers start again for each.
 * Its stretch is then split to match theirs. */
static void split_into_tiles(WarpCut *warp, const WarpCut *other)
{
    if (warp->firsts->len != 1 || !other->latch || warp->trips < other->trips * 3 / 2 ||
        lround(log2((double)warp->cycles / (double)other->cycles)) != 0)
        return;
    const uint64_t first = g_array_index(warp->firsts, uint64_t, 0), last = first + warp->trips - 1;
    uint64_t pitch = MAX(other->trips, first);
    while (last % pitch)
        pitch++;
    warp->trips = pitch - (first - 1);
    for (uint64_t next = first + pitch; next <= last; next += pitch)
        g_array_append_val(warp->firsts, next);
}

/* The loop with the most trips makes one step in each. Any that is far shorter is no part of the pipeline. */
static void count_steps(Cuts *cuts)
{
    uint64_t most = 0;
    for (const WarpCut *warp = cuts->warps; warp < cuts->warps + cuts->count; warp++)
        most = MAX(most, warp->trips);
    for (WarpCut *warp = cuts->warps; warp < cuts->warps + cuts->count; warp++) {
        const uint64_t steps = warp->latch ? 1ULL << lround(log2((double)most / (double)warp->trips)) : 0;
        warp->steps = steps <= MOST_UNROLLING ? (uint32_t)steps : 0;
        warp->latch = warp->steps ? warp->latch : NULL;
    }
}

static uint64_t stretches_of(const WarpCut *warp)
{
    return warp->latch ? warp->firsts->len : 0;
}

/* An epilogue goes on beside the next tile's loop if warps take turns in that, or others do the writing. More
 * of the loop must then be kept, or the trips that are timed would be waiting for it. */
static bool hides_epilogue(const Cuts *cuts)
{
    uint64_t fewest = UINT64_MAX, most = 0;
    for (const WarpCut *warp = cuts->warps; warp < cuts->warps + cuts->count; warp++) {
        fewest = warp->latch || warp->writes ? MIN(fewest, stretches_of(warp)) : fewest;
        most = MAX(most, stretches_of(warp));
    }
    return fewest < most && (most > 1 || cuts->repeats);
}

/* How many steps to cut from each stretch. */
static uint64_t steps_to_cut(const Cuts *cuts, uint32_t blocks_per_sm, CutGoal goal)
{
    uint64_t round = 1, length = UINT64_MAX, longest_step = 1;
    double step_effort = 0;
    for (const WarpCut *warp = cuts->warps; warp < cuts->warps + cuts->count; warp++) {
        if (!warp->latch)
            continue;
        /* Warps that never wait for each other have no common pace. */
        if (!warp->period || !warp->labour.waits)
            return 0;
        /* A barrier comes back to its phase on the second time round its ring. */
        round = least_common_multiple(round, 2ULL * warp->period * warp->steps);
        length = MIN(length, warp->trips * warp->steps);
        longest_step = MAX(longest_step, warp->cycles / warp->steps);
        step_effort += labour_effort(warp->labour) * warp->firsts->len / warp->steps;
    }
    const uint64_t kept = CLAMP(ENOUGH_CYCLES / longest_step, FEWEST_STEPS, ENOUGH_STEPS) *
                          (hides_epilogue(cuts) ? 2 : 1) * MIN(blocks_per_sm, MOST_COMPANIONS);
    if (step_effort == 0 || length <= kept)
        return 0;
    const double wanted = MAX(labour_effort(cuts->whole) - goal.wanted, 0) / step_effort,
                 allowed = MAX(labour_effort(cuts->whole) - goal.least, 0) / step_effort;
    const uint64_t most = MIN(length - kept, (uint64_t)ceil(allowed)),
                   steps = MIN(round_up((uint64_t)ceil(wanted), round), most / round * round);
    return steps >= length / LEAST_PART ? steps : 0;
}

/* The warp that is in the loop most often, and of those the one with the shortest trips and most to issue. */
static bool is_better_pacer(const WarpCut *warp, const WarpCut *other)
{
    if (stretches_of(warp) != stretches_of(other))
        return stretches_of(warp) > stretches_of(other);
    return warp->steps != other->steps ? warp->steps < other->steps
                                       : warp->labour.instructions > other->labour.instructions;
}

static void choose_pacer(WarpCut *block, uint32_t warps)
{
    WarpCut *pacer = block;
    for (WarpCut *warp = block; warp < block + warps; warp++)
        pacer = is_better_pacer(warp, pacer) ? warp : pacer;
    pacer->sets_pace = true;
    for (WarpCut *warp = block; warp < block + warps; warp++)
        warp->rests = stretches_of(warp) < stretches_of(pacer);
}

Cuts *cuts_for(const Chip *chip, const Survey *survey, const Rounds *rounds, CutGoal goal)
{
    const uint32_t warps_per_block = chip->warps_per_block;
    g_autoptr(Cuts) cuts = g_malloc0(sizeof *cuts + survey->labour.warps * sizeof(WarpCut));
    cuts->whole = cuts->kept = survey->labour;
    cuts->count = (uint32_t)survey->labour.warps;
    cuts->repeats = program_has(chip->program, ACTION_cancel_launch);
    for (uint32_t i = 0; i < cuts->count; i++) {
        cuts->warps[i] = describe_warp(survey->loops[i], rounds ? latch_of_tiles(rounds, i) : NULL);
        cuts->warps[i].writes = survey->writers >> i % warps_per_block & 1;
    }
    for (WarpCut *warp = cuts->warps; warp < cuts->warps + cuts->count; warp++)
        for (const WarpCut *other = cuts->warps; other < cuts->warps + cuts->count; other++)
            split_into_tiles(warp, other);
    count_steps(cuts);
    const uint64_t steps = steps_to_cut(cuts, chip->blocks_per_sm, goal);
    for (WarpCut *warp = cuts->warps; warp < cuts->warps + cuts->count; warp++) {
        warp->cut = warp->latch ? steps / warp->steps : 0;
        cuts->block_steps = MAX(cuts->block_steps, steps * stretches_of(warp));
        labour_add(&cuts->kept, warp->labour, -(int64_t)(warp->cut * warp->firsts->len));
    }
    for (uint32_t first = 0; first < cuts->count; first += warps_per_block)
        choose_pacer(&cuts->warps[first], warps_per_block);
    return steps ? g_steal_pointer(&cuts) : NULL;
}

void cuts_free(Cuts *cuts)
{
    for (uint32_t i = 0; cuts && i < cuts->count; i++)
        g_array_unref(cuts->warps[i].firsts);
    g_free(cuts);
}
