/* The units that all SMs share, on toy parameters: a tick is a nanosecond. */
#include "models/crossbar.h"
#include "models/first_touch.h"
#include "models/tma.h"
#include "tests/support/snippet.h"

#define TOY                                                                                                  \
    "clock.l2_mhz=1000 dram.channels=1 dram.gigabytes_per_second=8 dram.write_gigabytes_per_second=4 "       \
    "dram.latency_ns=100 dram.refresh_ns=0 dram.activate_share=0 dram.page_bytes=512 dram.burst_bytes=64 "

enum { WHOLE_LINE = 15, SECTOR_TICKS = 4, DRAM_TICKS = 100, MUCH_LATER = 10000 };

static LineRequest whole_line(uint64_t line)
{
    return (LineRequest){ .line = line, .sectors = WHOLE_LINE, .on_miss = WHOLE_LINE };
}

static void test_a_calendar_fills_gaps_and_never_overbooks(void)
{
    g_autofree Calendar *calendar = g_new0(Calendar, 1);
    g_assert_cmpfloat(calendar_book(calendar, 10 * SLOT_TICKS, 3 * SLOT_TICKS), ==, 10 * SLOT_TICKS);
    g_assert_cmpfloat(calendar_book(calendar, SLOT_TICKS, 5), ==, SLOT_TICKS);
    g_assert_cmpfloat(calendar_book(calendar, SLOT_TICKS, 5), ==, SLOT_TICKS + 5);
    g_assert_cmpfloat(calendar_book(calendar, 11 * SLOT_TICKS, 5), ==, 13 * SLOT_TICKS);
    /* A lap of the ring later, the same entries stand for fresh time. */
    const Ticks next_lap = (CALENDAR_SLOTS + 11) * SLOT_TICKS;
    g_assert_cmpfloat(calendar_book(calendar, next_lap, 5), ==, next_lap);
}

/* Bookings come a little out of order, and at times faster than they are served, so that queues form. */
static void test_short_cuts_book_as_a_search_does(void)
{
    enum { BOOKINGS = 3000 };
    for (uint32_t seed = 0; seed < 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Calendar *hinted = g_new0(Calendar, 1), *searched = g_new0(Calendar, 1);
        g_autofree BusyCalendar *busy = g_new0(BusyCalendar, 1);
        for (uint32_t booking = 0; booking < BOOKINGS; booking++) {
            const Ticks earliest = booking * 4 + g_rand_double_range(random, 0, seed * 20 + 1);
            const float duration = (float)g_rand_double_range(random, 0, booking / 500 % 2 ? 4 : 12);
            searched->queue_start = searched->queue_end = 0;
            const Ticks start = calendar_book(searched, earliest, duration);
            g_assert_cmpfloat(calendar_book(hinted, earliest, duration), ==, start);
            g_assert_cmpfloat(busy_calendar_book(busy, earliest, duration), ==, start);
        }
    }
}

/* It lasts until the test ends. */
static HostPool *test_pool(void)
{
    HostPool *pool = host_pool_new(KIB);
    g_test_queue_destroy((GDestroyNotify)host_pool_free, pool);
    return pool;
}

static void test_a_hit_is_ready_when_a_fetch_would_be(void)
{
    const Gpu gpu = gpu_with(TOY "l2.partitions=2 l2.bytes=64KiB dram.gigabytes_per_second=100");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    L2 *quick = l2_for(test_pool(), &gpu), *plain = l2_for(test_pool(), &gpu);
    uint32_t hits = 0;
    for (uint32_t read = 0; read < 5000; read++) {
        const uint8_t sectors = (uint8_t)g_rand_int_range(random, 1, WHOLE_LINE + 1);
        const LineRequest request = { (uint64_t)g_rand_int_range(random, 1, 400), sectors,
                                      .on_miss = sectors };
        const uint32_t partition = read % 2;
        const Ticks now = read * 2 + g_rand_double_range(random, 0, 500);
        L2Sets *sets = l2_sets_at(quick, spread_of(request.line));
        Ticks ready = now;
        if (l2_look_up(quick, &sets->in[partition], request, now, &ready) != L2_MUST_FETCH)
            hits++;
        else
            ready = l2_fetch(quick, sets, partition, request, now);
        g_assert_cmpfloat(
            ready, ==, l2_fetch(plain, l2_sets_at(plain, spread_of(request.line)), partition, request, now));
    }
    g_assert_cmpuint(hits, >, 1000);
}

