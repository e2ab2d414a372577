/* Every kind of generated kernel runs to its end in the simulator, and the pairs differ as on a real GPU. */
#include "tests/workloads/configs.h"

#include <math.h>

/* So few SMs that small problems still give persistent blocks several tiles each. */
#define SMALL_CHIP "[chip], sms = 4, gpcs = 1, "

static const Result *run(const Scenario *scenario)
{
    const Result *result = run_scenario(scenario);
    FOR_EACH_POINTER (const char, warning, result->warnings)
        g_error("%s", warning);
    return result;
}

static double cycles_of(const char *config)
{
    g_autoptr(Scenario) scenario = load_config(config);
    return (double)run(scenario)->cycles;
}

/* All inputs fit in L2, so each byte of them leaves DRAM once. Outputs are the last buffer. */
static void assert_reads_its_inputs(const char *config)
{
    g_autoptr(Scenario) scenario = load_config(config);
    const Result *result = run(scenario);
    const GArray *buffers = scenario->launch_file->buffers;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i + 1 < buffers->len; i++)
        bytes += buffer_bytes(&g_array_index(buffers, Buffer, i));
    g_assert_cmpfloat_with_epsilon((double)result->dram_read_bytes / (double)bytes, 1, 0.1);
}

#define RAGGED_GEMM "[gemm], m = 500, n = 505, k = 250"

static void test_every_schedule_with_every_loader_and_multiplier(void)
{
    static const char *const schedules[] = { "sync", "multistage", "specialized", "pingpong" };
    static const char *const loaders[] = { "ld", "cp.async", "tma" };
    static const char *const multipliers[] = { "fma, k = 61", "mma, k = 250", "wgmma, k = 250" };
    for (size_t i = 0; i < G_N_ELEMENTS(schedules); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(loaders); j++) {
            for (size_t k = 0; k < G_N_ELEMENTS(multipliers); k++) {
                g_autofree char *config =
                    g_strdup_printf(SMALL_CHIP "[gemm], m = 300, n = 260, schedule = %s, load = %s, mma = %s",
                                    schedules[i], loaders[j], multipliers[k]);
                assert_reads_its_inputs(config);
            }
        }
    }
}

static void test_every_type_and_option(void)
{
    static const char *const options[] = {
        "dtype = bf16, epilogue = bias_gelu",
        "dtype = tf32, mma = mma, in_flight = 0",
        "dtype = e4m3, tile_order = rows",
        "dtype = s8, tile_order = columns, swizzle = false",
        "persistent = true, cluster = 2x1",
        "schedule = multistage, cluster = 2x2",
        "schedule = multistage, load = cp.async, persistent = true, stages = 2",
        "schedule = pingpong, cluster = 1x2, in_flight = 0",
        "sparsity = 2:4",
        "sparsity = 2:4, dtype = tf32, a_from = ldmatrix",
        "sparsity = 2:4, dtype = e4m3, a_from = registers, metadata_from = registers",
        "sparsity = 2:4, mma = mma, load = cp.async",
        "sparsity = 2:4, dtype = s8, a_from = registers, b_from = registers, metadata_from = registers",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *config = g_strconcat(SMALL_CHIP RAGGED_GEMM ", ", options[i], NULL);
        assert_reads_its_inputs(config);
    }
    assert_reads_its_inputs(SMALL_CHIP "compute_capability = 80, " RAGGED_GEMM ", schedule = specialized");
}

static void test_every_attention_schedule(void)
{
    static const char *const schedules[] = { "multistage", "specialized", "pingpong" };
    static const char *const options[] = { "overlap = false", "causal = true, tile = 128x64, stages = 1",
                                           "head_dim = 64, tile = 192x128, causal = true, overlap = false",
                                           "dtype = bf16, stages = 3" };
    for (size_t i = 0; i < G_N_ELEMENTS(schedules); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(options); j++) {
            g_autofree char *config =
                g_strdup_printf(SMALL_CHIP "[attention], heads = 3, length = 500, schedule = %s, %s",
                                schedules[i], options[j]);
            assert_reads_its_inputs(config);
        }
    }
}

/* One wave of the tiles of a 4096-cubed GEMM. */
#define WAVE "[gemm], m = 2048, n = 2048, k = 4096, tile = 128x256x64"

static void test_the_depth_of_the_ring_decides_whether_to_block(void)
{
    const double multistage = cycles_of(WAVE ", stages = 4, schedule = multistage");
    g_assert_cmpfloat_with_epsilon(cycles_of(WAVE ", stages = 4, schedule = specialized") / multistage, 1,
                                   0.03);
    g_assert_cmpfloat(cycles_of(WAVE ", stages = 4, schedule = multistage, in_flight = 0"), >,
                      1.1 * multistage);
    g_assert_cmpfloat(cycles_of(WAVE ", stages = 2, schedule = multistage, in_flight = 1"), >,
                      1.1 * cycles_of(WAVE ", stages = 2, schedule = multistage, in_flight = 0"));
}

static double cost_of_gelu(const char *schedule)
{
    g_autofree char *plain = g_strconcat(
        SMALL_CHIP "[gemm], m = 1024, n = 1024, k = 512, persistent = true, schedule = ", schedule, NULL);
    g_autofree char *fused = g_strconcat(plain, ", epilogue = bias_gelu", NULL);
    return cycles_of(fused) / cycles_of(plain) - 1;
}

static void test_only_pingpong_hides_a_heavy_epilogue(void)
{
    const double exposed = fmin(cost_of_gelu("multistage"), cost_of_gelu("specialized"));
    g_assert_cmpfloat(exposed, >, 0.1);
    g_assert_cmpfloat(cost_of_gelu("pingpong"), <, 0.75 * exposed);
}

static double cycles_of_lesson(const char *lesson, const char *variant)
{
    g_autofree char *path = g_strdup_printf(EXAMPLES_FOLDER "/lessons/%s-%s.ini", lesson, variant);
    g_autoptr(Scenario) scenario = load_path(path);
    return (double)run(scenario)->cycles;
}

static void test_each_lesson_has_a_clear_winner(void)
{
    static const char *const lessons[][3] = {
        { "coalescing", "adjacent", "strided" },
        { "banks", "padded", "conflicting" },
        { "divergence", "by-warp", "by-thread" },
        { "tiling", "shared", "none" },
        { "precision", "e4m3", "f16" },
        { "fusion", "one-kernel", "two-kernels" },
        { "recomputation", "recompute", "reload" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lessons); i++)
        g_assert_cmpfloat(1.15 * cycles_of_lesson(lessons[i][0], lessons[i][1]), <,
                          cycles_of_lesson(lessons[i][0], lessons[i][2]));
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/simulate/schedules", test_every_schedule_with_every_loader_and_multiplier);
    g_test_add_func("/simulate/options", test_every_type_and_option);
    g_test_add_func("/simulate/attention", test_every_attention_schedule);
    g_test_add_func("/simulate/ring-depth", test_the_depth_of_the_ring_decides_whether_to_block);
    g_test_add_func("/simulate/epilogue", test_only_pingpong_hides_a_heavy_epilogue);
    g_test_add_func("/simulate/lessons", test_each_lesson_has_a_clear_winner);
    return g_test_run();
}
