/* Control codes. The hardware checks no fixed latency: ptxas gives each instruction a stall count that covers
 * them. A result whose latency varies holds up a dependence counter, on which its first reader waits. */
#include "isa/lower/passes.h"

/* Results that outlive their block get counters of their own, so that a loop never waits on a stale one. */
enum { FIRST_LOCAL_COUNTER = OPERANDS_COUNTER + 1, FIRST_LASTING_COUNTER = 48 };

typedef struct {
    uint64_t all_counters; /* of every instruction that writes it */
    uint64_t pending;      /* those that a reader would now have to wait on */
    uint64_t written_at;
    const Instr *source;
    Cost writer;
} RegisterState;

typedef struct {
    const Gpu *gpu;
    Facts facts;
    bool *varying;
    RegisterState *registers;
    GHashTable *counters; /* by instruction */
    GArray *operations;
    uint64_t issued_at, pipe_free[PIPE_COUNT];
    uint64_t carried_waits, carried_time; /* what folded instructions leave to the next that issues */
    const Instr *previous;
    bool follows_on; /* the next operation runs straight after the last one made */
} Coder;

/* The counters that a reader of the register must wait on. That wait also covers the writer's other results.
 */
static uint64_t take_pending(const Coder *coder, Reg reg)
{
    RegisterState *state = &coder->registers[reg];
    const uint64_t pending = state->pending;
    state->pending = 0;
    if (pending && state->source)
        FOR_EACH_WRITE (sibling, state->source)
            if (coder->registers[sibling->reg].source == state->source)
                coder->registers[sibling->reg].pending &= ~pending;
    return pending;
}

/* The lowest counter that nothing is waiting to read, so that most kernels use few; failing that, each in
 * turn. */
static uint32_t free_counter(uint64_t taken, uint32_t *turn)
{
    const uint64_t spare = ~taken & low_bits(FIRST_LASTING_COUNTER) & ~low_bits(FIRST_LOCAL_COUNTER);
    return spare ? lowest_bit(spare)
                 : FIRST_LOCAL_COUNTER + (*turn)++ % (FIRST_LASTING_COUNTER - FIRST_LOCAL_COUNTER);
}

static void assign_counters(Coder *coder, const Block *block, uint32_t *lasting)
{
    uint64_t taken = 0;
    uint32_t turn = 0;
    FOR_EACH_POINTER (Instr, instr, block->instrs) {
        bool has_result = false, outlives_block = false;
        FOR_EACH_READ (source, instr) {
            taken &= ~take_pending(coder, source->reg);
        }
        FOR_EACH_WRITE (result, instr) {
            has_result = true;
            outlives_block |= is_live_out(&coder->facts, block, result->reg);
        }
        if (!has_result || !cost_of(instr, coder->gpu).is_counted)
            continue;
        const uint32_t counter =
            instr->action == ACTION_mbarrier_test ? MBARRIER_COUNTER
            : outlives_block
                ? FIRST_LASTING_COUNTER + (*lasting)++ % (DEPENDENCE_COUNTERS - FIRST_LASTING_COUNTER)
                : free_counter(taken, &turn);
        taken |= UINT64_C(1) << counter;
        g_hash_table_insert(coder->counters, instr, GUINT_TO_POINTER(counter));
        FOR_EACH_WRITE (result, instr) {
            RegisterState *state = &coder->registers[result->reg];
            state->all_counters |= state->pending = UINT64_C(1) << counter;
            state->source = instr;
        }
    }
}

static uint32_t counter_of(const Coder *coder, const Instr *instr)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(coder->counters, instr));
}

/* For each block, the registers whose results may still be on their way when it starts. */
static uint64_t *find_pending(const Coder *coder, const Kernel *kernel)
{
    const Facts *facts = &coder->facts;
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
                            counter_of(coder, instr) ||
                                (is_guarded(instr) && set_has(facts, set, result->reg)));
            }
            FOR_EACH_POINTER (const Block, target, block->targets)
                grew |= set_unite(facts, set_for(facts, pending, target), set);
        }
    }
    return pending;
}

static void count_reads(const Coder *coder, const Instr *instr, Operation *operation)
{
    for (uint32_t i = 0; i < instr->src_count && order_of(instr) == ORDER_PURE; i++) {
        const Operand source = instr->src[i];
        const Instr *previous = coder->previous;
        const bool repeats = i > 0 && instr->src[i - 1].reg == source.reg;
        const bool reads = !repeats && registers_taken(coder->varying, source);
        operation->reads += reads;
        const bool is_cached = previous && i < previous->src_count && previous->src[i].reg == source.reg;
        operation->fresh_reads = (uint8_t)(operation->fresh_reads + (reads && !is_cached));
    }
}

