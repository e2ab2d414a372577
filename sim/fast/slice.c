#include "sim/fast/slice.h"

#include "isa/address_map.h"

#include <math.h>

/* After the first wave, SMs get neighbouring blocks only if they come free together. The slice takes runs of
 * this many for each of its GPCs, which its own dispatcher then scatters further. Merging holds a GPC's SMs
 * together, so that over half of the blocks land in the GPC of the one before. */
enum { NEIGHBOURS = 2, MERGING_NEIGHBOURS = 3 };

/* Of the lines that are new to a slice once the first wave is over, those that it waits for: a block may be
 * ahead of the others that read them, or behind. Unlike blocks are seldom level with another. */
static const double late_if_alike = 0.5, late_if_unlike = 0.25;

/* Of the lines that blocks share: in a crowded L2, one may have gone by the time that the next wants it. */
static const double held_if_crowded = 0.5;

/* Of a partition of the chip's L2: what a slice reads in one age of RestOfChip.had. A line then lasts for
 * half a partition on average, and the other GPCs' lines take the rest. */
static const double age_length = 1.0 / 3;

/* Places in RestOfChip.had for each that the inputs need. A new line that is taken for an old one matters
 * little, since a tile is as late as its latest. */
enum { SPARSENESS = 8 };

/* Unlike clusters must make this many waves for a slice's share of them to end when the whole chip's would.
 */
enum { WAVES_TO_EVEN_OUT = 4 };

/* So that two are no more than half. */
enum { FEWEST_GPCS = 4 };

/* With fewer, what a crowded L2 keeps hangs on whether they happen to be in step. */
enum { FEWEST_CROWDED_SMS = 12 };

/* A slice lists its clusters. Of a launch with more than this, dropping waves leaves next to nothing anyway.
 */
enum { MOST_CLUSTERS = 4 * MIB };

/* A slice leaves L2 as it was for any later launch, and has no room for clusters that span pairs of SMs. */
bool slice_can_stand_for(const Chip *chip, const Census *census)
{
    const uint64_t size = dim3_volume(chip->program->cluster);
    if (chip->machine->global->file->launches->len > 1 || chip->gpu->chip.gpcs < FEWEST_GPCS ||
        size > TPC_SMS || chip->gpu->chip.sms % size || !fills_half_the_chip(chip) ||
        census->clusters > MOST_CLUSTERS)
        return false;
    return (census->are_alike && !census->first->has_edges) ||
           census->clusters >= WAVES_TO_EVEN_OUT * clusters_in_wave(chip, chip->gpu);
}

/* One wave takes as long as the fullest GPCs do, which are the first. Further waves go to whichever SM is
 * free, so GPCs of about the average size stand for them. Unequal ones would drift apart. */
uint32_t slice_sms_for(const Chip *chip, double share, uint32_t fewest_gpcs)
{
    const ChipSpec *spec = &chip->gpu->chip;
    uint32_t gpcs = CLAMP((uint32_t)(share * spec->gpcs), fewest_gpcs, spec->gpcs / 2);
    gpcs -= gpcs > 1 ? gpcs % chip->gpu->l2.partitions : 0;
    const uint32_t pairs = gpcs * (uint32_t)lround((double)spec->sms / TPC_SMS / spec->gpcs);
    return has_one_wave(chip) ? gpc_first_sm(chip->gpu, gpcs) : MIN(TPC_SMS * MAX(pairs, 1), spec->sms);
}

/* A partition keeps a copy of all that its GPCs touch, so with one GPC alone it would be the fuller. */
uint32_t slice_fewest_gpcs(const Chip *chip, Sharing sharing)
{
    return sharing.staying == STAYING_CROWDED_OUT ? chip->gpu->l2.partitions : 1;
}

uint32_t slice_thinned(const Slice *slice, const Chip *chip, double times)
{
    const uint32_t sms = slice->gpu.chip.sms,
                   fewest = slice->sharing.staying == STAYING_CROWDED_OUT ? FEWEST_CROWDED_SMS : 0;
    return MIN((uint32_t)round_up(MAX((uint32_t)ceil(sms / times), fewest),
                                  (uint64_t)TPC_SMS * slice_fewest_gpcs(chip, slice->sharing)),
               sms);
}

