/* A config, read: the GPU, and the launches to run on it, whether they were generated or given. */
#pragma once

#include "models/gpu.h"
#include "workloads/workload.h"

typedef struct {
    const char *gpu;             /* a name or path that replaces the config's choice, or null */
    const char *const *settings; /* "SECTION.KEY=VALUE", null-ended, or null */
} Overrides;

typedef struct {
    Gpu gpu;
    LaunchFile *launch_file;
    char *title;        /* one line that says what runs */
    char *hardware;     /* the sections that describe the GPU, as a config in any folder could hold them */
    Workload *workload; /* null unless the kernel was generated */
} Scenario;

Scenario *scenario_load(const char *path, const Overrides *overrides, GError **error);
void scenario_free(Scenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenario, scenario_free)

/* Puts what is amiss with the config before the warnings of its run, an array of char *. */
void scenario_add_warnings(const Scenario *scenario, GPtrArray *warnings);

/* The GPU that the overrides alone describe, for a command that has no config. */
bool gpu_from_overrides(Gpu *gpu, const Overrides *overrides, GError **error);
