/* An SM's TMA engine. It takes copies in order and makes one request, for a row or a line of it, at a time.
 */
#pragma once

#include "models/access.h"
#include "models/crossbar.h"
#include "models/queue.h"
#include "models/shared_memory.h"

typedef struct {
    BulkCopy copy;
    Cycle issued_at;
    /* The caller's, handed back when the copy is done. */
    void *block;
    const void *operation;
    uint8_t warp;
} TmaJob;

typedef struct {
    Cycle sent;   /* the source of a store may be overwritten */
    Cycle landed; /* the data is at its destination; in this SM, for a load */
} TmaTimes;

typedef struct {
    const Gpu *gpu;
    SmPort *port;
    SharedPort *shared;
    Queue in_flight, waiting;
    double waiting_until; /* a guess at when the jobs will have been started, for `waiting` */
    GArray *jobs;         /* of TmaJob; those before `first` are finished */
    uint32_t first;
    Cycle first_issued_at;  /* NEVER if there is no job. The jobs are seldom in the host's cache */
    uint32_t row, row_done; /* how far the first job has got */
    bool map_is_stale;      /* a fence has made it drop its tensor maps */
    Cycle landed;
    double now, cycles_per_byte;
} Tma;

Tma tma_for(HostPool *pool, const Gpu *gpu, SmPort *port, SharedPort *shared);
void tma_clear(Tma *tma);

/* Returns when the warp that issued the copy may go on. */
Cycle tma_submit(Tma *tma, TmaJob job);

/* When it next has something to do, or NEVER. */
Cycle tma_next(const Tma *tma);

/* Works up to cycle `until`, but stops and returns true on making a job's last request. */
bool tma_advance(Tma *tma, Cycle until, TmaJob *finished, TmaTimes *times);
