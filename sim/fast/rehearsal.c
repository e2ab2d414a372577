#include "sim/fast/rehearsal.h"

#include "sim/chip.h"

Rehearsal *rehearsal_on(const Chip *model, const Gpu *stage)
{
    Rehearsal *rehearsal = g_new(Rehearsal, 1);
    Gpu *gpu = &rehearsal->gpu;
    Chip *chip = &rehearsal->chip;
    *gpu = *stage;
    rehearsal->clock = clock_at_rest(gpu);
    rehearsal->memory = global_memory_for(model->machine->global->file);
    *chip = *model;
    chip->gpu = gpu;
    chip->machine =
        machine_new(model->program, model->machine->launch, &rehearsal->memory, model->machine->gpu);
    chip->crossbar = crossbar_new(gpu, &rehearsal->clock);
    chip->tally = role_tally_new(model->program, model->warps_per_block);
    chip->coalescer = g_new0(Coalescer, 1);
    chip->vacancies = g_array_new(false, false, sizeof(Vacancy));
    return rehearsal;
}

Rehearsal *rehearsal_new(const Chip *model)
{
    Gpu small = *model->machine->gpu;
    small.chip.sms = (uint32_t)dim3_volume(model->program->cluster);
    small.chip.gpcs = 1;
    return rehearsal_on(model, &small);
}

void rehearsal_free(Rehearsal *rehearsal)
{
    g_array_unref(rehearsal->chip.vacancies);
    g_free(rehearsal->chip.coalescer);
    role_tally_free(rehearsal->chip.tally);
    crossbar_free(rehearsal->chip.crossbar);
    machine_free(rehearsal->chip.machine);
    global_memory_clear(&rehearsal->memory);
    g_free(rehearsal);
}

bool rehearsal_run(Rehearsal *rehearsal, uint64_t first, uint64_t count)
{
    g_autoptr(GArray) clusters = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(Result) result = result_new();
    for (uint64_t cluster = first; cluster < first + count; cluster++)
        g_array_append_val(clusters, cluster);
    rehearsal->chip.chosen = clusters;
    rehearsal->wavefronts = chip_run(&rehearsal->chip, &(SimOptions){ 0 }, result).shared_wavefronts;
    rehearsal->chip.chosen = NULL;
    return !rehearsal->chip.machine->halt.kind && !result->faults->len;
}
