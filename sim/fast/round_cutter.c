#include "sim/fast/round_cutter.h"

#include "sim/fast/tallies.h"

/* Of one warp of a cluster, over all clusters. */
typedef struct {
    uint64_t most[CLUSTER_LENGTHS];
    uint64_t made, dropped;
} TripCounts;

typedef struct {
    uint64_t clusters, rounds; /* that have been seen, and that they have finished */
} GpcProgress;

struct RoundCutter {
    Chip *chip;
    const Rounds *rounds;
    uint64_t dropped;
    uint64_t *trips;    /* so far, by warp_slot_on_chip */
    TripCounts *counts; /* by warp_in_cluster */
    GpcProgress *gpcs;
};

RoundCutter *round_cutter_new(Chip *chip, const Rounds *rounds)
{
    RoundCutter *cutter = g_new(RoundCutter, 1);
    *cutter = (RoundCutter){ chip, rounds, .trips = g_new0(uint64_t, chip_warp_slots(chip)),
                             .counts = g_new0(TripCounts, cluster_warps(chip)),
                             .gpcs = g_new0(GpcProgress, chip->gpu->chip.gpcs) };
    return cutter;
}

void round_cutter_free(RoundCutter *cutter)
{
    g_free(cutter->trips);
    g_free(cutter->counts);
    g_free(cutter->gpcs);
    g_free(cutter);
}

void round_cutter_note_branch(RoundCutter *cutter, const Warp *warp, uint64_t trips)
{
    const Rounds *rounds = cutter->rounds;
    const uint32_t index = warp_in_cluster(warp);
    const TileLoop *loop = &rounds->loops[index];
    if (warp->operation != loop->latch || !stepper_leads(warp->stepper))
        return;
    const Sm *sm = warp->block->sm;
    const ClusterLength length =
        warp->block->state->cluster_number < rounds->long_ones ? LONG_CLUSTER : SHORT_CLUSTER;
    uint64_t *own = &cutter->trips[warp_slot_on_chip(warp)];
    const uint64_t before = *own, done = *own += trips;
    if (index == rounds->pacer) {
        GpcProgress *gpc = &cutter->gpcs[sm->lsu.port.gpc - cutter->chip->crossbar->gpcs];
        gpc->clusters += !before;
        gpc->rounds += done / loop->trips_per_round - before / loop->trips_per_round;
    }
    TripCounts *counts = &cutter->counts[index];
    counts->most[length] = MAX(counts->most[length], done);
    counts->made += trips;
    const uint64_t left = loop->trips[length] - MIN(done, loop->trips[length]);
    if (left && left <= cutter->dropped * loop->trips_per_round) {
        counts->dropped += left;
        stepper_leave_loop(warp->stepper, loop->latch);
    }
}

ClusterQueue round_cutter_progress(const RoundCutter *cutter)
{
    const uint64_t clusters = cutter->chip->unstarted.count,
                   count = clusters * rounds_of_pacer(cutter->rounds, LONG_CLUSTER);
    uint64_t seen = 0, finished = count - clusters;
    for (const GpcProgress *gpc = cutter->gpcs; gpc < cutter->gpcs + cutter->chip->gpu->chip.gpcs; gpc++) {
        seen += gpc->clusters;
        finished = gpc->clusters ? MIN(finished, gpc->rounds * clusters / gpc->clusters) : finished;
    }
    return (ClusterQueue){ clusters + (seen == clusters ? finished : 0), .count = count };
}

uint64_t round_cutter_drop(RoundCutter *cutter, uint64_t wanted)
{
    cutter->dropped = wanted;
    for (uint32_t warp = 0; warp < cluster_warps(cutter->chip); warp++) {
        const TileLoop *loop = &cutter->rounds->loops[warp];
        for (ClusterLength length = 0; loop->latch && length < CLUSTER_LENGTHS; length++) {
            /* A warp with nothing to do in the loop is through it at once. */
            const uint64_t trips = loop->trips[length], begun = cutter->counts[warp].most[length] + 1;
            if (begun <= trips)
                cutter->dropped = MIN(cutter->dropped, (trips - begun) / loop->trips_per_round);
        }
    }
    return cutter->dropped;
}

/* What a warp does before and after its loop is not repeated. */
static void repeat_loop(WarpTally *total, const Operation *latch, double times, double longer,
                        const Program *program)
{
    g_autofree uint64_t *issues = g_new0(uint64_t, program->operation_count);
    WarpTally sample = *total;
    sample.issues = issues;
    for (uint32_t i = 0; latch && i < program->operation_count; i++)
        issues[i] = loop_holds(program, latch, &program->operations[i]) ? total->issues[i] : 0;
    uint64_t cycles[STALL_COUNT] = { 0 };
    double resident = 0;
    warp_tally_add_up(total, program, cycles);
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        resident += (double)cycles[stall];
    repeat_sample(total, &sample, times, longer * resident, program);
}

double round_cutter_make_up(const RoundCutter *cutter, double longer)
{
    Chip *chip = cutter->chip;
    double all_run = 0, all_dropped = 0;
    for (uint32_t index = 0; index < chip->warps_per_block; index++) {
        const TileLoop *loop = &cutter->rounds->loops[index];
        const double run = (double)cutter->counts[index].made,
                     dropped = (double)cutter->counts[index].dropped;
        repeat_loop(role_tally_warp(chip->tally, index), loop->latch, dropped / MAX(run, 1), longer,
                    chip->program);
        all_run += run;
        all_dropped += dropped;
    }
    const double times = 1 + all_dropped / MAX(all_run, 1);
    scale_products(chip, times);
    return times;
}
