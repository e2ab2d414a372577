/* Notes which operations touch the registers that wgmmas use, while registers still have their names. */
#include "isa/lower/passes.h"

static bool is_copy(const Instr *instr)
{
    return opcode_of(instr) == OP_mov && instr->src[0].reg;
}

static bool is_wgmma_register(const Instr *instr, const Operand *operand)
{
    return opcode_of(instr) == OP_wgmma && operand < instr->src + instr->a_in_registers * A_REGISTERS;
}

/* Numbers them from 1, along with every register that one of them is copied to. The others have 0. */
static uint32_t *number_registers(const Kernel *kernel, uint32_t *count)
{
    uint32_t *numbers = g_new0(uint32_t, register_count(kernel));
    for (uint32_t before = UINT32_MAX; before != *count;) {
        before = *count;
        FOR_EACH_INSTR (instr, kernel)
            for (const Operand *operand = instr->dst; operand < guard_of(instr); operand++)
                if (operand->reg && !numbers[operand->reg] &&
                    (is_wgmma_register(instr, operand) || (is_copy(instr) && numbers[instr->src[0].reg])))
                    numbers[operand->reg] = ++*count;
    }
    return numbers;
}

static void list_uses(const Instr *instr, const uint32_t *numbers, GArray *uses)
{
    for (const Operand *operand = instr->dst; operand < (is_copy(instr) ? instr->src : guard_of(instr));
         operand++) {
        const bool is_result = operand < instr->src;
        RegisterUse use = { is_result ? USE_WRITE : USE_READ, numbers[operand->reg], 0 };
        if (is_copy(instr))
            use = (RegisterUse){ USE_COPY, use.reg, numbers[instr->src[0].reg] };
        else if (is_wgmma_register(instr, operand))
            use.kind = is_result ? USE_ACCUMULATOR : USE_MULTIPLICAND;
        if (use.reg)
            g_array_append_val(uses, use);
    }
}

void unfold_wgmma_register_uses(Kernel *kernel)
{
    uint32_t count = 0;
    g_autofree uint32_t *numbers = number_registers(kernel, &count);
    FOR_EACH_INSTR (instr, kernel)
        for (const Operand *operand = instr->dst; operand < guard_of(instr); operand++)
            if (numbers[operand->reg] && instr->action == ACTION_none)
                instr->action = ACTION_alu;
}

static bool heeds_other_blocks(const Block *block, const Instr *instr, const bool *needed)
{
    const bool is_global = instr->form.space == SPACE_GLOBAL || instr->form.space == SPACE_GENERIC;
    const bool sees_changes =
        opcode_of(instr) == OP_atom || (opcode_of(instr) == OP_ld && (is_coherent(instr) || block->polls));
    return is_global && sees_changes && instr->dst[0].reg && needed[instr->dst[0].reg];
}

ProgramDetails *details_of(const Kernel *kernel, const bool *needed)
{
    ProgramDetails *details = g_new0(ProgramDetails, 1);
    g_autofree uint32_t *numbers = number_registers(kernel, &details->register_count);
    GArray *effects = g_array_new(true, false, sizeof(RegisterEffect)), /* the zeros that end it: the exit */
        *uses = g_array_new(false, false, sizeof(RegisterUse));
    FOR_EACH_INSTR (instr, kernel) {
        if (instr->action == ACTION_none)
            continue;
        RegisterEffect effect = { uses->len, .is_wgmma_fence = opcode_of(instr) == OP_wgmma_fence };
        if (instr->action == ACTION_wgmma_wait)
            effect.pending_groups = (uint32_t)instr->src[0].bits;
        list_uses(instr, numbers, uses);
        effect.use_count = uses->len - effect.first_use;
        g_array_append_val(effects, effect);
        details->heeds_other_blocks |= heeds_other_blocks(instr_block, instr, needed);
    }
    details->effects = (RegisterEffect *)(void *)g_array_free(effects, false);
    details->uses = (RegisterUse *)(void *)g_array_free(uses, false);
    return details;
}

void details_free(ProgramDetails *details)
{
    if (!details)
        return;
    g_free(details->effects);
    g_free(details->uses);
    g_free(details);
}
