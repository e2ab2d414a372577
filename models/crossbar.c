#include "models/crossbar.h"

#include "models/access.h"
#include "models/jitter.h"

/* A read can be joined only while it has an entry, and those last the less the faster new reads come. */
static void age_mergers(Crossbar *crossbar, Ticks elapsed)
{
    enum { RATE_MEMORY_TICKS = 300 }; /* about as long as an entry lasts on a busy chip */
    for (Merger *merger = crossbar->mergers; merger < crossbar->mergers + MAX_PARTITIONS; merger++) {
        merger->rate += (merger->reads - merger->rate * elapsed) / (elapsed + RATE_MEMORY_TICKS);
        merger->lifetime = crossbar->spec.merge_entries / MAX(merger->rate, 1e-3);
        merger->reads = 0;
    }
}

static void age_loads(Crossbar *crossbar, Ticks now)
{
    age_mergers(crossbar, now - crossbar->aged_at);
    congestion_age(&crossbar->l2->dram.congestion, now - crossbar->aged_at);
    crossbar->aged_at = now;
}

static ReadCost cost_of_read(const CrossbarSpec *spec, const L2 *l2, uint32_t sectors)
{
    return (ReadCost){ MAX(sectors * (SECTOR_BYTES / spec->read_bytes_per_cycle), spec->request_interval),
                       (float)sectors *
                           (float)(SECTOR_BYTES * spec->gpc_lanes / spec->gpc_read_bytes_per_tick),
                       (float)sectors * (float)(SECTOR_BYTES / spec->gpc_copy_bytes_per_tick),
                       (float)sectors * l2->read_ticks_per_sector, sectors * SECTOR_BYTES };
}

Crossbar *crossbar_new(const Gpu *gpu, Clock *clock)
{
    const CrossbarSpec *spec = &gpu->crossbar;
    const uint32_t gpcs = gpu->chip.gpcs;
    const size_t pending_bytes = READS_IN_FLIGHT * sizeof(PendingRead) * gpcs;
    HostPool *pool = host_pool_new(pending_bytes);
    L2 *l2 = l2_for(pool, gpu);
    PendingRead *pending = host_pool_take(pool, pending_bytes);
    Crossbar *crossbar = g_new(Crossbar, 1);
    *crossbar = (Crossbar){ *spec,
                            clock,
                            l2,
                            pending,
                            host_pool_take(pool, gpcs * sizeof(GpcPort)),
                            gpcs,
                            gpu->jitter.cycles ? &gpu->jitter : NULL,
                            .write_cycles_per_sector = SECTOR_BYTES / spec->write_bytes_per_cycle,
                            .write_ticks_per_sector = (float)(SECTOR_BYTES / spec->gpc_write_bytes_per_tick),
                            .merge_slack = spec->merge_slack,
                            .merge_window = spec->merge_window,
                            .pool = pool };
    for (uint32_t sectors = 0; sectors < G_N_ELEMENTS(crossbar->read_costs); sectors++)
        crossbar->read_costs[sectors] = cost_of_read(spec, crossbar->l2, sector_count(sectors));
    for (uint32_t gpc = 0; gpc < gpcs; gpc++) {
        GpcPort *port = &crossbar->gpcs[gpc];
        port->partition = gpc % gpu->l2.partitions;
        port->l2_reads = &crossbar->l2->partitions[port->partition].reads;
        port->merger = &crossbar->mergers[port->partition];
        port->pending = &pending[gpc];
        port->inwards = host_pool_take(pool, spec->gpc_lanes * sizeof(Calendar));
    }
    age_loads(crossbar, clock->ticks);
    return crossbar;
}

void crossbar_free(Crossbar *crossbar)
{
    host_pool_free(crossbar->pool);
    g_free(crossbar);
}

void crossbar_pool_reads(Crossbar *crossbar)
{
    for (GpcPort *gpc = crossbar->gpcs; gpc < crossbar->gpcs + crossbar->gpc_count; gpc++) {
        gpc->l2_reads = crossbar->gpcs->l2_reads;
        gpc->merger = crossbar->gpcs->merger;
    }
}

