/* How a video instruction's selectors travel from the reader to its semantics, as one constant. */
#pragma once

#include "config/base.h"

/* With two or four elements, the result's selector is a mask and a source's has four bits for each element.
 * Otherwise each is a video_part. */
static inline uint64_t video_selectors(uint16_t result, uint16_t a, uint16_t b)
{
    return result | (uint64_t)a << 16 | (uint64_t)b << 32;
}

/* Position 0 is the result. */
static inline uint32_t video_selector(uint64_t selectors, uint32_t position)
{
    return (uint16_t)(selectors >> 16 * position);
}

static inline uint16_t video_part(uint32_t first_bit, uint32_t bits)
{
    return (uint16_t)(first_bit << 8 | bits);
}

static inline uint32_t part_first_bit(uint32_t part)
{
    return part >> 8;
}

static inline uint32_t part_bits(uint32_t part)
{
    return part & 0xff;
}