static void issue(Coder *coder, const Instr *instr, Cost cost)
{
    const uint64_t start = MAX(MAX(coder->carried_time, coder->issued_at + 1), coder->pipe_free[cost.pipe]);
    if (coder->follows_on) {
        Operation *previous = &g_array_index(coder->operations, Operation, coder->operations->len - 1);
        previous->stall = (uint16_t)CLAMP(start - coder->issued_at, previous->stall, UINT16_MAX);
    }
    const bool is_queue = cost.pipe >= PIPE_WGMMA || cost.pipe == PIPE_CONTROL;
    Operation operation = {
        .waits = coder->carried_waits | (uint64_t)(instr->action == ACTION_mbarrier_test) << MBARRIER_COUNTER,
        .action = (uint8_t)instr->action,
        .pipe = (uint8_t)cost.pipe,
        .counter = (uint8_t)counter_of(coder, instr),
        .stall = (uint16_t)(instr->action == ACTION_branch ? cost.timing.interval : 1),
        .interval = (uint16_t)(is_queue ? 0 : MIN(cost.timing.interval, UINT16_MAX)),
        .latency = (uint16_t)cost.timing.latency,
        .shared_bytes = (uint16_t)cost.shared_bytes,
        .tensor_cycles = cost.tensor_cycles,
        .tensor_load = cost.tensor_load,
        .flops = cost.flops,
        .line = instr->line,
    };
    count_reads(coder, instr, &operation);
    g_array_append_val(coder->operations, operation);
    coder->issued_at = start;
    coder->pipe_free[cost.pipe] = start + cost.timing.interval;
    coder->carried_waits = 0;
    coder->previous = instr;
    coder->follows_on = true;
}

static void await_sources(Coder *coder, const Instr *instr)
{
    FOR_EACH_READ (source, instr) {
        const RegisterState *state = &coder->registers[source->reg];
        coder->carried_waits |= take_pending(coder, source->reg);
        if (!state->writer.is_counted)
            coder->carried_time =
                MAX(coder->carried_time,
                    state->written_at + latency_between(state->writer, instr, source, coder->gpu));
    }
}

static void code_block(Coder *coder, const Block *block, const uint64_t *pending)
{
    bool has_stored = false;
    const Instr *last = block->instrs->len ? instr_at(block, block->instrs->len - 1) : NULL;
    FOR_EACH_POINTER (const Instr, instr, block->instrs)
        FOR_EACH_READ (source, instr)
            coder->registers[source->reg].pending =
                set_has(&coder->facts, pending, source->reg) ? coder->registers[source->reg].all_counters : 0;
    FOR_EACH_POINTER (Instr, instr, block->instrs) {
        await_sources(coder, instr);
        /* The next time round reuses the registers that this one's stores are still to read. */
        has_stored |= instr->action == ACTION_store || instr->action == ACTION_async_copy;
        if (has_stored && instr->action == ACTION_branch && target_of(block, 0)->index <= block->index)
            coder->carried_waits |= UINT64_C(1) << OPERANDS_COUNTER;
        /* Something has to do the waiting that folded instructions leave at the end of a block. */
        if (coder->carried_waits && instr->action == ACTION_none && instr == last)
            instr->action = is_branch(instr) ? ACTION_branch : ACTION_control;
        const Cost cost = cost_of(instr, coder->gpu);
        const uint32_t counter = counter_of(coder, instr);
        if (instr->action != ACTION_none)
            issue(coder, instr, cost);
        FOR_EACH_WRITE (result, instr) {
            RegisterState *state = &coder->registers[result->reg];
            state->pending = (is_guarded(instr) ? state->pending : 0) | (uint64_t)(counter != NO_COUNTER)
                                                                            << counter;
            state->written_at = coder->issued_at;
            state->source = instr;
            state->writer = cost;
        }
    }
}

GArray *make_operations(const Kernel *kernel, const Gpu *gpu)
{
    Coder coder = { gpu,
                    facts_of(kernel),
                    find_varying(kernel),
                    g_new0(RegisterState, register_count(kernel)),
                    g_hash_table_new(NULL, NULL),
                    .operations = g_array_new(false, true, sizeof(Operation)) };
    uint32_t lasting = 0;
    FOR_EACH_POINTER (const Block, block, kernel->blocks)
        assign_counters(&coder, block, &lasting);
    g_autofree uint64_t *pending = find_pending(&coder, kernel);
    FOR_EACH_POINTER (const Block, block, kernel->blocks) {
        const uint32_t first = coder.operations->len;
        code_block(&coder, block, set_for(&coder.facts, pending, block));
        if (block->loop_end == block->index + 1 && coder.operations->len > first) {
            /* Code it again as its own successor, so that it covers what the iteration before left running.
             */
            const uint32_t again = coder.operations->len;
            coder.follows_on = true;
            code_block(&coder, block, set_for(&coder.facts, pending, block));
            Operation *operations = &g_array_index(coder.operations, Operation, 0);
            operations[coder.operations->len - 1].stall = operations[again - 1].stall;
            g_array_remove_range(coder.operations, first, again - first);
        }
        /* A stall count cannot depend on which way a branch goes, and a branch's own covers most latencies.
         */
        coder.follows_on = coder.operations->len > first && !branch_of(block) && block->targets->len;
    }
    g_hash_table_unref(coder.counters);
    g_free(coder.registers);
    g_free(coder.varying);
    facts_clear(&coder.facts);
    return coder.operations;
}
