/* An SM with its resident blocks and warps, as the files of sim/ share it. */
#pragma once

#include "isa/stepper.h"
#include "models/async_groups.h"
#include "models/first_touch.h"
#include "models/lsu.h"
#include "models/named_barrier.h"
#include "models/register_file.h"
#include "models/tma.h"
#include "models/warp_scheduler.h"
#include "sim/events.h"
#include "sim/observers/roles.h"

typedef struct Sm Sm;
typedef struct SubCore SubCore;
typedef struct Cluster Cluster;
typedef struct Ledger Ledger;

enum { MAX_BLOCK_WARPS = 32, MAX_SCHEDULERS = 4, REMEMBERED_STORES = 16 };

/* A scalar core is one more scheduler, with pipes of its own, that warps visit. */
enum { SCALAR_CORE = MAX_SCHEDULERS, SUB_CORES };

/* Until when something holds a warp and, in the low byte, for which Stall: the longest hold is the greatest.
 */
typedef uint64_t Hold;

static inline Hold hold_until(Cycle until, Stall cause)
{
    return until << 8 | cause;
}

static inline Cycle hold_end(Hold hold)
{
    return hold >> 8;
}

/* The open test of an mbarrier. */
typedef struct {
    const Operation *operation;
    MbarrierRequest of;
    Cycle since;
    bool decides; /* its passing is all that the test asks */
    bool sleeps;
} MbarrierWait;

/* What a warp has under way. It is larger than the rest of the warp, and many kernels never touch it. */
typedef struct {
    _Alignas(HOST_LINE_BYTES) AsyncGroups copy_groups, bulk_groups, wgmma_groups;
    Cycle bulk_sent[REMEMBERED_STORES];
} AsyncWork;

/* Here and in the structs below, what most issues touch comes first and lies together: see warming.c. */
typedef struct {
    _Alignas(HOST_LINE_BYTES) const
        Operation *operation; /* the next to issue, or one that has issued and whose answer is awaited */
    Cycle issued_at;          /* the one before */
    Cycle due;                /* when that one's stall count, and any jump after it, are over */
    Hold blocked;
    uint64_t throttle_mark;

    uint8_t cause;    /* Stall: why it is not ready */
    uint8_t slot;     /* its block's */
    uint8_t index;    /* within its block */
    uint8_t branched; /* cycles of that jump; only observers have it cleared */
    uint8_t place;    /* in its scheduler */
    bool is_waiting;  /* for `operation` to finish */
    Stepper *stepper;
    SubCore *core;
    WarpTally *tally;

    Resident *block;
    Cycle shared_through;
    Cycle fenced_at; /* when its last fence is back from shared memory; only arrivals wait for that */
    AsyncWork *async;
    Hold counters[DEPENDENCE_COUNTERS];

    _Alignas(HOST_LINE_BYTES) MbarrierWait wait;
    Cycle stores_sent, stores_done;
    bool has_loaded_in_bulk;
    uint32_t registers, wanted_registers;
    uint32_t cluster_phase;                    /* of the cluster barrier when it last arrived */
    uint32_t wanted_columns, allocating_ranks; /* of a tcgen05.alloc that waits */
    Cycle tensor_loaded, tensor_stored, tensor_work_finished; /* when all its tcgen05 of each kind complete */
    SubCore *home; /* where its registers are, and it returns to from the scalar core */
    uint64_t bulk_finished, bulk_awaited; /* counts of its bulk stores; `bulk_groups.open` were issued */
} Warp;

struct SubCore {
    _Alignas(HOST_LINE_BYTES) ReadPorts ports;
    uint32_t waiting_warps; /* that something outside may wake */
    Cycle issued_at;
    Cycle tensor_free;
    FirstTouch *code; /* the SM's */
    Queue wgmmas;     /* of all its warps, until they end */
    LsuFeeder feeder;
    uint64_t
        pipe_blocked[PIPE_COUNT]; /* cycles for which each has refused work, those booked ahead included */
    Cycle pipe_taken_at[PIPE_COUNT];
    WarpScheduler scheduler;
    Warp *warps[MAX_SM_WARPS];
};

typedef struct {
    uint32_t key; /* its address plus one; 0 for a free entry */
    Mbarrier state;
    bool is_initialized, carries_data, takes_commits;
    uint32_t waiters; /* a bit for each warp */
    Cycle completed_at;
} BlockMbarrier;

typedef struct {
    WarpBarrier state;
    uint32_t threads; /* as the arrivals state it; 0 for all */
    uint32_t waiters;
    BarrierReduction reduction;
} BlockBarrier;

