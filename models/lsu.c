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
    queue_push(&feeder->shared_queue, cycle_nearest(through));
    const uint32_t travel = !job->is_remote ? 0 : gpu->cluster.latency * (job->kind == LSU_STORE ? 1 : 2);
    const uint32_t writing = job->kind == LSU_LOAD ? lsu_writing_cycles(gpu, register_bytes(job, footprint)) : 0;
    return (LsuTimes){ cycle_nearest(through), cycle_nearest(through) - 1 + gpu->shared.latency + writing + travel };
}

LsuTimes lsu_shuffle(Lsu *lsu, LsuFeeder *feeder, Cycle now)
{
    const Cycle through = cycle_nearest(pass_port(lsu, now, feed(lsu, feeder, LSU_LOAD, 0, now), 1));
    queue_push(&feeder->shared_queue, through);
    return (LsuTimes){ through, through - 1 + lsu->gpu->lsu.shuffle_latency };
}

/* Sends a request to L2 once there is room for one more in flight. The tags wait meanwhile. */
static Cycle miss(Lsu *lsu, Queue *in_flight, Trip (*travel)(SmPort *, LineRequest, double),
                  LineRequest request)
{
    const double room = cycle_as_real(queue_has_room_at(in_flight));
    const Trip trip = travel(&lsu->port, request, MAX(lsu->tags_free, room));
    lsu->tags_free = travel == port_read ? trip.sent : trip.sent - 1;
    deep_queue_push(in_flight, trip.done);
    return trip.done;
}

static Cycle load_line(Lsu *lsu, const LsuJob *job, LineRequest request)
{
    request.on_miss = (uint8_t)widen_sectors(request.sectors, job->prefetch_bytes);
    if (job->bypasses_l1)
        return miss(lsu, job->kind == LSU_COPY ? &lsu->copies : &lsu->misses, port_read, request);
    L1Line *line = l1_claim(&lsu->l1, request.line);
    const Cycle there = l1_filled_at(line, cycle_nearest(lsu->tags_free));
    request.sectors &= (uint8_t)~line->sectors;
    if (!request.sectors)
        return there;
    const Cycle arrives = miss(lsu, &lsu->misses, port_read, request);
    l1_fill(line, request.sectors, MAX(there, arrives));
    return MAX(there, arrives);
}

static Cycle serve_line(Lsu *lsu, const LsuJob *job, LineRequest request)
{
    if (job->kind == LSU_ATOMIC)
        return miss(lsu, &lsu->misses, port_atomic, request);
    if (job->kind != LSU_STORE)
        return load_line(lsu, job, request);
    if (job->is_local)
        l1_fill(l1_claim(&lsu->l1, request.line), request.sectors, cycle_nearest(lsu->tags_free));
    return miss(lsu, &lsu->misses, port_write, request);
}

/* A reply that bypasses L1 is written straight to shared memory, in one pass. So lanes whose targets share a
 * bank ask for their parts of a line one after another. */
static Cycle copy_in_pieces(Lsu *lsu, const LsuJob *job, LineRequest request, uint32_t pieces)
{
    const uint32_t first = lowest_bit(request.sectors), count = sector_count(request.sectors);
    Cycle done = 0;
    for (uint32_t piece = 0; piece < pieces; piece++) {
        const uint32_t from = first + piece * count / pieces, to = first + ((piece + 1) * count - 1) / pieces;
        request.sectors = (uint8_t)sectors_spanning(from * SECTOR_BYTES, to * SECTOR_BYTES);
        const Cycle served = load_line(lsu, job, request);
        done = MAX(done, served);
    }
    return done;
}

/* The host then waits for all the lines' tags at once. */
static void warm_host_for(const Lsu *lsu, const LsuJob *job, const Footprint *footprint)
{
    for (const LineUse *use = footprint->lines; use < footprint->lines + footprint->line_count; use++) {
        const uint64_t line = job->access->base / LINE_BYTES + (uint64_t)use->line;
        if (!job->bypasses_l1)
            l1_warm_host(&lsu->l1, line);
        if (footprint->line_count <= MOST_WARMED_LINES || job->kind != LSU_LOAD)
            port_warm_host(&lsu->port, line);
    }
}

HOT_PATH LsuTimes lsu_global(Lsu *lsu, LsuFeeder *feeder, const LsuJob *job, Cycle now)
{
    const uint32_t written =
        job->kind == LSU_COPY ? coalesce(lsu->coalescer, job->shared_side, false)->wavefronts : 0;
    const Footprint *footprint = coalesce(lsu->coalescer, job->access, job->kind == LSU_LOAD);
    const double start = feed(lsu, feeder, job->kind, register_bytes(job, footprint), now);
    const uint64_t first_line = job->access->base / LINE_BYTES;
    /* ptxas turns an atomic that all lanes make on one address into a single one. */
    const uint8_t repeats = footprint->distinct == 1 ? 1 : footprint->repeats;
    const uint32_t pieces =
        job->bypasses_l1 ? written / MAX(MAX(footprint->line_count, footprint->wavefronts), 1) : 0;
    Cycle done = 0;
    /* It reaches the tags through the same pipe as the shared-memory accesses ahead of it. */
    lsu->tags_free = MAX(lsu->tags_free, MAX(start, lsu->shared.free_at));
    warm_host_for(lsu, job, footprint);
    for (const LineUse *use = footprint->lines; use < footprint->lines + footprint->line_count; use++) {
        const LineRequest request = { first_line + (uint64_t)use->line, use->sectors, use->sectors,
                                      .partial = job->kind == LSU_ATOMIC ? 0 : use->partial,
                                      .repeats = repeats };
        const Cycle served =
            pieces > 1 ? copy_in_pieces(lsu, job, request, pieces) : serve_line(lsu, job, request);
        done = MAX(done, served);
        lsu->tags_free += 1;
    }
    double through = lsu->tags_free;
    if (job->kind == LSU_COPY && job->bypasses_l1) {
        shared_port_occupy(&lsu->shared, cycle_as_real(now), MAX(footprint->line_count, written));
    } else if (job->kind != LSU_PREFETCH) {
        const double read_out =
            pass_port(lsu, now, start, MAX(footprint->line_count, footprint->wavefronts) + written);
        through = MAX(through, read_out);
    }

    queue_push(&feeder->global_queue, cycle_nearest(through));
    done = MAX(done, cycle_nearest(through) - 1) + lsu->gpu->l1.latency;
    return (LsuTimes){ cycle_nearest(through), done + (job->kind == LSU_COPY ? lsu->gpu->l1.async_latency : 0) };
}
