/* A generated kernel: the two files that `warpsim emit` writes, and a way to check what it computes. */
#pragma once

#include "isa/launch/launch.h"

#define WORKLOAD_PTX_FILE "kernel.ptx"
#define WORKLOAD_LAUNCH_FILE "launch.ini"

typedef struct {
    char *title;
    char *ptx, *launch; /* the text of each file */
    char *warning;      /* what is likely to make the kernel slow, or null */

    void *problem; /* plain data for the two functions below, which verify.h describes */
    bool (*fill)(const void *problem, const LaunchFile *file, uint32_t buffer, uint8_t *contents);
    bool (*verify)(const void *problem, const LaunchFile *file, const uint8_t *const *buffers,
                   GError **error);
} Workload;

void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)