/* A block on an SM. */
struct Resident {
    Sm *sm;
    Cluster *cluster;
    BlockState *state;
    Warp *warps;
    uint32_t slot, live_warps;
    uint64_t serial; /* among its SM's blocks, from 1 */
    Cycle ends_at;   /* it keeps its place until L2 has let its stores in */
    RegisterPool pool;
    uint32_t register_waiters, cluster_waiters, column_waiters;
    BlockMbarrier *mbarriers; /* an open hash table */
    uint32_t mbarrier_count, mbarrier_capacity;
    BlockBarrier barriers[NAMED_BARRIERS];
};

/* Reference-counted: each resident block holds it, and so does everything on its way to one. */
struct Cluster {
    uint32_t size, live_warps;
    WarpBarrier barrier;
    uint32_t phase;
    Cycle released_at;
    BlockState *states;
    Resident blocks[];
};

typedef struct {
    Cycle at;
    uint32_t sm, slot;
} Vacancy;

/* The clusters of a launch, of which those from `next` on have neither started nor been cancelled. */
typedef struct {
    uint64_t next, count;
    const GArray *chosen; /* their numbers in the launch, or null for all */
} ClusterQueue;

static inline uint64_t take_cluster(ClusterQueue *queue)
{
    const uint64_t next = queue->next++;
    return queue->chosen ? g_array_index(queue->chosen, uint64_t, next) : next;
}

typedef struct {
    uint64_t layout; /* see stepper_try_shared_load */
    SharedCost cost;
} PricedLoad;

enum { ISSUE_BATCH = 256 };

/* How sim/fast/ leaves parts of a launch out. Unlike an observer, it may change the run. Any hook may be
 * null. */
typedef struct {
    void *self;
    void (*on_branch)(void *self, Warp *warp); /* the warp has issued one, and has not yet followed it */
    void (*on_dispatch)(void *self);           /* it may shorten Chip.unstarted */
    void (*on_end)(void *self, const Sm *sms);
    bool copies_first_rows; /* of TMA boxes, which is enough where only the instructions matter */
    bool shortens_quantum;  /* by a quarter */
} Sampler;

/* What all the SMs share during one launch. */
typedef struct {
    const Gpu *gpu;
    const Program *program;
    Machine *machine;
    Crossbar *crossbar;
    Coalescer *coalescer;
    uint32_t warps_per_block, blocks_per_sm;
    uint32_t group_halvings; /* see AsyncGroups */
    uint32_t lookahead;      /* least time in which one scheduler can wake another's warp */
    Cycle until;             /* the end of the quantum being run */
    uint64_t
        working_issues;   /* those outside polling loops, and whatever else shows that the kernel is alive */
    const GArray *chosen; /* numbers of the clusters to run, as uint64_t; null leaves that to the options */
    ClusterQueue unstarted;
    uint64_t finished_blocks; /* or cancelled */
    uint64_t tcgen05_cycles;  /* of every tensor core; and below, the work done in them. No Operation tells */
    double tcgen05_flops;
    Cycle last_end;
    GArray *vacancies; /* of Vacancy, since the dispatcher last looked */
    RoleTally *tally;
    PricedLoad *shared_loads; /* the last that each operation made */
    const Observer *observers;
    Ledger *ledger; /* null unless this run is to explain a deadlock */
    Sampler sampler;
    uint32_t observer_count, issue_count;
    Issue issues[ISSUE_BATCH];
    Request request;
    Warmer warmer;
} Chip;

/* Of one SM. */
static inline uint32_t warp_slots(const Chip *chip)
{
    return chip->blocks_per_sm * chip->warps_per_block;
}

/* Calls a hook of each observer. With none, its arguments are not even worked out. */
#define ANNOUNCE(chip, hook, ...)                                                                            \
    do {                                                                                                     \
        for (uint32_t nth = 0; nth < (chip)->observer_count; nth++)                                          \
            if ((chip)->observers[nth].hook)                                                                 \
                (chip)->observers[nth].hook((chip)->observers[nth].self, __VA_ARGS__);                       \
    } while (false)

/* An arrival at any barrier stays behind the warp's own accesses to shared memory. */
static inline Cycle can_arrive_at(const Warp *warp, Cycle now)
{
    return MAX(now, MAX(warp->shared_through, warp->fenced_at));
}

static inline Origin origin_of(const Warp *warp, const Operation *operation, Cycle at)
{
    return (Origin){ warp->block->state, operation, at, warp->slot, warp->index };
}

