#include "isa/kernel.h"

typedef struct {
    void *object;
    GDestroyNotify release;
} Allocation;

static void allocation_free(void *data)
{
    Allocation *allocation = data;
    allocation->release(allocation->object);
    g_free(allocation);
}

static void *own(Kernel *kernel, void *object, GDestroyNotify release)
{
    g_ptr_array_add(kernel->allocations, g_memdup2(&(Allocation){ object, release }, sizeof(Allocation)));
    return object;
}

Kernel *kernel_new(void)
{
    Kernel *kernel = g_new(Kernel, 1);
    *kernel = (Kernel){
        .blocks = g_ptr_array_new(),
        .widths = g_byte_array_new(),
        .parameters = g_array_new(false, false, sizeof(KernelParameter)),
        .global_data = g_byte_array_new(),
        .constant_data = g_byte_array_new(),
        .missing_functions = g_ptr_array_new_with_free_func(g_free),
        .allocations = g_ptr_array_new_with_free_func(allocation_free),
    };
    kernel_new_register(kernel, 0); /* number 0 stands for none */
    return kernel;
}

void kernel_free(Kernel *kernel)
{
    if (!kernel)
        return;
    g_free(kernel->name);
    g_ptr_array_unref(kernel->blocks);
    g_byte_array_unref(kernel->widths);
    g_array_unref(kernel->parameters);
    g_byte_array_unref(kernel->global_data);
    g_byte_array_unref(kernel->constant_data);
    g_ptr_array_unref(kernel->missing_functions);
    g_ptr_array_unref(kernel->allocations);
    g_free(kernel);
}

Operand kernel_new_register(Kernel *kernel, uint32_t width)
{
    const Operand operand = { .reg = kernel->widths->len, .width = (uint8_t)width };
    g_byte_array_append(kernel->widths, &operand.width, 1);
    return operand;
}

static void block_free(void *data)
{
    Block *block = data;
    g_ptr_array_unref(block->instrs);
    g_ptr_array_unref(block->targets);
    g_free(block);
}

Block *kernel_new_block(Kernel *kernel)
{
    Block *block = g_new(Block, 1);
    *block = (Block){ .instrs = g_ptr_array_new(), .targets = g_ptr_array_new() };
    return own(kernel, block, block_free);
}

Instr *kernel_new_instr(Kernel *kernel, Form form, uint32_t dst_count, uint32_t src_count, uint32_t line)
{
    Instr *instr =
        own(kernel, g_malloc0(sizeof(Instr) + (dst_count + src_count + 1) * sizeof(Operand)), g_free);
    Operand *operands = (Operand *)(instr + 1);
    *instr = (Instr){ form,
                      operands,
                      operands + dst_count,
                      dst_count,
                      src_count,
                      line,
                      line,
                      .action = opcode_info[form.opcode].action };
    *guard_of(instr) = constant(1);
    return instr;
}

Instr *kernel_copy_instr(Kernel *kernel, const Instr *instr)
{
    Instr *copy = kernel_new_instr(kernel, instr->form, instr->dst_count, instr->src_count, instr->line);
    Operand *operands = copy->dst;
    *copy = *instr;
    copy->dst = memcpy(operands, instr->dst, (instr->dst_count + instr->src_count + 1) * sizeof(Operand));
    copy->src = operands + instr->dst_count;
    return copy;
}

Instr *kernel_compose(Kernel *kernel, Form form, uint32_t line, Operand result, const Operand *sources,
                      uint32_t count)
{
    Instr *instr = kernel_new_instr(kernel, form, 1, count, line);
    instr->dst[0] = result;
    for (uint32_t i = 0; i < count; i++)
        instr->src[i] = sources[i];
    return instr;
}

Instr *branch_of(const Block *block)
{
    Instr *last = block->instrs->len ? instr_at(block, block->instrs->len - 1) : NULL;
    return last && is_branch(last) ? last : NULL;
}

void block_append(Block *block, Instr *instr)
{
    g_ptr_array_insert(block->instrs, branch_of(block) ? (gint)block->instrs->len - 1 : -1, instr);
}

void block_replace_instrs(Block *block, GPtrArray *instrs)
{
    g_ptr_array_unref(block->instrs);
    block->instrs = instrs;
}
