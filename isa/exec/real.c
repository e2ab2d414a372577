/* Floats, pairs and conversions. These are needed only where they steer a branch or make an address, so they
 * go through double and round to nearest: a directed rounding or an .approx result may differ in the last
 * place. */
#include "isa/exec/compute.h"

#include <math.h>

static double extreme(const Instr *instr, const double *x, double (*better)(double, double))
{
    const double result = better(better(x[0], x[1]), x[instr->src_count - 1]);
    return has(instr, MOD_NaN) && (isnan(x[0]) || isnan(x[1])) ? NAN : result;
}

static double arithmetic(const Instr *instr, const double *x)
{
    switch (opcode_of(instr)) {
    case OP_add: return x[0] + x[1];
    case OP_sub: return x[0] - x[1];
    case OP_mul: return x[0] * x[1];
    case OP_div: return x[0] / x[1];
    case OP_neg: return -x[0];
    case OP_abs: return fabs(x[0]);
    case OP_min: return extreme(instr, x, fmin);
    case OP_max: return extreme(instr, x, fmax);
    case OP_copysign: return copysign(x[1], x[0]);
    case OP_rcp: return 1 / x[0];
    case OP_sqrt: return sqrt(x[0]);
    case OP_rsqrt: return 1 / sqrt(x[0]);
    case OP_sin: return sin(x[0]);
    case OP_cos: return cos(x[0]);
    case OP_lg2: return log2(x[0]);
    case OP_ex2: return exp2(x[0]);
    case OP_tanh: return tanh(x[0]);
    default: return fma(x[0], x[1], x[2]);
    }
}

static uint64_t finished(const Instr *instr, Type type, double value)
{
    if (has(instr, MOD_sat) && type_is_float(type))
        value = isnan(value) ? 0 : CLAMP(value, 0, 1);
    if (has(instr, MOD_relu) && value < 0)
        value = 0;
    const uint64_t bits = type_encode(type, value);
    return has(instr, MOD_satfinite) && isinf(type_decode(type, bits)) ? bits - 1 : bits;
}

uint64_t compute_real(const Instr *instr, const uint64_t *in)
{
    const Type type = type_of_half(type_of(instr));
    uint64_t result = 0;
    for (uint32_t shift = 0; shift < MIN(type_bits(type_of(instr)), 64U); shift += type_bits(type)) {
        double x[MAX_COMPUTE_SOURCES] = { 0 };
        for (uint32_t i = 0; i < instr->src_count; i++)
            x[i] = type_decode(type, in[i] >> shift);
        const double value = arithmetic(instr, x);
        result |= (type_is_float(type) ? finished(instr, type, value)
                                       : (uint64_t)(int64_t)(has(instr, MOD_relu) ? fmax(value, 0) : value) &
                                             low_bits(type_bits(type)))
                  << shift;
    }
    return result;
}

uint64_t compute_testp(const Instr *instr, const uint64_t *in)
{
    const double x = type_decode(type_of(instr), in[0]);
    const bool is_subnormal =
        (type_of(instr) == TYPE_f32 ? fpclassify((float)x) : fpclassify(x)) == FP_SUBNORMAL;
    if (has(instr, MOD_finite) || has(instr, MOD_normal))
        return isfinite(x) && !(has(instr, MOD_normal) && is_subnormal);
    if (has(instr, MOD_number) || has(instr, MOD_notanumber))
        return (isnan(x) != 0) == has(instr, MOD_notanumber);
    return has(instr, MOD_infinite) ? isinf(x) != 0 : is_subnormal;
}

static uint64_t converted(const Instr *instr, Type to, Type from, uint64_t bits)
{
    if (!type_is_float(to) && !type_is_float(from) && !has(instr, MOD_sat))
        return widened(to, widened(from, bits));
    double value = type_decode(from, bits);
    value = has(instr, MOD_rni)   ? nearbyint(value)
            : has(instr, MOD_rzi) ? trunc(value)
            : has(instr, MOD_rmi) ? floor(value)
            : has(instr, MOD_rpi) ? ceil(value)
                                  : value;
    return widened(to, finished(instr, to, value));
}

uint64_t compute_cvt(const Instr *instr, const uint64_t *in)
{
    const Type to = type_of_half(type_of(instr)), from = type_of_half(instr->form.types[1]);
    if (to == type_of(instr) && !has(instr, MOD_pack))
        return converted(instr, to, from, in[0]);
    /* Two values: the first source, or a pair's upper half, goes above the other. */
    const bool from_pair = from != instr->form.types[1];
    const uint32_t width = MIN(type_bits(to), 16U);
    const uint64_t upper =
        converted(instr, to, from, from_pair ? in[0] >> type_bits(from) : in[0]) & low_bits(width);
    const uint64_t lower = converted(instr, to, from, in[!from_pair]) & low_bits(width);
    return (in[2] << width | upper) << width | lower;
}
