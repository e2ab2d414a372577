/* Checking what a generated kernel computed on a real GPU. Buffers are numbered as in the launch file. */
#pragma once

#include "workloads/scenario.h"

/* False for a user's own PTX, of which nobody knows the right result. */
bool scenario_is_verifiable(const Scenario *scenario);

/* True if the workload supplies this buffer's contents itself, as it does for a compressed sparse matrix and
 * its metadata. Otherwise `contents` is untouched, and buffer_copy_contents gives them. */
bool scenario_fill_buffer(const Scenario *scenario, uint32_t buffer, uint8_t *contents);

/* Holds a seeded sample of the outputs, edges included, against a double-precision reference; ERROR_KERNEL if
 * one is wrong. Only the output buffer is read. The scenario must be verifiable. */
bool scenario_verify(const Scenario *scenario, const uint8_t *const *buffers_after_the_run, GError **error);
