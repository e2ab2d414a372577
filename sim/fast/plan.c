#include "sim/fast/plan.h"

#include "sim/fast/census.h"
#include "sim/fast/loops.h"
#include "sim/fast/rehearsal.h"
#include "sim/fast/waves.h"

#include <math.h>

/* With fewer clusters than this, a survey is too much of the whole. */
enum { FEWEST_CLUSTERS = 8 };

/* Unlike clusters must make this many waves for a slice's share of them to end when the whole chip's would.
 */
enum { WAVES_TO_EVEN_OUT = 4 };

/* Times the budget, before anything is left out, and again before a slice is made thinner than a GPC. */
static const double most_excess = 1.5;

/* Reads still merge when SMs have drifted apart, by enough to draw about this many times what L2 supplies. */
static const double most_overdraft = 1.5;

/* A block that takes work or waits for word from another cannot be left out, nor surveyed alone. */
static bool blocks_cooperate(const Program *program)
{
    for (uint32_t i = 0; i < program->operation_count; i++) {
        const Operation *operation = &program->operations[i];
        if (operation->action == ACTION_cancel_launch)
            return true;
        if (operation->pipe != PIPE_GLOBAL)
            continue;
        const Instr *instr = &program->code[operation->index];
        if (instr->is_needed &&
            (opcode_of(instr) == OP_atom || (opcode_of(instr) == OP_ld && is_coherent(instr))))
            return true;
    }
    return false;
}

static void on_branch(void *cutter, Warp *warp)
{
    loop_cutter_note_branch(cutter, warp);
}

static uint64_t resident_clusters(const Chip *chip)
{
    return MIN(clusters_in_launch(chip), clusters_in_wave(chip, chip->gpu));
}

/* Tries the cuts on as many clusters as will share an SM. Returns the cycles of a step, or 0 if they fail. */
static double try_cuts(const Chip *model, const Cuts *cuts)
{
    const uint64_t clusters = divide_up(resident_clusters(model), clusters_side_by_side(model, model->gpu));
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(model);
    Chip *chip = &rehearsal->chip;
    g_autoptr(Pace) pace = pace_new(chip);
    g_autoptr(LoopCutter) cutter = loop_cutter_new(chip, cuts, pace);
    chip->sampler = (Sampler){ cutter, .on_branch = on_branch };
    return rehearsal_run(rehearsal, 0, clusters) ? pace_of_step(pace).of[FIGURE_CYCLES] : 0;
}

/* What the main loop would draw if no SM's reads were merged with its neighbours', over what L2 supplies. 0
 * if there is no such loop. */
static double overdraft_of(const Chip *chip, const Survey *survey)
{
    const Gpu *gpu = chip->gpu;
    g_autoptr(Cuts) cuts = cuts_for(survey, chip->warps_per_block, 0);
    const double step_cycles = cuts ? try_cuts(chip, cuts) : 0;
    if (step_cycles == 0)
        return 0;
    const double bytes = (double)((cuts->whole.bytes_read - cuts->kept.bytes_read) * resident_clusters(chip)),
                 ticks = (double)cuts->block_steps * step_cycles * gpu->clock.l2_mhz / gpu->clock.tensor_mhz;
    return bytes / ticks /
           MIN(gpu->l2.read_bytes_per_tick, gpu->chip.gpcs * gpu->crossbar.gpc_read_bytes_per_tick);
}

/* Writes cost DRAM nothing until L2 holds all that it may, so the period before that can look settled and be
 * wrong. As many clusters again then show the true one. */
static double clusters_to_settle_writes(const Gpu *gpu, Labour cluster)
{
    return cluster.bytes_written ? 2 * gpu->l2.dirty_share * gpu->l2.bytes / (double)cluster.bytes_written
                                 : 0;
}

/* A slice leaves L2 as it was for the next launch, and has no room for clusters that span pairs of SMs. */
static bool can_be_sliced(const Chip *chip, const Census *census)
{
    const uint64_t side_by_side = clusters_side_by_side(chip, chip->gpu);
    return chip->machine->global->file->launches->len == 1 && chip->gpu->chip.gpcs > 1 &&
           dim3_volume(chip->program->cluster) <= TPC_SMS &&
           census->clusters >= (census->are_alike && !census->has_edges
                                    ? side_by_side / 2
                                    : WAVES_TO_EVEN_OUT * side_by_side * chip->blocks_per_sm);
}

/* Whole GPCs, and as many for each partition if there are several. */
static uint32_t sms_affording(const Chip *chip, double share, uint32_t fewest_gpcs)
{
    const Gpu *gpu = chip->gpu;
    uint32_t gpcs = (uint32_t)MIN(MAX(share * gpu->chip.gpcs, fewest_gpcs), gpu->chip.gpcs / 2);
    gpcs -= gpcs > 1 ? gpcs % gpu->l2.partitions : 0;
    return has_one_wave(chip)
               ? gpc_first_sm(gpu, gpcs)
               : TPC_SMS * (uint32_t)MAX(lround((double)gpu->chip.sms / TPC_SMS * gpcs / gpu->chip.gpcs), 1);
}

