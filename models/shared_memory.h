/* The bandwidth of an SM's shared memory and L1 data array. wgmma takes what it needs for its operands first;
 * loads, stores and the TMA engine have what is left. */
#pragma once

#include "models/gpu.h"

typedef struct {
    double cycles_per_wavefront, cycles_per_fill_byte;
    double free_at;
    double wgmma_until; /* and until then, the share that is left for others: */
    double spare;
    uint64_t wavefronts;
} SharedPort;

SharedPort shared_port_for(const Gpu *gpu);

/* Serves wavefronts in order of arrival, and returns when the last is through. */
double shared_port_serve(SharedPort *port, double now, uint32_t wavefronts);

/* How long they would take at `now` with nothing queued. */
double shared_port_duration(const SharedPort *port, double now, uint32_t wavefronts);

/* Holds up the loads and stores behind something that passes through their pipe but not through the banks. */
void shared_port_occupy(SharedPort *port, double now, double cycles);

/* Takes the room for data that the TMA engine writes. */
void shared_port_fill(SharedPort *port, double now, uint32_t bytes);

/* One warp's wgmma, which reads `bytes` over the `cycles` up to `end`, in step with the rest of its
 * warpgroup. */
void shared_port_feed_wgmma(SharedPort *port, Cycle end, uint32_t cycles, uint32_t bytes);
