/* Flattens the kernel into a Program's arrays.
 */
#include "isa/lower/passes.h"

static bool is_run(const Instr *instr)
{
    return instr->is_needed || instr->action >= FIRST_REQUESTING_ACTION || is_branch(instr);
}

bool is_in_innermost_loop(const Kernel *kernel, const Block *block)
{
    const Block *loop = innermost_working_loop(kernel, block);
    return loop && !holds_working_loop(kernel, loop);
}

static bool repeats_one_test(const Block *block)
{
    uint32_t observations = 0;
    FOR_EACH_POINTER (const Instr, instr, block->instrs)
        observations += instr->action == ACTION_mbarrier_test || instr->action == ACTION_load ||
                        instr->action == ACTION_atomic;
    return block->polls && block->loop_end == block->index + 1 && observations == 1;
}

typedef struct {
    Instr *next;
    Operation *operations;
    uint32_t operation_count, target_count, operations_per_fetch;
} Layout;

static void lay_out_block(Layout *layout, Kernel *kernel, const Block *block)
{
    const uint32_t first = layout->operation_count;
    const Block *loop = innermost_working_loop(kernel, block);
    const bool is_innermost = is_in_innermost_loop(kernel, block);
    FOR_EACH_POINTER (const Instr, instr, block->instrs) {
        if (instr->action != ACTION_none) {
            Operation *operation = &layout->operations[layout->operation_count];
            operation->instr = layout->next;
            operation->loop = loop ? loop->index + 1 : 0;
            operation->loop_is_innermost = is_innermost;
            operation->polls = block->polls;
            operation->is_sole_poll = instr->action == ACTION_mbarrier_test && repeats_one_test(block);
            if (layout->operation_count == first ||
                layout->operation_count % layout->operations_per_fetch == 0)
                operation->fetch = layout->operation_count / layout->operations_per_fetch + 1;
            layout->operation_count++;
        }
        if (is_run(instr))
            *layout->next++ = *instr;
    }
    if (layout->operation_count > first)
        layout->operations[layout->operation_count - 1].ends_run = true;
    if (!branch_of(block))
        *layout->next++ = *kernel_new_instr(kernel, form_of(OP_bra, TYPE_none), 0, 0, 0);
    Instr *last = layout->next - 1;
    last->polls = block->polls;
    last->first_target = layout->target_count;
    last->target_count = block->targets->len;
    layout->target_count += block->targets->len;
}

static uint32_t code_length(const Kernel *kernel)
{
    uint32_t length = 0;
    FOR_EACH_POINTER (const Block, block, kernel->blocks) {
        FOR_EACH_POINTER (const Instr, instr, block->instrs)
            length += is_run(instr);
        length += !branch_of(block);
    }
    return length;
}

void encode_program(Program *program, GArray *operations, const bool *needed, const Gpu *gpu)
{
    Kernel *kernel = program->kernel;
    const uint32_t last_line =
        operations->len ? g_array_index(operations, Operation, operations->len - 1).line : kernel->at.line;
    const Operation exit = { .action = ACTION_exit, .fetch = 1, .stall = 1, .line = last_line };
    program->operation_count = g_array_append_val(operations, exit)->len;
    program->operations = (Operation *)(void *)g_array_free(operations, false);
    assign_slots(program, needed);

    const uint32_t blocks = kernel->blocks->len, instr_count = code_length(kernel);
    program->code = g_new(Instr, instr_count);
    program->operations[program->operation_count - 1].instr = program->code;
    g_autofree const Instr **code_starts = g_new(const Instr *, blocks);
    g_autofree uint32_t *operation_starts = g_new(uint32_t, blocks + 1);
    Layout layout = { program->code, program->operations, 0, 1, gpu->fetch.code_bytes / INSTRUCTION_BYTES };
    for (uint32_t i = 0; i < blocks; i++) {
        code_starts[i] = layout.next;
        operation_starts[i] = layout.operation_count;
        lay_out_block(&layout, kernel, block_at(kernel, i));
    }
    operation_starts[blocks] = layout.operation_count;

    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_ptr_array_add(targets, block_at(kernel, 0));
    FOR_EACH_POINTER (const Block, block, kernel->blocks)
        g_ptr_array_extend(targets, block->targets, NULL, NULL);
    Target *target = program->targets = g_new(Target, targets->len);
    FOR_EACH_POINTER (const Block, block, targets) {
        const uint32_t start = operation_starts[block->index];
        *target++ = (Target){ code_starts[block->index],
                              start < operation_starts[block->index + 1] ? &program->operations[start] : NULL,
                              &program->live_slots[(size_t)block->index * program_slot_words(program)] };
    }
    add_hints(program, instr_count);
}