/* The clusters that must run however many waves are dropped. */
static uint64_t fewest_clusters(uint64_t clusters, uint64_t wave)
{
    return MIN(clusters, FEWEST_WAVES * wave + clusters % wave);
}

/* Cuts that bring a cluster down to `effort`, if they hold up on an SM alone. */
static void plan_cuts(const Chip *chip, const Survey *survey, double effort, Plan *plan)
{
    plan->cuts = cuts_for(survey, chip->warps_per_block, effort);
    plan->step_alone = plan->cuts ? try_cuts(chip, plan->cuts) : 0;
    if (plan->step_alone == 0)
        g_clear_pointer(&plan->cuts, cuts_free);
}

/* Dropping waves is the safer, so loops are cut only if the fewest waves are still too much. Returns the
 * effort that is then left. */
static double plan_waves_and_loops(const Chip *chip, const Survey *survey, double budget, Shortcut allowed,
                                   Plan *plan)
{
    const Gpu *gpu = plan->slice ? &plan->slice->gpu : chip->gpu;
    const uint64_t clusters = plan->slice ? plan->slice->clusters->len : clusters_in_launch(chip),
                   wave = clusters_in_wave(chip, gpu);
    const double fewest = (double)fewest_clusters(clusters, wave);
    /* Whether an SM gets one block of a partial second wave or several hangs on when its first ones end. */
    const bool tail_decides = chip->blocks_per_sm > 1 && clusters > wave && clusters < 2 * wave;
    if (allowed == SHORTCUT_LOOPS && !tail_decides)
        plan_cuts(chip, survey, budget / fewest, plan);
    const double effort = labour_effort(plan->cuts ? plan->cuts->kept : survey->labour);
    plan->drops_waves = true;
    plan->affordable = budget / effort;
    if (!plan->cuts)
        plan->affordable = MAX(plan->affordable, clusters_to_settle_writes(gpu, survey->labour));

    return effort * fewest;
}

static void plan_slice(const Chip *chip, const Census *census, uint32_t sms, Sharing sharing, Plan *plan)
{
    slice_free(plan->slice);
    plan->slice = slice_new(chip, sms, sharing, census->are_alike);
    plan->slice_growth = census_work(census, NULL) / census_work(census, plan->slice->clusters);
}

/* Slices the chip if it can. Two GPCs show how they drift against each other, which one can spare only if its
 * loop is known to keep its pace and later blocks even the GPCs out. */
static void plan_gpcs(const Chip *chip, const Census *census, double affordable_share, bool needs_two,
                      Plan *plan)
{
    if (!can_be_sliced(chip, census))
        return;
    const Sharing sharing = sharing_in(chip, census->first);
    /* What a slice reads of shared data takes more than its share of L2, which spilled registers may need. */
    if (!census->first->reads_local_memory || !isfinite(sharing.dram_share))
        plan_slice(chip, census, sms_affording(chip, affordable_share, needs_two ? 2 : 1), sharing, plan);
}

/* The last resort is a part of one GPC, in which fewer reads merge. */
static void thin_slice(const Chip *chip, const Census *census, double excess, Plan *plan)
{
    const uint32_t sms = plan->slice->gpu.chip.sms;
    plan_slice(chip, census, MIN((uint32_t)round_up((uint64_t)ceil(sms / excess), TPC_SMS), sms),
               plan->slice->sharing, plan);
}

Plan plan_launch(const Chip *chip, double budget, Shortcut allowed)
{
    Plan plan = { 0 };
    if (clusters_in_launch(chip) < FEWEST_CLUSTERS || blocks_cooperate(chip->program))
        return plan;
    g_autoptr(Survey) survey = survey_cluster(chip, 0);
    if (!survey)
        return plan;
    const Census census = census_from(chip, survey);
    const double effort = census_work(&census, NULL) * labour_effort(survey->labour);
    if (!isfinite(effort) || effort <= most_excess * budget)
        return plan;
    const double overdraft = overdraft_of(chip, survey);
    const bool needs_merging = overdraft > most_overdraft,
               is_persistent = has_one_wave(chip) && survey_has_several_tiles(survey);
    /* Such a kernel waits for its slowest GPC, which may be any of them. */
    if (needs_merging && is_persistent)
        return plan;
    if (allowed >= SHORTCUT_SLICE)
        plan_gpcs(chip, &census, budget / effort, needs_merging || is_persistent || overdraft == 0, &plan);
    if (needs_merging || !census.are_alike)
        return plan;
    const double excess = plan_waves_and_loops(chip, survey, budget, allowed, &plan) / budget;
    if (plan.slice && !plan.cuts && excess > most_excess)
        thin_slice(chip, &census, excess, &plan);
    return plan;
}
