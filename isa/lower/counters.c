/* Dependence counters. A result whose latency varies holds one up, and its first reader waits for it to run
 * out. There are few, so loads come to share them, and a reader then waits for all that do. */
#include "isa/lower/passes.h"

/* Results that leave their block unread have counters of their own, so that a loop never waits on a stale
 * one. Special functions finish in order, which lets ptxas make two or three counters do; here they are not
 * limited. */
enum { FIRST_LOAD_COUNTER = OPERANDS_COUNTER + 1, FIRST_SPECIAL_COUNTER = 28, FIRST_LASTING_COUNTER = 48 };

typedef struct {
    uint64_t all_counters; /* of every instruction that writes it */
    uint64_t counters;     /* of those whose result it may now be waiting for */
    uint32_t written_at;
} Awaited;

typedef struct {
    const Gpu *gpu;
    Facts facts;
    Awaited *registers;
    uint32_t *last_read_at; /* by register, up to the end of this block */
    uint32_t time, drained_at[DEPENDENCE_COUNTERS];
    uint32_t turn;
} Walk;

/* The counters that the instruction has to wait on, which are empty afterwards. */
static uint64_t drain_for(Walk *walk, const Instr *instr)
{
    uint64_t waits = 0;
    walk->time++;
    FOR_EACH_READ (source, instr)
        FOR_EACH_BIT (counter, walk->registers[source->reg].counters)
            waits |= (uint64_t)(walk->drained_at[counter] <= walk->registers[source->reg].written_at)
                     << counter;
    FOR_EACH_BIT (counter, waits)
        walk->drained_at[counter] = walk->time;
    return waits;
}

static void note_results(Walk *walk, const Instr *instr)
{
    const uint64_t own = (uint64_t)(instr->counter != NO_COUNTER) << instr->counter;
    FOR_EACH_WRITE (result, instr) {
        Awaited *state = &walk->registers[result->reg];
        if (own || !is_guarded(instr))
            *state = (Awaited){ state->all_counters | own, own, walk->time };
    }
}

typedef struct {
    uint64_t taken;
    uint8_t latest[PIPE_COUNT], lasting[PIPE_COUNT];
    uint32_t for_loads; /* how many counters are left to them */
} BlockCounters;

static uint32_t choose_counter(Walk *walk, BlockCounters *use, Pipe pipe, bool outlives_block)
{
    if (outlives_block) {
        if (!use->lasting[pipe])
            use->lasting[pipe] = (uint8_t)(FIRST_LASTING_COUNTER +
                                           walk->turn++ % (DEPENDENCE_COUNTERS - FIRST_LASTING_COUNTER));
        return use->lasting[pipe];
    }
    const bool is_load = pipe == PIPE_SHARED || pipe == PIPE_GLOBAL;
    const uint32_t first = is_load ? FIRST_LOAD_COUNTER : FIRST_SPECIAL_COUNTER;
    const uint32_t end = !is_load ? FIRST_LASTING_COUNTER : first + use->for_loads + !use->latest[pipe];
    const uint64_t spare = ~use->taken & low_bits(end) & ~low_bits(first);
    if (spare || !use->latest[pipe])
        use->latest[pipe] = (uint8_t)(spare ? lowest_bit(spare) : first);
    return use->latest[pipe];
}

/* cp.async takes a counter for its groups. */
static uint32_t counters_for_loads(const Gpu *gpu, const Block *block)
{
    FOR_EACH_POINTER (const Instr, instr, block->instrs)
        if (instr->action == ACTION_async_copy)
            return gpu->sm.counters - 1;
    return gpu->sm.counters;
}

/* CUTLASS looks ahead at the next stage's barrier, and carries the answer to a later block as 0 or 1. ptxas
 * keeps it in the test's own predicate instead, so nothing before that block waits. Here the answer is the
 * one at issue, and the test that follows a "no" does the waiting. */
static bool only_looks_ahead(const Walk *walk, const Block *block, const Instr *test)
{
    if (test->action != ACTION_mbarrier_test || block->polls ||
        is_live_out(&walk->facts, block, test->dst[0].reg))
        return false;
    g_autofree bool *follows = g_new0(bool, walk->facts.count);
    follows[test->dst[0].reg] = true;
    FOR_EACH_POINTER (const Instr, instr, block->instrs) {
        FOR_EACH_READ (source, instr) {
            if (follows[source->reg] && order_of(instr) != ORDER_PURE)
                return false;
            if (follows[source->reg])
                follows[instr->dst[0].reg] = true;
        }
    }
    return true;
}

