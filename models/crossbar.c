#include "models/crossbar.h"

#include "models/access.h"

enum { TPC_SMS = 2 };

Crossbar *crossbar_new(const Gpu *gpu, Clock *clock)
{
    const CrossbarSpec *spec = &gpu->crossbar;
    Crossbar *crossbar = g_new(Crossbar, 1);
    *crossbar = (Crossbar){ spec,
                            clock,
                            l2_new(gpu),
                            g_new0(GpcPort, gpu->chip.gpcs),
                            SECTOR_BYTES / spec->read_bytes_per_cycle,
                            SECTOR_BYTES / spec->write_bytes_per_cycle,
                            (float)(SECTOR_BYTES / spec->gpc_read_bytes_per_tick),
                            (float)(SECTOR_BYTES / spec->gpc_write_bytes_per_tick),
                            0,
                            0 };
    for (uint32_t gpc = 0; gpc < gpu->chip.gpcs; gpc++)
        crossbar->gpcs[gpc].partition = gpc % gpu->l2.partitions;
    return crossbar;
}

void crossbar_free(Crossbar *crossbar)
{
    l2_free(crossbar->l2);
    g_free(crossbar->gpcs);
    g_free(crossbar);
}

uint32_t gpc_first_sm(const Gpu *gpu, uint32_t gpc)
{
    const uint32_t pairs = (uint32_t)divide_up(gpu->chip.sms, TPC_SMS), gpcs = gpu->chip.gpcs;
    return MIN(TPC_SMS * (gpc * (pairs / gpcs) + MIN(gpc, pairs % gpcs)), gpu->chip.sms);
}

uint32_t gpc_of_sm(const Gpu *gpu, uint32_t sm)
{
    uint32_t gpc = 0;
    while (gpc_first_sm(gpu, gpc + 1) <= sm)
        gpc++;
    return gpc;
}

static PendingRead *pending_read(const SmPort *port, uint64_t line)
{
    return &port->gpc->pending[pick_evenly(line, READS_IN_FLIGHT)];
}

void port_warm_host(const SmPort *port, uint64_t line)
{
    __builtin_prefetch(pending_read(port, line));
    l2_warm_host(port->crossbar->l2, port->gpc->partition, line);
}

SmPort port_for(Crossbar *crossbar, uint32_t gpc)
{
    const uint32_t credits = crossbar->spec->credits;
    return (SmPort){
        crossbar, &crossbar->gpcs[gpc], { queue_of_depth(credits), 0 }, { queue_of_depth(credits), 0 }
    };
}

void port_clear(SmPort *port)
{
    queue_clear(&port->reads.credits);
    queue_clear(&port->writes.credits);
}

static double take_lane(PortLane *lane, double now, double duration, const CrossbarSpec *spec)
{
    const double credited = (double)(int64_t)queue_has_room_at(&lane->credits);
    const double start = MAX(MAX(now, credited), lane->free_at);
    lane->free_at = start + MAX(duration, spec->request_interval);
    return start;
}

static void return_credit(PortLane *lane, const Crossbar *crossbar, Ticks at)
{
    queue_push(&lane->credits, (Cycle)(int64_t)MAX(clock_cycle_at(crossbar->clock, at), 0));
}

static Cycle back_at(const Crossbar *crossbar, Ticks leaves_gpc_port)
{
    return (Cycle)(int64_t)(clock_cycle_at(crossbar->clock, leaves_gpc_port) + 0.5) + crossbar->spec->latency;
}

static bool is_open(const PendingRead *read, uint64_t line, Cycle now)
{
    return read->line == (uint32_t)line && (uint32_t)now - read->asked_at + read->window < 2U * read->window;
}

/* How long a read at `now` waits if it joins this one, or 0 if it cannot. SMs run ahead one after another, so
 * the read that is met first may really be the later one; the earlier then takes as long as that one did. */
