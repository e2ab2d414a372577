/* A first-in, first-out queue of bounded depth, of which only the leaving times matter. */
#pragma once

#include "config/warmer.h"
#include "models/gpu.h"

typedef struct {
    Cycle *oldest;
    Cycle *start, *end;
} Queue;

/* A deep queue has left the host's cache by the time it comes round, so it is asked for this far ahead. */
enum { QUEUE_WARMED_AHEAD = 4 * HOST_LINE_BYTES / sizeof(Cycle) };

static inline Queue queue_of_depth(HostPool *pool, uint32_t depth)
{
    Cycle *start = host_pool_take(pool, (depth + QUEUE_WARMED_AHEAD) * sizeof(Cycle));
    return (Queue){ start, start, start + depth };
}

static inline Cycle queue_has_room_at(const Queue *queue)
{
    return *queue->oldest;
}

static inline void queue_push(Queue *queue, Cycle leaves_at)
{
    *queue->oldest++ = leaves_at;
    if (G_UNLIKELY(queue->oldest == queue->end))
        queue->oldest = queue->start;
}

static inline void deep_queue_push(Queue *queue, Cycle leaves_at)
{
    __builtin_prefetch(queue->oldest + QUEUE_WARMED_AHEAD);
    queue_push(queue, leaves_at);
}

static inline void queue_warm_host_whole(Warmer *warmer, const Queue *queue)
{
    warm_soon(warmer, queue->start, (size_t)(queue->end - queue->start) * sizeof(Cycle));
}

/* For the pushes that come too soon for deep_queue_push to have asked. */
static inline void queue_warm_host(Warmer *warmer, const Queue *queue)
{
    warm_soon(warmer, queue->oldest, QUEUE_WARMED_AHEAD * sizeof(Cycle));
}
