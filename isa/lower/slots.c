/* Gives each needed register a slot among a warp's values. */
#include "isa/lower/passes.h"

typedef struct {
    Facts facts;
    const bool *needed;
    Reg *slots;                 /* by register */
    const Instr **last_mention; /* by register, within the block being done */
    GArray *spare;              /* slots that the block has finished with */
    Reg next;
} Slots;

static bool dies_at(const Slots *slots, Reg reg, const Instr *instr)
{
    return slots->slots[reg] && !slots->facts.of[reg].bit && slots->last_mention[reg] == instr;
}

static Reg take_slot(Slots *slots)
{
    if (slots->spare->len == 0)
        return slots->next++;
    const Reg slot = g_array_index(slots->spare, Reg, slots->spare->len - 1);
    g_array_set_size(slots->spare, slots->spare->len - 1);
    return slot;
}

/* A move from a value that ends there needs no running: its result takes over the slot. */
static bool takes_over_slot(const Slots *slots, const Instr *instr)
{
    return opcode_of(instr) == OP_mov && instr->is_needed && !is_guarded(instr) && !instr->src[0].negated &&
           dies_at(slots, instr->src[0].reg, instr) && !slots->slots[instr->dst[0].reg];
}

static void give_slots(Slots *slots, Instr *instr)
{
    const bool takes_over = takes_over_slot(slots, instr);
    FOR_EACH_WRITE (result, instr)
        if (slots->needed[result->reg] && !slots->slots[result->reg])
            slots->slots[result->reg] = takes_over ? slots->slots[instr->src[0].reg] : take_slot(slots);
    instr->is_needed &= !takes_over;
    const uint32_t count = instr->dst_count + instr->src_count + 1;
    g_autofree Operand *named = g_memdup2(instr->dst, count * sizeof(Operand));
    for (uint32_t i = 0; i < count; i++) {
        Operand *operand = &instr->dst[i];
        /* What only takes time takes it whatever its guard. */
        if (operand->reg && !slots->needed[operand->reg] && operand == guard_of(instr))
            *operand = constant(1);
        else if (operand->reg)
            operand->reg = slots->needed[operand->reg] ? slots->slots[operand->reg]
                           : i < instr->dst_count      ? 0
                                                       : UNKNOWN_SLOT;
    }
    for (uint32_t i = 0; i < count; i++) {
        const Reg reg = named[i].reg;
        if (!dies_at(slots, reg, instr))
            continue;
        /* A barrier's answer is written after it issues, so its slot is not handed on. */
        if (!(takes_over && i == 1) && !(i < instr->dst_count && instr->action >= FIRST_REQUESTING_ACTION))
            g_array_append_val(slots->spare, slots->slots[reg]);
        slots->slots[reg] = 0;
    }
}

/* Registers that outlive their block. Those of the innermost loops come last, next to the slots that blocks
 * share, so that a warp's busy values lie together in the host's cache. */
static void give_lasting_slots(Program *program, const Facts *facts, const bool *needed, Reg *by_register)
{
    g_autofree bool *busy = g_new0(bool, facts->count);
    FOR_EACH_POINTER (const Block, block, program->kernel->blocks) {
        if (!is_in_innermost_loop(program->kernel, block))
            continue;
        FOR_EACH_POINTER (const Instr, instr, block->instrs)
            for (const Operand *operand = instr->dst; operand <= guard_of(instr); operand++)
                busy[operand->reg] = true;
    }
    program->lasting_slots = UNKNOWN_SLOT + 1;
    for (uint32_t takes_busy = 0; takes_busy < 2; takes_busy++) {
        program->first_busy_slot = program->lasting_slots;
        for (Reg reg = 1; reg < facts->count; reg++)
            if (needed[reg] && facts->of[reg].bit && busy[reg] == takes_busy)
                by_register[reg] = program->lasting_slots++;
    }
}

static void note_live_slots(Program *program, const Facts *facts, const Reg *by_register)
{
    const size_t words = program_slot_words(program);
    program->live_slots = g_new0(uint64_t, program->kernel->blocks->len * words);
    for (Reg reg = 1; reg < facts->count; reg++) {
        const Reg slot = by_register[reg];
        if (!slot)
            continue;
        FOR_EACH_POINTER (const Block, block, program->kernel->blocks)
            program->live_slots[block->index * words + slot / 64] |= (uint64_t)is_live_in(facts, block, reg)
                                                                     << slot % 64;
    }
}

/* A register that never leaves its block holds a slot only while it lives, which keeps a warp's values few.
 */
void assign_slots(Program *program, const bool *needed)
{
    const Kernel *kernel = program->kernel;
    g_auto(Facts) facts = facts_of(kernel);
    g_autofree Reg *by_register = g_new0(Reg, facts.count);
    g_autofree const Instr **last_mention = g_new0(const Instr *, facts.count);
    g_autoptr(GArray) spare = g_array_new(false, false, sizeof(Reg));
    give_lasting_slots(program, &facts, needed, by_register);
    program->slots = program->lasting_slots;
    FOR_EACH_POINTER (const Block, block, kernel->blocks) {
        Slots slots = {
            facts, needed, by_register, last_mention, g_array_set_size(spare, 0), program->lasting_slots
        };
        FOR_EACH_POINTER (const Instr, instr, block->instrs)
            for (const Operand *operand = instr->dst; operand <= guard_of(instr); operand++)
                last_mention[operand->reg] = instr;
        FOR_EACH_POINTER (Instr, instr, block->instrs)
            give_slots(&slots, instr);
        program->slots = MAX(program->slots, slots.next);
        if (is_in_innermost_loop(kernel, block))
            program->busy_slots = MAX(program->busy_slots, slots.next - program->first_busy_slot);
    }
    note_live_slots(program, &facts, by_register);
}
