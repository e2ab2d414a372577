#include "sim/fast/plan.h"

#include "sim/fast/census.h"
#include "sim/fast/trial.h"

#include <math.h>

/* With fewer clusters than this, a survey is too much of the whole. */
enum { FEWEST_CLUSTERS = 8 };

/* Times the budget, before anything is left out, and again before a slice is made thinner than a GPC. */
static const double most_excess = 1.5;

/* Of the budget: a launch that would cost less, going by its first cluster, is not worth a census. */
static const double trifle = 0.125;

/* Reads still merge when SMs have drifted apart, by enough to draw about this many times what L2 supplies. */
static const double most_overdraft = 1.5;

/* A persistent kernel whose reads must merge waits for the GPC that falls behind, which may be any, in any
 * round. It is sampled only if it would cost over this many times the budget. */
static const double tiresome = 20;

/* A block that takes work from a counter, or waits for word from another, cannot be left out, nor surveyed
 * alone. */
static bool blocks_cooperate(const Program *program)
{
    for (uint32_t i = 0; i < program->operation_count; i++) {
        const Operation *operation = &program->operations[i];
        if (operation->pipe != PIPE_GLOBAL)
            continue;
        const Instr *instr = &program->code[operation->index];
        if (instr->is_needed &&
            (opcode_of(instr) == OP_atom || (opcode_of(instr) == OP_ld && is_coherent(instr))))
            return true;
    }
    return false;
}

/* The clusters that must run however many waves are dropped. */
static uint64_t fewest_clusters(uint64_t clusters, uint64_t wave)
{
    return MIN(clusters, FEWEST_WAVES * wave + clusters % wave);
}

/* Cuts that bring a cluster down to `effort`, if they hold up on an SM alone. */
static void plan_cuts(const Chip *chip, const Survey *survey, double effort, Plan *plan)
{
    plan->cuts = cuts_for(chip, survey, plan->rounds, effort);
    plan->step_alone = plan->cuts ? try_cuts(chip, plan->cuts, plan->rounds) : 0;
    if (plan->step_alone == 0)
        g_clear_pointer(&plan->cuts, cuts_free);
}

/* A slice has few SMs to share its reads with. */
static double fetched_share(const Chip *chip, const Survey *survey, const Plan *plan)
{
    if (plan->slice)
        return 1;
    return isfinite(plan->sharing.dram_share) ? plan->sharing.dram_share
                                              : fmin(first_wave_dram_share(chip, survey), 1);
}

/* Blocks that read less would find more of it in L2 when the next wave reads it again, so L2 shrinks as what
 * they bring into it does. But a loop that writes goes from tile to tile, and the tiles that are left are
 * whole. */
static double l2_share_for(const Chip *chip, const Survey *survey, const Plan *plan)
{
    const Labour whole = plan->cuts->whole, kept = plan->cuts->kept;
    if (kept.lines_written < whole.lines_written || kept.bytes_read == whole.bytes_read)
        return 1;
    const double fetched = fetched_share(chip, survey, plan), written = (double)MAX(whole.bytes_written, 1);
    return (fetched * (double)kept.bytes_read + written) / (fetched * (double)whole.bytes_read + written);
}

/* Dropping waves is the safer, so loops are cut only if the fewest waves are still too much. Returns the
 * effort that is then left. */
static double plan_waves_and_loops(const Chip *chip, const Survey *survey, double budget, Shortcut allowed,
                                   Plan *plan)
{
    const Gpu *gpu = plan->slice ? &plan->slice->gpu : chip->gpu;
    const uint64_t clusters = plan->slice ? plan->slice->clusters->len : clusters_in_launch(chip),
                   wave = clusters_in_wave(chip, gpu);
    const double fewest = plan->rounds
                              ? (double)clusters * (1 - (double)plan->rounds->spare / plan->rounds->count)
                              : (double)fewest_clusters(clusters, wave);
    /* Whether an SM gets one block of a partial second wave or several hangs on when its first ones end. */
    const bool tail_decides = chip->blocks_per_sm > 1 && clusters > wave && clusters < 2 * wave;
    if (allowed == SHORTCUT_LOOPS && !tail_decides)
        plan_cuts(chip, survey, budget / fewest, plan);
    const double effort = labour_effort(plan->cuts ? plan->cuts->kept : survey->labour);
    plan->drops_waves = true;
    plan->waves = wave_plan_for(chip, gpu, survey, plan->rounds, plan->cuts, budget / effort);
    plan->l2_share = plan->cuts ? l2_share_for(chip, survey, plan) : 1;
    return effort * fewest;
}