static void test_dram_pays_once_to_open_a_page(void)
{
    const Gpu gpu = gpu_with(TOY "dram.activate_share=0.25");
    const double opening = 0.25 * 16 * SECTOR_TICKS, line = 0.75 * LINE_SECTORS * SECTOR_TICKS;
    Dram dram = dram_for(test_pool(), &gpu);
    g_assert_cmpfloat(dram_read(&dram, 400, WHOLE_LINE, 0).back, ==, DRAM_TICKS);
    g_assert_cmpfloat(dram_read(&dram, 401, WHOLE_LINE, 0).back, ==, DRAM_TICKS + opening + line);
    g_assert_cmpfloat(dram_read(&dram, 800, WHOLE_LINE, 0).back, ==, DRAM_TICKS + opening + 2 * line);
    g_assert_cmpfloat(dram_read(&dram, 801, WHOLE_LINE, 0).back, ==, DRAM_TICKS + 2 * opening + 3 * line);
}

static void test_a_read_waits_out_a_refresh(void)
{
    const Gpu gpu = gpu_with(TOY "dram.refresh_ns=70 dram.refresh_interval_ns=1024");
    Dram dram = dram_for(test_pool(), &gpu);
    /* Whenever its bank's turn comes, one read in an interval waits 70 ticks, the next 69, and so on. */
    double waited = 0;
    for (uint32_t now = 0; now < 1024; now++)
        waited += dram_would_read(&dram, 1, now) - now - DRAM_TICKS;
    g_assert_cmpfloat(waited, ==, 70.0 * 71 / 2);
}

/* When the reply leaves the partition. */
static Ticks l2_read(L2 *l2, uint32_t partition, LineRequest request, Ticks now)
{
    return l2_fetch(l2, l2_sets_at(l2, spread_of(request.line)), partition, request, now) + l2->latency;
}

static void test_the_far_partition_is_crossed_once(void)
{
    const Gpu gpu = gpu_with(TOY "l2.partitions=2 l2.latency=30 l2.far_latency=17");
    L2 *l2 = l2_for(test_pool(), &gpu);
    const Ticks first = l2_read(l2, 0, whole_line(5), 0);
    const Ticks second = l2_read(l2, 1, whole_line(5), MUCH_LATER) - MUCH_LATER;
    /* Whichever is its home, one of the two pays for the link, and only the first for DRAM. */
    g_assert_cmpfloat(first + second, ==, 2 * 30 + DRAM_TICKS + 17);
    g_assert_cmpuint(l2->dram.read_bytes, ==, LINE_BYTES);
    for (uint32_t partition = 0; partition < 2; partition++)
        g_assert_cmpfloat(l2_read(l2, partition, whole_line(5), 2 * MUCH_LATER), ==, 2 * MUCH_LATER + 30);
}

static void test_a_read_does_not_wait_for_a_fill_booked_far_ahead(void)
{
    const Gpu gpu = gpu_with(TOY "l2.partitions=1 l2.latency=30");
    L2 *l2 = l2_for(test_pool(), &gpu);
    g_assert_cmpfloat(l2_read(l2, 0, whole_line(5), MUCH_LATER), ==, MUCH_LATER + DRAM_TICKS + 30);
    g_assert_cmpfloat(l2_read(l2, 0, whole_line(5), 64), ==, 64 + DRAM_TICKS + 30);
    g_assert_cmpuint(l2->dram.read_bytes, ==, LINE_BYTES);
}

/* One SM's way to L2, on which nothing is narrow. */
typedef struct {
    Gpu gpu;
    Clock clock;
    Crossbar *crossbar;
    SmPort port;
    HostPool *pool;
} Path;

static void path_free(Path *path)
{
    crossbar_free(path->crossbar);
    g_free(path);
}

