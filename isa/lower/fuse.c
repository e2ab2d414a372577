/* The machine instructions that do the work of two PTX ones: FFMA, IMAD, LEA, IADD3, LOP3 and ISETP.AND. */
#include "isa/lower/passes.h"

static bool may_contract(const Instr *instr)
{
    return type_is_float(type_of(instr)) && !has(instr, MOD_rn) && !has(instr, MOD_rz) &&
           !has(instr, MOD_rm) && !has(instr, MOD_rp);
}

static bool is_logic(const Instr *instr)
{
    const Opcode opcode = opcode_of(instr);
    return opcode == OP_and || opcode == OP_or || opcode == OP_xor || opcode == OP_not;
}

static bool is_constant_shift(const Instr *instr)
{
    return (opcode_of(instr) == OP_shl || opcode_of(instr) == OP_shr) && !instr->src[1].reg;
}

static bool fits_into_add(const Instr *inner, const Instr *add)
{
    const Opcode opcode = opcode_of(inner);
    if (type_is_float(type_of(add)))
        return opcode == OP_mul && may_contract(inner) && may_contract(add);
    if (!type_is_integer(type_of(inner)))
        return false;
    return is_constant_shift(inner) || opcode == OP_add || opcode == OP_sub || opcode == OP_neg ||
           (opcode == OP_mul && !has(inner, MOD_hi) && type_bits(type_of(inner)) <= 32);
}

static bool fits_into(const Instr *inner, const Instr *outer)
{
    switch (opcode_of(outer)) {
    case OP_add:
    case OP_sub: return fits_into_add(inner, outer);
    case OP_setp: return opcode_of(inner) == OP_and && is_constant(outer->src[1], 0);
    /* A copy size that is either everything or nothing becomes a predicate. */
    case OP_cp_async: return opcode_of(inner) == OP_selp && !inner->src[0].reg && !inner->src[1].reg;
    default: return is_logic(outer) && (is_logic(inner) || opcode_of(inner) == OP_setp);
    }
}

void fuse_instructions(Kernel *kernel)
{
    g_auto(Facts) facts = facts_of(kernel);
    FOR_EACH_INSTR (outer, kernel) {
        for (uint32_t i = 0; i < outer->src_count && !outer->absorbed && outer->action != ACTION_none; i++) {
            const RegisterFacts *source = &facts.of[outer->src[i].reg];
            Instr *inner = source->definition;
            /* A 64-bit addition is cheaper as a multiply-add that makes its wide product again. */
            outer->multiplies |= source->is_stable && is_integer_add(outer) && opcode_of(inner) == OP_mul &&
                                 has(inner, MOD_wide);
            const bool is_sole_use = source->uses == 1 || opcode_of(outer) == OP_cp_async;
            if (!source->is_stable || !is_sole_use || source->block != outer_block || inner->absorbed ||
                inner->action == ACTION_none || !fits_into(inner, outer))
                continue;
            inner->action = ACTION_none;
            outer->absorbed = true;
            outer->multiplies |= opcode_of(inner) == OP_mul;
        }
    }
}
