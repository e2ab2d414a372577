#include "tests/support/sampled.h"

#include "workloads/scenario.h"

const SimOptions eager = { .fast = true, .fast_effort = 1 };

Result *run_config(const char *config, SimOptions options)
{
    g_autoptr(GError) error = NULL;
    const char *path = scratch_file(
        "config.ini", text_of("%s%s", g_str_has_prefix(config, "[chip]") ? "" : SMALL_GPU, config));
    g_autoptr(Scenario) scenario = scenario_load(path, &(Overrides){ 0 }, &error);
    g_assert_no_error(error);
    Result *result = simulate(&scenario->gpu, scenario->launch_file, &options, &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)result_free, result);
    return result;
}

const Result *run_exactly(const char *config)
{
    return run_config(config, (SimOptions){ 0 });
}

const Result *run_sampled(const char *config)
{
    return run_config(config, eager);
}

void assert_skips_and_keeps_time(const Result *exact, const Result *fast, double least_skipped)
{
    g_assert_cmpfloat((double)fast->skipped_instructions, >,
                      least_skipped * (double)exact->warp_instructions);
    assert_near(cycles, 0.03);
}

void assert_extrapolates(const char *config, double least_skipped)
{
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    assert_skips_and_keeps_time(exact, fast, least_skipped);
    assert_near(time_us, 0.03);
    assert_near(sm_active_cycles, 0.05);
    assert_near(achieved_occupancy, 0.03);
    assert_near(tensor_utilization, 0.03);
    assert_near(warp_instructions, 0.03);
    assert_near(flops, 0.01);
    assert_near(shared_wavefronts, 0.01);
    assert_near(l2_read_bytes, 0.25);
    g_assert_cmpuint(fast->roles->len, ==, exact->roles->len);
    double total = 0;
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        total += (double)exact->warp_cycles[stall];
    for (uint32_t i = 0; i < exact->roles->len; i++)
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            g_assert_cmpfloat_with_epsilon((double)g_array_index(fast->roles, Role, i).warp_cycles[stall],
                                           (double)g_array_index(exact->roles, Role, i).warp_cycles[stall],
                                           0.06 * total);
}

void assert_runs_exactly(const char *config, SimOptions options)
{
    const Result *exact = run_exactly(config), *fast = run_config(config, options);
    g_assert_cmpuint(fast->skipped_instructions, ==, 0);
    g_assert_null(exact->why_exact);
    g_assert_nonnull(fast->why_exact);
    g_assert_cmpuint(fast->cycles, ==, exact->cycles);
    g_assert_true(memcmp(fast->warp_cycles, exact->warp_cycles, sizeof exact->warp_cycles) == 0);
    g_assert_cmpuint(fast->faults->len, ==, exact->faults->len);
    if (exact->faults->len)
        g_assert_cmpstr(g_array_index(fast->faults, Fault, 0).message, ==,
                        g_array_index(exact->faults, Fault, 0).message);
}

const char *gemm(uint32_t m, uint32_t n, uint32_t k, const char *keys)
{
    return text_of("[gemm]\nm = %u\nn = %u\nk = %u\n%s", m, n, k, keys);
}

void assert_skips_in_tiles(const char *config, double least_skipped)
{
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    assert_skips_and_keeps_time(exact, fast, least_skipped);
    assert_near(achieved_occupancy, 0.03);
    assert_near(warp_instructions, 0.02);
    assert_near(flops, 1e-4);
    assert_near(shared_wavefronts, 0.01);
}

const char *counting(const char *before)
{
    scratch_file("count.ptx",
                 text_of(".version 8.8 .target sm_90a .address_size 64 .entry count(.param .u64 counter) {"
                         ".reg .pred %%p; .reg .b32 %%b, %%r<4>; .reg .b64 %%d; .shared .b64 never;"
                         "ld.param.u64 %%d, [counter]; mov.u32 %%b, %%ctaid.x; mov.u32 %%r1, 400; %s\n"
                         "again: .pragma \"nounroll\"; bar.sync 0; sub.u32 %%r1, %%r1, 1;"
                         "setp.gt.s32 %%p, %%r1, 0; @%%p bra again; }",
                         before));
    return "[sm]\nblocks = 1\n[kernel]\nptx = count.ptx\ngrid = 64\nblock = 64\n"
           "[buffer counter]\ntype = u32\ncount = 1\nfill = 0\n[params]\n0 = buffer counter\n";
}
