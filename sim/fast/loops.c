#include "sim/fast/loops.h"

#include "sim/fast/tallies.h"

/* How far a resident warp has got. */
typedef struct {
    uint64_t block; /* its serial */
    uint64_t trips;
    uint32_t stretch;
    Stage stage;
} Position;

/* Of one warp of a block, over all blocks. */
typedef struct {
    uint64_t sampled_trips, cut_trips, cut_steps;
    uint64_t rests; /* cuts that found it outside the loop */
} WarpCounts;

struct LoopCutter {
    Chip *chip;
    const Cuts *cuts;
    Pace *pace;
    Position *positions; /* by warp_slot_on_chip */
    RoleTally *sample;   /* cruising warps count here instead of in the chip's */
    RoleTally *resting;  /* and so does one that has rested, until its next branch shows what held it */
    uint64_t cuts_made, cut_steps; /* by the warps that set the pace */
    WarpCounts warps[MAX_BLOCK_WARPS];
};

static Position *position_of(const LoopCutter *cutter, const Warp *warp)
{
    const Resident *block = warp->block;
    Position *position = &cutter->positions[warp_slot_on_chip(warp)];
    if (position->block != block->serial)
        *position = (Position){ .block = block->serial };
    return position;
}

LoopCutter *loop_cutter_new(Chip *chip, const Cuts *cuts, Pace *pace)
{
    LoopCutter *cutter = g_new(LoopCutter, 1);
    *cutter = (LoopCutter){ chip,
                            cuts,
                            pace,
                            g_new0(Position, chip_warp_slots(chip)),
                            role_tally_new(chip->program, chip->warps_per_block),
                            .resting = role_tally_new(chip->program, chip->warps_per_block) };
    return cutter;
}

void loop_cutter_free(LoopCutter *cutter)
{
    role_tally_free(cutter->sample);
    role_tally_free(cutter->resting);
    g_free(cutter->positions);
    g_free(cutter);
}

static void note_resting_warps(LoopCutter *cutter, const Resident *block)
{
    for (Warp *warp = block->warps; warp < block->warps + cutter->chip->warps_per_block; warp++) {
        if (warp->operation && cutter->cuts->warps[warp_in_cluster(warp)].rests &&
            position_of(cutter, warp)->stage == STAGE_OUTSIDE) {
            cutter->warps[warp->index].rests++;
            warp->tally = role_tally_warp(cutter->resting, warp->index);
        }
    }
}

static void make_cut(LoopCutter *cutter, const Warp *warp, const WarpCut *plan)
{
    const uint64_t steps = plan->cut * plan->steps;
    cutter->warps[warp->index].cut_trips += plan->cut;
    cutter->warps[warp->index].cut_steps += steps;
    if (plan->sets_pace) {
        cutter->cuts_made++;
        cutter->cut_steps += steps;
        pace_note_cut(cutter->pace, warp, steps);
        note_resting_warps(cutter, warp->block);
    }
    stepper_skip(warp->stepper, plan->latch, plan->cut);
}

static uint64_t follow_trips(LoopCutter *cutter, const Warp *warp, Position *position)
{
    const WarpCut *plan = &cutter->cuts->warps[warp_in_cluster(warp)];
    if (warp->operation != plan->latch || !stepper_leads(warp->stepper))
        return 0;
    if (cutter->cuts->repeats && position->trips == plan->life)
        *position = (Position){ .block = position->block };
    position->trips++;
    if (position->stretch == plan->firsts->len)
        return 0;
    const uint64_t before = g_array_index(plan->firsts, uint64_t, position->stretch) - 1;
    if (position->trips < before)
        return 0;
    /* The last trip comes after the cut, so that a block with one trip fewer can be cut as well. */
    const uint64_t done = position->trips - before, kept = plan->trips - plan->cut;
    const Stage stage = done >= plan->trips ? STAGE_OUTSIDE
                        : done < kept / 2   ? STAGE_FILLING
                                            : STAGE_CRUISING;
    cutter->warps[warp->index].sampled_trips += position->stage == STAGE_CRUISING;
    if (plan->sets_pace)
        pace_note_trip(cutter->pace, warp, plan->steps, stage);
    position->stage = stage;
    position->stretch += stage == STAGE_OUTSIDE;
    if (done + 1 != kept)
        return 0;
    position->trips += plan->cut;
    make_cut(cutter, warp, plan);
    return plan->cut;
}

uint64_t loop_cutter_note_branch(LoopCutter *cutter, Warp *warp)
{
    Position *position = position_of(cutter, warp);
    const uint64_t skipped = follow_trips(cutter, warp, position);
    warp->tally = role_tally_warp(position->stage == STAGE_CRUISING ? cutter->sample : cutter->chip->tally,
                                  warp->index);
    return skipped;
}

void loop_cutter_finish(const LoopCutter *cutter)
{
    role_tally_merge(cutter->chip->tally, cutter->resting);
    role_tally_merge(cutter->chip->tally, cutter->sample);
}

void loop_cutter_make_up(const LoopCutter *cutter, double block_cycles, RoleTally *tally)
{
    for (uint32_t index = 0; index < cutter->chip->warps_per_block && cutter->cuts_made; index++) {
        const WarpCounts *counts = &cutter->warps[index];
        WarpTally *total = role_tally_warp(tally, index);
        if (counts->sampled_trips)
            repeat_sample(total, role_tally_warp(cutter->sample, index),
                          (double)counts->cut_trips / (double)counts->sampled_trips,
                          block_cycles * (double)counts->cut_steps / (double)cutter->cut_steps,
                          cutter->chip->program);
        repeat_sample(total, role_tally_warp(cutter->resting, index), 0,
                      block_cycles * (double)counts->rests / (double)cutter->cuts_made,
                      cutter->chip->program);
    }
}
