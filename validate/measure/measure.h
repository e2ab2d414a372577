/* Runs configs on the machine's GPU: each first by itself, timed by events and checked, and then those that
 * proved sound under Nsight Compute, whose counters replace the events' times. */
#pragma once

#include "validate/measure/protocol.h"

typedef enum {
    DEPTH_EVENTS,   /* no profiler */
    DEPTH_TIMING,   /* cycles and time */
    DEPTH_COUNTERS, /* and counters.def */
} Depth;

typedef struct {
    DeviceInfo device;
    GArray *rows;         /* of Measurement, in the job's order */
    char *profiler_fault; /* why some rows are timed by events against the wish, or null */
} Measurements;

typedef struct {
    char *const *worker; /* a command line that calls worker_serve with the next argument */
    Depth depth;
    /* Called whenever a row is added or refined; may be null. */
    void (*on_row)(void *context, const Measurements *all, const Measurement *row);
    void *context;
} MeasureOptions;

/* A config that fails is a row with that status; null and an error are for a machine that cannot measure.
 * The rows borrow the job's paths. */
Measurements *measure(const Job *job, const MeasureOptions *options, GError **error);
void measurements_free(Measurements *measurements);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measurements, measurements_free)
