#include "models/tma.h"

/* The engine reads shared memory half a line at a time. */
enum { STORE_WAVEFRONTS = 2, LINES_WARMED_AHEAD = 16 };

Tma tma_for(HostPool *pool, const Gpu *gpu, SmPort *port, SharedPort *shared)
{
    return (Tma){ gpu,
                  port,
                  shared,
                  queue_of_depth(pool, gpu->tma.requests),
                  queue_of_depth(pool, gpu->tma.queue),
                  .first_issued_at = NEVER,
                  .cycles_per_byte = 1 / gpu->tma.bytes_per_cycle,
                  .jobs = g_array_new(false, false, sizeof(TmaJob)) };
}

void tma_clear(Tma *tma)
{
    g_array_unref(tma->jobs);
}

static void note_first_job(Tma *tma)
{
    tma->first_issued_at =
        tma->first == tma->jobs->len ? NEVER : g_array_index(tma->jobs, TmaJob, tma->first).issued_at;
}

Cycle tma_submit(Tma *tma, TmaJob job)
{
    const Gpu *gpu = tma->gpu;
    const Cycle accepted = job.issued_at = MAX(job.issued_at, queue_has_room_at(&tma->waiting));
    job.issued_at += tma->map_is_stale ? gpu->tma.map_reread_latency : 0;
    tma->map_is_stale = false;
    const double requests = box_rows(&job.copy.box) * (double)divide_up(job.copy.box.row_bytes, LINE_BYTES);
    tma->waiting_until = MAX(tma->waiting_until, (double)accepted) + requests * gpu->tma.request_interval;
    queue_push(&tma->waiting, (Cycle)tma->waiting_until);
    if (tma->first > tma->jobs->len / 2) {
        g_array_remove_range(tma->jobs, 0, tma->first);
        tma->first = 0;
    }
    g_array_append_val(tma->jobs, job);
    note_first_job(tma);

    return accepted + gpu->tma.issue_latency;
}

Cycle tma_next(const Tma *tma)
{
    return MAX(cycle_below(tma->now), tma->first_issued_at);
}

static double can_request_at(const Tma *tma)
{
    return MAX(cycle_as_real(queue_has_room_at(&tma->in_flight)), tma->now);
}

static void note_trip(Tma *tma, double sent, Cycle done)
{
    deep_queue_push(&tma->in_flight, done);
    tma->now = sent;
    tma->landed = MAX(tma->landed, done);
}

static double request_gap(const Tma *tma, uint32_t bytes)
{
    return MAX(tma->gpu->tma.request_interval, bytes * tma->cycles_per_byte);
}

/* Requests that differ only in their lines, which are evenly spaced. */
typedef struct {
    LineRequest first;
    uint32_t bytes, count;
    uint64_t stride; /* lines */
} Series;

/* Returns how many of the requests were made before `until`, which is at least one. */
HOT_PATH static uint32_t read_series(Tma *tma, const Series *series, double until)
{
    const TmaSpec *spec = &tma->gpu->tma;
    const double wgmma_until = tma->shared->wgmma_until, gap = request_gap(tma, series->bytes),
                 gap_beside_wgmma = gap * (1 + spec->wgmma_slowdown * (1 - tma->shared->spare));
    const uint64_t stride = series->stride;
    SmPort *port = tma->port;
    LineRequest request = series->first;
    Route routes[LINES_WARMED_AHEAD];
    uint32_t left = series->count;
    for (uint32_t ahead = 0; ahead < MIN(left, LINES_WARMED_AHEAD); ahead++)
        route_warm_host(routes[(left - ahead) % LINES_WARMED_AHEAD] =
                            port_route(port, request.line + ahead * stride));
    do {
        Route *route = &routes[left % LINES_WARMED_AHEAD];
        const double now = can_request_at(tma);
        const Trip trip = port_read(port, request, route, now);
        note_trip(tma, trip.sent + (now < wgmma_until ? gap_beside_wgmma : gap), trip.done);
        if (left > LINES_WARMED_AHEAD)
            route_warm_host(*route = port_route(port, request.line + LINES_WARMED_AHEAD * stride));
        request.line += stride;
    } while (--left && tma->now < until);
    return series->count - left;
}

static void write_line(Tma *tma, BulkKind kind, LineRequest request, uint32_t bytes)
{
    const double now = can_request_at(tma),
                 read_out = now + shared_port_duration(tma->shared, now, STORE_WAVEFRONTS);
    if (kind == BULK_SHARED_TO_SHARED) {
        const double sent = MAX(read_out, now + bytes / tma->gpu->cluster.bytes_per_cycle);
        note_trip(tma, sent, cycle_below(sent));
    } else {
        const Trip trip = (kind == BULK_STORE ? port_write : port_atomic)(tma->port, request, now);
        note_trip(tma, MAX(trip.sent, read_out), trip.done);
    }
}

