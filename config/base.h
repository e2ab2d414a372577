/* What every folder needs: fixed-width types, GLib, and a few loops and roundings. */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { KIB = 1024, MIB = 1024 * 1024 };

/* Visits the index of each set bit, lowest first. */
#define FOR_EACH_BIT(bit, bits)                                                                              \
    for (uint64_t bit##_left = (bits), bit = 0; bit##_left && (bit = lowest_bit(bit##_left), true);          \
         bit##_left &= bit##_left - 1)

/* Visits a pointer to each element of a GArray, which must not grow meanwhile. */
#define FOR_EACH_ITEM(Type, item, array)                                                                     \
    for (Type *item = (Type *)(void *)(array)->data, *item##_end = item ? item + (array)->len : NULL;        \
         item != item##_end; item++)

/* Visits each element of a GPtrArray. */
#define FOR_EACH_POINTER(Type, item, array)                                                                  \
    for (Type **item##_cursor = (Type **)(array)->pdata, *item = NULL;                                       \
         item##_cursor && item##_cursor != (Type **)(array)->pdata + (array)->len &&                         \
         (item = *item##_cursor, true);                                                                      \
         item##_cursor++)

static inline uint32_t lowest_bit(uint64_t bits)
{
    return (uint32_t)__builtin_ctzll(bits);
}

static inline uint32_t count_bits(uint64_t bits)
{
    return (uint32_t)__builtin_popcountll(bits);
}

static inline uint64_t low_bits(uint32_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline int64_t sign_extend(uint64_t value, uint32_t bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return divide_up(value, unit) * unit;
}

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Spreads every input bit over the whole result; the constants are SplitMix64's. */
static inline uint64_t mix_bits(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

/* Multiplying with the golden ratio spreads a run of keys evenly over 32 bits. */
static inline uint32_t spread_quickly(uint64_t key)
{
    return (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* One of `count` places. */
static inline uint32_t pick_by(uint32_t spread, uint32_t count)
{
    return (uint32_t)((uint64_t)spread * count >> 32);
}

static inline uint32_t pick_quickly(uint64_t key, uint32_t count)
{
    return pick_by(spread_quickly(key), count);
}
