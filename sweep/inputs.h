/* Everything besides its own values that a row depends on, so that rows of different origins never mix. */
#pragma once

#include "sweep/space.h"
#include "workloads/scenario.h"

typedef struct {
    char *origin;  /* a line "WHAT: DIGEST" for the keys, the options, the files and this program */
    GArray *files; /* with the size and time that each had when it was read */
} SweepInputs;

/* Reads the config, and every file that it, an override or a varied value names. */
SweepInputs *sweep_inputs_read(const char *config, const Overrides *overrides, bool fast,
                               const SweepSpace *space);
void sweep_inputs_free(SweepInputs *inputs);

/* Each point reads the files anew, so an edit must stop the sweep. */
bool sweep_inputs_are_unchanged(const SweepInputs *inputs, GError **error);

/* Fails if the path is one of the files. */
bool sweep_inputs_are_spared_by(const SweepInputs *inputs, const char *output, GError **error);

/* What differs from a saved `origin`, such as "the options", or null. */
char *sweep_inputs_difference(const SweepInputs *inputs, const char *origin);