static uint32_t wait_if_joined(const PendingRead *read, LineRequest request, Cycle now)
{
    const uint32_t duration = read->answered_at - read->asked_at;
    const int32_t lag = (int32_t)((uint32_t)now - read->asked_at);
    const bool joins =
        is_open(read, request.line, now) && !(request.sectors & ~read->sectors) && read->vacancies;
    return joins ? duration - MIN((uint32_t)MAX(lag, 0), duration - 1) : 0;
}

Trip port_read(SmPort *port, LineRequest request, double now)
{
    Crossbar *crossbar = port->crossbar;
    const uint32_t count = sector_count(request.sectors);
    const double start =
        take_lane(&port->reads, now, count * crossbar->read_cycles_per_sector, crossbar->spec);
    const Cycle asked_at = (Cycle)(int64_t)start;
    PendingRead *read = pending_read(port, request.line);
    const uint32_t wait = request.is_multicast ? 0 : wait_if_joined(read, request, asked_at);
    if (wait) {
        read->vacancies--;
        return (Trip){ start, asked_at + wait + crossbar->spec->latency };
    }
    const Ticks asked = clock_ticks_at(crossbar->clock, start);
    const Ticks passed =
        calendar_book(&port->gpc->inwards, asked, (float)count * crossbar->read_ticks_per_sector);
    const Ticks admitted = l2_admit_read(crossbar->l2, port->gpc->partition, request, passed);
    const Ticks found = l2_read(crossbar->l2, port->gpc->partition, request, admitted);
    const Ticks filling = found - admitted - crossbar->l2->spec->latency;
    const double window = (filling + MIN(found - asked - filling, crossbar->spec->merge_window)) *
                          crossbar->clock->cycles_per_tick;
    const Cycle done = back_at(crossbar, found);
    return_credit(&port->reads, crossbar, admitted);
    /* A line has one entry, so a read of its other sectors meanwhile goes alone. */
    if (!is_open(read, request.line, asked_at) || !(request.sectors & ~read->sectors))
        *read = (PendingRead){ (uint32_t)request.line,
                               (uint32_t)asked_at,
                               (uint32_t)(done - crossbar->spec->latency),
                               (uint16_t)CLAMP(window, 0, UINT16_MAX),
                               request.sectors,
                               (uint8_t)((filling >= 1 ? crossbar->spec->merged_miss_readers
                                                       : crossbar->spec->merged_readers) -
                                         1) };
    crossbar->carried_bytes += count * SECTOR_BYTES;
    return (Trip){ start, done };
}

static Trip send(SmPort *port, LineRequest request, double now,
                 Ticks (*serve)(L2 *, uint32_t, LineRequest, Ticks))
{
    Crossbar *crossbar = port->crossbar;
    const L2Spec *l2 = crossbar->l2->spec;
    const uint32_t flits = sector_count(request.sectors) + (request.partial != 0);
    const double start =
        take_lane(&port->writes, now, flits * crossbar->write_cycles_per_sector, crossbar->spec);
    const Ticks asked = clock_ticks_at(crossbar->clock, start);
    const Ticks passed = calendar_book(
        &port->gpc->outwards, asked, l2_write_cost(crossbar->l2, request) * crossbar->write_ticks_per_sector);
    const Ticks served = serve(crossbar->l2, port->gpc->partition, request, passed);

    const Cycle done = back_at(crossbar, served);
    return_credit(&port->writes, crossbar, served - l2->latency - l2->far_latency);
    crossbar->carried_bytes += sector_count(request.sectors) * SECTOR_BYTES;
    crossbar->last_write_done = MAX(crossbar->last_write_done, done);
    return (Trip){ port->writes.free_at, done };
}

Trip port_write(SmPort *port, LineRequest request, double now)
{
    return send(port, request, now, l2_write);
}

Trip port_atomic(SmPort *port, LineRequest request, double now)
{
    return send(port, request, now, l2_atomic);
}
