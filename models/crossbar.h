/* The way from an SM to L2 and back: the SM's own port, then its GPC's, which is the narrow one.
 * Reads of a line that another SM of the GPC is already waiting for join that read, and cost the port
 * nothing. */
#pragma once

#include "models/clock.h"
#include "models/l2.h"
#include "models/merging.h"
#include "models/queue.h"

enum { TPC_SMS = 2 };

/* The table of pending reads in front of an L2 partition, which its GPCs share. */
typedef struct {
    uint32_t reads; /* entered lately */
    double rate;    /* of those, for each tick */
    Ticks lifetime; /* of an entry, at that rate */
} Merger;

typedef struct {
    uint32_t partition; /* of L2; and below, the turns for its reads and its merger */
    BusyCalendar *l2_reads;
    Merger *merger;
    Calendar *inwards;    /* one for each lane */
    PendingRead *pending; /* its column of the crossbar's */
    BusyCalendar copies, outwards;
} GpcPort;

/* What a read of some sectors takes of each part of its way. */
typedef struct {
    double sm_cycles;
    float gpc_ticks, copy_ticks, l2_ticks;
    uint32_t bytes;
} ReadCost;

typedef struct {
    CrossbarSpec spec;
    Clock *clock;
    L2 *l2;
    /* A row for each of READS_IN_FLIGHT places, and a column for each GPC. GPCs read the same lines at about
     * the same time, so one brings the next one's entry into the host's cache. */
    PendingRead *pending;
    GpcPort *gpcs;
    size_t gpc_count;
    const JitterSpec *jitter;               /* null if there is none */
    ReadCost read_costs[1 << LINE_SECTORS]; /* by the mask of sectors */
    double write_cycles_per_sector;
    float write_ticks_per_sector;
    Ticks merge_slack, merge_window;
    Merger mergers[MAX_PARTITIONS];
    Ticks aged_at;
    uint64_t written_bytes, copied_bytes; /* the copies are of replies, for readers who share them */
    uint64_t local_bytes;                 /* those of the reads that were of local memory */
    Activity taken;                       /* the totals when activity was last taken */
    Cycle last_write_done;
    HostPool *pool; /* of its tables, L2's and DRAM's */
} Crossbar;

Crossbar *crossbar_new(const Gpu *gpu, Clock *clock);
void crossbar_free(Crossbar *crossbar);

/* Makes all GPCs take their turns at L2, and their entries for pending reads, from the first partition's. */
void crossbar_pool_reads(Crossbar *crossbar);

/* The traffic since the last call, beside what the tensor cores did meanwhile. */
Activity crossbar_take_activity(Crossbar *crossbar, Cycle now, double tensor_load);

/* By the SMs so far, whether or not their reads were merged. Local memory is no input. */
static inline uint64_t input_bytes_asked_for(const Crossbar *crossbar)
{
    return crossbar->l2->read_bytes + crossbar->copied_bytes - crossbar->local_bytes;
}

/* SMs are numbered GPC by GPC. The pairs of SMs are shared out as evenly as they go. */
uint32_t gpc_first_sm(const Gpu *gpu, uint32_t gpc);
uint32_t gpc_of_sm(const Gpu *gpu, uint32_t sm);

/* A request takes a credit, which comes back when L2 admits it. That shares a busy port out evenly. */
typedef struct {
    Queue credits;
    double free_at; /* cycles */
} PortLane;

typedef struct {
    Crossbar *crossbar;
    GpcPort *gpc;
    PortLane reads, writes;
} SmPort;

SmPort port_for(HostPool *pool, Crossbar *crossbar, uint32_t gpc);

typedef struct {
    double sent; /* when the request had left the SM */
    Cycle done;  /* when the reply is back */
} Trip;

/* The places on a line's way to L2. */
typedef struct {
    PendingRead *pending;
    L2Sets *sets;
    Calendar *lane;
} Route;

Route port_route(const SmPort *port, uint64_t line);

/* Tells the host's cache that a read is coming. */
static inline void route_warm_host(Route route)
{
    __builtin_prefetch(route.pending);
    l2_sets_warm_host(route.sets);
}

Trip port_read(SmPort *port, LineRequest request, const Route *route, double now);
Trip port_write(SmPort *port, LineRequest request, double now);
Trip port_atomic(SmPort *port, LineRequest request, double now);

/* When L2 took in a write whose answer is back at `done`. */
Cycle write_admitted_at(const Crossbar *crossbar, Cycle done);

/* For a row of a TMA box that lies outside its tensor. L2's counters show it as one sector. */
Trip port_read_zeros(SmPort *port, uint32_t bytes, double now);
