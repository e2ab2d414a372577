#include "sim/fast/plan.h"

#include "sim/fast/findings.h"

#include <math.h>

/* With fewer clusters than this, a survey is too much of the whole. */
enum { FEWEST_CLUSTERS = 8 };

/* Times the budget, before anything is left out, and for a slice that would otherwise be thinner than a GPC.
 */
static const double most_excess = 1.5;

/* In place of the former where inputs are read again, since no short cut keeps their reuse as it was. */
static const double most_excess_with_reuse = 2.5;

/* Of the budget: a launch that would cost less, going by its first cluster, is not worth a census. */
static const double trifle = 0.125;

/* Reads still merge when SMs have drifted apart, by enough to draw about this many times what L2 supplies. */
static const double most_overdraft = 1.5;

/* A block that takes work from a counter, or waits for word from another, cannot be left out, nor surveyed
 * alone. */
static bool blocks_cooperate(const Program *program)
{
    for (uint32_t i = 0; i < program->operation_count; i++) {
        const Operation *operation = &program->operations[i];
        if (operation->pipe != PIPE_GLOBAL)
            continue;
        const Instr *instr = operation->instr;
        if (instr->is_needed &&
            (opcode_of(instr) == OP_atom || (opcode_of(instr) == OP_ld && is_coherent(instr))))
            return true;
    }
    return false;
}

/* The clusters that must run however many waves are dropped. */
static uint64_t fewest_clusters(uint64_t clusters, uint64_t wave, bool period_is_sure)
{
    return MIN(clusters, (period_is_sure ? FEWEST_WAVES : UNSURE_WAVES) * wave + clusters % wave);
}

/* Cuts that bring a cluster down to `effort`, if they hold up on an SM alone. */
static void plan_cuts(const Findings *found, double effort, Plan *plan)
{
    const double to_hide_writes = labour_effort(found->census->first->labour) * share_to_hide_writes(found);
    plan->cuts =
        cuts_for(found->chip, found->census->first, plan->rounds, (CutGoal){ effort, to_hide_writes });
    plan->step_alone = plan->cuts ? try_cuts(found->chip, plan->cuts, plan->rounds) : 0;
    plan->wavefronts = census_work(found->census, NULL) * (double)found->census->first->wavefronts;
    if (plan->step_alone == 0)
        g_clear_pointer(&plan->cuts, cuts_free);
}

/* Blocks that read less would find more of it in L2 when the next wave reads it again, so L2 shrinks as what
 * they bring into it does. But a loop that writes goes from tile to tile, and the tiles that are left are
 * whole, as is local memory. A slice has few SMs to share its reads with. */
static double l2_share_for(const Findings *found, const Plan *plan)
{
    const Labour whole = plan->cuts->whole, kept = plan->cuts->kept;
    if (kept.lines_written < whole.lines_written || kept.local_lines < whole.local_lines ||
        kept.bytes_read == whole.bytes_read)
        return 1;
    const double fetched = plan->slice ? 1 : fmin(found->sharing.dram_share, 1),
                 written = (double)MAX(whole.bytes_written, 1);
    return (fetched * (double)kept.bytes_read + written) / (fetched * (double)whole.bytes_read + written);
}

/* Whether an SM gets one block of a second and last wave or several hangs on when its first ones end. */
static bool tail_decides(const Chip *chip)
{
    const uint64_t clusters = clusters_in_launch(chip), wave = clusters_in_wave(chip, chip->gpu);
    return chip->blocks_per_sm > 1 && clusters > wave && clusters <= 2 * wave;
}

/* Dropping waves is the safer, so loops are cut only if the fewest waves are still too much. Returns the
 * effort that is then left. */
static double plan_waves_and_loops(const Findings *found, double budget, Shortcut allowed, Plan *plan)
{
    const Chip *chip = found->chip;
    const Gpu *gpu = plan->slice ? &plan->slice->gpu : chip->gpu;
    const uint64_t clusters = plan->slice ? plan->slice->clusters->len : clusters_in_launch(chip),
                   wave = clusters_in_wave(chip, gpu);
    const bool memory_sets_pace = hangs_on_l2(found) || (plan->rounds && feels_latency(found));
    const double fewest = plan->rounds ? (double)clusters * share_never_dropped(plan->rounds)
                                       : (double)fewest_clusters(clusters, wave, !memory_sets_pace);
    if (allowed == SHORTCUT_LOOPS && !memory_sets_pace && !feels_l2(found))
        plan_cuts(found, budget / fewest, plan);
    const double effort = labour_effort(plan->cuts ? plan->cuts->kept : found->census->first->labour);
    plan->drops_waves = true;
    plan->waves = wave_plan_for(chip, gpu, found->census->first, plan->rounds, plan->cuts, budget / effort);
    if (memory_sets_pace)
        plan->waves.longest_sure_period = 0;
    plan->l2_share = plan->cuts ? l2_share_for(found, plan) : 1;
    return effort * fewest;
}

