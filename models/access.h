/* What a warp or the TMA engine asks of memory. */
#pragma once

#include "models/gpu.h"

/* Lane i touches `bytes` bytes at base + offsets[i]. */
typedef struct {
    uint64_t base;
    const int64_t *offsets;
    uint64_t pattern; /* equal patterns mean equal offsets, so what follows from them can be remembered */
    uint32_t lanes;   /* the lanes that take part */
    uint32_t bytes;
} WarpAccess;

enum { BOX_AXES = 4 };

/* Rows of contiguous bytes, repeated along up to four axes. */
typedef struct {
    uint64_t address;
    uint32_t row_bytes;
    uint32_t counts[BOX_AXES];
    uint64_t strides[BOX_AXES];
} Box;

static inline uint32_t box_rows(const Box *box)
{
    return box->row_bytes ? box->counts[0] * box->counts[1] * box->counts[2] * box->counts[3] : 0;
}

static inline uint64_t box_row_address(const Box *box, uint32_t row)
{
    uint64_t address = box->address;
    uint32_t axis = 0;
    for (; axis < BOX_AXES - 1 && row >= box->counts[axis] && box->counts[axis]; row /= box->counts[axis++])
        address += row % box->counts[axis] * box->strides[axis];
    return address + row * box->strides[axis];
}

/* From its first byte to the end of its last row. */
static inline uint64_t box_span(const Box *box)
{
    uint64_t span = box->row_bytes;
    for (uint32_t axis = 0; axis < BOX_AXES; axis++)
        span += (box->counts[axis] - 1) * box->strides[axis];
    return box_rows(box) ? span : 0;
}

typedef enum { BULK_LOAD, BULK_STORE, BULK_REDUCE, BULK_PREFETCH, BULK_SHARED_TO_SHARED } BulkKind;

typedef enum { SIGNAL_RECEIVER, SIGNAL_EVEN_OF_PAIR, SIGNAL_ODD_OF_PAIR } BulkSignal;

typedef struct {
    BulkKind kind;
    Box box;                  /* the part in global memory that lies within the tensor */
    uint32_t bytes;           /* of the whole box, which is what an mbarrier is told */
    uint32_t promotion_bytes; /* least that an L2 miss fetches */
    uint32_t barrier;         /* shared address of the mbarrier, in every receiving block */
    uint32_t receivers;       /* a bit for each block of the cluster that gets the data */
    uint32_t shared_source;   /* where its `bytes` lie in the issuing block, if they are read there */
    uint32_t shared_target;   /* and where they go in every receiving block */
    BulkSignal signal;
    uint32_t rows_clipped; /* those that lie outside the tensor */
} BulkCopy;

/* The block whose mbarrier is told when a receiver has its data. */
static inline uint32_t bulk_copy_signals(const BulkCopy *copy, uint32_t receiver)
{
    return copy->signal == SIGNAL_RECEIVER ? receiver
                                           : (receiver & ~1U) | (copy->signal == SIGNAL_ODD_OF_PAIR);
}

/* The sectors of a line that bytes `first` to `last` of it lie in. */
static inline uint32_t sectors_spanning(uint32_t first, uint32_t last)
{
    return (2U << last / SECTOR_BYTES) - (1U << first / SECTOR_BYTES);
}

static inline uint32_t sector_count(uint32_t sectors)
{
    return (uint32_t)(UINT64_C(0x4332322132212110) >> 4 * sectors) & 15;
}

/* For each set of a line's sectors, four bits: those that lie in the same aligned bytes as any of them. */
typedef uint64_t Widening;

static inline Widening widening_to(uint32_t bytes)
{
    return bytes >= LINE_BYTES    ? UINT64_C(0xfffffffffffffff0)
           : bytes > SECTOR_BYTES ? UINT64_C(0xfffcfffcfffc3330)
                                  : UINT64_C(0xfedcba9876543210);
}

static inline uint32_t widen_sectors(uint32_t sectors, Widening widening)
{
    return (uint32_t)(widening >> LINE_SECTORS * sectors) & 15;
}

/* One of `count` queues, with no regard for what its neighbours pick, so that a burst loads them unevenly. */
static inline uint32_t pick_at_random(uint64_t key, uint32_t count)
{
    return pick_by((uint32_t)(mix_bits(key) >> 32), count);
}

/* Any run of lines is spread evenly, and the scrambled start of each run keeps power-of-two strides from
 * piling up, as the hardware's own hash does. */
static inline uint32_t spread_of(uint64_t line)
{
    return spread_quickly(line ^ (line >> 5 & 0xfff));
}

/* One of `count` sets or channels. */
static inline uint32_t pick_evenly(uint64_t line, uint32_t count)
{
    return pick_by(spread_of(line), count);
}
