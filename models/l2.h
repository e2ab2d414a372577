/* The L2: sectored, set-associative, write-back. Each line has a home partition, which alone talks to DRAM;
 * an SM talks to its own partition, which keeps a copy. Data that all SMs read thus has half the room. */
#pragma once

#include "models/dram.h"
#include "models/rest_of_chip.h"

enum { L2_WAYS = 8, MAX_PARTITIONS = 2, ATOMIC_UNITS = 1024 };

/* Eight ways, whatever the hardware has, so that a set is one line of the host's cache. */
typedef struct {
    _Alignas(64) uint32_t tags[L2_WAYS]; /* with the dirty and valid sectors in the low byte */
    uint32_t stamps[L2_WAYS]; /* tick of the last use, doubled; if odd, the tick at which a fill arrives */
} L2Set;

/* Where a line can be. They lie side by side, since a miss looks in both. */
typedef struct {
    L2Set in[MAX_PARTITIONS];
} L2Sets;

typedef struct {
    BusyCalendar reads, writes;
    Calendar link; /* the link carries what comes in from the other partition */
} L2Partition;

typedef struct {
    const L2Spec *spec;
    L2Sets *sets;
    uint32_t set_count;
    uint32_t near_fill_ticks; /* no miss of a read's own is taken to beat a fill that is due sooner */
    float read_ticks_per_sector, write_ticks_per_sector, link_ticks_per_sector;
    Ticks latency, far_latency;
    uint64_t read_bytes;
    uint64_t crossed_bytes; /* that misses brought from the other partition */
    RestOfChip rest;
    Dram dram;
    L2Partition partitions[MAX_PARTITIONS];
    Ticks atomic_free[ATOMIC_UNITS];
} L2;

L2 *l2_for(HostPool *pool, const Gpu *gpu);

/* What is asked of one line. */
typedef struct {
    uint64_t line; /* its address over LINE_BYTES */
    uint8_t sectors;
    uint8_t on_miss;       /* a read: the sectors to fetch if any is missing */
    uint8_t partial;       /* a write: how many of the sectors it does not fill */
    uint8_t repeats;       /* an atomic: most operations on any one address */
    uint8_t other_readers; /* of a multicast, which joins no other read */
} LineRequest;

/* In whole sectors. */
float l2_write_cost(const L2 *l2, LineRequest request);

static inline L2Sets *l2_sets_at(const L2 *l2, uint32_t spread)
{
    return &l2->sets[pick_by(spread, l2->set_count)];
}

/* When the sectors are there, for a read whose turn has come. `sets` are the line's. */
Ticks l2_fetch(L2 *l2, L2Sets *sets, uint32_t partition, LineRequest request, Ticks now);

typedef enum { L2_HAS_IT, L2_AWAITS_IT, L2_MUST_FETCH } L2Finding;

/* A quick way to the same for most reads. `ready` is set if the sectors are on their way. */
L2Finding l2_look_up(const L2 *l2, L2Set *set, LineRequest request, Ticks now, Ticks *ready);

/* Each returns when the reply leaves the partition. */
Ticks l2_write(L2 *l2, uint32_t partition, LineRequest request, Ticks now);
Ticks l2_atomic(L2 *l2, uint32_t partition, LineRequest request, Ticks now);

/* These tell the host's cache what a request will want soon. */
static inline void l2_sets_warm_host(const L2Sets *sets)
{
    for (uint32_t partition = 0; partition < MAX_PARTITIONS; partition++)
        __builtin_prefetch(&sets->in[partition]);
}

static inline void l2_warm_host(const L2 *l2, uint64_t line)
{
    l2_sets_warm_host(l2_sets_at(l2, spread_of(line)));
}