struct Sm {
    Chip *chip;
    uint32_t id;
    uint32_t resident_blocks;
    double tensor_load;
    uint64_t working_issues; /* in its latest turn: see Chip */
    EventQueue events;
    Cycle barrier_free, test_free, launch_free;
    Warp *warps;      /* for each block slot, its warps */
    AsyncWork *async; /* of each of those */
    FirstTouch code, constants;
    Lsu lsu;
    Tma tma;
    Stepper *steppers[MAX_SM_WARPS]; /* by warp slot */
    Resident *blocks[MAX_SM_WARPS];  /* by block slot */
    SubCore cores[SUB_CORES];
    TensorMemory tensor_memory;
    Cycle active_until; /* and below, for how long before that it had a block */
    uint64_t active_cycles, launched_blocks;
};

/* sm.c */
/* All of the chip's. Their queues and tags come from `pool`, and take about this much for each. */
enum { SM_POOL_BYTES = 64 * KIB };
Sm *sms_new(Chip *chip, HostPool *pool);
void sms_free(Sm *sms);
Cycle sm_next(const Sm *sm);

/* warming.c: lists what this turn and the next two will touch, for the issue loop to read in. */
void warm_turns_to_come(Chip *chip, const Sm *sm, const Sm *next, const Sm *after_next);

/* issue.c */
void sm_run(Sm *sm);
void announce_issues(Chip *chip);

/* readiness.c */

/* Holds the warp after the operation that it is issuing. */
void warp_delay(Warp *warp, Cycle until, Stall cause);

/* The same until warp_resume, for an operation whose end depends on others. */
void warp_suspend(Warp *warp, Stall cause);
void warp_resume(Warp *warp, Cycle at);

/* The operation after one that ends a run or has made a request, with the cost of any jump to it. */
const Operation *warp_follow(Warp *warp, const Operation *done, const Gpu *gpu);

/* Makes the operation the warp's next, and returns when it is ready. The scheduler must then choose again. */
Cycle warp_take_up(SubCore *core, Warp *warp, const Operation *operation);

/* Gives the warp its next operation, or looks again at when it is ready after a counter has changed. */
void warp_begin(Warp *warp, const Operation *operation);
void warp_reconsider(Warp *warp);

/* Makes a pipe refuse work from now until then. */
void block_pipe(SubCore *core, Pipe pipe, Cycle now, Cycle until);

void warp_set_counter(Warp *warp, const Operation *operation, Cycle until, Stall cause);

/* Carries out the request of an operation that has just issued. */
typedef void Performer(Sm *sm, Warp *warp, const Operation *operation, const Request *request, Cycle now);

extern Performer *const performers[ACTION_COUNT];

/* memory.c */
Performer perform_constant, perform_shuffle, perform_load, perform_store, perform_atomic, perform_prefetch,
    perform_async_copy, perform_fence;
/* Makes and performs the request of an operation that `only_times_shared_load`, unless that takes more. */
bool try_shared_load(Sm *sm, Warp *warp, const Operation *operation, Cycle now);
Cycle fence_done_at(const Sm *sm, const Warp *warp, FenceScope scope, Cycle now);

/* asynchronous.c */
Performer perform_commit, perform_wait, perform_wgmma, perform_bulk_copy, perform_async_arrive;
void run_tma(Sm *sm);
void await_bulk_stores(Warp *warp, uint64_t count, Stall cause);

/* tcgen05.c */
Performer perform_tensor_allocate, perform_tensor_free, perform_tensor_access, perform_tensor_wait,
    perform_tensor_work, perform_tensor_commit;
void grant_columns(Sm *sm, Cycle now);

/* mbarriers.c */
Performer perform_mbarrier_init, perform_mbarrier_update, perform_mbarrier_test;
BlockMbarrier *mbarrier_at(Resident *block, uint32_t address);
void post_mbarrier_change(Resident *from, Origin origin, const MbarrierRequest *use, bool brings_data,
                          Cycle at);
void deliver_event(Sm *sm);
void stop_waiting(Warp *warp);

/* barriers.c */
Performer perform_barrier, perform_cluster_arrive, perform_cluster_wait, perform_setmaxnreg;
Performer perform_wgmma_commit;
void release_barriers_after_exit(Resident *block, const Warp *warp, Cycle now);
uint32_t barrier_expects(const Resident *block, const BlockBarrier *barrier);

/* blocks.c */
Performer perform_cancel_launch, perform_hand_over;
void cluster_launch(Chip *chip, Sm *sms, uint64_t index, const Vacancy *places, Cycle at);
void cluster_release(Cluster *cluster);
void warp_exit(Warp *warp, Cycle now);
