/* Integer arithmetic. Floats and pairs go to real.c. */
#include "isa/exec/compute.h"

__extension__ typedef unsigned __int128 Product;

static bool is_plain(const Instr *instr)
{
    return type_is_integer(type_of(instr));
}

static uint64_t source(const Instr *instr, const uint64_t *in, uint32_t index)
{
    return widened(type_of(instr), in[index]);
}

static uint64_t saturated(const Instr *instr, uint64_t value)
{
    return has(instr, MOD_sat) ? (uint64_t)CLAMP((int64_t)value, INT32_MIN, INT32_MAX) : value;
}

uint64_t compute_add(const Instr *instr, const uint64_t *in)
{
    return is_plain(instr) ? saturated(instr, source(instr, in, 0) + source(instr, in, 1))
                           : compute_real(instr, in);
}

uint64_t compute_sub(const Instr *instr, const uint64_t *in)
{
    return is_plain(instr) ? saturated(instr, source(instr, in, 0) - source(instr, in, 1))
                           : compute_real(instr, in);
}

uint64_t compute_mul(const Instr *instr, const uint64_t *in)
{
    if (!is_plain(instr))
        return compute_real(instr, in);
    const uint64_t a = source(instr, in, 0), b = source(instr, in, 1);
    if (!has(instr, MOD_hi))
        return a * b;
    const Product product =
        type_is_signed(type_of(instr)) ? (Product)(int64_t)a * (Product)(int64_t)b : (Product)a * b;
    return (uint64_t)(product >> MIN(type_bits(type_of(instr)), 64U));
}

uint64_t compute_mad(const Instr *instr, const uint64_t *in)
{
    if (!is_plain(instr))
        return compute_real(instr, in);
    return saturated(instr, compute_mul(instr, in) + (has(instr, MOD_wide) ? in[2] : source(instr, in, 2)));
}

uint64_t compute_addc(const Instr *instr, const uint64_t *in)
{
    (void)instr;
    return in[0] + in[1] + (in[2] & 1);
}

/* A subtraction adds the complement, so the flag is set when there is no borrow. The specification words it
 * the other way round, which shows only when a chain mixes the two, as nvcc's 128-bit division does. */
uint64_t compute_subc(const Instr *instr, const uint64_t *in)
{
    (void)instr;
    return in[0] + ~in[1] + (in[2] & 1);
}

uint64_t compute_carry(const Instr *instr, const uint64_t *in)
{
    const uint64_t all = low_bits(type_bits(type_of(instr)));
    return (Product)(in[0] & all) + (in[1] & all) + (in[2] & 1) > all;
}

uint64_t compute_no_borrow(const Instr *instr, const uint64_t *in)
{
    return compute_carry(instr, (uint64_t[]){ in[0], ~in[1], in[2] });
}

static uint64_t field_of(uint64_t bits, uint32_t width, Type type)
{
    return type_is_signed(type) ? (uint64_t)sign_extend(bits, width) : bits & low_bits(width);
}

uint64_t compute_mul24(const Instr *instr, const uint64_t *in)
{
    const uint64_t product = field_of(in[0], 24, type_of(instr)) * field_of(in[1], 24, type_of(instr));
    return widened(type_of(instr), has(instr, MOD_hi) ? product >> 16 : product);
}

uint64_t compute_mad24(const Instr *instr, const uint64_t *in)
{
    return saturated(instr, compute_mul24(instr, in) + source(instr, in, 2));
}

uint64_t compute_sad(const Instr *instr, const uint64_t *in)
{
    const uint64_t difference = source(instr, in, 0) - source(instr, in, 1);
    return in[2] + (compare(type_of(instr), in[0], in[1]) == IF_LESS ? 0 - difference : difference);
}

/* The specification leaves division by zero to the machine, which gives all ones. */
uint64_t compute_div(const Instr *instr, const uint64_t *in)
{
    if (!is_plain(instr))
        return compute_real(instr, in);
    const uint64_t a = source(instr, in, 0), b = source(instr, in, 1);
    if (b == 0)
        return UINT64_MAX;
    if (!type_is_signed(type_of(instr)))
        return a / b;
    return b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b);
}

uint64_t compute_rem(const Instr *instr, const uint64_t *in)
{
    return source(instr, in, 1) ? in[0] - compute_div(instr, in) * in[1] : UINT64_MAX;
}

uint64_t compute_neg(const Instr *instr, const uint64_t *in)
{
    return is_plain(instr) ? 0 - in[0] : compute_real(instr, in);
}

uint64_t compute_abs(const Instr *instr, const uint64_t *in)
{
    if (!is_plain(instr))
        return compute_real(instr, in);
    return (int64_t)source(instr, in, 0) < 0 ? 0 - in[0] : in[0];
}

static uint64_t extreme(const Instr *instr, const uint64_t *in, uint32_t wanted)
{
    if (!is_plain(instr))
        return compute_real(instr, in);
    const uint64_t result = source(instr, in, compare(type_of(instr), in[0], in[1]) == wanted ? 0 : 1);
    return has(instr, MOD_relu) && (int64_t)result < 0 ? 0 : result;
}

uint64_t compute_min(const Instr *instr, const uint64_t *in)
{
    return extreme(instr, in, IF_LESS);
}

uint64_t compute_max(const Instr *instr, const uint64_t *in)
{
    return extreme(instr, in, IF_GREATER);
}

static uint64_t dot_product(const Instr *instr, const uint64_t *in, uint32_t terms, uint32_t first_byte)
{
    uint64_t sum = in[2];
    for (uint32_t i = 0, width = 32 / terms; i < terms; i++)
        sum += field_of(in[0] >> i * width, width, type_of(instr)) *
               field_of(in[1] >> 8 * (first_byte + i), 8, instr->form.types[1]);
    return sum;
}

uint64_t compute_dp4a(const Instr *instr, const uint64_t *in)
{
    return dot_product(instr, in, 4, 0);
}

uint64_t compute_dp2a(const Instr *instr, const uint64_t *in)
{
    return dot_product(instr, in, 2, has(instr, MOD_hi) ? 2 : 0);
}
