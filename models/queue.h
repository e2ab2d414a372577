/* A first-in, first-out queue of bounded depth, of which only the leaving times matter. */
#pragma once

#include "models/gpu.h"

typedef struct {
    Cycle *leaves_at;
    uint32_t depth, oldest;
} Queue;

static inline Queue queue_of_depth(uint32_t depth)
{
    return (Queue){ g_new0(Cycle, depth), depth, 0 };
}

static inline void queue_clear(Queue *queue)
{
    g_free(queue->leaves_at);
}

static inline Cycle queue_has_room_at(const Queue *queue)
{
    return queue->leaves_at[queue->oldest];
}

static inline void queue_push(Queue *queue, Cycle leaves_at)
{
    queue->leaves_at[queue->oldest] = leaves_at;
    queue->oldest = queue->oldest + 1 == queue->depth ? 0 : queue->oldest + 1;
    __builtin_prefetch(
        &queue->leaves_at[MIN(queue->oldest + HOST_LINE_BYTES / sizeof(Cycle), queue->depth - 1)]);
}
