/* The rows of a file of measurements, each with what the simulator makes of it. */
#pragma once

#include "workloads/scenario.h"

typedef struct {
    double cycles; /* NAN where the row was timed by events */
    double time_us;
} Timing;

/* What the assembler made of a kernel. Each is NAN where it is not known. */
typedef struct {
    double registers, blocks_per_sm;
} Assembly;

typedef struct {
    char *name, *family; /* the family is "" if the file gives none */
    char *config;        /* its path */
    char *gpu;           /* as the row has it, or null */
    char **settings;
    Timing measured, simulated;
    Assembly on_gpu, in_config;
    GError *failure; /* why there is no simulated timing */
} Case;

/* Gives an array of Case: the rows whose kernel ran; `skipped` counts the others. A row's config is its
 * `config` cell, beside the file, or CASE.ini in `launch_folder` if that is not null. */
GArray *cases_read(const char *path, const char *launch_folder, uint32_t *skipped, GError **error);

typedef struct {
    Overrides overrides; /* on top of each row's own */
    uint32_t threads;    /* 0: one a core */
    /* One call at a time; may be null. */
    void (*on_done)(void *context, uint32_t done_count, uint32_t count);
    void *context;
} CaseOptions;

void cases_simulate(GArray *cases, const CaseOptions *options);

/* Whether the GPU had room for another number of blocks, as its registers were not those that were simulated.
 */
bool case_was_assembled_otherwise(const Case *measured_case);

/* Simulated over measured, less 1; NAN if either is missing. */
Timing case_error(const Case *measured_case);