static void plan_slice(const Chip *chip, const Census *census, uint32_t sms, Plan *plan)
{
    slice_free(plan->slice);
    plan->slice = slice_new(chip, sms, plan->sharing, census->are_alike);
    plan->slice_growth = census_work(census, NULL) / census_work(census, plan->slice->clusters);
}

/* Slices the chip if it can. GPCs that share no data cannot drift against each other, so one will do. */
static void plan_gpcs(const Chip *chip, const Census *census, double affordable_share, bool needs_two,
                      Plan *plan)
{
    if (!slice_can_stand_for(chip, census))
        return;
    const Sharing sharing = plan->sharing = sharing_in(chip, census->first);
    if (sharing.is_known)
        plan_slice(chip, census,
                   slice_sms_for(chip, affordable_share, needs_two && isfinite(sharing.dram_share) ? 2 : 1),
                   plan);
}

/* The last resort is a part of one GPC, in which fewer reads merge. */
static void thin_slice(const Chip *chip, const Census *census, double excess, Plan *plan)
{
    const uint32_t sms = plan->slice->gpu.chip.sms;
    plan_slice(chip, census, MIN((uint32_t)round_up((uint64_t)ceil(sms / excess), TPC_SMS), sms), plan);
}

static Plan plan_for_census(const Chip *chip, const Census *census, double effort, double budget,
                            Shortcut allowed)
{
    const Survey *survey = census->first;
    Plan plan = { .sharing.dram_share = INFINITY, .rounds = rounds_in(chip, census) };
    if (plan.rounds && !try_rounds(chip, survey, plan.rounds))
        g_clear_pointer(&plan.rounds, g_free);
    const double overdraft = overdraft_of(chip, survey, plan.rounds);
    const bool needs_merging = overdraft > most_overdraft, persists = is_persistent(chip, survey);
    if (needs_merging && persists && !(plan.rounds && effort > tiresome * budget))
        return plan;
    /* One GPC will do if the loop is known to keep its pace, and later blocks even the GPCs out. */
    if (allowed >= SHORTCUT_SLICE)
        plan_gpcs(chip, census, budget / effort, needs_merging || overdraft == 0 || persists, &plan);
    if (!census->are_alike)
        return plan;
    if (needs_merging) {
        plan_waves_and_loops(chip, survey, budget, SHORTCUT_WAVES, &plan);
        plan.waves.needs_merging = true;
        return plan;
    }
    const double excess = plan_waves_and_loops(chip, survey, budget, allowed, &plan) / budget;
    if (plan.slice && !plan.cuts && excess > most_excess) {
        thin_slice(chip, census, excess, &plan);
        plan_waves_and_loops(chip, survey, budget, SHORTCUT_SLICE, &plan);
    }
    return plan;
}

Plan plan_launch(const Chip *chip, double budget, Shortcut allowed)
{
    const Plan exact = { 0 };
    if (clusters_in_launch(chip) < FEWEST_CLUSTERS || blocks_cooperate(chip->program))
        return exact;
    g_autoptr(Survey) survey = survey_cluster(chip, 0);
    if (!survey || labour_effort(survey->labour) * (double)clusters_in_launch(chip) <= trifle * budget)
        return exact;
    const Census census = census_from(chip, survey, count_rounds(chip, survey));
    const double effort = census_work(&census, NULL) * labour_effort(survey->labour);
    return isfinite(effort) && effort > most_excess * budget
               ? plan_for_census(chip, &census, effort, budget, allowed)
               : exact;
}

void plan_clear(Plan *plan)
{
    slice_free(plan->slice);
    cuts_free(plan->cuts);
    g_free(plan->rounds);
}