Activity crossbar_take_activity(Crossbar *crossbar, Cycle now, double tensor_load)
{
    const L2 *l2 = crossbar->l2;
    age_loads(crossbar, clock_ticks_at(crossbar->clock, (double)now));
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

Route port_route(const SmPort *port, uint64_t line)
{
    const Crossbar *crossbar = port->crossbar;
    GpcPort *gpc = port->gpc;
    const uint32_t spread = spread_of(line);
    return (Route){ &gpc->pending[pick_by(spread, READS_IN_FLIGHT) * crossbar->gpc_count],
                    l2_sets_at(crossbar->l2, spread),
                    &gpc->inwards[pick_by(spread, crossbar->spec.gpc_lanes)] };
}

SmPort port_for(HostPool *pool, Crossbar *crossbar, uint32_t gpc)
{
    return (SmPort){ crossbar,
                     &crossbar->gpcs[gpc],
                     { queue_of_depth(pool, crossbar->spec.credits), 0 },
                     { queue_of_depth(pool, crossbar->spec.write_credits), 0 } };
}

static double take_lane(PortLane *lane, double now, double duration)
{
    const double start = MAX(now, MAX(cycle_as_real(queue_has_room_at(&lane->credits)), lane->free_at));
    lane->free_at = start + duration;
    return start;
}

/* A cycle before 0 does no harm, since take_lane reads it back as signed. */
static void return_credit(PortLane *lane, const Crossbar *crossbar, Ticks at)
{
    deep_queue_push(&lane->credits, cycle_below(clock_cycle_at(crossbar->clock, at)));
}

static Cycle back_at(const Crossbar *crossbar, Ticks leaves_gpc_port)
{
    return cycle_nearest(clock_cycle_at(crossbar->clock, leaves_gpc_port)) + crossbar->spec.latency;
}

/* When copies of a reply, for readers who share it, have had their turn within the GPC. */
static Cycle copies_pass_at(Crossbar *crossbar, GpcPort *gpc, uint32_t bytes, float duration, Ticks asked)
{
    crossbar->copied_bytes += bytes;
    return cycle_nearest(clock_cycle_at(crossbar->clock, busy_calendar_book(&gpc->copies, asked, duration)));
}

RARE static Cycle multicast_passes_at(SmPort *port, uint32_t sectors, Ticks asked)
{
    return copies_pass_at(port->crossbar, port->gpc, sectors * SECTOR_BYTES,
                          (float)sectors * port->crossbar->read_costs[1].copy_ticks, asked);
}

/* The cycles for which a read can be joined. */
static uint16_t merge_window(const Crossbar *crossbar, const Merger *merger, Ticks held_up, bool misses)
{
    const Ticks open = crossbar->merge_slack + (misses ? held_up : MIN(held_up, crossbar->merge_window));
    return (uint16_t)MIN(MIN(open, merger->lifetime) * crossbar->clock->cycles_per_tick, UINT16_MAX);
}

/* When the reply has passed the GPC's port. L2 had the data `late` after the read's turn came. */
static inline Cycle send_reply(SmPort *port, const Route *route, const ReadCost *cost, Ticks asked,
                               Ticks ready, Ticks late, bool misses)
{
    const Crossbar *crossbar = port->crossbar;
    Merger *merger = port->gpc->merger;
    PendingRead *read = route->pending;
    const Ticks latency = crossbar->l2->latency, passed = calendar_book(route->lane, ready, cost->gpc_ticks),
                answered = passed + latency;
    const Cycle answered_at = cycle_nearest(clock_cycle_at(crossbar->clock, answered));
    return_credit(&port->reads, crossbar, passed - late);
    read->answered_at = (uint32_t)answered_at;
    read->window = merge_window(crossbar, merger, answered - asked - latency, misses);
    read->vacancies &=
        (uint8_t)((misses ? crossbar->spec.merged_miss_readers : crossbar->spec.merged_readers) - 1);
    merger->reads++;
    return answered_at;
}

/* L2 looks the line up at once, however many replies wait for the GPC's port. */
static inline Cycle read_from_l2(SmPort *port, LineRequest request, const Route *route, const ReadCost *cost,
                                 Ticks asked)
{
    L2 *l2 = port->crossbar->l2;
    const uint32_t partition = port->gpc->partition;
    l2->read_bytes += cost->bytes;
    const Ticks admitted = busy_calendar_book(port->gpc->l2_reads, asked, cost->l2_ticks);
    Ticks ready = 0;
    switch (l2_look_up(l2, &route->sets->in[partition], request, admitted, &ready)) {
    case L2_HAS_IT: return send_reply(port, route, cost, asked, admitted, 0, false);
    case L2_MUST_FETCH: ready = l2_fetch(l2, route->sets, partition, request, admitted); break;
    case L2_AWAITS_IT: break;
    }
    return send_reply(port, route, cost, asked, ready, ready - admitted, ready >= admitted + 1);
}

static inline Cycle answer_read(SmPort *port, LineRequest request, const Route *route, const ReadCost *cost,
                                double sent)
{
    Crossbar *crossbar = port->crossbar;
    const Cycle now = cycle_below(sent);
    const Ticks asked = clock_ticks_at(crossbar->clock, sent);
    PendingRead *read = route->pending;
    uint8_t may_be_joined = UINT8_MAX;
    if (read->line == (uint32_t)request.line) {
        if (can_join(read, request.sectors, now) && !request.other_readers) {
            const uint32_t wait = wait_if_joined(read, now);
            if (G_LIKELY(wait)) {
                read->vacancies--;
                const Cycle copied =
                    copies_pass_at(crossbar, port->gpc, cost->bytes, cost->copy_ticks, asked);
                return MAX(now + wait, copied);
            }
        }
        may_be_joined = clashes(read, request.sectors, now) ? 0 : UINT8_MAX;
    }
    read->line = (uint32_t)request.line;
    read->asked_at = (uint32_t)now;
    read->sectors = request.sectors;
    read->vacancies = may_be_joined;
    const Cycle answered_at = read_from_l2(port, request, route, cost, asked);
    if (G_LIKELY(!request.other_readers))
        return answered_at;
    const Cycle copied =
        multicast_passes_at(port, sector_count(request.sectors) * request.other_readers, asked);
    return MAX(answered_at, copied);
}

RARE static uint32_t jitter_at(const SmPort *port, double sent)
{
    return jitter_delay(port->crossbar->jitter, (uint32_t)(port->gpc - port->crossbar->gpcs),
                        cycle_below(sent));
}

Trip port_read(SmPort *port, LineRequest request, const Route *route, double now)
{
    const Crossbar *crossbar = port->crossbar;
    const ReadCost *cost = &crossbar->read_costs[request.sectors];
    FORGET_ORIGIN(cost);
    const double sent = take_lane(&port->reads, now, cost->sm_cycles);
    const Cycle done = answer_read(port, request, route, cost, sent) + crossbar->spec.latency;
    return (Trip){ sent, G_UNLIKELY(crossbar->jitter) ? done + jitter_at(port, sent) : done };
}

/* All zeros come from one place in the partition, so they hold up one lane of each of its GPCs. */
Trip port_read_zeros(SmPort *port, uint32_t bytes, double now)
{
    Crossbar *crossbar = port->crossbar;
    const ReadCost *cost = &crossbar->read_costs[1];
    const double sent = take_lane(&port->reads, now, cost->sm_cycles);
    const Ticks asked = clock_ticks_at(crossbar->clock, sent);
    const float duration = (float)(bytes / crossbar->l2->spec->zero_bytes_per_tick);
    for (GpcPort *gpc = crossbar->gpcs; gpc < crossbar->gpcs + crossbar->gpc_count; gpc++)
        if (gpc != port->gpc && gpc->partition == port->gpc->partition)
            calendar_book(gpc->inwards, asked, duration);
    const Ticks passed = calendar_book(port->gpc->inwards, asked, duration);
    crossbar->l2->read_bytes += cost->bytes;
    return_credit(&port->reads, crossbar, passed);
    return (Trip){ sent, back_at(crossbar, passed + crossbar->l2->latency) };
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
    const Ticks passed = busy_calendar_book(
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

Cycle write_admitted_at(const Crossbar *crossbar, Cycle done)
{
    const Ticks within_l2 = crossbar->l2->latency + crossbar->l2->far_latency;
    const Cycle trip = cycle_nearest(within_l2 * crossbar->clock->cycles_per_tick) + crossbar->spec.latency;
    return done - MIN(trip, done);
}

RARE Trip port_atomic(SmPort *port, LineRequest request, double now)
{
    return send(port, request, now, l2_atomic);
}
