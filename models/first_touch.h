/* A cache that is never too small, so that only the first touch of a line misses: instructions and constants.
 */
#pragma once

#include "models/gpu.h"

typedef struct {
    Cycle *arrives_at; /* by line; 0 until it is asked for */
    uint32_t miss_latency;
} FirstTouch;

static inline FirstTouch first_touch_of(uint64_t lines, uint32_t miss_latency)
{
    return (FirstTouch){ g_new0(Cycle, lines), miss_latency };
}

static inline void first_touch_clear(FirstTouch *cache)
{
    g_free(cache->arrives_at);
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
