/* The core announces what it issued; observers count. They are handed nothing that they could change. */
#pragma once

#include "isa/operation.h"
#include "sim/result.h"

/* One issue, and every cycle of its warp's life since the one before. The parts are in the order they passed.
 */
typedef struct {
    const Operation *operation;
    Cycle at;
    uint16_t sm;
    uint8_t warp;     /* within its block */
    uint8_t cause;    /* the Stall that `waited` goes to */
    uint32_t stalled; /* on the previous instruction's stall count */
    uint32_t branched;
    uint32_t waited;
    uint32_t throttled; /* on its pipe */
    uint32_t held;      /* on the register file's ports */
    uint32_t passed_over;
} Issue;

/* Issues come in batches, in order for each warp but not between warps. */
typedef struct Observer {
    void (*on_issues)(void *self, const Issue *issues, size_t count);
    void *self;
} Observer;

/* The Stall that `throttled` goes to. */
static inline Stall throttle_of(Pipe pipe)
{
    static const uint8_t stalls[PIPE_COUNT] = {
        [PIPE_CONTROL] = STALL_math_pipe,     [PIPE_ALU] = STALL_math_pipe,
        [PIPE_FMA] = STALL_math_pipe,         [PIPE_IMAD] = STALL_math_pipe,
        [PIPE_HALF] = STALL_math_pipe,        [PIPE_DOUBLE] = STALL_math_pipe,
        [PIPE_SPECIAL] = STALL_special_queue, [PIPE_UNIFORM] = STALL_math_pipe,
        [PIPE_TENSOR] = STALL_tensor_pipe,    [PIPE_WGMMA] = STALL_wgmma_queue,
        [PIPE_SHARED] = STALL_shared_queue,   [PIPE_GLOBAL] = STALL_global_queue,
    };
    return stalls[pipe];
}
