#include "models/crossbar.h"

#include "models/access.h"
#include "models/jitter.h"

/* A read can be joined only while it has an entry, and those last the less the faster new reads come. */
static void age_mergers(Crossbar *crossbar, Ticks now)
{
    enum { RATE_MEMORY_TICKS = 300 }; /* about as long as an entry lasts on a busy chip */
    const Ticks elapsed = now - crossbar->aged_at;
    crossbar->aged_at = now;
    for (Merger *merger = crossbar->mergers; merger < crossbar->mergers + MAX_PARTITIONS; merger++) {
        merger->rate += (merger->reads - merger->rate * elapsed) / (elapsed + RATE_MEMORY_TICKS);
        merger->lifetime = crossbar->spec.merge_entries / MAX(merger->rate, 1e-3);
        merger->reads = 0;
    }
}

static ReadCost cost_of_read(const CrossbarSpec *spec, uint32_t sectors)
{
    return (ReadCost){ MAX(sectors * (SECTOR_BYTES / spec->read_bytes_per_cycle), spec->request_interval),
                       (float)sectors *
                           (float)(SECTOR_BYTES * spec->gpc_lanes / spec->gpc_read_bytes_per_tick),
                       (float)sectors * (float)(SECTOR_BYTES / spec->gpc_copy_bytes_per_tick) };
}

Crossbar *crossbar_new(const Gpu *gpu, Clock *clock)
{
    const CrossbarSpec *spec = &gpu->crossbar;
    const uint32_t gpcs = gpu->chip.gpcs;
    Crossbar *crossbar = g_new(Crossbar, 1);
    *crossbar = (Crossbar){ *spec,
                            clock,
                            l2_new(gpu),
                            host_table_new(gpcs * (sizeof(GpcPort) + spec->gpc_lanes * sizeof(Calendar))),
                            gpu->jitter.cycles ? &gpu->jitter : NULL,
                            .write_cycles_per_sector = SECTOR_BYTES / spec->write_bytes_per_cycle,
                            .write_ticks_per_sector = (float)(SECTOR_BYTES / spec->gpc_write_bytes_per_tick),
                            .merge_slack = spec->merge_slack,
                            .merge_window = spec->merge_window };
    for (uint32_t sectors = 0; sectors <= LINE_SECTORS; sectors++)
        crossbar->read_costs[sectors] = cost_of_read(spec, sectors);
    Calendar *lanes = (Calendar *)&crossbar->gpcs[gpcs];
    for (uint32_t gpc = 0; gpc < gpcs; gpc++) {
        crossbar->gpcs[gpc].partition = gpc % gpu->l2.partitions;
        crossbar->gpcs[gpc].inwards = &lanes[gpc * spec->gpc_lanes];
    }
    age_mergers(crossbar, clock->ticks);
    return crossbar;
}

void crossbar_free(Crossbar *crossbar)
{
    l2_free(crossbar->l2);
    host_table_free(crossbar->gpcs);
    g_free(crossbar);
}

Activity crossbar_take_activity(Crossbar *crossbar, Cycle now, double tensor_load)
{
    const L2 *l2 = crossbar->l2;
    age_mergers(crossbar, clock_ticks_at(crossbar->clock, (double)now));
    const Activity before = crossbar->taken;
    const Activity total = crossbar->taken =
        (Activity){ 0, l2->read_bytes + crossbar->written_bytes, crossbar->copied_bytes,
                    l2->dram.read_bytes + l2->dram.written_bytes };
    return (Activity){ tensor_load, total.l2_bytes - before.l2_bytes,
                       total.copied_bytes - before.copied_bytes, total.dram_bytes - before.dram_bytes };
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
    const uint32_t credits = crossbar->spec.credits;
    return (SmPort){
        crossbar, &crossbar->gpcs[gpc], { queue_of_depth(credits), 0 }, { queue_of_depth(credits), 0 }
    };
}

void port_clear(SmPort *port)
{
    queue_clear(&port->reads.credits);
    queue_clear(&port->writes.credits);
}

static double take_lane(PortLane *lane, double now, double duration)
{
    const double start = MAX(now, MAX(cycle_as_real(queue_has_room_at(&lane->credits)), lane->free_at));
    lane->free_at = start + duration;
    return start;
}

static void return_credit(PortLane *lane, const Crossbar *crossbar, Ticks at)
{
    deep_queue_push(&lane->credits, cycle_below(MAX(clock_cycle_at(crossbar->clock, at), 0)));
}

static Cycle back_at(const Crossbar *crossbar, Ticks leaves_gpc_port)
{
    return cycle_nearest(clock_cycle_at(crossbar->clock, leaves_gpc_port)) + crossbar->spec.latency;
}

/* Of a read that is for the same line. */
static bool can_join(const PendingRead *read, LineRequest request, Cycle now)
{
    return (uint32_t)now - read->asked_at + read->window < 2U * read->window && read->vacancies &&
           !(request.sectors & ~read->sectors) && !request.goes_alone;
}

/* How long a read at `now` waits if it joins this one. SMs run ahead one after another, so the read that is
 * met first may really be the later one; the earlier then takes as long as that one did. */
static uint32_t wait_if_joined(const PendingRead *read, Cycle now)
{
    const uint32_t duration = read->answered_at - read->asked_at;
    const int32_t lag = (int32_t)((uint32_t)now - read->asked_at);
    return duration - MIN((uint32_t)MAX(lag, 0), duration - 1);
}

/* A line has one entry. While reads of different sectors of it are pending, none can be joined. */
static bool clashes(const PendingRead *read, LineRequest request, Cycle now)
{
    return request.sectors & ~read->sectors && (int32_t)(read->answered_at - (uint32_t)now) > 0;
}

