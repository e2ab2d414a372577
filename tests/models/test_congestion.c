/* The waits inside a busy DRAM controller, against the formulas that they are drawn from. */
#include "models/dram.h"
#include "tests/support/snippet.h"

enum { STEP_TICKS = 100, SETTLING_STEPS = 400, READS = 200000 };

/* A tick is a nanosecond, and a channel moves ten pages in the time of a turnaround. */
static Gpu round_numbers(void)
{
    return gpu_with("clock.l2_mhz=1000 dram.bank_busy_ns=40 dram.turnaround_ns=200 dram.page_bytes=512 "
                    "dram.channels=10 dram.write_gigabytes_per_second=256 dram.gigabytes_per_second=256 "
                    "dram.activate_share=0 dram.refresh_ns=0");
}

static void keep_busy(Congestion *congestion, double reads, double writes)
{
    for (uint32_t step = 0; step < SETTLING_STEPS; step++) {
        congestion->reads.booked += reads * STEP_TICKS * congestion->channels;
        congestion->writes.booked += writes * STEP_TICKS * congestion->channels;
        congestion_age(congestion, STEP_TICKS);
    }
}

static Ticks mean_wait(const Congestion *congestion)
{
    Ticks sum = 0;
    for (uint64_t key = 0; key < READS; key++)
        sum += congestion_wait(congestion, key);
    return sum / READS;
}

static Ticks mean_wait_at(double reads, double writes)
{
    const Gpu gpu = round_numbers();
    Congestion congestion = congestion_for(&gpu.dram, 1);
    keep_busy(&congestion, reads, writes);
    return mean_wait(&congestion);
}

static void test_reads_alone_wait_as_in_an_md1_queue(void)
{
    g_assert_cmpfloat(mean_wait_at(0, 0), ==, 0);
    g_assert_cmpfloat_with_epsilon(mean_wait_at(0.5, 0), 20, 0.5);
    g_assert_cmpfloat_with_epsilon(mean_wait_at(0.75, 0), 60, 1);
}

static void test_writes_shut_reads_out(void)
{
    /* Four pages of reads and one of writes come in a turnaround, so 4/5 of 1/2 of the reads meet one. They
     * wait for half of a round, which the writes make 0.6/0.5 as long. */
    g_assert_cmpfloat_with_epsilon(mean_wait_at(0.4, 0.1), 20 + 0.4 * 100 * 1.2, 1);
}

/* The figures of the test above: a wait for a bank, and a whole round for those that meet one. */
static void test_a_long_wait_is_foreseen_from_the_loads(void)
{
    const Gpu gpu = round_numbers();
    g_assert_cmpfloat_with_epsilon(congestion_long_wait(congestion_for(&gpu.dram, 1), 0.4, 0.1),
                                   40 + 0.4 * 200 * 1.2, 1e-6);
}

static void test_an_overload_is_left_to_the_calendars(void)
{
    g_assert_cmpfloat_with_epsilon(mean_wait_at(3, 0), mean_wait_at(0.9, 0), 1e-6);
}

static void test_a_load_is_forgotten(void)
{
    const Gpu gpu = round_numbers();
    Congestion congestion = congestion_for(&gpu.dram, 1);
    keep_busy(&congestion, 0.4, 0.3);
    keep_busy(&congestion, 0, 0);
    g_assert_cmpfloat(mean_wait(&congestion), ==, 0);
}

/* A line is 5 ticks of a channel, so one a tick is half of what the ten can move. */
static void test_dram_counts_its_own_traffic(void)
{
    const Gpu gpu = round_numbers();
    g_autoptr(HostPool) pool = host_pool_new(0);
    Dram dram = dram_for(pool, &gpu);
    for (uint32_t now = 1; now <= STEP_TICKS * SETTLING_STEPS; now++) {
        if (now % 5)
            dram_read(&dram, now, (1U << LINE_SECTORS) - 1, now);
        else
            dram_write(&dram, now, (1U << LINE_SECTORS) - 1, now);
        if (now % STEP_TICKS == 0)
            congestion_age(&dram.congestion, STEP_TICKS);
    }
    const Ticks later = 2 * STEP_TICKS * SETTLING_STEPS;
    Ticks waited = 0;
    for (uint64_t line = 0; line < READS; line++)
        waited += dram_would_read(&dram, line, later) - later - dram.latency;
    g_assert_cmpfloat_with_epsilon(waited / READS, mean_wait_at(0.4, 0.1), 1);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/congestion/reads-alone", test_reads_alone_wait_as_in_an_md1_queue);
    g_test_add_func("/congestion/writes", test_writes_shut_reads_out);
    g_test_add_func("/congestion/overload", test_an_overload_is_left_to_the_calendars);
    g_test_add_func("/congestion/forgetting", test_a_load_is_forgotten);
    g_test_add_func("/congestion/dram", test_dram_counts_its_own_traffic);
    g_test_add_func("/congestion/long-wait", test_a_long_wait_is_foreseen_from_the_loads);
    return g_test_run();
}
