/* What the probes read on one GPU, and the file that keeps it. */
#pragma once

#include "validate/probes/probe.h"

typedef struct {
    const char *probe;
    double value;  /* the median of the repeats, in the probe's unit */
    double spread; /* (most - least) / median */
    /* Of the probe's text, so that a reading is not held against a probe that has changed since. */
    const char *fingerprint;
} Reading;

/* Its strings are interned. */
typedef struct {
    DeviceInfo device;
    double l2_mhz;    /* 0 without a profiler */
    GArray *readings; /* of Reading */
} Readings;

Readings *readings_new(const DeviceInfo *device);
void readings_free(Readings *readings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Readings, readings_free)

void readings_add(Readings *readings, const Probe *probe, double value, double spread);

/* NAN if there is none of the probe as it stands. */
double readings_value(const Readings *readings, const Probe *probe);

Readings *readings_read(const char *path, GError **error);
bool readings_write(const Readings *readings, const char *path, GError **error);
