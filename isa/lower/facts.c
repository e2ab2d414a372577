#include "isa/lower/facts.h"

void facts_clear(Facts *facts)
{
    g_free(facts->of);
    g_free(facts->live_in);
    g_free(facts->live_out);
}

uint64_t *sets_for_blocks(const Facts *facts, const Kernel *kernel)
{
    return g_new0(uint64_t, (size_t)kernel->blocks->len * facts->words);
}

bool set_unite(const Facts *facts, RegisterSet set, const uint64_t *other)
{
    uint64_t added = 0;
    for (uint32_t i = 0; i < facts->words; i++) {
        added |= other[i] & ~set[i];
        set[i] |= other[i];
    }
    return added != 0;
}

/* Gives a bit to each register that some block reads before overwriting it. */
static void count_mentions(Facts *facts, const Kernel *kernel)
{
    g_autofree const Block **overwritten_in = g_new0(const Block *, facts->count);
    uint32_t bits = 0;
    FOR_EACH_INSTR (instr, kernel) {
        for (const Operand *operand = guard_of(instr); operand >= instr->dst; operand--) {
            RegisterFacts *reg = &facts->of[operand->reg];
            const bool writes = operand < instr->src;
            if (!operand->reg)
                continue;
            if (writes && !keeps_old_values(instr))
                overwritten_in[operand->reg] = instr_block;
            else if (overwritten_in[operand->reg] != instr_block && !reg->bit)
                reg->bit = ++bits;
            reg->uses += !writes;
            if (writes)
                *reg =
                    (RegisterFacts){ reg->definitions + 1, reg->uses, instr, instr_block, reg->bit, false };
        }
    }
    facts->words = bits / 64 + 1;
}

static bool update_liveness(Facts *facts, const Block *block, RegisterSet live)
{
    RegisterSet out = set_for(facts, facts->live_out, block);
    FOR_EACH_POINTER (const Block, target, block->targets)
        set_unite(facts, out, set_for(facts, facts->live_in, target));
    memcpy(live, out, facts->words * sizeof *live);
    for (uint32_t i = block->instrs->len; i--;) {
        const Instr *instr = instr_at(block, i);
        FOR_EACH_WRITE (result, instr)
            set_put(facts, live, result->reg,
                    reads_its_results(instr) || (is_guarded(instr) && set_has(facts, live, result->reg)));
        FOR_EACH_READ (source, instr)
            set_put(facts, live, source->reg, true);
    }
    return set_unite(facts, set_for(facts, facts->live_in, block), live);
}

Facts facts_of(const Kernel *kernel)
{
    Facts facts = { .of = g_new0(RegisterFacts, register_count(kernel)), .count = register_count(kernel) };
    count_mentions(&facts, kernel);
    facts.live_in = sets_for_blocks(&facts, kernel);
    facts.live_out = sets_for_blocks(&facts, kernel);
    g_autofree uint64_t *scratch = g_new(uint64_t, facts.words);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = kernel->blocks->len; i--;)
            changed |= update_liveness(&facts, block_at(kernel, i), scratch);
    }
    for (Reg reg = 1; reg < facts.count; reg++)
        facts.of[reg].is_stable = facts.of[reg].definitions == 1 &&
                                  !keeps_old_values(facts.of[reg].definition) &&
                                  !is_live_in(&facts, block_at(kernel, 0), reg);
    return facts;
}

bool *spread_forwards(const Kernel *kernel, bool (*taints)(const Instr *), bool (*shields)(const Instr *))
{
    bool *marked = g_new0(bool, register_count(kernel));
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_INSTR (instr, kernel) {
            bool tainted = taints(instr);
            FOR_EACH_READ (source, instr)
                tainted |= marked[source->reg];
            if (!tainted || (shields && shields(instr)))
                continue;
            FOR_EACH_WRITE (result, instr) {
                changed |= !marked[result->reg];
                marked[result->reg] = true;
            }
        }
    }
    return marked;
}
