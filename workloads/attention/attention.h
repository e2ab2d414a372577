/* Generates the kernel that an [attention] section describes. */
#pragma once

#include "models/gpu.h"
#include "workloads/workload.h"

Workload *attention_generate(const IniSection *section, const Gpu *gpu, GError **error);
