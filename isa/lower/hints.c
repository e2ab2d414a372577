/* Works out beforehand what the stepper and the issue loop would otherwise ask at every issue. Nothing here
 * changes what a program does, or when. */
#include "isa/lower/passes.h"

static QuickWay quick_way_for(const Instr *instr)
{
    if (order_of(instr) != ORDER_PURE || instr->dst_count != 1 || !instr->dst->reg)
        return QUICK_NONE;
    if (is_integer_add(instr))
        return QUICK_ADD;
    if (opcode_of(instr) == OP_mov || opcode_of(instr) == OP_selp)
        return opcode_of(instr) == OP_mov ? QUICK_MOVE : QUICK_SELECT;
    return instr->src_count == 2 ? QUICK_OF_TWO : instr->src_count == 3 ? QUICK_OF_THREE : QUICK_NONE;
}

static uint16_t prefetch_bytes(const Instr *instr)
{
    return has(instr, MOD_prefetch_256)   ? 256
           : has(instr, MOD_prefetch_128) ? 128
           : has(instr, MOD_prefetch_64)  ? 64
                                          : 0;
}

/* Of a product's many accumulators, few if any are kept. */
static void drop_unkept_results(Instr *instr)
{
    Operand *first = instr->src;
    for (uint32_t i = instr->dst_count; i--;)
        if (instr->dst[i].reg)
            *--first = instr->dst[i];
    instr->dst = first;
    instr->dst_count = (uint32_t)(instr->src - first);
}

static void describe_instrs(const Program *program, uint32_t count)
{
    uint32_t to_branch = 0;
    for (uint32_t i = count; i--;) {
        Instr *instr = &program->code[i];
        if (instr->action == ACTION_wgmma && !program->kernel->wants_details)
            drop_unkept_results(instr);
        to_branch = is_branch(instr) ? 0 : to_branch + 1;
        instr->quick = (Quick){ (uint8_t)quick_way_for(instr),
                                !guard_of(instr)->reg && guard_of(instr)->bits,
                                is_coherent(instr) || has(instr, MOD_cg),
                                (uint8_t)access_bytes(instr),
                                prefetch_bytes(instr),
                                to_branch };
    }
}

static uint8_t snags_of(const Operation *operation, bool starts_run)
{
    const bool is_apart = starts_run || operation->action >= FIRST_REQUESTING_ACTION || operation->counter ||
                          operation->pipe == PIPE_SPECIAL;
    const bool holds = operation->fetch || operation->action == ACTION_exit;
    return (is_apart ? SNAG_APART : 0) | (operation->waits || operation->fetch ? SNAG_WAITS : 0) |
           (holds ? SNAG_HOLDS : 0);
}

/* The counters that are in use are numbered without gaps, so that a warp's lie together in the host's cache.
 */
static void pack_counters(Program *program)
{
    uint64_t used = low_bits(OPERANDS_COUNTER + 1);
    Operation *const end = program->operations + program->operation_count;
    for (const Operation *operation = program->operations; operation < end; operation++)
        used |= operation->waits | UINT64_C(1) << operation->counter;
    for (Operation *operation = program->operations; operation < end; operation++) {
        uint64_t waits = 0;
        FOR_EACH_BIT (counter, operation->waits)
            waits |= UINT64_C(1) << count_bits(used & low_bits((uint32_t)counter));
        operation->waits = waits;
        operation->counter = (uint8_t)count_bits(used & low_bits(operation->counter));
    }
    program->counters = count_bits(used);
}

static uint32_t groups_left_pending(const Operation *operation)
{
    if (operation->action != ACTION_async_wait && operation->action != ACTION_bulk_wait &&
        operation->action != ACTION_wgmma_wait)
        return 0;
    const Operand *count = operation->instr->src;
    return count->reg ? UINT32_MAX : (uint32_t)count->bits;
}

static bool only_times_shared_load(const Operation *operation)
{
    const Instr *instr = operation->instr;
    return operation->action == ACTION_load && !operation->ends_run && instr->form.space == SPACE_SHARED &&
           !instr->is_needed && instr->quick.is_unguarded &&
           (opcode_of(instr) == OP_ld || opcode_of(instr) == OP_ldmatrix);
}

void add_hints(Program *program, uint32_t instr_count)
{
    describe_instrs(program, instr_count);
    pack_counters(program);
    for (uint32_t i = 0; i < program->operation_count; i++) {
        Operation *operation = &program->operations[i];
        operation->snags = snags_of(operation, i == 0 || operation[-1].ends_run);
        operation->number = i;
        operation->only_times_shared_load = only_times_shared_load(operation);
        operation->refusal = (uint16_t)(MAX(operation->interval, 1) - 1);
        program->actions |= UINT64_C(1) << operation->action;
        program->most_pending_groups = MAX(program->most_pending_groups, groups_left_pending(operation));
    }
}
