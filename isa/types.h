/* Data types, and conversion between real numbers and each float format. */
#pragma once

#include "config/base.h"

typedef enum {
    TYPE_none,
#define TYPE(name, ...) TYPE_##name,
#include "isa/types.def"
    TYPE_COUNT
} Type;

typedef enum {
    KIND_NONE,
    KIND_PREDICATE,
    KIND_BITS,
    KIND_UNSIGNED,
    KIND_SIGNED,
    KIND_FLOAT,
    KIND_PAIR
} TypeKind;

typedef struct {
    const char *name;
    uint32_t bits;
    TypeKind kind;
    uint32_t exponent_bits, fraction_bits;
} TypeInfo;

extern const TypeInfo type_info[TYPE_COUNT];

/* TYPE_none for a name that is no type. */
Type type_named(const char *name);

static inline uint32_t type_bits(Type type)
{
    return type_info[type].bits;
}

static inline uint32_t type_bytes(Type type)
{
    return type_info[type].bits / 8;
}

static inline bool type_is_signed(Type type)
{
    return type_info[type].kind == KIND_SIGNED;
}

/* True for pairs of floats too. */
static inline bool type_is_float(Type type)
{
    return type_info[type].exponent_bits != 0;
}

static inline bool type_is_integer(Type type)
{
    return type_info[type].kind >= KIND_BITS && type_info[type].kind <= KIND_SIGNED;
}

/* The type of each half of a pair; any other type is its own. */
Type type_of_half(Type type);

/* Encoding rounds floats to nearest even and integers towards zero, where they also saturate. */
uint64_t type_encode(Type type, double number);
double type_decode(Type type, uint64_t bits);
