/* The what-if of memory whose latency varies. */
#include "models/crossbar.h"
#include "models/jitter.h"
#include "tests/support/snippet.h"

enum { MOST = 900, SPELL = 70, DRAWS = 4000 };

static void test_a_delay_lasts_a_spell_and_is_spread_evenly(void)
{
    const JitterSpec spec = { MOST, SPELL, 1 }, reseeded = { MOST, SPELL, 2 };
    uint32_t sum = 0, least = MOST, most = 0, coincidences = 0;
    for (Cycle start = 0; start < (Cycle)DRAWS * SPELL; start += SPELL) {
        const uint32_t delay = jitter_delay(&spec, 0, start);
        g_assert_cmpuint(jitter_delay(&spec, 0, start + SPELL - 1), ==, delay);
        coincidences += jitter_delay(&spec, 1, start) == delay || jitter_delay(&reseeded, 0, start) == delay;
        sum += delay;
        least = MIN(least, delay);
        most = MAX(most, delay);
    }
    g_assert_cmpfloat_with_epsilon((double)sum / DRAWS, MOST / 2.0, 0.02 * MOST);
    g_assert_cmpuint(least, <, MOST / 100);
    g_assert_cmpuint(MOST - most, <, MOST / 100);
    g_assert_cmpuint(coincidences, <, DRAWS / 100);
}

static Cycle first_read_ends(const Gpu *gpu, uint32_t gpc)
{
    Clock clock = clock_at_rest(gpu);
    Crossbar *crossbar = crossbar_new(gpu, &clock);
    g_autoptr(HostPool) pool = host_pool_new(KIB);
    SmPort port = port_for(pool, crossbar, gpc);
    const Cycle done = port_read(&port, (LineRequest){ .line = 5, .sectors = 1, .on_miss = 1 },
                                 (Route[]){ port_route(&port, 5) }, 0)
                           .done;
    crossbar_free(crossbar);
    return done;
}

static void test_a_read_is_later_by_its_gpcs_delay(void)
{
    const Gpu steady = gpu_with("chip.sms=8 chip.gpcs=4");
    Gpu varying = steady;
    varying.jitter.cycles = MOST;
    const uint32_t delay = jitter_delay(&varying.jitter, 3, 0);
    g_assert_cmpuint(delay, >, 0);
    g_assert_cmpuint(first_read_ends(&varying, 3), ==, first_read_ends(&steady, 3) + delay);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/jitter/draws", test_a_delay_lasts_a_spell_and_is_spread_evenly);
    g_test_add_func("/jitter/read", test_a_read_is_later_by_its_gpcs_delay);
    return g_test_run();
}