static Path *path_with(const char *settings)
{
    Path *path = g_new(Path, 1);
    path->gpu =
        gpu_with(text_of(TOY "clock.sm_mhz=1000 l2.partitions=1 crossbar.gpc_lanes=1 crossbar.merge_slack=40 "
                             "crossbar.gpc_read_bytes_per_tick=65536 dram.gigabytes_per_second=100000 %s",
                         settings));
    path->clock = clock_at_rest(&path->gpu);
    path->crossbar = crossbar_new(&path->gpu, &path->clock);
    path->pool = test_pool();
    path->port = port_for(path->pool, path->crossbar, 0);
    g_test_queue_destroy((GDestroyNotify)path_free, path);
    return path;
}

static void read_by(Path *path, LineRequest request, double now)
{
    port_read(&path->port, request, (Route[]){ port_route(&path->port, request.line) }, now);
}

/* L2 takes a line every 64 ticks. An SM gets no further ahead of that than its credits, whatever reads may.
 */
static void test_few_writes_queue_on_the_way_to_l2(void)
{
    Path *path = path_with("l2.write_bytes_per_tick=2 crossbar.write_credits=8");
    Trip last = { 0 };
    for (uint64_t line = 0; line < 100; line++)
        last = port_write(&path->port, whole_line(line), 0);
    g_assert_cmpfloat_with_epsilon((double)write_admitted_at(path->crossbar, last.done) - last.sent, 8 * 64,
                                   8);
}

/* Whether a second read of the line, `lag` cycles after one at `now`, spares L2 the work. */
static bool joins(Path *path, uint64_t line, double now, double lag)
{
    read_by(path, whole_line(line), now);
    const uint64_t before = path->crossbar->l2->read_bytes;
    read_by(path, whole_line(line), now + lag);
    return path->crossbar->l2->read_bytes == before;
}

static void test_a_read_stays_open_while_it_is_held_up(void)
{
    Path *path = path_with("");
    g_assert_true(joins(path, 1, 0, DRAM_TICKS + 30));
    g_assert_false(joins(path, 2, 1000, DRAM_TICKS + 50));
    g_assert_true(joins(path, 1, 2000, 30));
    g_assert_false(joins(path, 2, 3000, 50));
}

static void test_reads_of_two_halves_of_a_line_cannot_be_joined(void)
{
    Path *path = path_with("");
    const LineRequest low = { .line = 1, .sectors = 3, .on_miss = 3 },
                      high = { .line = 1, .sectors = 12, .on_miss = 12 };
    read_by(path, low, 0);
    read_by(path, high, 2);
    read_by(path, high, 4);
    g_assert_cmpuint(path->crossbar->l2->read_bytes, ==, 3 * LINE_BYTES / 2);
}

/* A partition takes a line every 64 ticks. */
static Cycle wait_behind_the_other_partition(bool is_pooled)
{
    Path *path = path_with("l2.partitions=2 chip.gpcs=2 l2.read_bytes_per_tick=4");
    SmPort other = port_for(path->pool, path->crossbar, 1);
    const Route route = port_route(&other, 100);
    if (is_pooled)
        crossbar_pool_reads(path->crossbar);
    port_read(&other, whole_line(100), &route, 0);
    for (uint64_t line = 0; line < 8; line++)
        read_by(path, whole_line(line), MUCH_LATER);
    return port_read(&other, whole_line(100), &route, MUCH_LATER).done;
}

static void test_pooled_gpcs_queue_behind_each_other(void)
{
    g_assert_cmpfloat_with_epsilon(
        (double)(wait_behind_the_other_partition(true) - wait_behind_the_other_partition(false)), 8 * 64,
        SLOT_TICKS);
}

static void test_many_reads_push_each_other_out_of_the_merger(void)
{
    Path *path = path_with("crossbar.merge_entries=16");
    for (uint32_t now = 0; now < MUCH_LATER; now += 4) {
        read_by(path, whole_line(100 + now), now);
        crossbar_take_activity(path->crossbar, now + 4, 0);
    }
    g_assert_true(joins(path, 1, MUCH_LATER, 16 * 4 - 4));
    g_assert_false(joins(path, 2, MUCH_LATER + 1000, 16 * 4 + 4));
}

