#include "sim/fast/sharing.h"

#include "sim/fast/rehearsal.h"

#include <math.h>

/* The prelude lasts until each SM has read this much, or issued this many instructions. Its first part is not
 * counted, since blocks often start by reading something of their own. */
enum { PRELUDE_BYTES = 128 * KIB, OPENING_BYTES = 48 * KIB, PRELUDE_ISSUES = 12000 };

/* Those figures suit two blocks on an SM. For more they grow, up to this many times. */
static const double longest_prelude = 2;

/* If more than this share of what SMs ask for comes from DRAM, they share too little for it to matter. */
static const double unshared = 0.6;

/* Unless they read their inputs more often than this, and so find later what the prelude was too short to
 * show. Where they do not, a small part of the prelude is enough to confirm that nothing is shared. */
static const double about_once = 1.25, glance = 0.125;

/* A buffer that has no more than this share of a cluster's reads decides nothing. */
static const double minor = 0.2;

/* Local memory that takes this share of what L2 may hold dirty is often written back. */
static const double crowding = 0.5;

enum { MANY_WAVES = 4 };

static double size_of_inputs(const Chip *chip, const Survey *survey)
{
    double bytes = 0;
    for (uint32_t buffer = 0; buffer < SURVEYED_BUFFERS; buffer++)
        bytes += survey->bytes_read_from[buffer] ? (double)chip->machine->global->buffers[buffer].size : 0;
    return bytes;
}

bool reads_inputs_once(const Chip *chip, const Census *census)
{
    return (double)census->first->labour.bytes_read * census_work(census, NULL) <=
           about_once * size_of_inputs(chip, census->first);
}

typedef struct {
    Chip *chip;
    bool expects_no_sharing;
    uint64_t asked, fetched; /* bytes, at the end of the opening */
} Prelude;

static void watch_prelude(void *self)
{
    Prelude *prelude = self;
    const Chip *chip = prelude->chip;
    const double portions = chip->gpu->chip.sms * CLAMP(chip->blocks_per_sm / 2.0, 1, longest_prelude);
    const uint64_t asked = input_bytes_asked_for(chip->crossbar),
                   fetched = chip->crossbar->l2->dram.read_bytes;
    const double done =
        MAX((double)asked / PRELUDE_BYTES, (double)chip->working_issues / PRELUDE_ISSUES) / portions;
    const bool is_confirmed = prelude->expects_no_sharing && (double)fetched > unshared * (double)asked;
    if (done >= (is_confirmed ? glance : 1))
        chip->machine->halt.kind = HALT_CANNOT_TELL;
    else if ((double)asked <= portions * OPENING_BYTES &&
             (double)chip->working_issues <= portions * PRELUDE_ISSUES / 2)
        *prelude = (Prelude){ prelude->chip, prelude->expects_no_sharing, asked, fetched };
}

typedef struct {
    double dram_share, link_share; /* as in Sharing */
} FirstWave;

static FirstWave run_prelude(const Chip *model, bool expects_no_sharing)
{
    g_autoptr(Rehearsal) rehearsal = rehearsal_on(model, model->gpu);
    Chip *chip = &rehearsal->chip;
    Prelude prelude = { chip, .expects_no_sharing = expects_no_sharing };
    chip->sampler = (Sampler){ &prelude, .on_dispatch = watch_prelude };
    rehearsal_run(rehearsal, 0,
                  MIN(clusters_in_launch(chip), (uint64_t)chip->gpu->sm.blocks * chip->gpu->chip.sms));
    const uint64_t asked = input_bytes_asked_for(chip->crossbar),
                   fetched = chip->crossbar->l2->dram.read_bytes;
    return (FirstWave){ asked > 2 * prelude.asked
                            ? (double)(fetched - prelude.fetched) / (double)(asked - prelude.asked)
                            : (double)fetched / (double)MAX(asked, 1),
                        (double)chip->crossbar->l2->crossed_bytes / (double)MAX(fetched, 1) };
}

/* It fits in a partition, and is read so much more often than one wave shares it that many waves must read
 * it. */
static bool one_input_may_stay(const Chip *chip, const Survey *survey, double dram_share)
{
    const L2Spec *l2 = &chip->gpu->l2;
    for (uint32_t buffer = 0; buffer < SURVEYED_BUFFERS; buffer++) {
        const double read = (double)survey->bytes_read_from[buffer];
        if (read <= minor * (double)survey->labour.bytes_read)
            continue;
        const double size = (double)chip->machine->global->buffers[buffer].size;
        if (size <= (double)l2->bytes / l2->partitions &&
            dram_share * read * (double)clusters_in_launch(chip) > MANY_WAVES * size)
            return true;
    }
    return false;
}

static bool local_memory_crowds_l2(const Chip *chip, const Survey *survey)
{
    const L2Spec *l2 = &chip->gpu->l2;
    const double bytes = (double)chip->program->kernel->local_bytes * WARP_SIZE * cluster_warps(chip) *
                         (double)resident_clusters(chip);
    return survey->labour.local_lines && bytes > crowding * l2->dirty_share * l2->bytes;
}

/* Shared inputs stay if they fit in one partition and little is written. If they do not fit in all of L2,
 * each wave fetches its own, but for a small one that they all read. Between the two, what stays depends on
 * the order of the blocks. */
Sharing sharing_in(const Chip *chip, const Census *census)
{
    const Survey *survey = census->first;
    const L2Spec *l2 = &chip->gpu->l2;
    const double clusters = (double)clusters_in_launch(chip), inputs = size_of_inputs(chip, survey);
    const bool stay = inputs > 0 && inputs <= (double)l2->bytes / l2->partitions &&
                      inputs + (double)survey->labour.bytes_written * clusters <= l2->bytes;
    const bool is_plain = stay || (has_one_wave(chip) && !is_persistent(chip, survey));
    const bool reads_once = reads_inputs_once(chip, census);
    const FirstWave first = run_prelude(chip, reads_once);
    const double dram_share = first.dram_share;
    const bool is_shared = dram_share > 0 && dram_share < unshared;
    if (local_memory_crowds_l2(chip, survey))
        return (Sharing){ is_shared ? dram_share : INFINITY, INFINITY, STAYING_CROWDED_OUT,
                          first.link_share };
    if (!is_shared)
        return (Sharing){ INFINITY, INFINITY, reads_once ? STAYING_KNOWN : STAYING_UNKNOWN,
                          first.link_share };
    const bool is_known = is_plain || (inputs > l2->bytes && !one_input_may_stay(chip, survey, dram_share));
    return (Sharing){ dram_share, stay || (!is_known && inputs <= l2->bytes) ? inputs : INFINITY,
                      is_known ? STAYING_KNOWN : STAYING_BOUNDED, first.link_share };
}
