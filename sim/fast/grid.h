/* How a launch's clusters lie on a GPU. A block on its own is a cluster of one. */
#pragma once

#include "sim/sm.h"

static inline uint64_t clusters_in_launch(const Chip *chip)
{
    return dim3_volume(chip->machine->launch->grid) / dim3_volume(chip->program->cluster);
}

/* As many as have an SM to themselves; and below, as many as the GPU holds. */
static inline uint64_t clusters_side_by_side(const Chip *chip, const Gpu *gpu)
{
    return MAX(gpu->chip.sms / dim3_volume(chip->program->cluster), 1);
}

static inline uint64_t clusters_in_wave(const Chip *chip, const Gpu *gpu)
{
    return clusters_side_by_side(chip, gpu) * chip->blocks_per_sm;
}

static inline uint64_t resident_clusters(const Chip *chip)
{
    return MIN(clusters_in_launch(chip), clusters_in_wave(chip, chip->gpu));
}

/* That DRAM takes at this rate, if each cluster of a wave moves this much. */
static inline double cycles_to_move(const Chip *chip, const Gpu *gpu, double bytes,
                                    double gigabytes_per_second)
{
    return (double)clusters_in_wave(chip, gpu) * bytes /
           (1000 * gigabytes_per_second / gpu->clock.tensor_mhz);
}

static inline bool fills_half_the_chip(const Chip *chip)
{
    return 2 * clusters_in_launch(chip) >= clusters_side_by_side(chip, chip->gpu);
}

static inline bool has_one_wave(const Chip *chip)
{
    return clusters_in_launch(chip) <= clusters_in_wave(chip, chip->gpu);
}

static inline uint32_t cluster_warps(const Chip *chip)
{
    return (uint32_t)dim3_volume(chip->program->cluster) * chip->warps_per_block;
}

static inline size_t chip_warp_slots(const Chip *chip)
{
    return (size_t)chip->gpu->chip.sms * warp_slots(chip);
}

static inline size_t warp_slot_on_chip(const Warp *warp)
{
    const Sm *sm = warp->block->sm;
    return (size_t)sm->id * warp_slots(sm->chip) + (size_t)(warp - sm->warps);
}

static inline uint32_t warp_in_cluster(const Warp *warp)
{
    return warp->block->state->rank * warp->block->sm->chip->warps_per_block + warp->index;
}
