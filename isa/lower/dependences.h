/* Which instructions of a block must follow which, and by how long. */
#pragma once

#include "isa/lower/passes.h"

typedef struct {
    uint32_t to, latency;
} Edge;

typedef struct {
    Instr *instr;
    Cost cost;
    GArray *edges; /* of Edge, to later nodes */
    uint32_t predecessors;
} Node;

/* A node for each instruction, in order. `asynchronous` flags the registers that some wgmma uses. */
GArray *dependences_of(const Kernel *kernel, const Block *block, const bool *asynchronous, const Gpu *gpu);
