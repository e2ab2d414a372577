/* Follows what one warp does while a unit idles. If that warp ends the idle spell, this says why it lasted.
 */
#pragma once

#include "sim/observer.h"
#include "sim/observers/account.h"
#include "sim/observers/series.h"

enum { TRACKED_BARRIERS = 32 };

/* What the warps in one of an SM's places for a block share. It starts as zeros. */
typedef struct {
    Cycle vacated_at;
    Cycle stored_at;                      /* in global memory */
    Cycle blocked_until[WARPGROUP_WARPS]; /* by place in a warpgroup: the end of the latest wait for MMAs */
    Cycle freed_at[TRACKED_BARRIERS];     /* by full barrier: when its loader last got an empty stage */
} Place;

/* What a warp has done since its last MMA. */
typedef struct {
    bool loaded, wrote, computed;
} Stretch;

/* The rest starts as zeros. */
typedef struct {
    Place *place;
    Cycle started_at;
    uint32_t test_latency; /* a test of an mbarrier can take this long, behind others, with the data there */

    Stretch stretch;
    Cycle multiplied_at;
    bool has_own_accumulators;  /* its MMAs leave their results in its registers */
    Cycle idle_since;           /* its tensor core's present spell, */
    uint64_t idle[CAUSE_COUNT]; /* what the warp did during it, */
    uint64_t starved;           /* and how much of its wait for data came before a stage was free */
    uint64_t others_blocked;    /* for how much of it the warps that it may wait for were waiting for MMAs */
    Cycle passed_at, starved_until;
} Blame;

void blame_on_request(Blame *blame, const Origin *origin, const Request *request);
void blame_on_mbarrier_pass(Blame *blame, const Origin *test, uint32_t address, Cycle at);

/* What the warp waited for before this issue. */
Cause blame_wait(const Issue *issue);

/* Adds to `cycles`, by Cause, the time from `since` up to the issue, in which its scheduler issued nothing.
 */
void blame_issue_gap(const Blame *blame, const Issue *issue, Cycle since, uint64_t *cycles);

/* For each issue, in turn: the first, then for each MMA that it starts the second, and then the third. */
void blame_watch(Blame *blame, const Issue *issue, Cycle tensor_busy_until);
void blame_idle_spell(const Blame *blame, Cycle length, uint32_t cores, uint64_t *cycles);
void blame_move_on(Blame *blame, const Issue *issue, bool multiplied);