static uint32_t part_of(uint32_t whole, double share)
{
    return (uint32_t)MAX(lround(whole * share), 1);
}

static Gpu gpu_of_slice(const Chip *chip, uint32_t sms, uint32_t fewest_gpcs)
{
    const Gpu *whole = chip->gpu;
    const double share = (double)sms / whole->chip.sms;
    const uint32_t gpcs = MAX(part_of(whole->chip.gpcs, share), fewest_gpcs);
    Gpu gpu = *whole;
    /* A GPC writes through its own partition, but all read through one: see slice_take_chip. */
    const double pooled_share = share * whole->l2.partitions,
                 partition_share = pooled_share / MIN(gpcs, whole->l2.partitions);
    const uint64_t fullest = round_up(divide_up(sms, gpcs), TPC_SMS);
    /* Each SM has as much of its port as those that it stands for: see slice_sms_for. */
    const double port_share = has_one_wave(chip) ? MIN((double)fullest / gpc_first_sm(whole, 1), 1)
                                                 : share * whole->chip.gpcs / gpcs;
    gpu.chip.sms = sms;
    gpu.chip.gpcs = gpcs;
    gpu.launch.block_interval /= share;
    gpu.crossbar.gpc_read_bytes_per_tick *= port_share;
    gpu.crossbar.gpc_write_bytes_per_tick *= port_share;
    gpu.crossbar.gpc_copy_bytes_per_tick *= port_share;
    gpu.crossbar.merge_entries = part_of(whole->crossbar.merge_entries, pooled_share);
    gpu.l2.read_bytes_per_tick *= pooled_share;
    gpu.l2.write_bytes_per_tick *= partition_share;
    gpu.l2.zero_bytes_per_tick *= partition_share;
    gpu.l2.link_bytes_per_tick *= partition_share;
    gpu.l2.bytes = MAX(part_of(whole->l2.bytes, share), 64 * KIB);
    gpu.dram.channels = part_of(whole->dram.channels, share);
    gpu.dram.gigabytes_per_second *= share;
    gpu.dram.write_gigabytes_per_second *= share;
    return gpu;
}

/* Appends `count` of the `among` clusters from `first` on, in runs that each lie somewhere in a part of their
 * own. */
static void take_spread(GArray *taken, uint64_t first, uint64_t among, uint64_t count, uint64_t run)
{
    for (uint64_t done = 0; done < count; done += run) {
        const uint64_t length = MIN(run, count - done), from = done * among / count,
                       to = (done + length) * among / count;
        const uint64_t start =
            first + from + pick_quickly(taken->len / run + 1, (uint32_t)(to - from - length + 1));
        for (uint64_t cluster = start; cluster < start + length; cluster++)
            g_array_append_val(taken, cluster);
    }
}

/* The launch is gone through a block for each SM at a time. In the first wave, blocks go to one GPC after
 * another, and larger clusters go round the GPCs. */
static GArray *choose_clusters(const Chip *chip, const Gpu *slice, Kinship kinship)
{
    const uint64_t size = dim3_volume(chip->program->cluster), clusters = clusters_in_launch(chip),
                   layer = clusters_side_by_side(chip, chip->gpu), own = clusters_side_by_side(chip, slice);
    const uint32_t gpcs = slice->chip.gpcs,
                   run = gpcs * (kinship == KINSHIP_MERGING ? MERGING_NEIGHBOURS : NEIGHBOURS);
    const bool are_alike = kinship != KINSHIP_UNLIKE;
    GArray *taken = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t first = 0; first < clusters; first += layer) {
        const uint64_t among = MIN(layer, clusters - first), count = divide_up(among * own, layer);
        if (!are_alike || first >= clusters_in_wave(chip, chip->gpu)) {
            take_spread(taken, first, among, count, are_alike ? run : 1);
            continue;
        }
        for (uint64_t i = 0; i < count; i++) {
            const uint64_t place = size == 1 ? i : i / gpcs * chip->gpu->chip.gpcs + i % gpcs;
            g_array_append_vals(taken, &(uint64_t){ first + MIN(place, among - count + i) }, 1);
        }
    }
    return taken;
}

