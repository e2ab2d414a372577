/* The video instructions: exact arithmetic on parts of registers, then saturation, then a merge or a sum. */
#include "isa/video.h"
#include "isa/exec/compute.h"

/* Position 0 is the result. vset names no type for it, and it is unsigned. */
static bool is_signed_at(const Instr *instr, uint32_t position)
{
    const bool compares = opcode_of(instr) == OP_vset;
    return position >= compares && type_is_signed(instr->form.types[position - compares]);
}

static int64_t field(uint64_t word, uint32_t first_bit, uint32_t bits, bool is_signed)
{
    return is_signed ? sign_extend(word >> first_bit, bits) : (int64_t)(word >> first_bit & low_bits(bits));
}

static int64_t exact_result(const Instr *instr, int64_t a, int64_t b)
{
    const uint32_t shift = has(instr, MOD_wrap) ? (uint32_t)b & 31 : MIN((uint32_t)b, 32U);
    switch (opcode_of(instr)) {
    case OP_vadd: return a + b;
    case OP_vsub: return a - b;
    case OP_vavrg: return (a + b + (a + b >= 0)) >> 1;
    case OP_vabsdiff: return ABS(a - b);
    case OP_vmin: return MIN(a, b);
    case OP_vmax: return MAX(a, b);
    case OP_vshl: return sign_extend((uint64_t)a << shift, 34);
    case OP_vshr: return a >> shift;
    default: return (compare(TYPE_s64, (uint64_t)a, (uint64_t)b) & instr->form.relation) != 0;
    }
}

static int64_t result_in(const Instr *instr, uint32_t bits, int64_t a, int64_t b)
{
    const int64_t value = exact_result(instr, a, b), most = (int64_t)low_bits(bits - is_signed_at(instr, 0));
    return has(instr, MOD_sat) ? CLAMP(value, is_signed_at(instr, 0) ? -most - 1 : 0, most) : value;
}

static uint64_t merged(uint64_t word, uint32_t first_bit, uint32_t bits, int64_t value)
{
    const uint64_t mask = low_bits(bits) << first_bit;
    return (word & ~mask) | ((uint64_t)value << first_bit & mask);
}

static uint64_t compute_scalar(const Instr *instr, const uint64_t *in)
{
    int64_t sources[2];
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t part = video_selector(in[3], i + 1);
        sources[i] = field(in[i], part_first_bit(part), part_bits(part), is_signed_at(instr, i + 1));
    }
    const uint32_t part = video_selector(in[3], 0);
    const int64_t value = result_in(instr, part_bits(part), sources[0], sources[1]);
    const int64_t third = field(in[2], 0, 32, is_signed_at(instr, 0));
    return has(instr, MOD_add)   ? (uint64_t)(value + third)
           : has(instr, MOD_min) ? (uint64_t)MIN(value, third)
           : has(instr, MOD_max) ? (uint64_t)MAX(value, third)
                                 : merged(in[2], part_first_bit(part), part_bits(part), value);
}

uint64_t compute_video(const Instr *instr, const uint64_t *in)
{
    if (!instr->form.vector)
        return compute_scalar(instr, in);
    const uint32_t bits = instr->form.vector == 4 ? 8 : 16;
    const uint64_t both = in[1] << 32 | (uint32_t)in[0];
    uint64_t result = in[2];
    FOR_EACH_BIT (element, video_selector(in[3], 0)) {
        int64_t sources[2];
        for (uint32_t i = 0; i < 2; i++)
            sources[i] = field(both, (video_selector(in[3], i + 1) >> 4 * element & 15) * bits, bits,
                               is_signed_at(instr, i + 1));
        const int64_t value = result_in(instr, bits, sources[0], sources[1]);
        result = has(instr, MOD_add) ? result + (uint64_t)value
                                     : merged(result, (uint32_t)element * bits, bits, value);
    }
    return result;
}
