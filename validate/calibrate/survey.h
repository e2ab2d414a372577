/* Runs the probes on the machine's GPU. */
#pragma once

#include "validate/calibrate/readings.h"

/* Writes each probe into `folder` as a launch file and measures it there. `worker` is as for measure().
 * A probe that gives no reading adds its reason to `warnings`, of char *. */
Readings *survey(char *const *worker, const char *folder, GPtrArray *warnings, GError **error);

/* Writes NAME.ini and NAME.ptx, and gives the path of the first. */
char *probe_save(const Probe *probe, const DeviceInfo *device, const char *folder, GError **error);
