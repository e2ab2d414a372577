/* Logic, shifts and bit fields. */
#include "isa/exec/compute.h"

static uint32_t width_of(const Instr *instr)
{
    return MIN(type_bits(type_of(instr)), 64U);
}

static uint64_t own_bits(const Instr *instr, uint64_t value)
{
    return value & low_bits(width_of(instr));
}

uint64_t compute_and(const Instr *instr, const uint64_t *in)
{
    return own_bits(instr, in[0] & in[1]);
}

uint64_t compute_or(const Instr *instr, const uint64_t *in)
{
    return own_bits(instr, in[0] | in[1]);
}

uint64_t compute_xor(const Instr *instr, const uint64_t *in)
{
    return own_bits(instr, in[0] ^ in[1]);
}

uint64_t compute_not(const Instr *instr, const uint64_t *in)
{
    return own_bits(instr, ~in[0]);
}

uint64_t compute_cnot(const Instr *instr, const uint64_t *in)
{
    return own_bits(instr, in[0]) == 0;
}

uint64_t compute_lop3(const Instr *instr, const uint64_t *in)
{
    uint64_t result = 0;
    FOR_EACH_BIT (row, in[3] & 0xff)
        result |= (row & 4 ? in[0] : ~in[0]) & (row & 2 ? in[1] : ~in[1]) & (row & 1 ? in[2] : ~in[2]);
    return own_bits(instr, result);
}

uint64_t compute_shl(const Instr *instr, const uint64_t *in)
{
    return (uint32_t)in[1] >= width_of(instr) ? 0 : in[0] << (uint32_t)in[1];
}

uint64_t compute_shr(const Instr *instr, const uint64_t *in)
{
    const uint64_t value = widened(type_of(instr), in[0]);
    const uint32_t amount = (uint32_t)in[1];
    if (type_is_signed(type_of(instr)))
        return (uint64_t)((int64_t)value >> MIN(amount, 63U));
    return amount >= 64 ? 0 : value >> amount;
}

/* A count of bits within a 32-bit word, which either stops at 32 or wraps. */
static uint32_t bit_count(const Instr *instr, uint64_t value)
{
    return has(instr, MOD_wrap) ? value & 31 : MIN((uint32_t)value, 32U);
}

uint64_t compute_shf(const Instr *instr, const uint64_t *in)
{
    const uint64_t both = in[1] << 32 | (uint32_t)in[0];
    return has(instr, MOD_l) ? both << bit_count(instr, in[2]) >> 32 : both >> bit_count(instr, in[2]);
}

uint64_t compute_popc(const Instr *instr, const uint64_t *in)
{
    return count_bits(own_bits(instr, in[0]));
}

static uint32_t bit_length(uint64_t value)
{
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

uint64_t compute_clz(const Instr *instr, const uint64_t *in)
{
    return width_of(instr) - bit_length(own_bits(instr, in[0]));
}

uint64_t compute_bfind(const Instr *instr, const uint64_t *in)
{
    const uint64_t value = widened(type_of(instr), in[0]);
    const uint32_t length = bit_length(type_is_signed(type_of(instr)) && (int64_t)value < 0 ? ~value : value);
    return length == 0 ? UINT32_MAX : has(instr, MOD_shiftamt) ? width_of(instr) - length : length - 1;
}

uint64_t compute_fns(const Instr *instr, const uint64_t *in)
{
    (void)instr;
    const int64_t offset = (int32_t)in[2], start = (uint32_t)in[1];
    int64_t wanted = MAX(ABS(offset), 1);
    for (int64_t bit = start; bit >= 0 && bit < 32 && (offset || bit == start); bit += offset < 0 ? -1 : 1)
        if (in[0] >> bit & 1 && --wanted == 0)
            return (uint64_t)bit;
    return UINT32_MAX;
}

uint64_t compute_brev(const Instr *instr, const uint64_t *in)
{
    uint64_t result = 0;
    FOR_EACH_BIT (bit, own_bits(instr, in[0]))
        result |= UINT64_C(1) << (width_of(instr) - 1 - bit);
    return result;
}

static uint64_t extended_field(const Instr *instr, uint64_t bits, uint32_t length)
{
    return length && type_is_signed(type_of(instr)) ? (uint64_t)sign_extend(bits, MIN(length, 64U))
                                                    : bits & low_bits(length);
}

uint64_t compute_bfe(const Instr *instr, const uint64_t *in)
{
    return extended_field(instr, compute_shr(instr, (uint64_t[]){ in[0], in[1] & 0xff }), in[2] & 0xff);
}

uint64_t compute_bfi(const Instr *instr, const uint64_t *in)
{
    const uint32_t position = in[2] & 0xff;
    if (position >= width_of(instr))
        return in[1];
    const uint64_t field = low_bits(in[3] & 0xff) << position;
    return (in[1] & ~field) | (in[0] << position & field);
}

uint64_t compute_szext(const Instr *instr, const uint64_t *in)
{
    return extended_field(instr, in[0], bit_count(instr, in[1]));
}

uint64_t compute_bmsk(const Instr *instr, const uint64_t *in)
{
    return low_bits(bit_count(instr, in[1])) << bit_count(instr, in[0]);
}

/* Which of the eight source bytes goes to `byte`. Bit 3 asks for its sign instead. */
static uint32_t byte_selected(const Instr *instr, uint32_t control, uint32_t byte)
{
    const uint32_t mode = control & 3;
    if (has(instr, MOD_f4e) || has(instr, MOD_b4e))
        return (has(instr, MOD_f4e) ? mode + byte : mode - byte) & 7;
    if (has(instr, MOD_ecl) || has(instr, MOD_ecr))
        return has(instr, MOD_ecl) ? MAX(mode, byte) : MIN(mode, byte);
    if (has(instr, MOD_rc8) || has(instr, MOD_rc16))
        return has(instr, MOD_rc8) ? mode : (mode & 1) * 2 + (byte & 1);
    return control >> 4 * byte & 15;
}

uint64_t compute_prmt(const Instr *instr, const uint64_t *in)
{
    const uint64_t both = in[1] << 32 | (uint32_t)in[0];
    uint64_t result = 0;
    for (uint32_t byte = 0; byte < 4; byte++) {
        const uint32_t selected = byte_selected(instr, (uint32_t)in[2], byte);
        const uint64_t value = both >> 8 * (selected & 7) & 0xff;
        result |= (selected & 8 ? (value >> 7) * 0xff : value) << 8 * byte;
    }
    return result;
}
