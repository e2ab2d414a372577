/* What the [gemm] and [attention] sections have in common. */
#pragma once

#include "models/gpu.h"
#include "workloads/parts/ring.h"

/* Those who read a section start every key that has no fixed default at this. */
#define UNSET UINT32_MAX

typedef enum { SCHEDULE_SYNC, SCHEDULE_MULTISTAGE, SCHEDULE_SPECIALIZED, SCHEDULE_PINGPONG } Schedule;
extern const char *const schedule_names[];

static inline bool schedule_has_producer(Schedule schedule)
{
    return schedule == SCHEDULE_SPECIALIZED || schedule == SCHEDULE_PINGPONG;
}

/* Fails with the arithmetic unless `stages` stages and `other_bytes` fit a block's shared memory. */
bool check_shared_bytes(const Gpu *gpu, uint32_t stages, uint32_t stage_bytes, uint32_t other_bytes,
                        Location at, GError **error);

/* Replaces the remedy of an error, which follows its last semicolon, unless it names a nearest already. */
void error_name_nearest(GError *error, const char *settings);
