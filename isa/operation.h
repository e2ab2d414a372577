/* The boundary between a front end and the timing core. An Operation is what is fixed about one machine
 * instruction; a Request is what one issue of it asks of the hardware. Neither speaks of PTX. */
#pragma once

#include "isa/details.h"
#include "isa/launch/tensor_map.h"
#include "models/access.h"
#include "models/mbarrier.h"
#include "models/tensor_core.h"

typedef enum {
#define ACTION(name, ...) ACTION_##name,
#include "isa/actions.def"
    ACTION_COUNT,
    FIRST_REQUESTING_ACTION = ACTION_collective,
    FIRST_GROUPED_ACTION = ACTION_async_copy, /* these start, commit or await work that completes in groups */
    LAST_GROUPED_ACTION = ACTION_wgmma_wait,
} Action;

/* Counter 0 is never awaited. One serves all mbarrier tests, because a warp has one open at a time, and one
 * runs out when every store and cp.async has read its registers. */
enum { DEPENDENCE_COUNTERS = 64, NO_COUNTER = 0, MBARRIER_COUNTER = 1, OPERANDS_COUNTER = 2 };

enum { INSTRUCTION_BYTES = 16, NAMED_BARRIERS = 16 };

/* What can keep an operation from issuing as soon as the stall count before it says, apart from its pipe,
 * the register file and other warps. */
enum {
    SNAG_WAITS = 1, /* for a dependence counter, or for its stretch of code */
    SNAG_APART = 2, /* it starts a run, makes a request, or is a special function */
    SNAG_HOLDS = 4, /* its warp may be held for more than counters */
};

/* The front end's own form of an instruction. */
typedef struct Instr Instr;

typedef struct {
    const Instr *instr;  /* what the stepper runs for it or, if nothing, the next that it does run */
    uint64_t waits;      /* dependence counters that must have run out before it issues */
    uint8_t action;      /* Action */
    uint8_t pipe;        /* Pipe */
    uint8_t counter;     /* the one that its own result holds up */
    uint8_t reads;       /* register-file reads */
    uint8_t fresh_reads; /* those left when it follows its predecessor at once and hits the reuse cache */
    uint8_t mma_reads;   /* what an mma takes of the register file instead */
    bool ends_run;       /* its successor is not simply the next in the array: ask the stepper */
    bool polls;          /* it is in a loop that does nothing but wait for a change */
    bool is_sole_poll;   /* and that loop is one block, in which this test is all that could change */
    bool loop_is_innermost;
    bool only_times_shared_load; /* it has no guard, and what it reads from the block's own memory steers
                                    nothing */
    uint8_t snags;               /* SNAG_ flags */
    uint16_t stall;              /* cycles before the warp may issue again, as ptxas sets them */
    uint16_t interval;           /* cycles for which it holds its pipe */
    uint16_t latency;            /* of a COUNTED result that needs no Request */
    uint16_t shared_bytes;       /* operands that a wgmma reads */
    uint16_t refusal;            /* cycles of its interval in which the pipe takes no other work */
    uint32_t number;             /* its place in the array */
    uint32_t fetch;     /* if it may be the first of its stretch of code to run: that stretch, from 1 */
    double tensor_load; /* its tensor cycles, weighted by the power that they draw */
    uint32_t tensor_cycles;
    uint32_t flops;
    uint32_t line; /* in the front end's text */
    uint32_t loop; /* the innermost loop that it is in, counted from 1; polling loops do not count */
} Operation;

typedef enum {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_SHARED,  /* of this block */
    SPACE_CLUSTER, /* shared memory of any block in the cluster */
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_PARAMETER,
} Space;

/* In a request's addresses the parameters fill one bank of this size, and constant memory follows. */
enum { CONSTANT_BANK_BYTES = 64 * KIB };

typedef enum { FENCE_LOCAL, FENCE_BLOCK, FENCE_DEVICE, FENCE_TENSOR_MAP } FenceScope;

typedef enum { REDUCE_NONE, REDUCE_COUNT, REDUCE_ALL, REDUCE_ANY } BarrierReduction;

typedef struct {
    uint32_t rank;    /* of the block that holds the barrier */
    uint32_t address; /* in its shared memory */
    uint32_t parity;  /* tests only */
    MbarrierChange change;
} MbarrierRequest;

/* Some columns of tensor memory, in those sixteens of its 128 lanes that `lane_groups` has a bit for. */
typedef struct {
    uint16_t first, count;
    uint8_t lane_groups;
    bool is_written; /* otherwise only read */
} TensorSpan;

/* An MMA has its accumulator, and may have A, a sparse A's metadata, and two matrices of scale factors. */
enum { MAX_TENSOR_SPANS = 5 };

/* What a tcgen05 operation touches. It is the same in each block of `ranks`: the warp's own, or its pair. */
typedef struct {
    uint32_t ranks;
    uint32_t span_count, shared_count;
    TensorSpan spans[MAX_TENSOR_SPANS];
    Box shared[2];      /* the operands read from shared memory, widened to whole rows of their swizzle */
    MatrixWork product; /* of an MMA: what one block's SM does of it */
    uint32_t bytes;     /* that a load, store or copy moves */
    bool awaits_stores; /* a wait is for the warp's stores, or else for its loads */
} TensorRequest;

enum { CANCEL_REPLY_BYTES = 16 };

/* Which part of which tensor a copy names, before it is clipped to the tensor. */
typedef struct {
    TensorLayout layout;
    int32_t corner[MAX_TENSOR_RANK];
} NamedTile;

/* Only the members that the action uses are set. */
typedef struct {
    uint32_t lanes; /* 0 when the instruction is predicated off */

    Space space; /* never generic; SPACE_CLUSTER only for another block's memory */
    WarpAccess access;
    WarpAccess shared_side; /* where cp.async writes */
    bool bypasses_l1;
    bool is_matrix;          /* ldmatrix and stmatrix move one row to a lane, and never pair lanes up */
    uint32_t prefetch_bytes; /* least that an L2 miss fetches */

    uint32_t
        count; /* groups left pending, threads at a barrier (0: all), registers, columns, or nanoseconds */
    uint32_t barrier;
    BarrierReduction reduction;
    uint32_t votes;
    FenceScope scope;
    bool suspends;     /* a test that may sleep */
    bool waits_alone;  /* nothing else in the warp could run while it does */
    bool wants_answer; /* call stepper_answer with the barrier's state */
    bool was_counted;  /* the barrier's count already allows for this cp.async arrival */

    /* Where an allocation's address is written in shared memory, or a cancellation's reply: that in each
     * block whose mbarrier it completes. */
    uint32_t reply_address;
    TensorRequest tensor;

    uint32_t mbarrier_count, copy_count;
    MbarrierRequest mbarriers[WARP_SIZE];
    BulkCopy copies[WARP_SIZE];
    NamedTile tiles[WARP_SIZE]; /* of each copy that has a tensor map */
    Details details;            /* only if the Program was made with them */
} Request;
