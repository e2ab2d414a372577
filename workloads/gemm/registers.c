#include "workloads/gemm/registers.h"

#include "workloads/gemm/parts.h"

static uint32_t loader_registers(const Gemm *g)
{
    enum { ADDRESSES_PER_OPERAND = 5 };
    uint32_t count = 0;
    FOR_EACH_OPERAND (operand, g)
        if (operand->is_staged && g->keys.load != LOAD_TMA)
            count +=
                ADDRESSES_PER_OPERAND + (g->keys.load == LOAD_LD ? 4 * copies_per_thread(g, operand) : 0);
    return count;
}

static uint32_t operand_registers(const Gemm *g)
{
    if (g->keys.math == MATH_FMA)
        return 4 * 2 * (g->acc.m_blocks + g->acc.n_blocks);
    uint32_t count = 0;
    FOR_EACH_OPERAND (operand, g)
        if (operand->is_in_registers)
            count += fragment_registers(g, operand) * (g->keys.math == MATH_WGMMA ? g->steps : 2);
    return count;
}

uint32_t gemm_math_registers(const Gemm *g)
{
    const uint32_t loading = g->block.producer_warps ? 0 : loader_registers(g);
    return accumulator_count(&g->acc) + operand_registers(g) + loading + LEAST_WORKING_REGISTERS;
}

uint32_t gemm_producer_registers(const Gemm *g)
{
    enum { LOOP_REGISTERS = 36 };
    return LOOP_REGISTERS + loader_registers(g);
}