/* When the reply leaves for the GPC. L2 looks the line up at once, however many replies wait for the port. */
static Ticks answer_read(SmPort *port, LineRequest request, Ticks asked, bool *misses)
{
    Crossbar *crossbar = port->crossbar;
    L2 *l2 = crossbar->l2;
    Calendar *lane = &port->gpc->inwards[pick_evenly(request.line, crossbar->spec.gpc_lanes)];
    calendar_warm_host(lane, asked);
    const Ticks admitted = l2_admit_read(l2, port->gpc->partition, request, asked);
    const Ticks ready = l2_read(l2, port->gpc->partition, request, admitted) - l2->latency;
    const Ticks passed =
        calendar_book(lane, ready, crossbar->read_costs[sector_count(request.sectors)].gpc_ticks);
    return_credit(&port->reads, crossbar, passed - (ready - admitted));
    *misses = ready >= admitted + 1;
    return passed + l2->latency;
}

/* When copies of a reply, for readers who share it, have had their turn within the GPC. */
static Cycle copies_back_at(SmPort *port, uint32_t sectors, float duration, Ticks asked)
{
    port->crossbar->copied_bytes += sectors * SECTOR_BYTES;
    return back_at(port->crossbar, calendar_book(&port->gpc->copies, asked, duration));
}

RARE static Cycle multicast_back_at(SmPort *port, uint32_t sectors, Ticks asked)
{
    return copies_back_at(port, sectors, (float)sectors * port->crossbar->read_costs[1].copy_ticks, asked);
}

/* The cycles for which a read can be joined. */
static uint16_t merge_window(const SmPort *port, Ticks held_up, bool misses)
{
    const Crossbar *crossbar = port->crossbar;
    const Ticks open = crossbar->merge_slack + (misses ? held_up : MIN(held_up, crossbar->merge_window));
    const int64_t cycles = (int64_t)(MIN(open, crossbar->mergers[port->gpc->partition].lifetime) *
                                     crossbar->clock->cycles_per_tick);
    return (uint16_t)MIN(cycles, UINT16_MAX);
}

static Trip steady_read(SmPort *port, LineRequest request, double now)
{
    Crossbar *crossbar = port->crossbar;
    const CrossbarSpec *spec = &crossbar->spec;
    const uint32_t count = sector_count(request.sectors);
    const double start = take_lane(&port->reads, now, crossbar->read_costs[count].sm_cycles);
    const Cycle asked_at = cycle_below(start);
    const Ticks asked = clock_ticks_at(crossbar->clock, start);
    PendingRead *read = pending_read(port, request.line);
    const bool is_pending = read->line == (uint32_t)request.line;
    const uint32_t wait =
        is_pending && can_join(read, request, asked_at) ? wait_if_joined(read, asked_at) : 0;
    if (wait) {
        read->vacancies--;
        const Cycle copied = copies_back_at(port, count, crossbar->read_costs[count].copy_ticks, asked);
        return (Trip){ start, MAX(asked_at + wait + spec->latency, copied) };
    }
    const bool is_closed = is_pending && clashes(read, request, asked_at);
    bool misses = false;
    const Ticks answered = answer_read(port, request, asked, &misses);
    const Cycle done = back_at(crossbar, answered);
    const uint32_t readers = is_closed ? 1 : misses ? spec->merged_miss_readers : spec->merged_readers;
    *read = (PendingRead){ (uint32_t)request.line,
                           (uint32_t)asked_at,
                           (uint32_t)(done - spec->latency),
                           merge_window(port, answered - asked - crossbar->l2->latency, misses),
                           request.sectors,
                           (uint8_t)(readers - 1) };
    crossbar->mergers[port->gpc->partition].reads++;
    const Cycle copied =
        G_UNLIKELY(request.other_readers) ? multicast_back_at(port, count * request.other_readers, asked) : 0;
    return (Trip){ start, MAX(done, copied) };
}

Trip port_read(SmPort *port, LineRequest request, double now)
{
    const Crossbar *crossbar = port->crossbar;
    Trip trip = steady_read(port, request, now);
    if (G_UNLIKELY(crossbar->jitter))
        trip.done +=
            jitter_delay(crossbar->jitter, (uint32_t)(port->gpc - crossbar->gpcs), cycle_below(trip.sent));
    return trip;
}

static Trip send(SmPort *port, LineRequest request, double now,
                 Ticks (*serve)(L2 *, uint32_t, LineRequest, Ticks))
{
    Crossbar *crossbar = port->crossbar;
    const L2 *l2 = crossbar->l2;
    const uint32_t flits = sector_count(request.sectors) + (request.partial != 0);
    const double start = take_lane(
        &port->writes, now, MAX(flits * crossbar->write_cycles_per_sector, crossbar->spec.request_interval));
    const Ticks asked = clock_ticks_at(crossbar->clock, start);
    const Ticks passed = calendar_book(
        &port->gpc->outwards, asked, l2_write_cost(crossbar->l2, request) * crossbar->write_ticks_per_sector);
    const Ticks served = serve(crossbar->l2, port->gpc->partition, request, passed);

    const Cycle done = back_at(crossbar, served);
    return_credit(&port->writes, crossbar, served - l2->latency - l2->far_latency);
    crossbar->written_bytes += sector_count(request.sectors) * SECTOR_BYTES;
    crossbar->last_write_done = MAX(crossbar->last_write_done, done);
    return (Trip){ port->writes.free_at, done };
}

Trip port_write(SmPort *port, LineRequest request, double now)
{
    return send(port, request, now, l2_write);
}

RARE Trip port_atomic(SmPort *port, LineRequest request, double now)
{
    return send(port, request, now, l2_atomic);
}
