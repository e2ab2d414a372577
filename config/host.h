/* What the hot path asks of the machine that runs the simulator. None of it changes a result. */
#pragma once

#include "config/base.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* For the few functions that the hot path enters by: all that they call is inlined, so that the structs which
 * they pass down stay in registers. What is RARE, or itself such an entry, is left out. */
#define HOT_PATH __attribute__((flatten, noinline))
#define RARE __attribute__((noinline))

enum { HOST_LINE_BYTES = 64 };

/* Hides how a pointer was worked out. GCC would otherwise keep the parts, and add them up at every use. */
#define FORGET_ORIGIN(pointer) __asm__("" : "+r"(pointer))

/* The first of eight words that is `wanted` once shifted right, or 8. */
static inline uint32_t first_of_eight(const uint32_t words[8], int shift, uint32_t wanted)
{
#ifdef __SSE2__
    const __m128i *halves = (const __m128i *)words, key = _mm_set1_epi32((int)wanted);
    const __m128i low = _mm_cmpeq_epi32(_mm_srli_epi32(_mm_loadu_si128(halves), shift), key),
                  high = _mm_cmpeq_epi32(_mm_srli_epi32(_mm_loadu_si128(halves + 1), shift), key);
    return lowest_bit((uint32_t)_mm_movemask_epi8(_mm_packs_epi32(low, high)) | 1U << 16) / 2;
#else
    uint32_t first = 0;
    while (first < 8 && words[first] >> shift != wanted)
        first++;
    return first;
#endif
}

/* Zeroed memory for a large table that is used at random: aligned to the host's lines, and in huge pages
 * where it has them. */
void *host_table_new(size_t bytes);
void host_table_free(void *table);

/* The same for many small tables that are freed together. Side by side they take few pages, and the host is
 * slow to hand out each. */
typedef struct HostPool HostPool;

HostPool *host_pool_new(size_t expected_bytes);
void host_pool_free(HostPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostPool, host_pool_free)
void *host_pool_take(HostPool *pool, size_t bytes);
