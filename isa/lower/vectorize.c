/* ptxas moves neighbouring words of shared memory in one wide access, where it can prove the address aligned.
 */
#include "isa/lower/passes.h"

enum { WORD_BYTES = 4, WIDEST_BYTES = 16, PLENTY_OF_ZEROS = 16 };

static uint32_t zeros_of(const uint8_t *zeros, Operand operand)
{
    const uint32_t of_constant = lowest_bit(operand.bits | 1U << PLENTY_OF_ZEROS);
    return operand.reg ? MIN(zeros[operand.reg], of_constant) : of_constant;
}

static uint32_t zeros_in_result(const uint8_t *zeros, const Instr *instr)
{
    if (order_of(instr) != ORDER_PURE || !type_is_integer(type_of(instr)) || has(instr, MOD_hi) ||
        has(instr, MOD_sat))
        return 0;
    const uint32_t a = zeros_of(zeros, instr->src[0]),
                   b = instr->src_count > 1 ? zeros_of(zeros, instr->src[1]) : 0;
    switch (opcode_of(instr)) {
    case OP_mov: return a;
    case OP_cvt: return type_is_integer(instr->form.types[1]) ? a : 0;
    case OP_add:
    case OP_sub:
    case OP_or:
    case OP_xor:
    case OP_selp: return MIN(a, b);
    case OP_and: return MAX(a, b);
    case OP_mul: return a + b;
    case OP_mad: return MIN(a + b, zeros_of(zeros, instr->src[2]));
    case OP_shl: return a + (instr->src[1].reg ? 0 : (uint8_t)instr->src[1].bits);
    default: return 0;
    }
}

/* For each register, how many of its low bits are always zero. */
static uint8_t *find_low_zeros(const Kernel *kernel)
{
    uint8_t *zeros = memset(g_malloc(register_count(kernel)), PLENTY_OF_ZEROS, register_count(kernel));
    for (bool fell = true; fell;) {
        fell = false;
        FOR_EACH_INSTR (instr, kernel) {
            const uint32_t count = zeros_in_result(zeros, instr);
            FOR_EACH_WRITE (result, instr) {
                fell |= count < zeros[result->reg];
                zeros[result->reg] = (uint8_t)MIN(count, zeros[result->reg]);
            }
        }
    }
    return zeros;
}

/* The registers that a shared load fills or a store empties, if it could be part of a wider one; else null.
 */
static Operand *words_of(const Instr *instr, const Facts *facts)
{
    if (!instr || (opcode_of(instr) != OP_ld && opcode_of(instr) != OP_st) ||
        instr->form.space != SPACE_SHARED || type_bytes(type_of(instr)) != WORD_BYTES || is_guarded(instr) ||
        is_coherent(instr))
        return NULL;
    Operand *words = opcode_of(instr) == OP_ld ? instr->dst : instr->src + 1;
    for (uint32_t i = 0; i < access_bytes(instr) / WORD_BYTES; i++)
        if (opcode_of(instr) == OP_ld && !facts->of[words[i].reg].is_stable)
            return NULL;
    return words;
}

static bool writes(const Instr *instr, Reg reg)
{
    FOR_EACH_WRITE (result, instr)
        if (result->reg == reg)
            return true;
    return false;
}

/* Whether the accesses of a run that starts with `first` cannot be moved past this instruction. */
static bool ends_run(const Instr *instr, const Instr *first)
{
    if (writes(instr, first->src[0].reg))
        return true;
    if (opcode_of(first) == OP_st) /* only neighbours are joined, since the values stored must last */
        return opcode_of(instr) != OP_st || instr->src[0].reg != first->src[0].reg;
    return order_of(instr) == ORDER_ORDERED && instr->form.space != SPACE_GLOBAL;
}

/* Finds the accesses, from `first` on and as wide as it, that make up the aligned `bytes` that it lies in. */
static bool find_run(const Block *block, uint32_t first, uint32_t bytes, const Facts *facts, uint32_t *places)
{
    const Instr *model = instr_at(block, first);
    const uint32_t width = access_bytes(model), parts = bytes / width;
    const uint64_t start = model->src[0].bits & ~(uint64_t)(bytes - 1);
    uint32_t found = 0;
    for (uint32_t i = first; i < block->instrs->len && found != low_bits(parts); i++) {
        const Instr *instr = instr_at(block, i);
        if (instr && ends_run(instr, model))
            break;
        if (!instr || !words_of(instr, facts) || opcode_of(instr) != opcode_of(model) ||
            access_bytes(instr) != width || instr->src[0].reg != model->src[0].reg)
            continue;
        const uint64_t part = (instr->src[0].bits - start) / width;
        if (part < parts && !(found >> part & 1)) {
            found |= 1U << part;
            places[part] = i;
        }
    }
    return found == low_bits(parts);
}

static void merge_run(Kernel *kernel, Block *block, uint32_t first, uint32_t bytes, const Facts *facts,
                      const uint32_t *places)
{
    const Instr *lowest = instr_at(block, places[0]);
    const uint32_t words = bytes / WORD_BYTES, each = access_bytes(lowest) / WORD_BYTES;
    const bool loads = opcode_of(lowest) == OP_ld;
    Instr *wide = kernel_new_instr(kernel, lowest->form, loads ? words : 0, loads ? 1 : 1 + words,
                                   instr_at(block, first)->line);
    wide->form.vector = (uint8_t)words;
    wide->src[0] = lowest->src[0];
    for (uint32_t part = 0; part < words / each; part++) {
        memcpy((loads ? wide->dst : wide->src + 1) + part * each,
               words_of(instr_at(block, places[part]), facts), each * sizeof(Operand));
        block->instrs->pdata[places[part]] = NULL;
    }
    block->instrs->pdata[first] = wide;
}

void vectorize_shared_accesses(Kernel *kernel)
{
    g_auto(Facts) facts = facts_of(kernel);
    g_autofree uint8_t *zeros = find_low_zeros(kernel);
    FOR_EACH_POINTER (Block, block, kernel->blocks) {
        for (uint32_t i = 0; i < block->instrs->len; i++) {
            uint32_t places[WIDEST_BYTES / WORD_BYTES] = { 0 };
            for (uint32_t bytes = WIDEST_BYTES;
                 words_of(instr_at(block, i), &facts) && bytes > access_bytes(instr_at(block, i)); bytes /= 2)
                if (zeros[instr_at(block, i)->src[0].reg] >= lowest_bit(bytes) &&
                    find_run(block, i, bytes, &facts, places))
                    merge_run(kernel, block, i, bytes, &facts, places);
        }
        while (g_ptr_array_remove(block->instrs, NULL))
            continue;
    }
}
