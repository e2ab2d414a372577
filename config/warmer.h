/* Brings memory that will be wanted soon into the host's cache, a little at a time between other work. A host
 * that is asked for much at once waits for it, or drops most. None of this changes a result. */
#pragma once

#include "config/host.h"

enum { WARMER_SPANS = 512, BYTES_WARMED_AT_ONCE = 4 * HOST_LINE_BYTES };

typedef struct {
    uintptr_t start, end;
} HostSpan;

typedef struct {
    size_t listed, done;
    HostSpan spans[WARMER_SPANS];
} Warmer;

/* The memory is never read, so it may be freed meanwhile. In a full list, the newest replaces the oldest. */
static inline void warm_soon(Warmer *warmer, const void *start, size_t bytes)
{
    if (bytes)
        warmer->spans[warmer->listed++ % WARMER_SPANS] =
            (HostSpan){ (uintptr_t)start & ~(uintptr_t)(HOST_LINE_BYTES - 1), (uintptr_t)start + bytes };
}

/* A short span has its last line asked for again, which costs less than a branch. */
static inline void warm_some(Warmer *warmer)
{
    if (warmer->done == warmer->listed)
        return;
    HostSpan *span = &warmer->spans[warmer->done % WARMER_SPANS];
    for (uintptr_t offset = 0; offset < BYTES_WARMED_AT_ONCE; offset += HOST_LINE_BYTES)
        __builtin_prefetch((const void *)MIN(span->start + offset, span->end - 1));
    span->start += BYTES_WARMED_AT_ONCE;
    warmer->done += span->start >= span->end;
}

static inline void warm_the_rest(Warmer *warmer)
{
    while (warmer->done < warmer->listed)
        warm_some(warmer);
}
