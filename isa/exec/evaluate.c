/* A computed instruction across a warp: once if its sources are uniform, on bases and shapes if it is linear,
 * and otherwise lane by lane, remembering the result. */
#include "isa/exec/compute.h"
#include "isa/exec/warp_state.h"

static Value sum_of(ShapeTable *shapes, Value a, Value b, uint64_t factor)
{
    return (Value){ a.base + b.base * factor, shape_sum(shapes, a.shape, b.shape, factor),
                    a.unknown | b.unknown };
}

static bool widen(const ShapeTable *shapes, Value *value, Type type)
{
    return value_widen(shapes, value, type_bits(type), type_is_signed(type));
}

static bool multiply_linearly(ShapeTable *shapes, const Instr *instr, const Value *in, Value *out)
{
    const bool first_varies = in[0].shape != UNIFORM;
    Value varying = in[!first_varies];
    const Value factor = in[first_varies];
    if (factor.shape != UNIFORM || has(instr, MOD_hi) ||
        (has(instr, MOD_wide) && !widen(shapes, &varying, type_of(instr))))
        return false;
    *out = sum_of(shapes, in[2], varying, widened(type_of(instr), factor.base));
    out->unknown |= factor.unknown;
    return true;
}

/* A comparison with one bound is uniform when the least and the greatest lane are on the same side of it. */
static bool compare_range(const ShapeTable *shapes, const Instr *instr, const Value *in, Value *out)
{
    const bool first_varies = in[0].shape != UNIFORM;
    Value varying = in[!first_varies];
    const Value bound = in[first_varies];
    const Type type = type_of(instr);
    if (instr->src_count != 2 || bound.shape != UNIFORM || type_bits(type) > 32 ||
        !widen(shapes, &varying, type))
        return false;
    const Shape *shape = &shapes->shapes[varying.shape];
    if (compare(type, varying.base + (uint64_t)shape->least, bound.base) !=
        compare(type, varying.base + (uint64_t)shape->most, bound.base))
        return false;
    *out = (Value){ compute(instr, (uint64_t[MAX_COMPUTE_SOURCES]){ in[0].base, in[1].base }), UNIFORM,
                    varying.unknown | bound.unknown };
    return true;
}

static bool evaluate_linearly(ShapeTable *shapes, const Instr *instr, const Value *in, Value *out)
{
    const Type type = type_of(instr), from = instr->form.types[1];
    *out = in[0];
    if (opcode_of(instr) == OP_mov)
        return true;
    if (opcode_of(instr) == OP_selp) {
        *out = in[!(in[2].base & 1)];
        return in[2].shape == UNIFORM && !in[2].unknown;
    }
    if (type == TYPE_pred && (opcode_of(instr) == OP_and || opcode_of(instr) == OP_or)) {
        const bool first_varies = in[0].shape != UNIFORM;
        const Value other = in[first_varies];
        *out = (other.base & 1) == (opcode_of(instr) == OP_and) ? in[!first_varies] : other;
        return other.shape == UNIFORM && !(in[0].unknown | in[1].unknown);
    }
    if (!type_is_integer(type) || has(instr, MOD_sat))
        return false;
    switch (opcode_of(instr)) {

    case OP_sub: *out = sum_of(shapes, in[0], in[1], UINT64_MAX); return true;
    case OP_mul:
    case OP_mad: return multiply_linearly(shapes, instr, in, out);
    case OP_setp: return compare_range(shapes, instr, in, out);
    case OP_cvt:
        return type_is_integer(from) && widen(shapes, out, from) &&
               (type_bits(type) >= instr->dst[0].width || widen(shapes, out, type));
    case OP_shl:
        if (in[1].shape != UNIFORM || in[1].unknown)
            return false;
        *out = sum_of(shapes, uniform(0), in[0],
                      compute(instr, (uint64_t[MAX_COMPUTE_SOURCES]){ 1, in[1].base }));
        return true;
    default: return false;
    }
}

Memo *recall(const Stepper *stepper, const void *key, const Value *in, bool *found)
{
    uint64_t hash = (uintptr_t)key;
    for (uint32_t i = 0; i < MAX_COMPUTE_SOURCES - 1; i++)
        hash = hash * 0x9e3779b1 + in[i].base + ((uint64_t)in[i].shape << 20);
    Memo *memo = &stepper->machine->memos[mix_bits(hash) % REMEMBERED_RESULTS];
    *found = memo->key == key && memcmp(memo->in, in, sizeof memo->in) == 0;
    if (!*found) {
        memo->key = key;
        memcpy(memo->in, in, sizeof memo->in);
    }
    return memo;
}

/* Lanes in which the result is known although a source is not. */
static uint32_t settled_lanes(const ShapeTable *shapes, const Instr *instr, const Value *in)
{
    if (opcode_of(instr) == OP_selp) {
        const uint32_t first = value_mask(shapes, in[2]);
        return ~in[2].unknown & ((first & ~in[0].unknown) | (~first & ~in[1].unknown));
    }
    if (type_of(instr) != TYPE_pred || (opcode_of(instr) != OP_and && opcode_of(instr) != OP_or))
        return 0;
    const uint32_t flip = opcode_of(instr) == OP_and ? ALL_LANES : 0;
    return ((value_mask(shapes, in[0]) ^ flip) & ~in[0].unknown) |
           ((value_mask(shapes, in[1]) ^ flip) & ~in[1].unknown);
}

