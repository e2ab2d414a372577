/* `warpsim run` and `warpsim gpus`, as a script sees them: output, messages and exit statuses. */
#include "tests/cli/outcomes.h"

/* The kernel's `statements` stand on line 5 of k.ptx, and the `keys` from line 7 of k.ini. */
static const char *launch_of(const char *statements, const char *keys)
{
    scratch_file("k.ptx", text_of(".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 a) {"
                                  ".reg .b64 %%a; .reg .f32 %%f; ld.param.u64 %%a, [a];\n%s\n}\n",
                                  statements));
    return scratch_file("k.ini", text_of("[buffer a]\ntype = f32\ncount = 64\n[kernel]\nptx = k.ptx\nblock = "
                                         "512\n%s\n[params]\n0 = buffer a\n",
                                         keys));
}

static const char square[] = "ld.global.f32 %f, [%a]; mul.f32 %f, %f, %f; st.global.f32 [%a], %f;";

static void assert_sums_to_one(json_t *shares)
{
    double sum = 0;
    for (void *item = json_object_iter(shares); item; item = json_object_iter_next(shares, item))
        sum += json_number_value(json_object_iter_value(item));
    g_assert_cmpfloat_with_epsilon(sum, 1, 1e-6);
}

static void test_json(void)
{
    const char *launch = launch_of(square, "registers = 64\n[clock]\nsm_mhz = 1234");
    g_auto(Outcome) outcome = WARPSIM("run", launch, "--json", "--set", "clock.sm_mhz=2000", "--gpu", "h200");
    g_autoptr(json_t) result = json_of(&outcome, 0);
    g_assert_cmpstr(outcome.err, ==, "");
    g_assert_cmpstr(json_string_value(json_object_get(result, "gpu")), ==, "h200");
    g_assert_cmpfloat_with_epsilon(number_at(result, "cycles"), 2000 * number_at(result, "time_us"), 1);
    g_assert_cmpfloat(number_at(result, "warp_instructions"), >=, 16 * 3);
    g_assert_cmpfloat(number_at(result, "blocks_per_sm"), ==, 65536.0 / 64 / 512);
    g_assert_cmpfloat(number_at(result, "achieved_occupancy"), >, 1.0 / 64);
    g_assert_cmpfloat(number_at(result, "achieved_occupancy"), <=, 16.0 / 64);
    g_assert_cmpfloat(number_at(result, "tensor_utilization"), ==, 0);
    g_assert_cmpfloat(number_at(result, "dram_read_bytes"), >=, 32);
    g_assert_cmpfloat(number_at(result, "dram_write_bytes"), ==, 0);
    assert_sums_to_one(json_object_get(result, "stalls"));
    assert_sums_to_one(json_object_get(result, "ncu_stalls"));
    g_assert_cmpfloat(number_at(json_object_get(result, "ncu_stalls"), "long_scoreboard"), >, 0);
    const json_t *role = json_array_get(json_object_get(result, "roles"), 0);
    g_assert_cmpstr(json_string_value(json_object_get(role, "name")), ==, "worker");
    g_assert_cmpfloat(number_at(role, "warps"), ==, 16);
    assert_sums_to_one(json_object_get(role, "stalls"));
}

static void test_report(void)
{
    g_auto(Outcome) first = WARPSIM("run", launch_of(square, "shared_bytes = 100KiB"));
    g_auto(Outcome) second = WARPSIM("run", launch_of(square, "shared_bytes = 100KiB"));
    g_assert_cmpint(first.status, ==, 0);
    g_assert_cmpstr(first.out, ==, second.out);
    assert_contains(first.out, "2 blocks per SM, limited by shared memory");
    assert_contains(first.out, "estimated");
    assert_contains(first.out, "waiting on a global or local load");
}

static const char slow_load[] =
    ".file 1 \"my_kernel.cu\"\n.loc 1 20 1\nld.global.f32 %f, [%a];\n.loc 1 21 1\n"
    "mul.f32 %f, %f, %f; // squares it\nst.global.f32 [%a], %f;";