/* The cycles for which a load of one row keeps the TMA engine busy. */
static Cycle engine_cycles(uint64_t address, uint32_t bytes, uint32_t rows_clipped)
{
    Path *path = path_with("tma.request_interval=10 tma.store_latency=0");
    SharedPort shared = shared_port_for(&path->gpu);
    Tma tma = tma_for(path->pool, &path->gpu, &path->port, &shared);
    TmaJob job = { .copy = {
                       BULK_LOAD, { address, bytes, { 1, 1, 1, 1 }, { 0 } }, .rows_clipped = rows_clipped } };
    TmaTimes times;
    tma_submit(&tma, job);
    g_assert_true(tma_advance(&tma, MUCH_LATER, &job, &times));
    tma_clear(&tma);
    return times.sent;
}

static void test_tma_pays_for_parts_of_sectors_and_for_clipped_rows(void)
{
    g_assert_cmpuint(engine_cycles(0, 128, 0), ==, 10);
    g_assert_cmpuint(engine_cycles(32, 128, 0), ==, 2 * 10);
    g_assert_cmpuint(engine_cycles(16, 64, 0), ==, 3 * 10);
    g_assert_cmpuint(engine_cycles(48, 128, 0), ==, 4 * 10);
    g_assert_cmpuint(engine_cycles(0, 128, 7), ==, (1 + 7) * 10);
}

/* When GPC `reader` gets a line, after GPC 0 has asked for 1,000 ticks of zeros. */
static Cycle read_behind_zeros(uint32_t reader)
{
    Path *path = path_with("chip.gpcs=4 l2.partitions=2 l2.far_latency=0 l2.zero_bytes_per_tick=1.28");
    SmPort port = port_for(path->pool, path->crossbar, reader);
    for (uint32_t row = 0; row < 10; row++)
        port_read_zeros(&path->port, LINE_BYTES, row);
    return port_read(&port, whole_line(1), (Route[]){ port_route(&port, 1) }, 10).done;
}

static void test_zeros_hold_up_their_partition_alone(void)
{
    g_assert_cmpuint(read_behind_zeros(0), >, 1000);
    g_assert_cmpuint(read_behind_zeros(2), ==, read_behind_zeros(0));
    g_assert_cmpuint(read_behind_zeros(1), <, 500);
}

/* A load of 5 rows in each of 3 planes, with the engine stopped every `quantum` cycles. */
static void assert_reads_each_line_once(uint32_t row_bytes, uint64_t stride, Cycle quantum)
{
    Path *path = path_with("tma.request_interval=10 tma.store_latency=0");
    SharedPort shared = shared_port_for(&path->gpu);
    Tma tma = tma_for(path->pool, &path->gpu, &path->port, &shared);
    TmaJob job = { .copy = { BULK_LOAD, .box = { MIB, row_bytes, { 5, 3, 1, 1 }, { stride, 64 * KIB } } } };
    TmaTimes times;
    uint32_t requests = 0;
    for (uint64_t start = 0; start < 5 * stride; start += stride)
        requests += 3 * (uint32_t)divide_up(start % LINE_BYTES + row_bytes, LINE_BYTES);
    tma_submit(&tma, job);
    for (Cycle until = quantum; !tma_advance(&tma, until, &job, &times); until += quantum)
        g_assert_cmpuint(until, <, MUCH_LATER);
    g_assert_cmpuint(times.sent, ==, 10 * requests);
    g_assert_cmpuint(path->crossbar->l2->dram.read_bytes, ==, 15 * row_bytes);
    tma_clear(&tma);
}

static void test_tma_goes_on_where_it_stopped(void)
{
    for (Cycle quantum = 7; quantum < MUCH_LATER; quantum *= 5) {
        assert_reads_each_line_once(64, 1024, quantum);
        assert_reads_each_line_once(128, 1024 + 64, quantum);
        assert_reads_each_line_once(448, 1024, quantum);
    }
}

