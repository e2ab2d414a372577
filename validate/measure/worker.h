/* The process that holds the GPU. A fault spoils its CUDA context and a hang never returns, so each ends the
 * process, the second by SIGALRM, and `measure` starts another for the configs that are left. */
#pragma once

#include "config/error.h"

#include <stdio.h>

bool worker_serve(const char *job_path, FILE *replies, GError **error);

/* The command line that makes this very program a worker, given the path of a job. */
char **worker_command(void);
