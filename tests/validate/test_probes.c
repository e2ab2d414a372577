/* The probes as texts. test_calibrate.c simulates them. */
#include "tests/validate/mock/machine.h"
#include "validate/calibrate/survey.h"
#include "workloads/scenario.h"

#include <math.h>

static const DeviceInfo hopper = { "Hopper", "CUDA", 90, 132, 50 * MIB, 1980 };
static const DeviceInfo ampere = { "Ampere", "CUDA", 80, 108, 40 * MIB, 1410 };

static void assemble_all(const DeviceInfo *device, const char *architecture)
{
    g_autoptr(GArray) probes = probes_for(device);
    FOR_EACH_ITEM (const Probe, probe, probes) {
        g_autofree char *ptx = probe_ptx(probe, device);
        const char *words[] = {
            "ptxas", architecture, scratch_file("probe.ptx", ptx), "-o", scratch_file("probe.cubin", NULL),
            NULL
        };
        g_autofree char *remarks = NULL;
        int status = -1;
        g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &remarks, &status,
                     NULL);
        if (status != 0 || *remarks)
            g_error("%s: %s", probe->name, remarks);
    }
}

/* A remark would tell of wgmmas serialized or a setmaxnreg dropped. */
static void test_ptxas_takes_each_without_a_remark(void)
{
    g_autofree char *ptxas = g_find_program_in_path("ptxas");
    if (!ptxas) {
        g_test_skip("ptxas is not on the PATH");
        return;
    }
    assemble_all(&hopper, "-arch=sm_90a");
    assemble_all(&ampere, "-arch=sm_80");
}

static void test_a_saved_probe_is_a_launch_file(void)
{
    g_autoptr(GArray) probes = probes_for(&hopper);
    FOR_EACH_ITEM (const Probe, probe, probes) {
        g_autofree char *path = probe_save(probe, &hopper, scratch_file("probes", NULL), NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(Scenario) scenario = scenario_load(path, &(Overrides){ 0 }, &error);
        g_assert_no_error(error);
        g_assert_cmpuint(g_array_index(scenario->launch_file->launches, Launch, 0).grid.x, ==, probe->blocks);
    }
}

static void test_a_reading_is_the_mean_block_or_the_last_of_a_race(void)
{
    static const uint64_t elapsed[] = { 1000, 3000 };
    g_autoptr(GBytes) output = g_bytes_new_static(elapsed, sizeof elapsed);
    const ProbeRun run = { output, 9000, 5, 700 };
    Probe probe = { .blocks = 2, .passes = 2, .rounds = 5, .steps = 4, .step_bytes = 600 };
    g_assert_cmpfloat(probe_reading(&probe, &run), ==, 100);
    probe.kind = READ_BANDWIDTH;
    g_assert_cmpfloat(probe_reading(&probe, &run), ==, 6);
    probe.passes = 1;
    g_assert_cmpfloat(probe_reading(&probe, &run), ==, 4);
    probe.kind = READ_SM_FREQUENCY;
    g_assert_cmpfloat(probe_reading(&probe, &run), ==, 1800);
}

static void test_a_reading_lapses_when_its_probe_changes(void)
{
    g_autoptr(GArray) probes = probes_for(&hopper);
    Probe probe = g_array_index(probes, Probe, 0);
    g_autoptr(Readings) taken = readings_new(&hopper);
    readings_add(taken, &probe, 4.25, 0.01);
    const char *path = scratch_file("readings.ini", NULL);
    g_assert_true(readings_write(taken, path, NULL));

    g_autoptr(Readings) saved = readings_read(path, NULL);
    g_assert_cmpfloat(readings_value(saved, &probe), ==, 4.25);
    probe.rounds++;
    g_assert_true(isnan(readings_value(saved, &probe)));
}

static double reading_of(const Readings *readings, const char *name)
{
    FOR_EACH_ITEM (const Reading, reading, readings->readings)
        if (g_str_equal(reading->probe, name))
            return reading->value;
    return NAN;
}

/* Every kernel of the mock stores 1000 in its first block's place. */
static void test_without_counters_only_the_kernels_own_clocks_are_read(void)
{
    use_mock_machine();
    g_setenv("MOCK_FORBIDDEN", "1", true);
    g_setenv("MOCK_LOG", scratch_file("log", ""), true);
    char *worker[] = { WARPSIM_PROGRAM, "measure", "--worker", NULL };
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Readings) readings = survey(worker, scratch_file("probes", NULL), warnings, NULL);
    g_assert_cmpuint(readings->device.sms, ==, 4);
    g_assert_cmpfloat(reading_of(readings, "loop"), ==, 1000.0 / 512);
    g_assert_true(isnan(reading_of(readings, "launch")));
    g_assert_cmpuint(warnings->len, ==, 1);
    assert_contains((const char *)warnings->pdata[0], "ERR_NVGPUCTRPERM");
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/probes/ptxas", test_ptxas_takes_each_without_a_remark);
    g_test_add_func("/probes/launch-files", test_a_saved_probe_is_a_launch_file);
    g_test_add_func("/probes/reading", test_a_reading_is_the_mean_block_or_the_last_of_a_race);
    g_test_add_func("/probes/fingerprint", test_a_reading_lapses_when_its_probe_changes);
    g_test_add_func("/probes/survey", test_without_counters_only_the_kernels_own_clocks_are_read);
    return g_test_run();
}
