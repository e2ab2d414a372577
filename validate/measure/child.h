/* Starting a worker, alone or under a profiler, and hearing what it has to say. */
#pragma once

#include "validate/measure/protocol.h"

#include <stdio.h>

typedef struct {
    GPid pid;
    FILE *replies;
    char *job_path;
    DeviceInfo device;
} Child;

/* `command` is the worker's command line, to which the job's path is added. Waits until the GPU is open. */
bool child_start(Child *child, char *const *command, const Job *job, GError **error);

/* False once the worker has ended. */
bool child_next(Child *child, Measurement *measurement);

/* Waits for the worker's end, and gives the signal that caused it, or 0. */
int child_finish(Child *child);

/* Makes an empty file under a new name in the temporary folder. */
char *temporary_file(GError **error);
