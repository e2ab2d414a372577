/* A scenario set up on the GPU: its buffers filled, and its kernels ready to launch. */
#pragma once

#include "validate/gpu/kernel.h"
#include "workloads/scenario.h"

typedef struct {
    Device *device;
    const Scenario *scenario;
    CuAddress *addresses; /* by buffer */
    GArray *kernels;      /* of DeviceKernel */
} Stage;

Stage *stage_new(Device *device, const Scenario *scenario, GError **error);
void stage_free(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)

/* Refills the buffers that are not random: the outputs, counters and tables that a run may have used up. */
bool stage_reset(const Stage *stage, GError **error);

/* Both run every launch once, and give ERROR_KERNEL for a fault. The second starts from a flushed L2. */
bool stage_run(const Stage *stage, GError **error);
bool stage_run_timed(const Stage *stage, double *time_us, GError **error);

GBytes *stage_download(const Stage *stage, uint32_t buffer, GError **error);
