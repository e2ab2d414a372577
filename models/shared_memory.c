#include "models/shared_memory.h"

/* Even a wgmma that wants all the bandwidth lets about one access in fifty through. */
static const double least_spare = 0.02;

SharedPort shared_port_for(const Gpu *gpu)
{
    return (SharedPort){ (double)LINE_BYTES / gpu->shared.bytes_per_cycle,
                         1.0 / gpu->shared.fill_bytes_per_cycle, .spare = 1 };
}

static double time_for(const SharedPort *port, double now, double cycles)
{
    if (now >= port->wgmma_until)
        return cycles;
    const double meanwhile = (port->wgmma_until - now) * port->spare;
    return cycles <= meanwhile ? cycles / port->spare : port->wgmma_until - now + cycles - meanwhile;
}

double shared_port_duration(const SharedPort *port, double now, uint32_t wavefronts)
{
    return time_for(port, now, wavefronts * port->cycles_per_wavefront);
}

double shared_port_serve(SharedPort *port, double now, uint32_t wavefronts)
{
    const double start = MAX(now, port->free_at);
    return port->free_at = start + shared_port_duration(port, start, wavefronts);
}

void shared_port_occupy(SharedPort *port, double now, double cycles)
{
    port->free_at = MAX(now, port->free_at) + cycles;
}

void shared_port_fill(SharedPort *port, double now, uint32_t bytes)
{
    shared_port_occupy(port, now, bytes * port->cycles_per_fill_byte);
}

void shared_port_feed_wgmma(SharedPort *port, Cycle end, uint32_t cycles, uint32_t bytes)
{
    const double needed = (double)(bytes * WARPGROUP_WARPS) / LINE_BYTES * port->cycles_per_wavefront;
    port->wgmma_until = MAX(port->wgmma_until, (double)end);
    port->spare = MAX(1 - needed / cycles, least_spare);
    port->wavefronts += bytes / LINE_BYTES;
}
