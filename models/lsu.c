#include "models/lsu.h"

/* A load of more lines than this usually hits in L1, and L2's tags are then not wanted. */
enum { MOST_WARMED_LINES = 16 };

LsuFeeder lsu_feeder_for(const Gpu *gpu)
{
    return (LsuFeeder){ queue_of_depth(gpu->lsu.queue), queue_of_depth(gpu->lsu.global_queue), 0 };
}

void lsu_feeder_clear(LsuFeeder *feeder)
{
    queue_clear(&feeder->shared_queue);
    queue_clear(&feeder->global_queue);
}

Lsu lsu_for(const Gpu *gpu, Coalescer *coalescer, SmPort port, uint32_t shared_bytes_in_use)
{
    /* A miss holds a line of L1 until its data is back, so a small L1 also means few in flight. */
    const uint32_t l1_bytes = l1_bytes_beside(gpu, shared_bytes_in_use);
    return (Lsu){ gpu,
                  coalescer,
                  shared_port_for(gpu),
                  port,
                  l1_of_size(l1_bytes),
                  queue_of_depth(MIN(gpu->l1.misses, l1_bytes / LINE_BYTES)),
                  queue_of_depth(gpu->l1.misses),
                  0,
                  0 };
}

void lsu_clear(Lsu *lsu)
{
    port_clear(&lsu->port);
    l1_clear(&lsu->l1);
    queue_clear(&lsu->misses);
    queue_clear(&lsu->copies);
}

