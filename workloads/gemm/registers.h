/* How many registers ptxas will want for a thread of each role. */
#pragma once

#include "workloads/gemm/plan.h"

uint32_t gemm_math_registers(const Gemm *g);
uint32_t gemm_producer_registers(const Gemm *g);
