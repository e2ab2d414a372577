/* A stretch of memory whose bytes may each be known or not. Only pages that were written take room. */
#pragma once

#include "isa/launch/buffer.h"
#include "models/access.h"

typedef struct Page Page;

typedef struct {
    uint64_t start, size;
    const Buffer *buffer;   /* what it first holds: a buffer's contents, */
    const uint8_t *initial; /* or these bytes, or with neither nothing known */
    uint64_t zeroed;        /* but for this many zeros at its start */
    Page *pages;            /* null until something is written */
    GArray *promises;       /* of writes that are put off; null until there is one */
} Region;

/* Forgets all that was written. */
void region_reset(Region *region);

static inline bool region_holds(const Region *region, uint64_t address, uint64_t size)
{
    return address - region->start <= region->size && size <= region->size - (address - region->start);
}

/* The rest take addresses that the region holds. Reading is false unless every byte is known. */
bool region_read(Region *region, uint64_t address, uint64_t size, void *out);
void region_write(Region *region, uint64_t address, uint64_t size, const void *bytes);
void region_forget(Region *region, uint64_t address, uint64_t size);
void region_copy(Region *to, uint64_t to_address, Region *from, uint64_t from_address, uint64_t size);

/* Forgets what the lanes touch, all of which lies in the range. */
void region_forget_lanes(Region *region, uint64_t address, uint64_t size, const WarpAccess *access);

/* Overwrites a range by calling `write` with a copy of `what`, but only once some of the range is read or a
 * part of it overwritten. Most tiles are overwritten whole before any of their values has mattered. */
typedef void RegionWriter(Region *region, void *what);
void region_promise(Region *region, uint64_t address, uint64_t size, RegionWriter *write, const void *what,
                    size_t what_bytes);

/* If false, no byte in the range is known. */
bool region_may_know(const Region *region, uint64_t address, uint64_t size);
