#include "models/lsu.h"

LsuFeeder lsu_feeder_for(HostPool *pool, const Gpu *gpu)
{
    return (LsuFeeder){ queue_of_depth(pool, gpu->lsu.queue), queue_of_depth(pool, gpu->lsu.global_queue),
                        0 };
}

Lsu lsu_for(HostPool *pool, const Gpu *gpu, Coalescer *coalescer, SmPort port, uint32_t shared_bytes_in_use)
{
    /* A miss holds a line of L1 until its data is back, so a small L1 also means few in flight. */
    const uint32_t l1_bytes = l1_bytes_beside(gpu, shared_bytes_in_use);
    return (Lsu){ gpu,
                  coalescer,
                  shared_port_for(gpu),
                  port,
                  l1_of_size(pool, l1_bytes),
                  queue_of_depth(pool, MIN(gpu->l1.misses, l1_bytes / LINE_BYTES)),
                  queue_of_depth(pool, gpu->l1.misses),
                  queue_of_depth(pool, gpu->l1.tag_queue),
                  0,
                  0 };
}

/* For how long an instruction holds its scheduler's path. */
static double feeding_cycles(const Lsu *lsu, LsuKind kind, uint32_t register_bytes)
{
    const LsuSpec *spec = &lsu->gpu->lsu;
    const uint32_t moving = kind == LSU_LOAD ? register_bytes / spec->load_bytes_per_cycle
                            : kind == LSU_STORE || kind == LSU_ATOMIC
                                ? register_bytes / spec->store_bytes_per_cycle
                                : 0;
    return MAX(spec->interval, moving);
}

/* Returns when the instruction reaches the head of that path. */
static double feed(LsuFeeder *feeder, double cycles, Cycle now)
{
    const double start = MAX(cycle_as_real(now), feeder->free_at);
    feeder->free_at = start + cycles;
    return start;
}

static uint32_t register_bytes(const LsuJob *job, const Footprint *footprint)
{
    return job->access->bytes * (job->is_matrix ? footprint->lane_count : WARP_SIZE);
}

/* The port is booked in order of issue, so an instruction that waits at its feeder holds up nobody else. */
static double pass_port(Lsu *lsu, Cycle now, double start, uint32_t wavefronts)
{
    const double alone = start + shared_port_duration(&lsu->shared, start, wavefronts);
    const double queued = shared_port_serve(&lsu->shared, cycle_as_real(now), wavefronts);
    return MAX(alone, queued);
}

SharedCost lsu_shared_cost(const Lsu *lsu, const LsuJob *job)
{
    const Gpu *gpu = lsu->gpu;
    const Footprint *footprint =
        coalesce(lsu->coalescer, job->access, job->kind == LSU_LOAD && !job->is_matrix);
    const uint32_t bytes = register_bytes(job, footprint),
                   travel = !job->is_remote ? 0 : gpu->cluster.latency * (job->kind == LSU_STORE ? 1 : 2),
                   writing = job->kind == LSU_LOAD ? lsu_writing_cycles(gpu, bytes) : 0;
    /* An atomic reads and then writes, and lanes with one address take turns. */
    return (SharedCost){ feeding_cycles(lsu, job->kind, bytes),
                         job->kind == LSU_ATOMIC ? 2U * MAX(footprint->wavefronts, footprint->repeats)
                                                 : footprint->wavefronts,
                         gpu->shared.latency + writing + travel,
                         job->is_remote ? footprint->lane_count * job->access->bytes : 0 };
}

LsuTimes lsu_shared(Lsu *lsu, LsuFeeder *feeder, const SharedCost *cost, Cycle now)
{
    double through = pass_port(lsu, now, feed(feeder, cost->feeding_cycles, now), cost->wavefronts);
    lsu->shared.wavefronts += cost->wavefronts;
    if (G_UNLIKELY(cost->remote_bytes))
        through = lsu->remote_free =
            MAX(through, lsu->remote_free + cost->remote_bytes / lsu->gpu->cluster.bytes_per_cycle);
    const Cycle left = cycle_nearest(through);
    queue_push(&feeder->shared_queue, left);
    return (LsuTimes){ left, left - 1 + cost->latency };
}

