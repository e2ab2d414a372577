/* The groups that a warp commits its cp.async, bulk copies or wgmmas in, and later waits on.
 * A group is known by a mark that never falls: the cycle at which it completes, or a count of copies. */
#pragma once

#include "config/warmer.h"
#include "models/gpu.h"

enum { REMEMBERED_GROUPS = 32 };

typedef struct {
    uint64_t open; /* of everything so far, committed or not */
    uint32_t committed;
    uint32_t halvings; /* of the ring that is used, which keeps it within few lines of the host's cache */
    uint64_t marks[REMEMBERED_GROUPS];
} AsyncGroups;

/* The halvings that still let a wait leave this many groups pending. */
static inline uint32_t groups_halvings_for(uint32_t most_pending)
{
    uint32_t halvings = 0;
    while ((uint32_t)REMEMBERED_GROUPS >> (halvings + 1) > most_pending)
        halvings++;
    return halvings;
}

static inline void groups_reset(AsyncGroups *groups, uint32_t halvings)
{
    groups->open = groups->committed = 0;
    groups->halvings = halvings;
}

static inline uint32_t groups_place(const AsyncGroups *groups, uint32_t number)
{
    return number & (REMEMBERED_GROUPS - 1U) >> groups->halvings;
}

static inline void groups_warm_host(Warmer *warmer, const AsyncGroups *groups, uint32_t halvings)
{
    warm_soon(warmer, groups, offsetof(AsyncGroups, marks) + (sizeof groups->marks >> halvings));
}

static inline void groups_add(AsyncGroups *groups, uint64_t mark)
{
    groups->open = MAX(groups->open, mark);
}

static inline void groups_commit(AsyncGroups *groups)
{
    groups->marks[groups_place(groups, groups->committed++)] = groups->open;
}

/* The mark to be reached for at most `pending` groups to be left. */
static inline uint64_t groups_awaited(const AsyncGroups *groups, uint32_t pending)
{
    const uint32_t newer = MIN(pending, REMEMBERED_GROUPS - 1);
    return groups->committed > pending ? groups->marks[groups_place(groups, groups->committed - 1 - newer)]
                                       : 0;
}
