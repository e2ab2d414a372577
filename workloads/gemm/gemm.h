/* Generates the kernel that a [gemm] section describes. */
#pragma once

#include "models/gpu.h"
#include "workloads/workload.h"

Workload *gemm_generate(const IniSection *section, const Gpu *gpu, GError **error);