LsuTimes lsu_shuffle(Lsu *lsu, LsuFeeder *feeder, Cycle now)
{
    const LsuSpec *spec = &lsu->gpu->lsu;
    const Cycle through = cycle_nearest(pass_port(lsu, now, feed(feeder, spec->interval, now), 1));
    lsu->shared.wavefronts++;
    queue_push(&feeder->shared_queue, through);
    return (LsuTimes){ through, through - 1 + spec->shuffle_latency };
}

/* A request goes to L2 once there is room for one more in flight. The tags wait meanwhile. */
static double can_miss_at(const Lsu *lsu, const Queue *in_flight)
{
    return MAX(cycle_as_real(queue_has_room_at(in_flight)), lsu->tags_free);
}

static Cycle note_trip(Lsu *lsu, Queue *in_flight, Trip trip)
{
    lsu->tags_free = trip.sent;
    deep_queue_push(in_flight, trip.done);
    return trip.done;
}

static Cycle miss(Lsu *lsu, Queue *in_flight, uint64_t line, const Route *route, uint32_t sectors,
                  uint32_t on_miss)
{
    const LineRequest request = { line, (uint8_t)sectors, .on_miss = (uint8_t)on_miss };
    return note_trip(lsu, in_flight, port_read(&lsu->port, request, route, can_miss_at(lsu, in_flight)));
}

/* The lines of one instruction. */
typedef struct {
    const LineUse *first, *end;
    uint64_t origin; /* the line that they are counted from */
    Widening on_miss;
} Lines;

