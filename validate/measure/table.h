/* Measurements as the CSV file that `validate` reads. */
#pragma once

#include "validate/measure/measure.h"

/* Between the --set values of the `settings` column. */
#define SETTING_SEPARATOR ";"

/* The paths in the file are relative to it. */
bool measurements_write(const Measurements *all, const Job *job, Depth depth, const char *path,
                        GError **error);

/* A config's file name without ".ini". */
char *case_name(const char *config_path);
