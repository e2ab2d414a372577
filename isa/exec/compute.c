/* The table of semantics, and those of moves, comparisons and addresses. */
#include "isa/exec/compute.h"

#include "isa/address_map.h"

Semantics *const semantics_of[OPCODE_COUNT] = {
#define COMPUTE(name, operands, types, action, semantics) [OP_##name] = semantics,
#define EFFECT(...)
#include "isa/opcodes.def"
};

uint64_t compute_mov(const Instr *instr, const uint64_t *in)
{
    (void)instr;
    return in[0];
}

uint64_t compute_pack(const Instr *instr, const uint64_t *in)
{
    const uint32_t half = type_bits(type_of(instr)) / 2;
    return (in[0] & low_bits(half)) | in[1] << half;
}

static inline uint32_t compare_integers(Type type, uint64_t a, uint64_t b)
{
    const uint32_t unused = (64 - MIN(type_bits(type), 64U)) & 63;
    const uint64_t bias = (uint64_t)type_is_signed(type) << 63, x = a << unused ^ bias,
                   y = b << unused ^ bias;
    return 1U << ((x >= y) + (x > y));
}

uint32_t compare(Type type, uint64_t a, uint64_t b)
{
    if (!type_is_float(type))
        return compare_integers(type, a, b);
    const double x = type_decode(type, a), y = type_decode(type, b);
    return x < y ? IF_LESS : x > y ? IF_GREATER : x == y ? IF_EQUAL : IF_UNORDERED;
}

/* The comparison of one half of the first two sources (or all of them), combined with the third if there is
 * one. */
RARE static bool holds(const Instr *instr, Type type, const uint64_t *in, uint32_t half)
{
    const Type element = type_of_half(type);
    const uint32_t shift = half * type_bits(element);
    const uint64_t a = flushed(instr, element, in[0] >> shift), b = flushed(instr, element, in[1] >> shift);
    const bool outcome = compare(element, a, b) & instr->form.relation, other = in[2] & 1;
    if (instr->src_count < 3)
        return outcome;
    return has(instr, MOD_and) ? outcome && other : has(instr, MOD_or) ? outcome || other : outcome != other;
}

uint64_t compute_setp(const Instr *instr, const uint64_t *in)
{
    if (instr->src_count == 2 && type_is_integer(type_of(instr)))
        return (compare_integers(type_of(instr), in[0], in[1]) & instr->form.relation) != 0;
    return holds(instr, type_of(instr), in, has(instr, MOD_hi));
}

uint64_t compute_set(const Instr *instr, const uint64_t *in)
{
    const Type from = instr->form.types[1], to = type_of_half(type_of(instr));
    const bool is_pair = type_info[from].kind == KIND_PAIR;
    const uint64_t truth = type_is_float(to) ? type_encode(to, 1) : low_bits(is_pair ? 16 : 32);
    return truth * holds(instr, from, in, 0) | (is_pair ? truth * holds(instr, from, in, 1) << 16 : 0);
}

uint64_t compute_selp(const Instr *instr, const uint64_t *in)
{
    (void)instr;
    return in[2] & 1 ? in[0] : in[1];
}

uint64_t compute_slct(const Instr *instr, const uint64_t *in)
{
    const Type type = instr->form.types[1];
    return compare(type, flushed(instr, type, in[2]), 0) & (IF_EQUAL | IF_GREATER) ? in[0] : in[1];
}

/* The second source is the start of this block's shared memory. The parameters lie within global memory. */
uint64_t compute_isspacep(const Instr *instr, const uint64_t *in)
{
    const Space asked = instr->form.space, actual = space_at(in[0]);
    if (asked == SPACE_SHARED)
        return actual == SPACE_CLUSTER && (uint32_t)(in[0] ^ in[1]) >> RANK_SHIFT == 0;
    return actual == asked || (asked == SPACE_GLOBAL && actual == SPACE_PARAMETER);
}

uint64_t compute_mapa(const Instr *instr, const uint64_t *in)
{
    (void)instr;
    const uint64_t rank_field = low_bits(WINDOW_BITS) & ~low_bits(RANK_SHIFT);
    return (in[0] & ~rank_field) | (in[1] << RANK_SHIFT & rank_field);
}

uint64_t compute_getctarank(const Instr *instr, const uint64_t *in)
{
    (void)instr;
    return (uint32_t)in[0] >> RANK_SHIFT;
}

uint64_t compute_pending_count(const Instr *instr, const uint64_t *in)
{
    (void)instr;
    return in[0] >> 32; /* see mbarrier_token */
}

uint64_t reduce(const Instr *instr, uint64_t old, uint64_t operand, uint64_t swap)
{
    static const struct {
        Modifier modifier;
        Opcode opcode;
    } plain[] = { { MOD_add, OP_add }, { MOD_min, OP_min }, { MOD_max, OP_max },
                  { MOD_and, OP_and }, { MOD_or, OP_or },   { MOD_xor, OP_xor } };
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        if (has(instr, plain[i].modifier)) {
            const Instr operation = { .form = { .opcode = plain[i].opcode, .types = { type_of(instr) } },
                                      .src_count = 2 };
            return compute(&operation, (uint64_t[MAX_COMPUTE_SOURCES]){ old, operand });
        }
    }
    const uint32_t order = compare(type_of(instr), old, operand);
    if (has(instr, MOD_inc))
        return order == IF_LESS ? old + 1 : 0;
    if (has(instr, MOD_dec))
        return old == 0 || order == IF_GREATER ? operand : old - 1;
    return !has(instr, MOD_cas) ? operand : order == IF_EQUAL ? swap : old;
}
