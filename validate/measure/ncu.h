/* Nsight Compute's command line, and its report: one row for each kernel launched. */
#pragma once

#include "validate/csv.h"
#include "validate/measure/measurement.h"

typedef enum {
    PROFILE_TIMING,   /* few enough metrics for one pass, so the kernel runs just once */
    PROFILE_COUNTERS, /* those of counters.def, for which Nsight Compute replays it */
} Profile;

/* The program's path, or null. */
char *ncu_find(void);

char **ncu_command(const char *ncu, Profile profile, uint32_t compute_capability, const char *report_path,
                   char *const *worker);

/* Without a row, null and an error that quotes Nsight Compute's complaint. */
Csv *ncu_read_report(const char *path, GError **error);

/* Takes the figures of one config, whose rows start at `first`; false if the report lacks some. */
bool ncu_take(Measurement *measurement, Profile profile, const Csv *report, uint32_t first, uint32_t repeats);
