/* What passes between `measure` and its worker, the process that holds the GPU. The worker is given a job in
 * a file, and answers with lines of JSON: first the device, then a measurement for each config. */
#pragma once

#include "validate/gpu/device.h"
#include "validate/measure/measurement.h"

typedef struct {
    char **paths;    /* of the configs */
    char *gpu;       /* what kernels are generated for; null: the built-in GPU that matches the device */
    char **settings; /* --set, or null */
    char *read_back; /* a buffer to bring back after each repeat, or null */
    uint32_t repeats;
    uint32_t limit_seconds; /* for one repeat */
    bool is_profiled;       /* only launch: a profiler flushes the caches and does the timing */
} Job;

char *job_format(const Job *job);

/* The job then owns its strings, until job_clear. */
bool job_parse(Job *job, const char *text);
void job_clear(Job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

char *greeting_format(const DeviceInfo *device);
char *refusal_format(const GError *error);

/* False for any other line, which a kernel or the profiler may print. A refusal also sets the error. */
bool greeting_parse(DeviceInfo *device, const char *line, GError **error);

char *measurement_format(const Measurement *measurement);
bool measurement_parse(Measurement *measurement, const char *line);