static void test_only_a_share_of_l2_stays_dirty(void)
{
    const Gpu gpu = gpu_with(TOY "l2.partitions=1 l2.bytes=64KiB l2.dirty_share=0.25");
    L2 *l2 = l2_for(test_pool(), &gpu);
    for (uint64_t line = 1; line <= MIB / LINE_BYTES; line++)
        l2_write(l2, 0, whole_line(line), (double)line * 64);
    g_assert_cmpuint(l2->dram.written_bytes, ==, MIB - 64 * KIB / 4);
    g_assert_cmpuint(l2->dram.read_bytes, ==, 0);
}

/* The frequency after a long stretch at this share of the tensor cores' peak. */
static double settled_mhz(Clock *clock, double load)
{
    const Gpu *gpu = clock->gpu;
    for (uint32_t step = 0; step < 100; step++)
        clock_advance(clock, clock->cycle + 1000,
                      (Activity){ .tensor_load = load * 1000 * gpu->chip.sms * gpu->sm.schedulers });
    return clock->cycles_per_tick * gpu->clock.l2_mhz;
}

static void test_the_clock_steps_down_droops_and_recovers(void)
{
    const Gpu gpu =
        gpu_with(TOY "clock.sm_mhz=2000 clock.tensor_mhz=1700 clock.droop_onset=0.5 clock.droop_mhz=400 "
                     "clock.droop_spread=0.5 clock.response_us=1 clock.tensor_hold=3000");
    Clock clock = clock_at_rest(&gpu);
    g_assert_cmpfloat_with_epsilon(settled_mhz(&clock, 0.1), 1700, 1e-6);
    g_assert_cmpfloat_with_epsilon(settled_mhz(&clock, 0.75), 1700 - 0.25 * 400, 1e-6);
    g_assert_cmpfloat_with_epsilon(clock.fastest_gain, 1650.0 / 1600, 1e-6);
    g_assert_cmpfloat_with_epsilon(settled_mhz(&clock, 0), 2000, 1e-6);
}

static void test_only_the_first_touch_misses(void)
{
    FirstTouch cache = first_touch_of(2, 31);
    g_assert_cmpuint(first_touch(&cache, 1, 100), ==, 131);
    g_assert_cmpuint(first_touch(&cache, 1, 120), ==, 131);
    g_assert_cmpuint(first_touch(&cache, 0, 500), ==, 531);
    first_touch_clear(&cache);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/chip/calendar", test_a_calendar_fills_gaps_and_never_overbooks);
    g_test_add_func("/chip/calendar-short-cuts", test_short_cuts_book_as_a_search_does);
    g_test_add_func("/chip/l2-hits", test_a_hit_is_ready_when_a_fetch_would_be);
    g_test_add_func("/chip/dram-pages", test_dram_pays_once_to_open_a_page);
    g_test_add_func("/chip/dram-refresh", test_a_read_waits_out_a_refresh);
    g_test_add_func("/chip/far-partition", test_the_far_partition_is_crossed_once);
    g_test_add_func("/chip/fill-far-ahead", test_a_read_does_not_wait_for_a_fill_booked_far_ahead);
    g_test_add_func("/chip/write-credits", test_few_writes_queue_on_the_way_to_l2);
    g_test_add_func("/chip/merge-window", test_a_read_stays_open_while_it_is_held_up);
    g_test_add_func("/chip/merge-halves", test_reads_of_two_halves_of_a_line_cannot_be_joined);
    g_test_add_func("/chip/merge-entries", test_many_reads_push_each_other_out_of_the_merger);
    g_test_add_func("/chip/pooled-reads", test_pooled_gpcs_queue_behind_each_other);
    g_test_add_func("/chip/tma-rows", test_tma_pays_for_parts_of_sectors_and_for_clipped_rows);
    g_test_add_func("/chip/zeros", test_zeros_hold_up_their_partition_alone);
    g_test_add_func("/chip/tma-resumes", test_tma_goes_on_where_it_stopped);
    g_test_add_func("/chip/write-back", test_only_a_share_of_l2_stays_dirty);
    g_test_add_func("/chip/clock", test_the_clock_steps_down_droops_and_recovers);
    g_test_add_func("/chip/first-touch", test_only_the_first_touch_misses);
    return g_test_run();
}
