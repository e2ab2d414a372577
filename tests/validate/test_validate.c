/* `warpsim validate`, on measurements made up to stand at known distances from what the simulator says. */
#include "sim/simulate.h"
#include "tests/validate/mock/machine.h"
#include "workloads/scenario.h"

#include <jansson.h>
#include <math.h>

static const char *config(void)
{
    scratch_file("kernels/k.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n.entry k()\n{\nret;\n}\n");
    return scratch_file("kernels/k.ini", "[kernel]\nptx = k.ptx\nblock = 32\n");
}

static Result *simulated(const char *gpu, const char *setting)
{
    g_autoptr(Scenario) scenario =
        scenario_load(config(), &(Overrides){ gpu, (const char *const[]){ setting, NULL } }, NULL);
    return simulate(&scenario->gpu, scenario->launch_file, NULL, NULL);
}

static double figure(json_t *report, const char *group, const char *kind, const char *key)
{
    json_t *summary =
        group ? json_object_get(json_object_get(report, "families"), group) : json_object_get(report, "all");
    json_t *value = json_object_get(json_object_get(summary, kind), key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void test_errors_are_summed_up_by_family(void)
{
    g_autoptr(Result) result = simulated("h100", NULL);
    const double cycles = (double)result->cycles, time = result->time_us;
    g_autofree char *rows =
        g_strdup_printf("case,family,cycles,time_us\nk,slow,%.9g,%.9g\nk,slow,%.9g,%.9g\nk,fast,%.9g,%.9g\n",
                        cycles / 1.1, time, cycles / 1.3, time, cycles / 0.95, time * 2);
    g_auto(Outcome) outcome = WARPSIM("validate", scratch_file("m.csv", rows), "--launches",
                                      scratch_file("kernels", NULL), "--no-plot", "--json");
    g_assert_cmpint(outcome.status, ==, 0);
    json_auto_t *report = json_loads(outcome.out, 0, NULL);
    g_assert_cmpfloat_with_epsilon(figure(report, NULL, "cycle_error", "mean"), 0.15, 1e-6);
    g_assert_cmpfloat_with_epsilon(figure(report, NULL, "cycle_error", "p90"), 0.26, 1e-6);
    g_assert_cmpfloat_with_epsilon(figure(report, NULL, "cycle_error", "bias"), 0.35 / 3, 1e-6);
    g_assert_cmpfloat_with_epsilon(figure(report, "slow", "cycle_error", "worst"), 0.3, 1e-6);
    g_assert_cmpfloat_with_epsilon(figure(report, "fast", "time_error", "bias"), -0.5, 1e-6);
}

static void test_a_family_named_in_latin_1_is_kept(void)
{
    config();
    const char *rows = scratch_file("m.csv", "case,family,config,time_us\nk,gro\xdf,kernels/k.ini,1\n");
    g_auto(Outcome) outcome = WARPSIM("validate", rows, "--no-plot", "--json");
    json_auto_t *report = json_loads(outcome.out, 0, NULL);
    g_assert_cmpfloat(figure(report, "gro\uFFFD", "time_error", "mean"), ==,
                      figure(report, NULL, "time_error", "mean"));
}

static void test_a_measured_file_brings_its_config_gpu_and_settings(void)
{
    use_mock_machine();
    const char *rows = scratch_file("results/m.csv", NULL);
    g_auto(Outcome) measuring = WARPSIM("measure", config(), "-o", rows, "--set", "kernel.grid=5000");
    g_assert_cmpint(measuring.status, ==, 0);
    g_auto(Outcome) outcome = WARPSIM("validate", rows, "--no-plot", "--json");
    g_assert_cmpint(outcome.status, ==, 0);
    json_auto_t *report = json_loads(outcome.out, 0, NULL);
    g_autoptr(Result) result = simulated("h200", "kernel.grid=5000");
    g_assert_cmpfloat_with_epsilon(figure(report, NULL, "cycle_error", "bias"),
                                   (double)result->cycles / 3000 - 1, 1e-6);
}

static void test_rows_that_cannot_be_used_are_told_of(void)
{
    config();
    const char *rows = scratch_file("m.csv", "case,config,status,cycles,time_us\ntimed,kernels/k.ini,ok,,3\n"
                                             "hung,kernels/k.ini,hang,,\nlost,nowhere.ini,ok,4000,2\n");
    g_auto(Outcome) outcome = WARPSIM("validate", rows, "--no-plot");
    g_assert_cmpint(outcome.status, ==, 2);
    assert_contains(outcome.out, "%  timed\n");
    assert_contains(outcome.err, "lost: ");
    assert_contains(outcome.err, "left out 1 rows");
    assert_contains(outcome.err, "1 rows were timed by events");
    assert_contains(outcome.err, "1 of 2 kernels could not be simulated");
}

static void test_other_registers_are_told_of_where_they_change_occupancy(void)
{
    config();
    const char *rows = scratch_file("m.csv", "case,config,time_us,registers,blocks_per_sm\n"
                                             "same,kernels/k.ini,1,168,3\nharmless,kernels/k.ini,1,160,3\n"
                                             "silent,kernels/k.ini,1,,n/a\nlarger,kernels/k.ini,1,180,2\n");
    g_auto(Outcome) outcome =
        WARPSIM("validate", rows, "--no-plot", "--set", "kernel.block=128", "--set", "kernel.registers=168");
    g_assert_cmpint(outcome.status, ==, 0);
    assert_contains(outcome.err, "larger had 180 registers and 2 blocks an SM on the GPU, but 168 and 3");
    g_assert_true(strstr(outcome.err, " had ") == g_strrstr(outcome.err, " had "));
}

static void test_the_plot_is_drawn(void)
{
    g_autofree char *gnuplot = g_find_program_in_path("gnuplot");
    if (!gnuplot) {
        g_test_skip("gnuplot is not installed");
        return;
    }
    config();
    const char *rows = scratch_file("m.csv", "case,config,cycles,time_us\nfar_off,kernels/k.ini,100,1\n");
    const char *picture = scratch_file("m.svg", NULL);
    g_auto(Outcome) outcome = WARPSIM("validate", rows, "-o", picture);
    g_assert_cmpint(outcome.status, ==, 0);
    g_autofree char *svg = NULL;
    g_assert_true(g_file_get_contents(picture, &svg, NULL, NULL));
    assert_contains(svg, "far_off");
    assert_contains(svg, "m.csv: mean error");
}

static void test_bad_files_are_refused(void)
{
    static const char *const cases[][2] = {
        { "name,time\nk,1\n", "m.csv:1: the columns `case` and `time_us` are needed" },
        { "case,time_us\nk,1\n", "with --launches" },
        { "case,config,time_us\n", "no row holds a measurement" },
        { "case,config,time_us\nk,k.ini,1\nk,k.ini,-4\n", "m.csv:3: time_us cannot be '-4'" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Outcome) outcome = WARPSIM("validate", scratch_file("m.csv", cases[i][0]), "--no-plot");
        g_assert_cmpint(outcome.status, ==, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/validate/summary", test_errors_are_summed_up_by_family);
    g_test_add_func("/validate/latin-1", test_a_family_named_in_latin_1_is_kept);
    g_test_add_func("/validate/measured", test_a_measured_file_brings_its_config_gpu_and_settings);
    g_test_add_func("/validate/unusable-rows", test_rows_that_cannot_be_used_are_told_of);
    g_test_add_func("/validate/other-registers",
                    test_other_registers_are_told_of_where_they_change_occupancy);
    g_test_add_func("/validate/plot", test_the_plot_is_drawn);
    g_test_add_func("/validate/bad-files", test_bad_files_are_refused);
    return g_test_run();
}
