/* A GEMM's inputs and its right result, as a Workload asks for them. `problem` is a Gemm. */
#pragma once

#include "workloads/gemm/plan.h"

bool gemm_fill(const void *problem, const LaunchFile *file, uint32_t buffer, uint8_t *contents);
bool gemm_verify(const void *problem, const LaunchFile *file, const uint8_t *const *buffers, GError **error);