/* Returns when the instruction reaches the head of the scheduler's path. */
static double feed(const Lsu *lsu, LsuFeeder *feeder, LsuKind kind, uint32_t register_bytes, Cycle now)
{
    const LsuSpec *spec = &lsu->gpu->lsu;
    const double start = MAX(cycle_as_real(now), feeder->free_at);
    const uint32_t moving = kind == LSU_LOAD ? register_bytes / spec->load_bytes_per_cycle
                            : kind == LSU_STORE || kind == LSU_ATOMIC
                                ? register_bytes / spec->store_bytes_per_cycle
                                : 0;
    feeder->free_at = start + MAX(spec->interval, moving);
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

LsuTimes lsu_shared(Lsu *lsu, LsuFeeder *feeder, const LsuJob *job, Cycle now)
{
    const Gpu *gpu = lsu->gpu;
    const Footprint *footprint =
        coalesce(lsu->coalescer, job->access, job->kind == LSU_LOAD && !job->is_matrix);
    /* An atomic reads and then writes, and lanes with one address take turns. */
    const uint32_t wavefronts =
        job->kind == LSU_ATOMIC ? 2U * MAX(footprint->wavefronts, footprint->repeats) : footprint->wavefronts;
    const double start = feed(lsu, feeder, job->kind, register_bytes(job, footprint), now);
    double through = pass_port(lsu, now, start, wavefronts);
    lsu->shared.wavefronts += wavefronts;
    if (job->is_remote) {
        const double bytes = footprint->lane_count * job->access->bytes;
        through = lsu->remote_free = MAX(through, lsu->remote_free + bytes / gpu->cluster.bytes_per_cycle);
    }
    const Cycle left = cycle_nearest(through);
    queue_push(&feeder->shared_queue, left);
    const uint32_t travel = !job->is_remote ? 0 : gpu->cluster.latency * (job->kind == LSU_STORE ? 1 : 2);
    const uint32_t writing =
        job->kind == LSU_LOAD ? lsu_writing_cycles(gpu, register_bytes(job, footprint)) : 0;
    return (LsuTimes){ left, left - 1 + gpu->shared.latency + writing + travel };
}

LsuTimes lsu_shuffle(Lsu *lsu, LsuFeeder *feeder, Cycle now)
{
    const Cycle through = cycle_nearest(pass_port(lsu, now, feed(lsu, feeder, LSU_LOAD, 0, now), 1));
    queue_push(&feeder->shared_queue, through);
    return (LsuTimes){ through, through - 1 + lsu->gpu->lsu.shuffle_latency };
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

static Cycle miss(Lsu *lsu, Queue *in_flight, uint64_t line, uint32_t spread, uint32_t sectors,
                  uint32_t on_miss)
{
    const LineRequest request = { line, (uint8_t)sectors, .on_miss = (uint8_t)on_miss };
    return note_trip(lsu, in_flight, port_read(&lsu->port, request, spread, can_miss_at(lsu, in_flight)));
}

/* The lines of one instruction. */
typedef struct {
    const LineUse *first, *end;
    uint64_t origin; /* the line that they are counted from */
    uint32_t prefetch_bytes;
} Lines;

#define FOR_EACH_LINE(use, lines)                                                                            \
    for (const LineUse *use = (lines)->first, *use##_end = (lines)->end; use < use##_end; use++)

static uint64_t line_of(const Lines *lines, const LineUse *use)
{
    return lines->origin + (uint64_t)use->line;
}

/* Each of these serves the lines, one a cycle, and returns when the last is done. They ask the host for all
 * the lines' tags first, so that it waits only once. */
HOT_PATH static Cycle load_past_l1(Lsu *lsu, Queue *in_flight, const Lines *lines)
{
    Cycle done = 0;
    uint32_t spreads[WARP_SIZE], *spread = spreads;
    FOR_EACH_LINE (use, lines)
        *spread++ = port_warm_host(&lsu->port, line_of(lines, use));
    spread = spreads;
    FOR_EACH_LINE (use, lines) {
        const Cycle arrives = miss(lsu, in_flight, line_of(lines, use), *spread++, use->sectors,
                                   widen_sectors(use->sectors, lines->prefetch_bytes));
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
    FOR_EACH_LINE (use, lines)
        port_warm_host(&lsu->port, line_of(lines, use));
    FOR_EACH_LINE (use, lines) {
        const uint32_t first = lowest_bit(use->sectors), count = sector_count(use->sectors);
        for (uint32_t piece = 0; piece < pieces; piece++) {
            const uint32_t from = first + piece * count / pieces,
                           to = first + ((piece + 1) * count - 1) / pieces,
                           sectors = sectors_spanning(from * SECTOR_BYTES, to * SECTOR_BYTES);
            const Cycle arrives = miss(lsu, &lsu->copies, line_of(lines, use), spread_of(line_of(lines, use)),
                                       sectors, widen_sectors(sectors, lines->prefetch_bytes));
            done = MAX(done, arrives);
        }
        lsu->tags_free += 1;
    }
    return done;
}

HOT_PATH static Cycle load_through_l1(Lsu *lsu, const Lines *lines)
{
    Cycle done = 0;
    FOR_EACH_LINE (use, lines) {
        l1_warm_host(&lsu->l1, line_of(lines, use));
        if (lines->end - lines->first <= MOST_WARMED_LINES)
            port_warm_host(&lsu->port, line_of(lines, use));
    }
    FOR_EACH_LINE (use, lines) {
        L1Line *line = l1_claim(&lsu->l1, line_of(lines, use));
        const uint32_t missing = use->sectors & ~(uint32_t)line->sectors;
        Cycle there = l1_filled_at(line, cycle_nearest(lsu->tags_free));
        if (missing) {
            const Cycle arrives = miss(lsu, &lsu->misses, line_of(lines, use), spread_of(line_of(lines, use)),
                                       missing, widen_sectors(use->sectors, lines->prefetch_bytes));
            there = MAX(there, arrives);
            l1_fill(line, missing, there);
        }
        done = MAX(done, there);
        lsu->tags_free += 1;
    }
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
            l1_fill(l1_claim(&lsu->l1, request.line), request.sectors, cycle_nearest(lsu->tags_free));
        const double now = can_miss_at(lsu, &lsu->misses);
        const Cycle taken = note_trip(
            lsu, &lsu->misses, (kind == LSU_STORE ? port_write : port_atomic)(&lsu->port, request, now));
        done = MAX(done, taken);
    }
    return done;
}

static Cycle serve_lines(Lsu *lsu, const LsuJob *job, const Footprint *footprint, uint32_t written)
{
    const Lines lines = { footprint->lines, footprint->lines + footprint->line_count,
                          job->access->base / LINE_BYTES, job->prefetch_bytes };
    /* ptxas turns an atomic that all lanes make on one address into a single one. */
    if (job->kind == LSU_STORE || job->kind == LSU_ATOMIC)
        return write_lines(lsu, &lines, job->kind, job->is_local,
                           footprint->distinct == 1 ? 1 : footprint->repeats);
    if (!job->bypasses_l1)
        return load_through_l1(lsu, &lines);
    const uint32_t passes = MAX(MAX(footprint->line_count, footprint->wavefronts), 1);
    return written >= 2 * passes
               ? copy_in_pieces(lsu, &lines, written / passes)
               : load_past_l1(lsu, job->kind == LSU_COPY ? &lsu->copies : &lsu->misses, &lines);
}

LsuTimes lsu_global(Lsu *lsu, LsuFeeder *feeder, const LsuJob *job, Cycle now)
{
    const uint32_t written =
        job->kind == LSU_COPY ? coalesce(lsu->coalescer, job->shared_side, false)->wavefronts : 0;
    const Footprint *footprint = coalesce(lsu->coalescer, job->access, job->kind == LSU_LOAD);
    const double start = feed(lsu, feeder, job->kind, register_bytes(job, footprint), now);
    /* It reaches the tags through the same pipe as the shared-memory accesses ahead of it. */
    lsu->tags_free = MAX(lsu->tags_free, MAX(start, lsu->shared.free_at));
    Cycle done = serve_lines(lsu, job, footprint, written);
    double through = lsu->tags_free;
    if (job->kind == LSU_COPY && job->bypasses_l1) {
        shared_port_occupy(&lsu->shared, cycle_as_real(now), MAX(footprint->line_count, written));
    } else if (job->kind != LSU_PREFETCH) {
        const double read_out =
            pass_port(lsu, now, start, MAX(footprint->line_count, footprint->wavefronts) + written);
        through = MAX(through, read_out);
    }

    const Cycle left = cycle_nearest(through);
    queue_push(&feeder->global_queue, left);
    done = MAX(done, left - 1) + lsu->gpu->l1.latency;
    return (LsuTimes){ left, done + (job->kind == LSU_COPY ? lsu->gpu->l1.async_latency : 0) };
}
