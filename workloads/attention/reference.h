/* The right result of attention, as a Workload asks for it. `problem` is an Attention. */
#pragma once

#include "workloads/attention/plan.h"

bool attention_verify(const void *problem, const LaunchFile *file, const uint8_t *const *buffers,
                      GError **error);
