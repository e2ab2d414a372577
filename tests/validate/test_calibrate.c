/* The derivation and its outcome, from the readings kept in validate/readings. */
#include "tests/validate/mock/machine.h"
#include "validate/calibrate/derive.h"

#include <math.h>

/* Probes that the models miss, each with the error that it must not exceed.
 * docs/measuring.md says more. */
static const struct {
    const char *probe;
    double bound;
} known_misses[] = {
    { "mma-beside-adds", 0.13 },
    { "l2-store-rate", 0.1 },
    { "l2-latency-under-load", 0.07 },
    { "l2-write-rate", 0.07 },
    { "tma-dram-latency-every-sm", 0.08 },
    { "l2-footprint-60-percent", 0.08 },
    { "l2-footprint-90-percent", 0.1 },
    { "tma-unaligned-load-every-sm", 0.1 },
    { "tma-unaligned-store-every-sm", 0.22 },
    { "tma-multicast", 0.22 },
};

static double bound_of(const Probe *probe)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_misses); i++)
        if (g_str_equal(known_misses[i].probe, probe->name))
            return known_misses[i].bound;
    return PROBE_TOLERANCE;
}

static Readings *kept_readings(const char *gpu)
{
    g_autofree char *path = g_strdup_printf(SOURCE_FOLDER "/validate/readings/%s.ini", gpu);
    g_autoptr(GError) error = NULL;
    Readings *readings = readings_read(path, &error);
    g_assert_no_error(error);
    return readings;
}

static void test_each_probe_simulates_to_its_reading(const void *name)
{
#ifdef __SANITIZE_ADDRESS__
    g_test_skip("too slow under the sanitizers; the derivation runs the same code on a few probes");
    return;
#endif
    Gpu gpu;
    g_assert_true(gpu_load(&gpu, name, location_in(name, 0), NULL));
    g_autoptr(Readings) readings = kept_readings(name);
    g_autoptr(GArray) checks = check_probes(&gpu, readings);
    FOR_EACH_ITEM (const ProbeCheck, check, checks) {
        if (fabs(probe_check_error(check)) <= bound_of(&check->probe))
            continue;
        g_test_message(
            "%s reads %g and simulates to %g; if a model has changed, calibrate again from the readings",
            check->probe.name, check->measured, check->simulated);
        g_test_fail();
    }
}

static void test_no_reading_has_lapsed_and_each_parameter_exists(void)
{
    g_autoptr(Readings) readings = kept_readings("h100");
    g_autoptr(GArray) probes = probes_for(&readings->device);
    uint32_t current = 0;
    FOR_EACH_ITEM (const Probe, probe, probes) {
        current += isnan(readings_value(readings, probe)) ? 0 : 1;
        if (probe->fits && parameter_fitted_by(probe) == PARAMETER_COUNT)
            g_error("%s fits %s, which is no parameter", probe->name, probe->fits);
    }
    g_assert_cmpuint(current, ==, readings->readings->len);
}

/* The H100's readings of a few quick probes; that of "alu-rate" becomes one that no interval can give. */
static const char *few_readings(void)
{
    static const char *const kept[] = { "alu-rate", "fma-latency", "shared-latency", "cluster-store-rate",
                                        NULL };
    g_autoptr(Readings) all = kept_readings("h100");
    g_autoptr(Readings) few = readings_new(&all->device);
    few->l2_mhz = 1234;
    FOR_EACH_ITEM (Reading, reading, all->readings) {
        reading->value = g_str_equal(reading->probe, "alu-rate") ? 0.5 : reading->value;
        if (g_strv_contains(kept, reading->probe))
            g_array_append_vals(few->readings, reading, 1);
    }
    const char *path = scratch_file("few.ini", NULL);
    g_assert_true(readings_write(few, path, NULL));
    return path;
}

static void test_wrong_values_are_found_again(void)
{
    const char *path = scratch_file("derived.ini", NULL);
    g_auto(Outcome) outcome = WARPSIM("calibrate", "--readings", few_readings(), "-o", path, "--set",
                                      "pipes.fma_latency=11", "--set", "shared.latency=9", "--set",
                                      "cluster.bytes_per_cycle=55", "--set", "pipes.alu_interval=3");
    g_assert_cmpint(outcome.status, ==, 0);
    assert_contains(outcome.out, "pipes.fma_latency = 4\n");
    assert_contains(outcome.out, "3 of ");

    Gpu gpu;
    g_assert_true(gpu_load(&gpu, path, location_in(path, 0), NULL));
    g_assert_cmpuint(gpu.pipes.fma_latency, ==, 4);
    g_assert_cmpuint(gpu.shared.latency, ==, 23);
    g_assert_cmpfloat_with_epsilon(gpu.cluster.bytes_per_cycle, 20.2, 0.5);
    g_assert_cmpfloat(gpu.clock.l2_mhz, ==, 1234);
    g_assert_cmpstr(gpu.sources[PARAMETER_shared_latency], ==, "measured: shared-latency");
    g_assert_cmpuint(gpu.pipes.alu_interval, ==, 3);
    g_assert_true(g_str_has_prefix(gpu.sources[PARAMETER_pipes_alu_interval], "set: "));
}

static void test_bad_readings_are_refused(void)
{
    static const char *const cases[][2] = {
        { "[chip]\nsms = 3\n", "there is no [device]" },
        { "[device]\nname = x\ndriver = y\ncompute_capability = 90\nsms = 0\nl2_bytes = 1MiB\n",
          "r.ini:5: sms" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Outcome) outcome = WARPSIM("calibrate", "--readings", scratch_file("r.ini", cases[i][0]), "-o",
                                          scratch_file("gpu.ini", NULL));
        g_assert_cmpint(outcome.status, ==, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
}

static void test_without_a_gpu_the_status_is_3(void)
{
    use_mock_machine();
    g_setenv("MOCK_NO_DEVICE", "1", true);
    g_auto(Outcome) outcome = WARPSIM("calibrate", "-o", scratch_file("gpu.ini", NULL));
    g_assert_cmpint(outcome.status, ==, 3);
    assert_contains(outcome.err, "there is no usable GPU");
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/calibrate/probes", test_no_reading_has_lapsed_and_each_parameter_exists);
    g_test_add_func("/calibrate/derivation", test_wrong_values_are_found_again);
    g_test_add_func("/calibrate/bad-readings", test_bad_readings_are_refused);
    g_test_add_func("/calibrate/no-gpu", test_without_a_gpu_the_status_is_3);
    g_test_add_data_func("/calibrate/h100", "h100", test_each_probe_simulates_to_its_reading);
    g_test_add_data_func("/calibrate/h200", "h200", test_each_probe_simulates_to_its_reading);
    return g_test_run();
}
