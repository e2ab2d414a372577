#include "sim/fast/sharing.h"

#include "sim/fast/rehearsal.h"

#include <math.h>

/* The prelude lasts until each SM has read this much, or issued this many instructions. Its first part is not
 * counted, since blocks often start by reading something of their own. */
enum { PRELUDE_BYTES = 128 * KIB, OPENING_BYTES = 48 * KIB, PRELUDE_ISSUES = 12000 };

/* If more than this share of what SMs ask for comes from DRAM, they share too little for it to matter. */
static const double unshared = 0.6;

/* Unless they read their inputs more often than this, and so find later what the prelude was too short to
 * show. */
static const double about_once = 1.25;

typedef struct {
    Chip *chip;
    uint64_t asked, fetched; /* bytes, at the end of the opening */
} Prelude;

static void watch_prelude(void *self)
{
    Prelude *prelude = self;
    const Chip *chip = prelude->chip;
    const uint64_t sms = chip->gpu->chip.sms, asked = bytes_asked_for(chip->crossbar);
    if (asked >= sms * PRELUDE_BYTES || chip->working_issues >= sms * PRELUDE_ISSUES)
        chip->machine->halt.kind = HALT_CANNOT_TELL;
    else if (asked <= sms * OPENING_BYTES && chip->working_issues <= sms * PRELUDE_ISSUES / 2)
        *prelude = (Prelude){ prelude->chip, asked, chip->crossbar->l2->dram.read_bytes };
}

static double find_dram_share(const Chip *model)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_on(model, model->gpu);
    Chip *chip = &rehearsal->chip;
    Prelude prelude = { .chip = chip };
    chip->sampler = (Sampler){ &prelude, .on_dispatch = watch_prelude };
    rehearsal_run(rehearsal, 0,
                  MIN(clusters_in_launch(chip), (uint64_t)chip->gpu->sm.blocks * chip->gpu->chip.sms));
    const uint64_t asked = bytes_asked_for(chip->crossbar), fetched = chip->crossbar->l2->dram.read_bytes;
    const double share = asked > 2 * prelude.asked
                             ? (double)(fetched - prelude.fetched) / (double)(asked - prelude.asked)
                             : (double)fetched / (double)MAX(asked, 1);
    return share > 0 && share < unshared ? share : INFINITY;
}

static double size_of_inputs(const Chip *chip, const Survey *survey)
{
    double bytes = 0;
    FOR_EACH_BIT (buffer, survey->buffers_read)
        bytes += (double)chip->machine->global->buffers[buffer].size;
    return bytes;
}

/* Shared inputs stay if they fit in one partition and little is written. If they do not fit in all of L2,
 * each wave fetches its own. Between the two, what stays depends on the order of the blocks. Spilled
 * registers leave it in doubt too, since shared lines would take more than their share of a slice's L2. */
Sharing sharing_in(const Chip *chip, const Survey *survey)
{
    const L2Spec *l2 = &chip->gpu->l2;
    const double clusters = (double)clusters_in_launch(chip), inputs = size_of_inputs(chip, survey);
    const bool stay = inputs > 0 && inputs <= (double)l2->bytes / l2->partitions &&
                      inputs + (double)survey->labour.bytes_written * clusters <= l2->bytes;
    const bool has_no_later_reader = has_one_wave(chip) && !is_persistent(chip, survey);
    const bool is_known_if_shared =
                   !survey->reads_local_memory && (stay || has_no_later_reader || inputs > l2->bytes),
               is_known_if_not = (double)survey->input_bytes_read * clusters <= about_once * inputs;
    const double dram_share = is_known_if_shared || is_known_if_not ? find_dram_share(chip) : INFINITY;
    return isfinite(dram_share) ? (Sharing){ dram_share, stay ? inputs : INFINITY, is_known_if_shared }
                                : (Sharing){ INFINITY, INFINITY, is_known_if_not };
}
