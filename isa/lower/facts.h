/* What the passes know of each register: where it is defined, how often it is used, and where it is live. */
#pragma once

#include "isa/kernel.h"

typedef struct {
    uint32_t definitions, uses;
    Instr *definition; /* the last one, and below its block */
    const Block *block;
    uint32_t bit;   /* its place in a RegisterSet, from 1; 0 if it is never live between blocks */
    bool is_stable; /* one unguarded definition precedes every use, as in SSA form */
} RegisterFacts;

/* A set of the registers that are live between blocks. */
typedef uint64_t *RegisterSet;

typedef struct {
    RegisterFacts *of; /* by register, for those that existed at the time */
    uint32_t count;
    uint32_t words;               /* in a RegisterSet */
    uint64_t *live_in, *live_out; /* a set for each block */
} Facts;

Facts facts_of(const Kernel *kernel);
void facts_clear(Facts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Facts, facts_clear)

/* A set for each block, all empty. Free with g_free. */
uint64_t *sets_for_blocks(const Facts *facts, const Kernel *kernel);

static inline RegisterSet set_for(const Facts *facts, uint64_t *sets, const Block *block)
{
    return sets + (size_t)block->index * facts->words;
}

static inline bool set_has(const Facts *facts, const uint64_t *set, Reg reg)
{
    const uint32_t bit = reg < facts->count ? facts->of[reg].bit : 0;
    return bit && set[bit / 64] >> bit % 64 & 1;
}

static inline void set_put(const Facts *facts, RegisterSet set, Reg reg, bool member)
{
    const uint32_t bit = facts->of[reg].bit;
    set[bit / 64] = (set[bit / 64] & ~(UINT64_C(1) << bit % 64)) | (uint64_t)(member && bit) << bit % 64;
}

/* Returns whether `set` grew. */
bool set_unite(const Facts *facts, RegisterSet set, const uint64_t *other);

static inline bool is_live_in(const Facts *facts, const Block *block, Reg reg)
{
    return set_has(facts, set_for(facts, facts->live_in, block), reg);
}

static inline bool is_live_out(const Facts *facts, const Block *block, Reg reg)
{
    return set_has(facts, set_for(facts, facts->live_out, block), reg);
}

/* Marks the results of every instruction that `taints`, and of all that read something marked.
 * Returns a flag for each register; free with g_free. */
bool *spread_forwards(const Kernel *kernel, bool (*taints)(const Instr *), bool (*shields)(const Instr *));