#define FOR_EACH_LINE(use, lines)                                                                            \
    for (const LineUse *use = (lines)->first, *use##_end = (lines)->end; use < use##_end; use++)

static uint64_t line_of(const Lines *lines, const LineUse *use)
{
    return lines->origin + (uint64_t)use->line;
}

static const Route *route_lines(const Lsu *lsu, const Lines *lines, Route routes[WARP_SIZE])
{
    Route *route = routes;
    FOR_EACH_LINE (use, lines)
        route_warm_host(*route++ = port_route(&lsu->port, line_of(lines, use)));
    return routes;
}

/* Each of these serves the lines, one a cycle, and returns when the last is done. They ask the host for all
 * the lines' tags first, so that it waits only once. */
HOT_PATH static Cycle load_past_l1(Lsu *lsu, Queue *in_flight, const Lines *lines)
{
    Cycle done = 0;
    Route routes[WARP_SIZE];
    const Route *route = route_lines(lsu, lines, routes);
    FOR_EACH_LINE (use, lines) {
        const Cycle arrives = miss(lsu, in_flight, line_of(lines, use), route++, use->sectors,
                                   widen_sectors(use->sectors, lines->on_miss));
        done = MAX(done, arrives);
        lsu->tags_free += 1;
    }
    return done;
}

/* A reply that bypasses L1 is written straight to shared memory, in one pass. So lanes whose targets share a
 * bank ask for their parts of a line one after another. */
HOT_PATH static Cycle copy_in_pieces(Lsu *lsu, const Lines *lines, uint32_t pieces)
{
    Cycle done = 0;
    Route routes[WARP_SIZE];
    const Route *route = route_lines(lsu, lines, routes);
    FOR_EACH_LINE (use, lines) {
        const uint32_t first = lowest_bit(use->sectors), count = sector_count(use->sectors);
        for (uint32_t piece = 0; piece < pieces; piece++) {
            const uint32_t from = first + piece * count / pieces,
                           to = first + ((piece + 1) * count - 1) / pieces,
                           sectors = sectors_spanning(from * SECTOR_BYTES, to * SECTOR_BYTES);
            const Cycle arrives = miss(lsu, &lsu->copies, line_of(lines, use), route, sectors,
                                       widen_sectors(sectors, lines->on_miss));
            done = MAX(done, arrives);
        }
        route++;
        lsu->tags_free += 1;
    }
    return done;
}

static uint32_t missing_sectors(const L1Line *entry, const LineUse *use)
{
    return use->sectors & ~(uint32_t)entry->sectors;
}

static Cycle fill_l1(Lsu *lsu, const Lines *lines, const LineUse *use, const Route *route, L1Line *entry)
{
    const uint32_t missing = missing_sectors(entry, use);
    const Cycle rest_there = entry->sectors ? l1_filled_at(entry, cycle_nearest(lsu->tags_free)) : 0;
    const Cycle arrives = miss(lsu, &lsu->misses, line_of(lines, use), route, missing,
                               widen_sectors(use->sectors, lines->on_miss));
    l1_fill(entry, missing, MAX(rest_there, arrives));
    return MAX(rest_there, arrives);
}

HOT_PATH static Cycle load_with_misses(Lsu *lsu, const Lines *lines)
{
    L1Line *sets[WARP_SIZE], **set = sets;
    FOR_EACH_LINE (use, lines)
        __builtin_prefetch(*set++ = l1_set_of(&lsu->l1, line_of(lines, use)));
    Route routes[WARP_SIZE];
    const Route *route = route_lines(lsu, lines, routes);
    Cycle done = 0;
    set = sets;
    FOR_EACH_LINE (use, lines) {
        L1Line *entry = l1_claim(*set++, line_of(lines, use));
        const Cycle there = missing_sectors(entry, use) ? fill_l1(lsu, lines, use, route, entry)
                                                        : l1_filled_at(entry, cycle_nearest(lsu->tags_free));
        done = MAX(done, there);
        route++;
        lsu->tags_free += 1;
    }
    return done;
}

/* Lines that hit are served at once, until one does not. */
static Cycle load_through_l1(Lsu *lsu, const Lines *lines)
{
    lsu->l1.look_ups += (uint32_t)(lines->end - lines->first);
    Cycle done = 0;
    FOR_EACH_LINE (use, lines) {
        const L1Line *entry = l1_claim(l1_set_of(&lsu->l1, line_of(lines, use)), line_of(lines, use));
        if (missing_sectors(entry, use)) {
            const Cycle rest =
                load_with_misses(lsu, &(Lines){ use, lines->end, lines->origin, lines->on_miss });
            return MAX(done, rest);
        }
        done = MAX(done, l1_filled_at(entry, cycle_nearest(lsu->tags_free)));
        lsu->tags_free += 1;
    }
    return done;
}

static Cycle load_local(Lsu *lsu, const Lines *lines)
{
    Crossbar *crossbar = lsu->port.crossbar;
    const uint64_t before = input_bytes_asked_for(crossbar);
    const Cycle done = load_through_l1(lsu, lines);
    crossbar->local_bytes += input_bytes_asked_for(crossbar) - before;
    return done;
}

HOT_PATH static Cycle write_lines(Lsu *lsu, const Lines *lines, LsuKind kind, bool is_local, uint8_t repeats)
{
    Cycle done = 0;
    FOR_EACH_LINE (use, lines)
        l2_warm_host(lsu->port.crossbar->l2, line_of(lines, use));
    FOR_EACH_LINE (use, lines) {
        const LineRequest request = { line_of(lines, use), use->sectors, use->sectors,
                                      .partial = kind == LSU_ATOMIC ? 0 : use->partial, .repeats = repeats };
        if (kind == LSU_STORE && is_local)
            l1_fill(l1_claim(l1_set_of(&lsu->l1, request.line), request.line), request.sectors,
                    cycle_nearest(lsu->tags_free));
        const double now = can_miss_at(lsu, &lsu->misses);
        const Cycle taken = note_trip(
            lsu, &lsu->misses, (kind == LSU_STORE ? port_write : port_atomic)(&lsu->port, request, now));
        done = MAX(done, taken);
    }
    return done;
}

/* Registers are spilled and restored in the order of their places, a line or two at a time. */
static void expect_next_spill(const Lsu *lsu, const Lines *lines)
{
    FOR_EACH_LINE (use, lines) {
        const uint64_t line = line_of(lines, use) + (uint64_t)(lines->end - lines->first);
        __builtin_prefetch(l1_set_of(&lsu->l1, line));
        route_warm_host(port_route(&lsu->port, line));
    }
}

static Cycle serve_lines(Lsu *lsu, const LsuJob *job, const Footprint *footprint, uint32_t written)
{
    const Lines lines = { footprint->lines, footprint->lines + footprint->line_count,
                          job->access->base / LINE_BYTES, widening_to(job->prefetch_bytes) };
    if (job->is_local)
        expect_next_spill(lsu, &lines);
    /* ptxas turns an atomic that all lanes make on one address into a single one. */
    if (job->kind == LSU_STORE || job->kind == LSU_ATOMIC)
        return write_lines(lsu, &lines, job->kind, job->is_local,
                           footprint->distinct == 1 ? 1 : footprint->repeats);
    if (!job->bypasses_l1)
        return job->is_local ? load_local(lsu, &lines) : load_through_l1(lsu, &lines);
    const uint32_t passes = MAX(MAX(footprint->line_count, footprint->wavefronts), 1);
    return written >= 2 * passes
               ? copy_in_pieces(lsu, &lines, written / passes)
               : load_past_l1(lsu, job->kind == LSU_COPY ? &lsu->copies : &lsu->misses, &lines);
}

/* However many lines a copy has, it takes from the pipe only the time to write them. The accesses behind it
 * wait for the tags only once the queue in front of those is full. */
static void pass_copy_to_tags(Lsu *lsu, uint32_t written, Cycle now)
{
    shared_port_occupy(&lsu->shared, cycle_as_real(MAX(now, queue_has_room_at(&lsu->at_tags))), written);
    queue_push(&lsu->at_tags, cycle_nearest(lsu->tags_free));
}

LsuTimes lsu_global(Lsu *lsu, LsuFeeder *feeder, const LsuJob *job, Cycle now)
{
    const uint32_t written =
        job->kind == LSU_COPY ? coalesce(lsu->coalescer, job->shared_side, false)->wavefronts : 0;
    const Footprint *footprint = coalesce(lsu->coalescer, job->access, job->kind == LSU_LOAD);
    const double start = feed(feeder, feeding_cycles(lsu, job->kind, register_bytes(job, footprint)), now);
    /* It reaches the tags through the same pipe as the shared-memory accesses ahead of it. */
    lsu->tags_free = MAX(lsu->tags_free, MAX(start, lsu->shared.free_at));
    Cycle done = serve_lines(lsu, job, footprint, written);
    double through = lsu->tags_free, passed_on = through;
    if (job->kind == LSU_COPY && job->bypasses_l1) {
        pass_copy_to_tags(lsu, written, now);
        passed_on = MAX(start, lsu->shared.free_at);
    } else if (job->kind != LSU_PREFETCH) {
        const double read_out =
            pass_port(lsu, now, start, MAX(footprint->line_count, footprint->wavefronts) + written);
        passed_on = through = MAX(through, read_out);
    }

    const Cycle left = cycle_nearest(passed_on);
    queue_push(&feeder->global_queue, left);
    done = MAX(done, cycle_nearest(through) - 1) + lsu->gpu->l1.latency;
    return (LsuTimes){ left, done + (job->kind == LSU_COPY ? lsu->gpu->l1.async_latency : 0) };
}