static void test_lines(void)
{
    const char *launch = launch_of(slow_load, "[l1]\nlatency = 9000");
    g_auto(Outcome) outcome = WARPSIM("run", launch, "--lines", "--json");
    g_autoptr(json_t) result = json_of(&outcome, 0);
    const json_t *lines = json_object_get(result, "lines"), *first = json_array_get(lines, 0);
    g_assert_cmpstr(json_string_value(json_object_get(first, "text")), ==, "mul.f32 %f, %f, %f;");
    g_assert_cmpfloat(number_at(first, "line"), ==, 9);
    g_assert_cmpfloat(number_at(first, "issues"), ==, 16);
    g_assert_cmpfloat(number_at(json_object_get(first, "source"), "line"), ==, 21);
    g_assert_cmpfloat(number_at(json_object_get(first, "stalls"), "global_load"), >, 0.99);
    double sum = 0;
    for (size_t i = 0; i < json_array_size(lines); i++)
        sum += number_at(json_array_get(lines, i), "share");
    g_assert_cmpfloat_with_epsilon(sum, 1, 1e-6);
    g_auto(Outcome) text = WARPSIM("run", launch, "--lines");
    assert_contains(text.out, "k.ptx:9, from my_kernel.cu:21: waiting on a global or local load");
}

static void test_what_if(void)
{
    static const char *const cases[][2] = {
        { "tma_latency", "[l2]\nlatency = 9000" },
        { "l2_bandwidth", "[crossbar]\nwrite_bytes_per_cycle = 1" },
        { "special_rate", "[pipes]\nspecial_interval = 250" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *launch =
            launch_of("ld.global.f32 %f, [%a]; ex2.approx.ftz.f32 %f, %f; ex2.approx.ftz.f32 %f, %f;"
                      "st.global.f32 [%a], %f;",
                      cases[i][1]);
        g_auto(Outcome) outcome = WARPSIM("run", launch, "--what-if", "--json", "--set", "chip.sms=8");
        g_autoptr(json_t) result = json_of(&outcome, 0);
        const json_t *best = json_array_get(json_object_get(result, "what_if"), 0);
        g_assert_cmpstr(json_string_value(json_object_get(best, "resource")), ==, cases[i][0]);
        g_assert_cmpfloat(number_at(best, "speedup"), >, 1.05);

        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        g_strv_builder_add_many(words, "run", launch, "--json", "--set", "chip.sms=8", NULL);
        const json_t *settings = json_object_get(best, "settings");
        for (size_t j = 0; j < json_array_size(settings); j++)
            g_strv_builder_add_many(words, "--set", json_string_value(json_array_get(settings, j)), NULL);
        g_auto(GStrv) arguments = g_strv_builder_end(words);
        g_auto(Outcome) by_hand = run_warpsim((const char *const *)arguments);
        g_autoptr(json_t) repeated = json_of(&by_hand, 0);
        g_assert_cmpfloat(number_at(repeated, "cycles"), ==, number_at(best, "cycles"));
    }
}

static void test_faults(void)
{
    static const char *const cases[][2] = { { "bar.sync 1, 1024;", "deadlock" },
                                            { "st.global.f32 [%a+256], %f;", "out-of-bounds" } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Outcome) outcome = WARPSIM("run", launch_of(cases[i][0], ""), "--json");
        g_autoptr(json_t) result = json_of(&outcome, 1);
        const json_t *fault = json_array_get(json_object_get(result, "faults"), 0);
        g_assert_cmpstr(json_string_value(json_object_get(fault, "kind")), ==, cases[i][1]);
        g_assert_cmpint(json_integer_value(json_array_get(json_object_get(fault, "lines"), 0)), ==, 5);
        assert_contains(outcome.err, json_string_value(json_object_get(fault, "message")));
        assert_contains(outcome.err, "k.ptx:5");
    }
}

