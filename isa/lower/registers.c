/* How many registers the kernel needs, and what ptxas does when there are too few. */
#include "isa/lower/passes.h"

/* The stack pointer, descriptors and temporaries that ptxas holds beside the kernel's own values. */
enum { HOUSEKEEPING_REGISTERS = 8, REGISTER_STEP = 8 };

uint32_t registers_taken(const bool *varying, Operand operand)
{
    return varying[operand.reg] && operand.width > 1 ? (uint32_t)divide_up(operand.width, 32) : 0;
}

uint32_t registers_live_in(const Kernel *kernel, const Facts *facts, const bool *varying, const Block *block)
{
    uint32_t count = 0;
    for (Reg reg = 1; reg < facts->count; reg++)
        if (is_live_in(facts, block, reg))
            count += registers_taken(varying, (Operand){ .reg = reg, .width = kernel->widths->data[reg] });
    return count;
}

uint32_t peak_pressure(const Kernel *kernel, const Facts *facts, const bool *varying, const Block *block)
{
    g_autofree const Operand **last_mention = g_new0(const Operand *, facts->count);
    g_autofree bool *written = g_new0(bool, facts->count);
    FOR_EACH_POINTER (const Instr, instr, block->instrs)
        for (const Operand *operand = instr->dst; operand <= guard_of(instr); operand++)
            last_mention[operand->reg] = operand;
    uint32_t live = registers_live_in(kernel, facts, varying, block), peak = live;
    FOR_EACH_POINTER (const Instr, instr, block->instrs) {
        for (const Operand *operand = instr->dst; operand <= guard_of(instr); operand++) {
            const Reg reg = operand->reg;
            if (!written[reg] && !is_live_in(facts, block, reg))
                live += registers_taken(varying, *operand);
            written[reg] = true;
            if (last_mention[reg] == operand && !is_live_out(facts, block, reg))
                live -= registers_taken(varying, *operand);
        }
        peak = MAX(peak, live);
    }
    return peak;
}

uint32_t registers_after_setmaxnreg(const Kernel *kernel)
{
    uint32_t most = 0;
    FOR_EACH_INSTR (instr, kernel)
        if (opcode_of(instr) == OP_setmaxnreg)
            most = MAX(most, (uint32_t)instr->src[0].bits);
    return most;
}

static uint32_t register_limit(const Kernel *kernel, const Gpu *gpu, uint32_t block_threads)
{
    const uint32_t *bound = kernel->max_threads;
    const uint64_t threads = bound[0] ? (uint64_t)bound[0] * bound[1] * bound[2] : block_threads;
    const uint64_t resident =
        round_up(MAX(threads, 1), WARP_SIZE * gpu->sm.schedulers) * MAX(kernel->min_blocks, 1U);
    const uint32_t share = (uint32_t)(gpu->registers.per_sm / resident / REGISTER_STEP * REGISTER_STEP);
    return CLAMP(kernel->max_registers ? MIN(kernel->max_registers, share) : share, REGISTER_STEP,
                 gpu->registers.per_thread);
}

uint32_t estimate_registers(const Kernel *kernel, const Gpu *gpu, uint32_t block_threads)
{
    const uint32_t limit = register_limit(kernel, gpu, block_threads);
    if (registers_after_setmaxnreg(kernel)) /* ptxas takes all it may, so that there is a pool to trade in */
        return limit;
    g_auto(Facts) facts = facts_of(kernel);
    g_autofree bool *varying = find_varying(kernel);
    uint32_t peak = 0;
    FOR_EACH_POINTER (const Block, block, kernel->blocks) {
        const uint32_t own = peak_pressure(kernel, &facts, varying, block);
        peak = MAX(peak, own);
    }
    return MIN(peak + HOUSEKEEPING_REGISTERS, limit);
}

void serialize_wgmma(Kernel *kernel)
{
    FOR_EACH_POINTER (Block, block, kernel->blocks) {
        GPtrArray *instrs = g_ptr_array_new();
        FOR_EACH_POINTER (Instr, instr, block->instrs) {
            g_ptr_array_add(instrs, instr);
            if (opcode_of(instr) != OP_wgmma)
                continue;
            g_ptr_array_add(instrs,
                            kernel_new_instr(kernel, form_of(OP_wgmma_commit, TYPE_none), 0, 0, instr->line));
            g_ptr_array_add(instrs,
                            kernel_new_instr(kernel, form_of(OP_wgmma_wait, TYPE_none), 0, 1, instr->line));
        }
        block_replace_instrs(block, instrs);
    }
}
