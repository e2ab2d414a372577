/* How many registers ptxas will want for a thread of each role. */
#pragma once

#include "workloads/gemm/plan.h"

/* Beside its accumulators. With fewer, ptxas gives up on a wgmma rather than spill. */
enum { LEAST_WORKING_REGISTERS = 26 };

uint32_t gemm_math_registers(const Gemm *g);
uint32_t gemm_producer_registers(const Gemm *g);