HOT_PATH static uint32_t write_series(Tma *tma, BulkKind kind, const Series *series, double until)
{
    LineRequest request = series->first;
    uint32_t made = 0;
    do {
        l2_warm_host(tma->port->crossbar->l2, request.line + LINES_WARMED_AHEAD * series->stride);
        write_line(tma, kind, request, series->bytes);
        request.line += series->stride;
    } while (++made < series->count && tma->now < until);
    return made;
}

/* A request stays within a line, and a load asks for a part of a sector by itself. */
static uint32_t next_piece(const BulkCopy *copy, uint64_t address, uint32_t left)
{
    const uint32_t in_line = MIN(left, LINE_BYTES - (uint32_t)(address % LINE_BYTES));
    if (copy->kind != BULK_LOAD || (address | in_line) % SECTOR_BYTES == 0)
        return in_line;
    const uint32_t in_sector = SECTOR_BYTES - (uint32_t)(address % SECTOR_BYTES);
    return in_sector < SECTOR_BYTES || in_line < SECTOR_BYTES ? MIN(in_line, in_sector)
                                                              : in_line - in_line % SECTOR_BYTES;
}

static LineRequest request_for(const BulkCopy *copy, uint64_t address, uint32_t bytes)
{
    const uint32_t first = address % LINE_BYTES, end = first + bytes,
                   sectors = sectors_spanning(first, end - 1);
    const uint32_t other_readers =
        copy->receivers & (copy->receivers - 1) ? count_bits(copy->receivers) - 1 : 0;
    const uint32_t ragged_ends = (uint32_t)(first % SECTOR_BYTES != 0) + (end % SECTOR_BYTES != 0);
    return (LineRequest){ address / LINE_BYTES,
                          (uint8_t)sectors,
                          (uint8_t)widen_sectors(sectors, widening_to(copy->promotion_bytes)),
                          (uint8_t)MIN(ragged_ends, sector_count(sectors)),
                          1,
                          (uint8_t)other_readers };
}

/* The next request and those like it: one for each row, if it is a whole row, or else along its row. */
static Series next_series(const Tma *tma, const BulkCopy *copy)
{
    const Box *box = &copy->box;
    const uint64_t address = box_row_address(box, tma->row) + tma->row_done;
    const uint32_t left = box->row_bytes - tma->row_done, bytes = next_piece(copy, address, left);
    const LineRequest first = request_for(copy, address, bytes);
    if (bytes == box->row_bytes && box->strides[0] % LINE_BYTES == 0)
        return (Series){ first, bytes, box->counts[0] - tma->row % box->counts[0],
                         box->strides[0] / LINE_BYTES };
    return bytes == LINE_BYTES ? (Series){ first, bytes, left / LINE_BYTES, 1 }
                               : (Series){ first, bytes, 1, box->strides[0] / LINE_BYTES };
}

static void request_zeros(Tma *tma, uint32_t row_bytes)
{
    const Trip trip = port_read_zeros(tma->port, row_bytes, can_request_at(tma));
    note_trip(tma, trip.sent + request_gap(tma, row_bytes), trip.done);
}

/* Returns whether the job has no requests left. */
static bool make_requests(Tma *tma, const BulkCopy *copy, double until)
{
    const Box *box = &copy->box;
    for (const uint32_t rows = box_rows(box); tma->row < rows;) {
        if (tma->now >= until)
            return false;
        const Series series = next_series(tma, copy);
        const uint32_t made = copy->kind == BULK_LOAD || copy->kind == BULK_PREFETCH
                                  ? read_series(tma, &series, until)
                                  : write_series(tma, copy->kind, &series, until);
        const uint64_t done = tma->row_done + (uint64_t)made * series.bytes;
        tma->row += (uint32_t)(done / box->row_bytes);
        tma->row_done = (uint32_t)(done % box->row_bytes);
    }
    for (; copy->kind == BULK_LOAD && tma->row < box_rows(box) + copy->rows_clipped; tma->row++) {
        if (tma->now >= until)
            return false;
        request_zeros(tma, box->row_bytes);
    }
    return true;
}

bool tma_advance(Tma *tma, Cycle until, TmaJob *finished, TmaTimes *times)
{
    if (tma_next(tma) >= until)
        return false;
    const TmaJob *job = &g_array_index(tma->jobs, TmaJob, tma->first);
    tma->now = MAX(tma->now, (double)job->issued_at);
    if (!make_requests(tma, &job->copy, (double)until))
        return false;
    const TmaSpec *spec = &tma->gpu->tma;
    *times = (TmaTimes){ (Cycle)tma->now + spec->store_latency,
                         MAX(tma->landed, (Cycle)tma->now) + spec->latency };
    *finished = *job;
    tma->first++;
    note_first_job(tma);
    tma->row = 0;
    tma->landed = 0;
    return true;
}
