/* Runs one cluster on its own, to learn what it costs to simulate and which of its loops repeat themselves.
 */
#pragma once

#include "sim/sm.h"

typedef struct {
    uint64_t warps, instructions, requests, lines_read, lines_written, bytes_read, bytes_written;
    uint64_t waits;    /* at a barrier or an mbarrier */
    uint64_t products; /* tcgen05.mma */
} Labour;

void labour_add(Labour *sum, Labour part, int64_t times);

/* What it costs to simulate, in instructions. */
double labour_effort(Labour labour);

/* Consecutive trips round a loop that all make the same requests. */
typedef struct {
    uint64_t first, trips; /* a warp's trips round one loop are counted from 1, over its whole life */
    uint32_t period;       /* trips after which it signals the same mbarriers again; 0 if it never does */
    Labour labour;         /* of the first */
    Cycle cycles;          /* of all */
} Stretch;

typedef struct {
    const Operation *latch;
    GArray *stretches; /* of Stretch */
} SurveyedLoop;

typedef struct {
    Labour labour;
    uint64_t bytes_asked;  /* of L2 */
    uint64_t buffers_read; /* a bit for each of the first 64 */
    bool reads_local_memory;
    GArray *loops[]; /* of SurveyedLoop, for each warp of each block */
} Survey;

/* `chip` is ready to run its launch, and is left as it was. Null if the cluster cannot finish alone. */
Survey *survey_cluster(const Chip *chip, uint64_t cluster);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* Some warp goes round a loop that writes, or starts a loop afresh, as those of a persistent kernel do. */
bool survey_has_several_tiles(const Survey *survey);

/* By SMs, whether or not their reads were merged. */
static inline uint64_t bytes_asked_for(const Crossbar *crossbar)
{
    return crossbar->l2->read_bytes + crossbar->copied_bytes;
}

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

static inline bool has_one_wave(const Chip *chip)
{
    return clusters_in_launch(chip) <= clusters_in_wave(chip, chip->gpu);
}

static inline uint32_t warp_in_cluster(const Warp *warp)
{
    return warp->block->state->rank * warp->block->sm->chip->warps_per_block + warp->index;
}
