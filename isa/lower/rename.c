/* PTX reuses names freely. These two passes leave each value a name of its own, and no value unused. */
#include "isa/lower/passes.h"

static void rename_in_block(Kernel *kernel, const Block *block, const Facts *facts, Reg *current,
                            const Instr **last_writer)
{
    FOR_EACH_POINTER (const Instr, instr, block->instrs) {
        FOR_EACH_READ (source, instr)
            current[source->reg] = source->reg;
        FOR_EACH_WRITE (result, instr) {
            current[result->reg] = result->reg;
            last_writer[result->reg] = keeps_old_values(instr) ? last_writer[result->reg] : instr;
        }
    }
    FOR_EACH_POINTER (const Instr, instr, block->instrs) {
        FOR_EACH_READ (source, instr)
            source->reg = current[source->reg];
        FOR_EACH_WRITE (result, instr) {
            const Reg reg = result->reg;
            const bool keeps_name = facts->of[reg].definitions == 1 ||
                                    (last_writer[reg] == instr && is_live_out(facts, block, reg));
            if (!keeps_old_values(instr))
                current[reg] = keeps_name ? reg : kernel_new_register(kernel, result->width).reg;
            result->reg = current[reg];
        }
    }
}

void rename_locals(Kernel *kernel)
{
    g_auto(Facts) facts = facts_of(kernel);
    g_autofree Reg *current = g_new0(Reg, facts.count);
    g_autofree const Instr **last_writer = g_new0(const Instr *, facts.count);
    FOR_EACH_POINTER (const Block, block, kernel->blocks)
        rename_in_block(kernel, block, &facts, current, last_writer);
}

static bool has_side_effects(const Instr *instr)
{
    return order_of(instr) == ORDER_ORDERED || instr->dst_count == 0 || is_coherent(instr);
}

static bool is_idle(const Instr *instr)
{
    const bool moves_to_itself =
        opcode_of(instr) == OP_mov && instr->dst[0].reg == instr->src[0].reg && !instr->src[0].negated;
    return moves_to_itself || (is_constant(*guard_of(instr), 0) && !is_branch(instr));
}

/* Returns whether it removed anything. */
static bool sweep_block(Block *block, const Facts *facts, bool *live)
{
    FOR_EACH_POINTER (const Instr, instr, block->instrs)
        FOR_EACH_WRITE (result, instr)
            live[result->reg] = is_live_out(facts, block, result->reg);
    uint32_t first_kept = block->instrs->len;
    for (uint32_t i = block->instrs->len; i--;) {
        Instr *instr = instr_at(block, i);
        bool is_used = has_side_effects(instr);
        FOR_EACH_WRITE (result, instr)
            is_used |= live[result->reg];
        if (!is_used || is_idle(instr))
            continue;
        FOR_EACH_WRITE (result, instr)
            live[result->reg] = reads_its_results(instr) || (is_guarded(instr) && live[result->reg]);
        FOR_EACH_READ (source, instr)
            live[source->reg] = true;
        block->instrs->pdata[--first_kept] = instr;
    }
    g_ptr_array_remove_range(block->instrs, 0, first_kept);
    return first_kept > 0;
}

void remove_dead_code(Kernel *kernel)
{
    for (bool removed = true; removed;) {
        g_auto(Facts) facts = facts_of(kernel);
        g_autofree bool *live = g_new0(bool, facts.count);
        removed = false;
        FOR_EACH_POINTER (Block, block, kernel->blocks)
            removed |= sweep_block(block, &facts, live);
    }
}