Slice *slice_new(const Chip *chip, uint32_t sms, Sharing sharing, Kinship kinship)
{
    Slice *slice = g_new(Slice, 1);
    *slice = (Slice){ gpu_of_slice(chip, sms, slice_fewest_gpcs(chip, sharing)), .sharing = sharing,
                      .kinship = kinship };
    slice->clusters = choose_clusters(chip, &slice->gpu, kinship);
    return slice;
}

void slice_free(Slice *slice)
{
    if (slice)
        g_array_unref(slice->clusters);
    g_free(slice);
}

static RestOfChip rest_of_chip(const Chip *chip, Sharing sharing)
{
    RestOfChip rest = { .first_local_line = window_of(SPACE_LOCAL) / LINE_BYTES };
    if (sharing.staying == STAYING_CROWDED_OUT) {
        /* A slice's SMs share less than the chip's, so their inputs would take local memory's room. */
        rest.held = held_if_crowded;
    } else {
        const L2Spec *l2 = &chip->machine->gpu->l2;
        const double bytes =
            isfinite(sharing.input_bytes) ? sharing.input_bytes : 2 * age_length * l2->bytes / l2->partitions;
        rest.stretches = SPARSENESS * (uint32_t)ceil(bytes / LINE_BYTES / sizeof(StretchHad));
        rest.had = host_pool_take(chip->crossbar->pool, rest.stretches * sizeof(StretchHad));
    }
    return rest;
}

void slice_take_chip(Slice *slice, Chip *chip)
{
    Clock *clock = chip->crossbar->clock;
    slice->whole_crossbar = chip->crossbar;
    chip->gpu = clock->gpu = &slice->gpu;
    chip->crossbar = crossbar_new(&slice->gpu, clock);
    /* On the chip, a GPC that merges few reads for a while takes more of L2 than its share. */
    crossbar_pool_reads(chip->crossbar);
    chip->chosen = slice->clusters;
    if (isfinite(slice->sharing.dram_share))
        chip->crossbar->l2->rest = rest_of_chip(chip, slice->sharing);
}

void slice_return_chip(Slice *slice, Chip *chip)
{
    crossbar_free(chip->crossbar);
    chip->crossbar = slice->whole_crossbar;
    chip->gpu = chip->crossbar->clock->gpu = chip->machine->gpu;
    chip->chosen = NULL;
}

/* What is new to a part of one GPC has mostly been read by others. */
static bool meets_few_lines_twice(const Slice *slice, const Chip *chip)
{
    const ChipSpec *whole = &chip->machine->gpu->chip;
    return slice->gpu.chip.sms < whole->sms / whole->gpcs;
}

/* The first blocks start together and wait for the same lines. Alike ones that have an SM to themselves are
 * still in step in the second wave. */
static double share_late(const Slice *slice, const Chip *chip)
{
    if (slice->kinship == KINSHIP_UNLIKE)
        return chip->finished_blocks ? late_if_unlike : 1;
    const uint64_t in_step = (uint64_t)MAX(chip->blocks_per_sm, 2) * chip->gpu->chip.sms;
    return chip->finished_blocks < in_step ? 1 : late_if_alike;
}

/* It goes by the sets that are in use, which are fewer while loops are cut. */
static void forget_old_inputs(L2 *l2, double share)
{
    if ((double)l2->rest.lines_had_lately > age_length * l2->set_count * L2_WAYS / share)
        rest_grows_older(&l2->rest);
}

void slice_allow_reads(Slice *slice, const Chip *chip)
{
    const Sharing *sharing = &slice->sharing;
    RestOfChip *rest = &chip->crossbar->l2->rest;
    if (!isfinite(sharing->dram_share))
        return;
    const double share = (double)slice->gpu.chip.sms / chip->machine->gpu->chip.sms;
    const double due = fmin(sharing->dram_share * (double)input_bytes_asked_for(chip->crossbar),
                            share * sharing->input_bytes);
    rest->allowance += due - slice->allowed_bytes;
    rest->link_allowance += sharing->link_share * (due - slice->allowed_bytes);
    slice->allowed_bytes = due;
    if (!isfinite(sharing->input_bytes))
        forget_old_inputs(chip->crossbar->l2, share);
    const bool takes_all_for_hits = due >= share * sharing->input_bytes && meets_few_lines_twice(slice, chip);
    rest->late = takes_all_for_hits ? 0 : share_late(slice, chip);
}
