#include "sim/events.h"

static bool precedes(const Event *a, const Event *b)
{
    return a->at != b->at ? a->at < b->at : a->sequence < b->sequence;
}

void events_post(EventQueue *queue, Event event)
{
    if (queue->count == queue->capacity)
        queue->heap = g_renew(Event, queue->heap, queue->capacity = 2 * queue->capacity + 16);
    event.sequence = queue->posted++;
    uint32_t place = queue->count++;
    for (; place > 0 && precedes(&event, &queue->heap[(place - 1) / 2]); place = (place - 1) / 2)
        queue->heap[place] = queue->heap[(place - 1) / 2];
    queue->heap[place] = event;
    queue->next = queue->heap[0].at;
}

Event events_take(EventQueue *queue)
{
    const Event first = queue->heap[0], last = queue->heap[--queue->count];
    uint32_t place = 0;
    for (uint32_t child = 1; child < queue->count; place = child, child = 2 * child + 1) {
        child += child + 1 < queue->count && precedes(&queue->heap[child + 1], &queue->heap[child]);
        if (!precedes(&queue->heap[child], &last))
            break;
        queue->heap[place] = queue->heap[child];
    }
    queue->heap[place] = last;
    queue->next = queue->count ? queue->heap[0].at : NEVER;
    return first;
}
