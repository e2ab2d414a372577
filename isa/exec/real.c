/* Floats, pairs and conversions. These are needed only where they steer a branch or make an address, so they
 * all go through double. An .approx result is the nearest float, which the GPU's may not be. */
#include "isa/exec/compute.h"

#include <fenv.h>
#include <math.h>

static int rounding_of(const Instr *instr)
{
    return has(instr, MOD_rz)   ? FE_TOWARDZERO
           : has(instr, MOD_rm) ? FE_DOWNWARD
           : has(instr, MOD_rp) ? FE_UPWARD
                                : FE_TONEAREST;
}

/* The host rounds as the instruction does between these two calls. What is computed there must pass through
 * volatile variables, or the compiler may move it out. */
static void begin_rounding(const Instr *instr)
{
    if (rounding_of(instr) != FE_TONEAREST)
        fesetround(rounding_of(instr));
}

static void end_rounding(const Instr *instr)
{
    if (rounding_of(instr) != FE_TONEAREST)
        fesetround(FE_TONEAREST);
}

uint64_t flushed(const Instr *instr, Type type, uint64_t bits)
{
    if (!has(instr, MOD_ftz) || !type_is_float(type) || (opcode_of(instr) == OP_cvt && type != TYPE_f32))
        return bits;
    const uint64_t magnitude = low_bits(type_bits(type) - 1);
    return (bits & magnitude) >> type_info[type].fraction_bits ? bits : bits & ~magnitude;
}

/* Unlike the C library's, these order -0 below +0. */
static double lesser(double a, double b)
{
    return a == b && signbit(b) ? b : a == b ? a : fmin(a, b);
}

static double greater(double a, double b)
{
    return -lesser(-a, -b);
}

static double extreme(const Instr *instr, const volatile double *x, double (*better)(double, double))
{
    double result = has(instr, MOD_abs) ? fabs(x[0]) : x[0];
    for (uint32_t i = 0; i < instr->src_count; i++) {
        if (has(instr, MOD_NaN) && isnan(x[i]))
            return NAN;
        result = better(result, has(instr, MOD_abs) ? fabs(x[i]) : x[i]);
    }
    return has(instr, MOD_xorsign) && !signbit(x[0]) != !signbit(x[1]) ? -result : result;
}

static double arithmetic(const Instr *instr, const volatile double *x)
{
    switch (opcode_of(instr)) {
    case OP_add: return x[0] + x[1];
    case OP_sub: return x[0] - x[1];
    case OP_mul: return x[0] * x[1];
    case OP_div: return x[0] / x[1];
    case OP_neg: return -x[0];
    case OP_abs: return fabs(x[0]);
    case OP_min: return extreme(instr, x, lesser);
    case OP_max: return extreme(instr, x, greater);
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

/* The nearest float, or its neighbour if that lies on the wrong side. */
static uint64_t rounded(const Instr *instr, Type type, double value)
{
    const TypeInfo *info = &type_info[type];
    if (isnan(value))
        return low_bits(MIN(info->bits, 64U) - 1);
    const uint64_t bits = type_encode(type, value);
    const uint64_t step =
        UINT64_C(1) << (type == TYPE_tf32 ? type_info[TYPE_f32].fraction_bits - info->fraction_bits : 0);
    const double nearest = fabs(type_decode(type, bits)), exact = fabs(value);
    if (has(instr, MOD_rna))
        return nearest < exact && fabs(type_decode(type, bits + step)) - exact == exact - nearest
                   ? bits + step
                   : bits;
    if (rounding_of(instr) == FE_TONEAREST || nearest == exact)
        return bits;
    const bool away = rounding_of(instr) == (value < 0 ? FE_DOWNWARD : FE_UPWARD);
    return away == (nearest > exact) ? bits : away ? bits + step : bits - step;
}

static uint64_t finished(const Instr *instr, Type type, double value)
{
    if (!type_is_float(type))
        return type_encode(type, value);
    if (has(instr, MOD_sat))
        value = isnan(value) ? 0 : CLAMP(value, 0, 1);
    if (has(instr, MOD_relu) && value < 0)
        value = 0;
    if (has(instr, MOD_satfinite) && isinf(type_decode(type, type_encode(type, value))))
        value = copysign(ldexp(2 - ldexp(1, -(int)type_info[type].fraction_bits),
                               (int)low_bits(type_info[type].exponent_bits - 1)),
                         value);
    return flushed(instr, type, rounded(instr, type, value));
}

uint64_t compute_real(const Instr *instr, const uint64_t *in)
{
    const Type type = type_of_half(type_of(instr));
    uint64_t result = 0;
    for (uint32_t shift = 0; shift < MIN(type_bits(type_of(instr)), 64U); shift += type_bits(type)) {
        volatile double x[MAX_COMPUTE_SOURCES] = { 0 };
        for (uint32_t i = 0; i < instr->src_count; i++)
            x[i] = type_decode(type, flushed(instr, type, in[i] >> shift));
        begin_rounding(instr);
        const volatile double value = arithmetic(instr, x);
        end_rounding(instr);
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

static uint64_t clamped(Type to, Type from, uint64_t value)
{
    const uint64_t most = low_bits(type_bits(to) - type_is_signed(to));
    if (type_is_signed(from) && (int64_t)value < 0)
        return type_is_signed(to) ? MAX(value, ~most) : 0;
    return MIN(value, most);
}

static uint64_t converted(const Instr *instr, Type to, Type from, uint64_t bits)
{
    if (!type_is_float(to) && !type_is_float(from))
        return has(instr, MOD_sat) ? clamped(to, from, widened(from, bits))
                                   : widened(to, widened(from, bits));
    const volatile uint64_t source = flushed(instr, from, bits);
    begin_rounding(instr);
    const volatile double decoded = type_decode(from, source);
    end_rounding(instr);
    double value = decoded;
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
