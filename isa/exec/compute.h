/* What each computed instruction does in one lane. */
#pragma once

#include "isa/instr.h"

/* Sources may have anything above their type's width, and so may the result. */
typedef uint64_t Semantics(const Instr *instr, const uint64_t *in);

#define COMPUTE(name, operands, types, action, semantics) Semantics semantics;
#define EFFECT(...)
#include "isa/opcodes.def"

extern Semantics *const semantics_of[OPCODE_COUNT];

static inline uint64_t compute(const Instr *instr, const uint64_t *in)
{
    return semantics_of[opcode_of(instr)](instr, in);
}

/* An integer of the given type, widened to 64 bits. */
static inline uint64_t widened(Type type, uint64_t bits)
{
    const uint32_t unused = (64 - MIN(type_bits(type), 64U)) & 63;
    return type_is_signed(type) ? (uint64_t)((int64_t)(bits << unused) >> unused) : bits << unused >> unused;
}

/* A subnormal float as zero, if the instruction says .ftz. */
uint64_t flushed(const Instr *instr, Type type, uint64_t bits);

/* One of the IF_ flags. */
uint32_t compare(Type type, uint64_t a, uint64_t b);

/* What atom, red and redux make of an old value and an operand; `swap` is for cas. */
uint64_t reduce(const Instr *instr, uint64_t old, uint64_t operand, uint64_t swap);