static void note_last_reads(Walk *walk, const Block *block)
{
    uint32_t time = walk->time;
    FOR_EACH_POINTER (const Instr, instr, block->instrs) {
        time++;
        FOR_EACH_READ (source, instr)
            walk->last_read_at[source->reg] = time;
    }
}

static void assign_in_block(Walk *walk, const Block *block)
{
    BlockCounters use = { .for_loads = counters_for_loads(walk->gpu, block) };
    note_last_reads(walk, block);
    FOR_EACH_POINTER (Instr, instr, block->instrs) {
        bool has_result = false, outlives_block = false;
        use.taken &= ~drain_for(walk, instr);
        FOR_EACH_WRITE (result, instr) {
            has_result = true;
            outlives_block |= walk->last_read_at[result->reg] <= walk->time &&
                              is_live_out(&walk->facts, block, result->reg);
        }
        const Cost cost = cost_of(instr, walk->gpu);
        if (has_result && cost.is_counted && !only_looks_ahead(walk, block, instr))
            instr->counter = instr->action == ACTION_mbarrier_test
                                 ? MBARRIER_COUNTER
                                 : choose_counter(walk, &use, cost.pipe, outlives_block);
        use.taken |= UINT64_C(1) << instr->counter;
        note_results(walk, instr);
    }
}

/* For each block, the registers whose results may still be on their way when it starts. */
static uint64_t *find_pending(const Facts *facts, const Kernel *kernel)
{
    uint64_t *pending = sets_for_blocks(facts, kernel);
    g_autofree uint64_t *set = g_new(uint64_t, facts->words);
    for (bool grew = true; grew;) {
        grew = false;
        FOR_EACH_POINTER (const Block, block, kernel->blocks) {
            memcpy(set, set_for(facts, pending, block), facts->words * sizeof *set);
            FOR_EACH_POINTER (const Instr, instr, block->instrs) {
                FOR_EACH_READ (source, instr)
                    set_put(facts, set, source->reg, false);
                FOR_EACH_WRITE (result, instr)
                    set_put(facts, set, result->reg,
                            instr->counter || (is_guarded(instr) && set_has(facts, set, result->reg)));
            }
            FOR_EACH_POINTER (const Block, target, block->targets)
                grew |= set_unite(facts, set_for(facts, pending, target), set);
        }
    }
    return pending;
}

/* The waits of a folded instruction go to the next that issues, and failing one it issues after all. */
static void place_waits(Walk *walk, const Block *block, const uint64_t *pending)
{
    uint64_t carried = 0;
    bool has_stored = false;
    Instr *last = NULL;
    FOR_EACH_POINTER (const Instr, instr, block->instrs) {
        FOR_EACH_READ (source, instr) {
            Awaited *state = &walk->registers[source->reg];
            *state = (Awaited){ state->all_counters,
                                set_has(&walk->facts, pending, source->reg) ? state->all_counters : 0,
                                walk->time };
        }
    }
    FOR_EACH_POINTER (Instr, instr, block->instrs) {
        carried |= drain_for(walk, instr) | (uint64_t)(instr->action == ACTION_mbarrier_test)
                                                << MBARRIER_COUNTER;
        /* The next time round reuses the registers that this one's stores are still to read. */
        has_stored |= instr->action == ACTION_store || instr->action == ACTION_async_copy;
        if (has_stored && instr->action == ACTION_branch && target_of(block, 0)->index <= block->index)
            carried |= UINT64_C(1) << OPERANDS_COUNTER;
        /* A fence enters the pipe only once the stores before it have left. */
        carried |= (uint64_t)(instr->action == ACTION_fence) << OPERANDS_COUNTER;
        instr->waits = carried;
        carried = instr->action == ACTION_none ? carried : 0;
        note_results(walk, instr);
        last = instr;
    }
    if (carried)
        last->action = is_branch(last) ? ACTION_branch : ACTION_control;
}

void assign_counters(Kernel *kernel, const Gpu *gpu)
{
    g_auto(Facts) facts = facts_of(kernel);
    g_autofree Awaited *registers = g_new0(Awaited, facts.count);
    g_autofree uint32_t *last_read_at = g_new0(uint32_t, facts.count);
    Walk walk = { gpu, facts, registers, last_read_at, .time = 1 };
    FOR_EACH_POINTER (const Block, block, kernel->blocks)
        assign_in_block(&walk, block);
    g_autofree uint64_t *pending = find_pending(&facts, kernel);
    FOR_EACH_POINTER (const Block, block, kernel->blocks)
        place_waits(&walk, block, set_for(&facts, pending, block));
}
