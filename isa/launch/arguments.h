/* The [params] section of a launch file. */
#pragma once

#include "isa/launch/launch.h"

/* Appends the section's values to `arguments`, a GArray of Argument. */
bool arguments_read(GArray *arguments, const IniSection *section, const LaunchFile *file, GError **error);
void argument_clear(Argument *argument);
