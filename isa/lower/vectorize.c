/* ptxas reads neighbouring words of shared memory with one wide load, where it can prove the address aligned.
 */
#include "isa/lower/passes.h"

enum { WORD_BYTES = 4, WIDEST_WORDS = 4, PLENTY_OF_ZEROS = 16 };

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

static bool loads_one_word(const Instr *instr, const Facts *facts)
{
    return instr && opcode_of(instr) == OP_ld && instr->form.space == SPACE_SHARED &&
           access_bytes(instr) == WORD_BYTES && instr->dst_count == 1 && !is_guarded(instr) &&
           !is_coherent(instr) && facts->of[instr->dst[0].reg].is_stable;
}

static bool writes(const Instr *instr, Reg reg)
{
    FOR_EACH_WRITE (result, instr)
        if (result->reg == reg)
            return true;
    return false;
}

/* Finds the loads, from `first` on, of the aligned run of `words` that the first one's word is in. */
static bool find_run(const Block *block, uint32_t first, uint32_t words, const Facts *facts, uint32_t *places)
{
    const Operand address = instr_at(block, first)->src[0];
    const uint64_t start = address.bits & ~(uint64_t)(words * WORD_BYTES - 1);
    uint32_t found = 0;
    for (uint32_t i = first; i < block->instrs->len && found != low_bits(words); i++) {
        const Instr *instr = instr_at(block, i);
        if (instr && ((order_of(instr) == ORDER_ORDERED && instr->form.space != SPACE_GLOBAL) ||
                      writes(instr, address.reg)))
            break;
        const uint64_t word = loads_one_word(instr, facts) && instr->src[0].reg == address.reg
                                  ? (instr->src[0].bits - start) / WORD_BYTES
                                  : words;
        if (word < words && !(found >> word & 1)) {
            found |= 1U << word;
            places[word] = i;
        }
    }
    return found == low_bits(words);
}

static void merge_run(Kernel *kernel, Block *block, uint32_t first, uint32_t words, const uint32_t *places)
{
    const Instr *lowest = instr_at(block, places[0]);
    Instr *wide = kernel_new_instr(kernel, lowest->form, words, 1, instr_at(block, first)->line);
    wide->form.vector = (uint8_t)words;
    wide->src[0] = lowest->src[0];
    for (uint32_t word = 0; word < words; word++) {
        wide->dst[word] = instr_at(block, places[word])->dst[0];
        block->instrs->pdata[places[word]] = NULL;
    }
    block->instrs->pdata[first] = wide;
}

void vectorize_shared_loads(Kernel *kernel)
{
    g_auto(Facts) facts = facts_of(kernel);
    g_autofree uint8_t *zeros = find_low_zeros(kernel);
    FOR_EACH_POINTER (Block, block, kernel->blocks) {
        for (uint32_t i = 0; i < block->instrs->len; i++) {
            uint32_t places[WIDEST_WORDS];
            for (uint32_t words = WIDEST_WORDS; words > 1 && loads_one_word(instr_at(block, i), &facts);
                 words /= 2)
                if (zeros[instr_at(block, i)->src[0].reg] >= lowest_bit(words * WORD_BYTES) &&
                    find_run(block, i, words, &facts, places))
                    merge_run(kernel, block, i, words, places);
        }
        while (g_ptr_array_remove(block->instrs, NULL))
            continue;
    }
}
