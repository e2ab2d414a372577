/* Runs one cluster on its own, to learn what it costs to simulate and which of its loops repeat themselves.
 */
#pragma once

#include "sim/fast/grid.h"

typedef struct {
    uint64_t warps, instructions, requests, lines_read, lines_written, bytes_read, bytes_written;
    uint64_t local_lines; /* of local memory, which the four before leave out */
    uint64_t waits;       /* at a barrier or an mbarrier */
    uint64_t products;    /* tcgen05.mma */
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
    uint64_t trips;
    /* Of all but the first, and what the warp did between them: */
    uint64_t writing_trips, instructions;
} SurveyedLoop;

enum { SURVEYED_BUFFERS = 64 };

typedef struct {
    Labour labour;
    Cycle cycles;                               /* from its start to its last request */
    uint64_t wavefronts;                        /* of shared memory */
    uint64_t bytes_read_from[SURVEYED_BUFFERS]; /* each of the first buffers */
    uint32_t writers;                           /* a bit for each warp of a block that writes global memory */
    bool has_edges;  /* it loads boxes that do not divide their tensor, so some cluster will clip them */
    GArray *loops[]; /* of SurveyedLoop, for each warp of each block */
} Survey;

/* `chip` is ready to run its launch, and is left as it was. Null if the cluster cannot finish alone. */
Survey *survey_cluster(const Chip *chip, uint64_t cluster);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* The launch is one wave, in which some warp goes round a loop that writes, or starts a loop afresh. */
bool is_persistent(const Chip *chip, const Survey *survey);
