/* The order matters at run time: a diverged warp always runs its earliest path, so it reconverges at the
 * first block that its paths have in common only if a block comes after all that lead to it, loops apart. */
#include "isa/lower/passes.h"

static Block *past_empty_blocks(const Kernel *kernel, Block *block)
{
    for (uint32_t hops = 0; block->instrs->len == 0 && block->targets->len == 1 && hops < kernel->blocks->len;
         hops++) {
        target_of(block, 0)->no_unroll |= block->no_unroll;
        block = target_of(block, 0);
    }
    return block;
}

static void settle_branch(Block *block)
{
    const Instr *branch = branch_of(block);
    if (!branch || opcode_of(branch) != OP_bra ||
        (guard_of(branch)->reg && target_of(block, 0) != target_of(block, 1)))
        return;
    g_ptr_array_remove_index(block->targets, guard_of(branch)->bits ? 1 : 0);
    g_ptr_array_remove_index(block->instrs, block->instrs->len - 1);
}

typedef struct {
    Block *block;
    GPtrArray *successors;
    uint32_t next;
} Visit;

/* Depth-first search, which leaves the reachable blocks in reverse postorder. A block's `first` list, if any,
 * is searched before its targets and so ends up after them. */
static void order_blocks(Kernel *kernel, GPtrArray *const *first)
{
    g_autofree bool *seen = g_new0(bool, kernel->blocks->len);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(Visit));
    g_autoptr(GPtrArray) finished = g_ptr_array_new();
    for (Block *block = block_at(kernel, 0); block || stack->len;) {
        if (block && !seen[block->index]) {
            seen[block->index] = true;
            Visit visit = { block,
                            first && first[block->index] ? g_ptr_array_copy(first[block->index], NULL, NULL)
                                                         : g_ptr_array_new(),
                            0 };
            g_ptr_array_extend(visit.successors, block->targets, NULL, NULL);
            g_array_append_val(stack, visit);
        }
        Visit *top = &g_array_index(stack, Visit, stack->len - 1);
        block = top->next < top->successors->len ? top->successors->pdata[top->next++] : NULL;
        if (!block) {
            g_ptr_array_add(finished, top->block);
            g_ptr_array_unref(top->successors);
            g_array_set_size(stack, stack->len - 1);
        }
    }
    g_ptr_array_set_size(kernel->blocks, 0);
    for (uint32_t i = finished->len; i--;)
        g_ptr_array_add(kernel->blocks, finished->pdata[i]);
}

static void number_blocks(Kernel *kernel)
{
    for (uint32_t i = 0; i < kernel->blocks->len; i++) {
        Block *block = block_at(kernel, i);
        *block =
            (Block){ block->instrs, block->targets, i, .entries = i == 0, .no_unroll = block->no_unroll };
    }
    FOR_EACH_POINTER (const Block, block, kernel->blocks) {
        FOR_EACH_POINTER (Block, target, block->targets) {
            target->entries++;
            if (target->index <= block->index)
                target->loop_end = block->index + 1;
        }
    }
}

/* The blocks that a loop leaves to. Its members are those from which its header can be reached again. */
static GPtrArray *exits_of(const Kernel *kernel, const Block *header)
{
    g_autofree bool *inside = g_new0(bool, kernel->blocks->len);
    inside[header->index] = true;
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = kernel->blocks->len - 1; i > header->index; i--)
            FOR_EACH_POINTER (const Block, target, block_at(kernel, i)->targets)
                if (!inside[i] && inside[target->index])
                    grew = inside[i] = true;
    }
    GPtrArray *exits = g_ptr_array_new();
    for (uint32_t i = header->index; i < kernel->blocks->len; i++)
        FOR_EACH_POINTER (Block, target, block_at(kernel, i)->targets)
            if (inside[i] && !inside[target->index])
                g_ptr_array_add(exits, target);
    return exits;
}

static void keep_loops_together(Kernel *kernel)
{
    const uint32_t count = kernel->blocks->len;
    g_autofree GPtrArray **exits = g_new0(GPtrArray *, count);
    FOR_EACH_POINTER (const Block, block, kernel->blocks)
        exits[block->index] = block->loop_end ? exits_of(kernel, block) : NULL;
    order_blocks(kernel, exits);
    for (uint32_t i = 0; i < count; i++)
        g_clear_pointer(&exits[i], g_ptr_array_unref);
}

static void absorb_chain(Block *block)
{
    while (!branch_of(block) && block->targets->len == 1 && target_of(block, 0)->entries == 1 &&
           target_of(block, 0) != block) {
        Block *next = target_of(block, 0);
        block->no_unroll |= next->no_unroll;
        g_ptr_array_extend(block->instrs, next->instrs, NULL, NULL);
        g_ptr_array_set_size(block->targets, 0);
        g_ptr_array_extend(block->targets, next->targets, NULL, NULL);
        g_ptr_array_set_size(next->targets, 0);
    }
}

void tidy_graph(Kernel *kernel)
{
    for (uint32_t round = 0; round < 2; round++) {
        FOR_EACH_POINTER (Block, block, kernel->blocks) {
            for (uint32_t i = 0; i < block->targets->len; i++)
                block->targets->pdata[i] = past_empty_blocks(kernel, target_of(block, i));
            settle_branch(block);
        }
    }
    number_blocks(kernel);
    order_blocks(kernel, NULL);
    number_blocks(kernel);
    FOR_EACH_POINTER (Block, block, kernel->blocks)
        absorb_chain(block);
    order_blocks(kernel, NULL);
    number_blocks(kernel);
    keep_loops_together(kernel);
    number_blocks(kernel);
}

void add_jumps(Kernel *kernel)
{
    uint32_t line = kernel->at.line;
    FOR_EACH_POINTER (Block, block, kernel->blocks) {
        line = block->instrs->len ? instr_at(block, block->instrs->len - 1)->line : line;
        const Block *next = branch_of(block) || block->targets->len == 0 ? NULL : target_of(block, 0);
        const bool only_exits = next && next->instrs->len == 0 && next->targets->len == 0;
        if (next && next->index != block->index + 1 && !only_exits)
            g_ptr_array_add(block->instrs, kernel_new_instr(kernel, form_of(OP_bra, TYPE_none), 0, 0, line));
    }
}
