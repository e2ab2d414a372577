/* A cache that is never too small, so that only the first touch of a line misses: instructions and constants.
 */
#pragma once

#include "config/warmer.h"
#include "models/gpu.h"

typedef struct {
    Cycle *arrives_at; /* by line; 0 until it is asked for */
    uint32_t lines, miss_latency;
} FirstTouch;

static inline FirstTouch first_touch_of(uint64_t lines, uint32_t miss_latency)
{
    return (FirstTouch){ g_new0(Cycle, lines), (uint32_t)lines, miss_latency };
}

static inline void first_touch_clear(FirstTouch *cache)
{
    g_free(cache->arrives_at);
}

static inline void first_touch_warm_host(Warmer *warmer, const FirstTouch *cache)
{
    warm_soon(warmer, cache->arrives_at, MIN(cache->lines * sizeof(Cycle), BYTES_WARMED_AT_ONCE));
}

static inline bool first_touch_is_there(const FirstTouch *cache, uint64_t line, Cycle now)
{
    return cache->arrives_at[line] - 1 < now;
}

/* When the line is there, which may be long ago. */
static inline Cycle first_touch(FirstTouch *cache, uint64_t line, Cycle now)
{
    if (!cache->arrives_at[line])
        cache->arrives_at[line] = now + cache->miss_latency;
    return cache->arrives_at[line];
}
