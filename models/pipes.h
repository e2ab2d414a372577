/* The pipes that a warp scheduler feeds. Each is a reservation: the cycle at which it next takes work. */
#pragma once

#include "models/gpu.h"

typedef enum {
    PIPE_CONTROL, /* never busy */
    PIPE_ALU,
    PIPE_FMA,
    PIPE_IMAD,
    PIPE_HALF,
    PIPE_DOUBLE,
    PIPE_SPECIAL,
    PIPE_UNIFORM,
    PIPE_TENSOR,
    PIPE_WGMMA, /* this and the next two feed queues, and refuse work only when those are full */
    PIPE_SHARED,
    PIPE_GLOBAL,
    PIPE_COUNT
} Pipe;

typedef struct {
    uint32_t latency;  /* issue to issue of a reader; what a compiler would plan for where it varies */
    uint32_t interval; /* least gap between two instructions entering */
} PipeTiming;

PipeTiming pipe_timing(const Gpu *gpu, Pipe pipe);
