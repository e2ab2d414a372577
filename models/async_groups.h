/* The groups that a warp commits its cp.async, bulk copies or wgmmas in, and later waits on.
 * A group is known by a mark that never falls: the cycle at which it completes, or a count of copies. */
#pragma once

#include "models/gpu.h"

enum { REMEMBERED_GROUPS = 32 };

typedef struct {
    uint64_t open; /* of everything so far, committed or not */
    uint64_t committed;
    uint64_t marks[REMEMBERED_GROUPS];
} AsyncGroups;

static inline void groups_reset(AsyncGroups *groups)
{
    groups->open = groups->committed = 0;
}

static inline void groups_add(AsyncGroups *groups, uint64_t mark)
{
    groups->open = MAX(groups->open, mark);
}

static inline void groups_commit(AsyncGroups *groups)
{
    groups->marks[groups->committed++ % REMEMBERED_GROUPS] = groups->open;
}

/* The mark to be reached for at most `pending` groups to be left. */
static inline uint64_t groups_awaited(const AsyncGroups *groups, uint32_t pending)
{
    const uint64_t newer = MIN(pending, REMEMBERED_GROUPS - 1);
    return groups->committed > pending ? groups->marks[(groups->committed - 1 - newer) % REMEMBERED_GROUPS]
                                       : 0;
}
