/* When a read can join one that another SM of its GPC is already waiting for. */
#pragma once

#include "models/gpu.h"

enum { READS_IN_FLIGHT = 8192 };

typedef struct {
    uint32_t line, asked_at, answered_at; /* the low bits of each */
    uint16_t window;                      /* cycles for which it can be joined */
    uint8_t sectors, vacancies;           /* how many more can join */
} PendingRead;

/* Of a read that is for the same line. */
static inline bool can_join(const PendingRead *read, uint32_t sectors, Cycle now)
{
    return (uint32_t)now - read->asked_at + read->window < 2U * read->window && read->vacancies &&
           !(sectors & ~(uint32_t)read->sectors);
}

/* How long a read at `now` waits if it joins this one. SMs run ahead one after another, so the read that is
 * met first may really be the later one; the earlier then takes as long as that one did. */
static inline uint32_t wait_if_joined(const PendingRead *read, Cycle now)
{
    const uint32_t duration = read->answered_at - read->asked_at;
    const int32_t lag = (int32_t)((uint32_t)now - read->asked_at);
    return duration - MIN((uint32_t)MAX(lag, 0), duration - 1);
}

/* A line has one entry. While reads of different sectors of it are pending, none can be joined. */
static inline bool clashes(const PendingRead *read, uint32_t sectors, Cycle now)
{
    return sectors & ~(uint32_t)read->sectors && (int32_t)(read->answered_at - (uint32_t)now) > 0;
}