static void plan_slice(const Findings *found, uint32_t sms, Kinship kinship, Plan *plan)
{
    const Census *census = found->census;
    slice_free(plan->slice);
    plan->slice = slice_new(found->chip, sms, found->sharing, kinship);
    plan->slice_growth = census_work(census, NULL) / census_work(census, plan->slice->clusters);
}

static Plan plan_for_census(const Chip *chip, const Census *census, double effort, double budget,
                            Shortcut allowed)
{
    const Survey *survey = census->first;
    Plan plan = { .rounds = rounds_in(chip, census),
                  .why_exact = census->are_alike ? "no part of it is sure to stand for the rest"
                                                 : "its blocks are unlike each other" };
    if (plan.rounds && !try_rounds(chip, survey, plan.rounds))
        g_clear_pointer(&plan.rounds, g_free);
    const LoopTrial loop = try_main_loop(chip, survey, plan.rounds);
    const bool needs_merging = loop.overdraft > most_overdraft, persists = is_persistent(chip, survey);
    const Findings found = findings_for(chip, census, plan.rounds, loop);
    /* One GPC will do if GPCs share no data, or if the loop is known to keep its pace and later blocks even
     * the GPCs out. */
    const bool needs_two =
        isfinite(found.sharing.dram_share) && (needs_merging || loop.overdraft == 0 || persists);
    const uint32_t gpcs = needs_two ? 2 : slice_fewest_gpcs(chip, found.sharing);
    const Kinship kinship = !census->are_alike ? KINSHIP_UNLIKE
                            : needs_merging    ? KINSHIP_MERGING
                                               : KINSHIP_ALIKE;
    if (allowed >= SHORTCUT_SLICE && slice_can_stand_for(chip, census) &&
        slice_has_its_l2(&found, plan.rounds, loop))
        plan_slice(&found, slice_sms_for(chip, budget / effort, gpcs), kinship, &plan);
    if (!census->are_alike)
        return plan;
    if (needs_merging) {
        plan_waves_and_loops(&found, budget, SHORTCUT_WAVES, &plan);
        plan.waves.needs_merging = true;
        return plan;
    }
    const double excess = plan_waves_and_loops(&found, budget, allowed, &plan) / budget;
    if (plan.slice && !plan.cuts && excess > most_excess) {
        /* The last resort is a part of one GPC, in which fewer reads merge. */
        plan_slice(&found, slice_thinned(plan.slice, chip, excess / most_excess), kinship, &plan);
        plan_waves_and_loops(&found, budget, SHORTCUT_SLICE, &plan);
    }
    return plan;
}

Plan plan_launch(const Chip *chip, double budget, Shortcut allowed)
{
    const Plan is_short = { .why_exact = "it is short" },
               needs_all = { .why_exact = "its blocks depend on each other" };
    if (clusters_in_launch(chip) < FEWEST_CLUSTERS)
        return (Plan){ .why_exact = "it has too few blocks" };
    g_autoptr(Survey) survey = blocks_cooperate(chip->program) ? NULL : survey_cluster(chip, 0);
    if (!survey)
        return needs_all;
    if (labour_effort(survey->labour) * (double)clusters_in_launch(chip) <= trifle * budget)
        return is_short;
    g_auto(Census) census = census_from(chip, survey, count_rounds(chip, survey));
    const double effort = census_work(&census, NULL) * labour_effort(survey->labour);
    if (!isfinite(effort))
        return needs_all;
    if (effort <= (reads_inputs_once(chip, &census) ? most_excess : most_excess_with_reuse) * budget)
        return is_short;
    if (tail_decides(chip))
        return (Plan){ .why_exact = "its time hangs on which SMs get the last blocks" };
    return plan_for_census(chip, &census, effort, budget, allowed);
}

void plan_clear(Plan *plan)
{
    slice_free(plan->slice);
    cuts_free(plan->cuts);
    g_free(plan->rounds);
}