static Value evaluate_by_lane(const Stepper *stepper, const Instr *instr, const Value *in, uint32_t unknown)
{
    ShapeTable *shapes = shapes_of(stepper);
    unknown &= unknown ? ~settled_lanes(shapes, instr, in) : 0;
    if (unknown == ALL_LANES)
        return unknown_value();
    bool found = false;
    Memo *memo = recall(stepper, instr, in, &found);
    if (found)
        return memo->out;
    uint64_t results[WARP_SIZE];
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++) {
        uint64_t sources[MAX_COMPUTE_SOURCES];
        for (uint32_t i = 0; i < MAX_COMPUTE_SOURCES; i++)
            sources[i] = value_in_lane(shapes, in[i], lane);
        results[lane] = compute(instr, sources);
    }
    return memo->out = value_of_lanes(shapes, results, unknown, instr->dst[0].width);
}

static Value merged(const Stepper *stepper, const Operand *result, Value old, Value value, uint32_t lanes)
{
    bool found = false;
    Memo *memo = recall(stepper, result, (Value[MAX_COMPUTE_SOURCES]){ old, value, uniform(lanes) }, &found);
    if (found)
        return memo->out;
    uint64_t values[WARP_SIZE];
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        values[lane] = value_in_lane(shapes_of(stepper), lanes >> lane & 1 ? value : old, lane);
    /* A shared slot's other lanes may belong to a wider register. */
    const uint32_t width = result->reg < stepper->machine->program->lasting_slots ? result->width : 64;
    return memo->out = value_of_lanes(shapes_of(stepper), values,
                                      (value.unknown & lanes) | (old.unknown & ~lanes), width);
}

void write_result(Stepper *stepper, const Operand *result, Value value, uint32_t lanes)
{
    if (!result->reg)
        return;
    Value *slot = &stepper->values[result->reg];
    if (lanes == stepper->active && !others_need_slot(stepper, result->reg))
        *slot = value;
    else if (lanes && !value_equal(*slot, value))
        *slot = merged(stepper, result, *slot, value, lanes);
}

void write_lanes(Stepper *stepper, const Operand *result, const uint64_t values[WARP_SIZE], uint32_t unknown,
                 uint32_t lanes)
{
    if (!result->reg)
        return;
    /* The other lanes are passed over, which keeps the value uniform where it can be. */
    Value value = value_of_lanes(shapes_of(stepper), values, unknown | ~lanes, result->width);
    value.unknown = value.unknown == ALL_LANES ? ALL_LANES : unknown & lanes;
    write_result(stepper, result, value, lanes);
}

static Value result_of(const Stepper *stepper, const Instr *instr)
{
    Value in[MAX_COMPUTE_SOURCES] = { 0 }, out;
    uint64_t bases[MAX_COMPUTE_SOURCES] = { 0 };
    uint32_t varies = UNIFORM, unknown = 0;
    for (uint32_t i = 0; i < instr->src_count; i++) {
        const Value value = in[i] = read_operand(stepper, &instr->src[i]);
        bases[i] = value.base;
        varies |= value.shape;
        unknown |= value.unknown;
    }
    if (!(varies | unknown))
        return uniform(compute(instr, bases));
    return evaluate_linearly(shapes_of(stepper), instr, in, &out)
               ? out
               : evaluate_by_lane(stepper, instr, in, unknown);
}

void evaluate(Stepper *stepper, const Instr *instr)
{
    /* Most of what a loop computes is the stepping of its counters and pointers. */
    Value out = is_integer_add(instr) ? sum_of(shapes_of(stepper), read_operand(stepper, &instr->src[0]),
                                               read_operand(stepper, &instr->src[1]), 1)
                                      : result_of(stepper, instr);
    uint32_t lanes = stepper->active;
    if (guard_of(instr)->reg) {
        const Value guard = read_operand(stepper, guard_of(instr));
        lanes &= value_mask(shapes_of(stepper), guard) | guard.unknown;
        out.unknown |= guard.unknown;
    }
    write_result(stepper, instr->dst, out, lanes);
}

static inline bool is_one_number(Value value)
{
    return !(value.shape | value.unknown);
}

static inline bool compute_once(const Stepper *stepper, const Instr *instr, uint32_t sources, Value *result)
{
    uint64_t bases[MAX_COMPUTE_SOURCES] = { 0 };
    for (uint32_t i = 0; i < sources; i++) {
        const Value value = read_operand(stepper, &instr->src[i]);
        if (!is_one_number(value))
            return false;
        bases[i] = value.base;
    }
    *result = uniform(compute(instr, bases));
    return true;
}

bool evaluate_quickly(Stepper *stepper, const Instr *instr)
{
    const Operand *in = instr->src;
    if (instr->quick.way == QUICK_NONE || G_UNLIKELY(others_need_slot(stepper, instr->dst->reg)))
        return false;
    if (!instr->quick.is_unguarded) {
        const Value guard = read_operand(stepper, guard_of(instr));
        if (!is_one_number(guard) || !guard_of(instr)->reg)
            return false;
        if (!(guard.base & 1))
            return true;
    }
    Value *result = &stepper->values[instr->dst->reg];
    switch (instr->quick.way) {
    case QUICK_MOVE: *result = read_operand(stepper, in); return true;
    case QUICK_ADD:
        *result = sum_of(shapes_of(stepper), read_operand(stepper, in), read_operand(stepper, in + 1), 1);
        return true;
    case QUICK_SELECT: {
        const Value choice = read_operand(stepper, in + 2);
        if (is_one_number(choice))
            *result = read_operand(stepper, in + !(choice.base & 1));
        return is_one_number(choice);
    }
    case QUICK_OF_TWO: return compute_once(stepper, instr, 2, result);
    default: return compute_once(stepper, instr, 3, result);
    }
}
