#include "sim/fast/trial.h"

#include "sim/fast/loops.h"
#include "sim/fast/rehearsal.h"

static void on_branch(void *cutter, Warp *warp)
{
    loop_cutter_note_branch(cutter, warp);
}

static uint64_t resident_clusters(const Chip *chip)
{
    return MIN(clusters_in_launch(chip), clusters_in_wave(chip, chip->gpu));
}

double try_cuts(const Chip *model, const Cuts *cuts)
{
    const uint64_t clusters = divide_up(resident_clusters(model), clusters_side_by_side(model, model->gpu));
    g_autoptr(Rehearsal) rehearsal = rehearsal_new(model);
    Chip *chip = &rehearsal->chip;
    g_autoptr(Pace) pace = pace_new(chip);
    g_autoptr(LoopCutter) cutter = loop_cutter_new(chip, cuts, pace);
    chip->sampler = (Sampler){ cutter, .on_branch = on_branch };
    return rehearsal_run(rehearsal, 0, clusters) ? pace_of_step(pace).of[FIGURE_CYCLES] : 0;
}

double overdraft_of(const Chip *chip, const Survey *survey)
{
    const Gpu *gpu = chip->gpu;
    g_autoptr(Cuts) cuts = cuts_for(survey, chip->warps_per_block, 0);
    const double step_cycles = cuts ? try_cuts(chip, cuts) : 0;
    if (!cuts || step_cycles == 0)
        return 0;
    const double bytes = (double)((cuts->whole.bytes_read - cuts->kept.bytes_read) * resident_clusters(chip)),
                 ticks = (double)cuts->block_steps * step_cycles * gpu->clock.l2_mhz / gpu->clock.tensor_mhz;
    return bytes / ticks /
           MIN(gpu->l2.read_bytes_per_tick, gpu->chip.gpcs * gpu->crossbar.gpc_read_bytes_per_tick);
}