static void test_bad_input(void)
{
    static const char *const cases[][3] = {
        { "gird = 2", "k.ini:7: [kernel] has no key 'gird'", "did you mean 'grid'?" },
        { "[drma]", "k.ini:7: there is no section [drma]", "did you mean 'dram'?" },
        { "[l2]\nlatncy = 5", "k.ini:8: [l2] has no key 'latncy'", "did you mean 'latency'?" },
        { "[sm]\nschedulers = 0", "k.ini:8: schedulers cannot be '0'", "give a whole number from 1 to" },
        { "[gpu]\nbase = h300", "h300' is neither a built-in GPU nor a file", "h100, h200" },
        { "ptxas_log = absent.log", "k.ini:7: cannot read", "check the path" },
        { "shared_bytes = 228KiB", "k.ini:7: a block needs 233472 bytes of shared memory",
          "use fewer stages" },
        { "registers = 300", "k.ini:7: 300 registers a thread are too many", "allows 255" },
        { "registers = 136", "k.ini:7: 16 warps at 136 registers a thread take 69632 registers",
          "use fewer threads" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_bad_input(WARPSIM("run", launch_of(square, cases[i][0])), cases[i][1], cases[i][2]);
    assert_bad_input(WARPSIM("run", launch_of("mull.f32 %f, %f, %f;", ""), "--json"),
                     "k.ptx:5: unknown instruction 'mull.f32'", "did you mean 'mul'?");
}

static void test_bad_usage(void)
{
    assert_bad_input(WARPSIM("rnu"), "there is no command 'rnu'", "did you mean 'run'?");
    assert_bad_input(WARPSIM("run"), "too few arguments", "warpsim run CONFIG");
    const char *const writers[] = { "emit", "trace", "plot", "measure", "capture" };
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        assert_bad_input(WARPSIM(writers[i], "absent.ini", "-o", ""), "nowhere to write", "add -o ");
    assert_bad_input(WARPSIM("run", "absent.ini"), "cannot read 'absent.ini'", "check the path");
    assert_bad_input(WARPSIM("run", launch_of(square, ""), "--jsno"), "--jsno", "--help");
    assert_bad_input(WARPSIM("run", launch_of(square, ""), "--set", "l2.bytes=1"),
                     "--set l2.bytes=1: bytes cannot be '1'", "give a whole number");
}

static void test_gpus_heeds_settings(void)
{
    g_auto(Outcome) list = WARPSIM("gpus", "--set", "chip.sms=96");
    assert_contains(list.out, "sm_90, 96 SMs");
    g_auto(Outcome) prefixed = WARPSIM("gpus", "--set", "gpu.chip.sms=96");
    g_assert_cmpstr(prefixed.out, ==, list.out);
    assert_bad_input(WARPSIM("gpus", "--set", "gpu.chipp.sms=96"), "there is no section [chipp]",
                     "did you mean 'chip'?");
    assert_bad_input(WARPSIM("gpus", "h100", "--set", "tmaa.latency=5"), "there is no section [tmaa]",
                     "did you mean 'tma'?");
}

static void test_a_named_gpu_section_is_warned_of(void)
{
    const char *const commands[] = { "run", "check" };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(Outcome) outcome = WARPSIM(commands[i], launch_of(square, "[gpu chip]\nsms = 8\n"));
        g_assert_cmpint(outcome.status, ==, 0);
        assert_contains(outcome.err, "[gpu chip] has no effect; write [chip]\n");
    }
    scratch_file("base.ini", "\n[gpu mine]\nbase = h200\n");
    g_auto(Outcome) described = WARPSIM("gpus", scratch_file("mine.ini", "[gpu]\nbase = base.ini\n"));
    g_assert_cmpint(described.status, ==, 0);
    assert_contains(described.err, "base.ini:2: [gpu mine] has no effect; write [gpu]");
}

static void test_a_printed_gpu_can_be_used(void)
{
    g_auto(Outcome) list = WARPSIM("gpus");
    g_auto(Outcome) printed = WARPSIM("gpus", "h200");
    assert_contains(list.out, "h200");
    g_auto(Outcome) by_name = WARPSIM("run", launch_of(square, ""), "--json", "--gpu", "h200");
    g_auto(Outcome) by_file =
        WARPSIM("run", launch_of(square, ""), "--json", "--gpu", scratch_file("mine.ini", printed.out));
    g_assert_cmpint(by_file.status, ==, 0);
    g_assert_cmpstr(by_file.out, ==, by_name.out);
}

static void test_json_survives_text_that_is_not_utf8(void)
{
    const char *gpu = scratch_file("mine.ini", "[gpu]\nbase = h100\ntitle = M\xfcller\n");
    g_auto(Outcome) outcome = WARPSIM("gpus", gpu, "--json");
    g_autoptr(json_t) description = json_of(&outcome, 0);
    g_assert_cmpstr(json_string_value(json_object_get(description, "title")), ==, "M\uFFFDller");
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/run/json", test_json);
    g_test_add_func("/run/report", test_report);
    g_test_add_func("/run/lines", test_lines);
    g_test_add_func("/run/what-if", test_what_if);
    g_test_add_func("/run/faults", test_faults);
    g_test_add_func("/run/bad-input", test_bad_input);
    g_test_add_func("/run/bad-usage", test_bad_usage);
    g_test_add_func("/run/gpus-settings", test_gpus_heeds_settings);
    g_test_add_func("/run/named-gpu-section", test_a_named_gpu_section_is_warned_of);
    g_test_add_func("/run/printed-gpu", test_a_printed_gpu_can_be_used);
    g_test_add_func("/run/latin-1", test_json_survives_text_that_is_not_utf8);
    return g_test_run();
}
