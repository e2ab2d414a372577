/* --fast against the exact run, on a small GPU and with so little effort allowed that it skips all it may. */
#include "tests/support/failure.h"
#include "tests/support/snippet.h"
#include "workloads/scenario.h"

#include <jansson.h>

/* With so few GPCs it cannot be sliced. A config that starts with its own [chip] keeps that. */
static const char small_gpu[] = "[chip]\nsms = 8\ngpcs = 2\n";
#define SLICEABLE_GPU "[chip]\nsms = 16\ngpcs = 8\n"

static Result *run_config(const char *config, SimOptions options)
{
    g_autoptr(GError) error = NULL;
    const char *path = scratch_file(
        "config.ini", text_of("%s%s", g_str_has_prefix(config, "[chip]") ? "" : small_gpu, config));
    g_autoptr(Scenario) scenario = scenario_load(path, &(Overrides){ 0 }, &error);
    g_assert_no_error(error);
    Result *result = simulate(&scenario->gpu, scenario->launch_file, &options, &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)result_free, result);
    return result;
}

static const Result *run_exactly(const char *config)
{
    return run_config(config, (SimOptions){ 0 });
}

static const Result *run_sampled(const char *config)
{
    return run_config(config, (SimOptions){ .fast = true, .fast_effort = 1 });
}

#define assert_near(figure, share)                                                                           \
    g_assert_cmpfloat_with_epsilon((double)fast->figure, (double)exact->figure,                              \
                                   (share) * (double)exact->figure + 1e-9)

static void assert_extrapolates(const char *config, double least_skipped)
{
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpfloat((double)fast->skipped_instructions, >,
                      least_skipped * (double)exact->warp_instructions);
    assert_near(cycles, 0.03);
    assert_near(time_us, 0.03);
    assert_near(sm_active_cycles, 0.05);
    assert_near(achieved_occupancy, 0.03);
    assert_near(tensor_utilization, 0.03);
    assert_near(warp_instructions, 0.03);
    assert_near(flops, 0.01);
    assert_near(shared_wavefronts, 0.03);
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

static void assert_runs_exactly(const char *config, SimOptions options)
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

static const char *gemm(uint32_t m, uint32_t n, uint32_t k, const char *keys)
{
    return text_of("[gemm]\nm = %u\nn = %u\nk = %u\n%s", m, n, k, keys);
}

static void test_loops_are_cut_for_any_ring(void)
{
    for (uint32_t stages = 3; stages <= 5; stages++)
        assert_extrapolates(gemm(512, 512, 4096, text_of("tile = 128x128x64\nstages = %u\n", stages)), 0.5);
}

static void test_loops_are_cut_for_any_schedule(void)
{
    assert_extrapolates(gemm(512, 1024, 4096, "tile = 128x256x64\nschedule = multistage\n"), 0.5);
    assert_extrapolates(gemm(512, 1024, 4096, "tile = 128x128x64\nschedule = pingpong\n"), 0.4);
    assert_extrapolates(gemm(896, 1024, 4096, "tile = 128x256x64\npersistent = true\n"), 0.5);
    assert_extrapolates(gemm(512, 1024, 4096, "tile = 128x256x64\ncluster = 2x1\n"), 0.5);
}

/* The tensor cores never rest, so the younger of an SM's two blocks runs as if it were alone. */
static void test_a_starved_block_does_not_count_as_keeping_pace(void)
{
    const char *config = gemm(768, 1024, 3072, "stages = 3\nepilogue = bias_gelu\n[gpu]\nbase = rtx4090\n");
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 2);
    assert_near(cycles, 0.04);
}

static void test_tcgen05_work_is_extrapolated(void)
{
    assert_extrapolates(gemm(1024, 2304, 4096, "tile = 128x256x64\npersistent = false\n[gpu]\nbase = b200\n"),
                        0.7);
}

/* Four warps store one accumulator while the next tile's loop fills the other. */
static void test_a_cut_loop_still_hides_its_epilogue(void)
{
    assert_extrapolates(
        gemm(1024, 1024, 8192, "tile = 128x256x64\nstages = 4\nlaunch_control = false\n[gpu]\nbase = b200\n"),
        0.5);
}

static void test_waves_are_dropped(void)
{
    assert_extrapolates(gemm(2048, 2816, 256, "tile = 128x256x64\n[l2]\nbytes = 4MiB\n"), 0.5);
}

static void test_no_wave_is_dropped_before_writes_reach_dram(void)
{
    assert_runs_exactly(gemm(2048, 2816, 256, "tile = 128x256x64\n"),
                        (SimOptions){ .fast = true, .fast_effort = 1 });
}

/* The first periods agree, and are far shorter than those after L2 has its fill of dirty lines. */
static void test_no_period_is_trusted_before_writes_reach_dram(void)
{
    const char *config = gemm(8192, 2048, 128,
                              "tile = 128x256x64\nstages = 2\ntile_order = rows\n"
                              "[l2]\nbytes = 3MiB\n[dram]\nwrite_gigabytes_per_second = 200\n");
    assert_extrapolates(config, 0.2);
}

/* SMs that start in step all wait for one burst of stores, until they have drifted apart. */
static void test_no_period_is_trusted_while_sms_write_in_step(void)
{
    const char *config = gemm(8192, 2048, 128,
                              "tile = 128x128x64\ntile_order = rows\n"
                              "[l2]\nbytes = 2MiB\n[dram]\nwrite_gigabytes_per_second = 300\n");
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 3);
    assert_near(cycles, 0.03);
}

/* Most of B stays in L2 from wave to wave. If L2 shrank as the reads do, DRAM's would be 64% too many. */
static void test_a_cut_leaves_room_in_l2_for_the_writes(void)
{
    const char *config =
        text_of("[chip]\nsms = 16\ngpcs = 2\n[l2]\nbytes = 8MiB\n%s",
                gemm(1536, 1024, 1024, "tile = 128x256x32\nstages = 3\ntile_order = rows\n"));
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 3);
    assert_near(dram_read_bytes, 0.35);
}

/* With as few trips as would do otherwise, every wave would wait for the last one's writes: 15% too slow. */
static void test_a_cut_loop_still_hides_its_writes(void)
{
    const char *config =
        gemm(1024, 1536, 4096,
             "tile = 128x256x64\n[l2]\ndirty_share = 0\n[dram]\nwrite_gigabytes_per_second = 50\n");
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 2);
    assert_near(cycles, 0.03);
}

/* A and B take 8 MiB. Two stages do not hide a miss, but three do. */
static void test_no_loop_is_cut_whose_pace_hangs_on_l2(void)
{
    const char *keys = "tile = 128x256x64\n[l2]\nbytes = 9MiB\n[dram]\nlatency_ns = 600\n";
    assert_runs_exactly(gemm(1024, 1024, 2048, text_of("stages = 2\n%s", keys)),
                        (SimOptions){ .fast = true, .fast_effort = 1 });
    const char *deeper = gemm(1024, 1024, 2048, text_of("stages = 3\n%s", keys));
    const Result *exact = run_exactly(deeper), *fast = run_sampled(deeper);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 2);
    assert_near(cycles, 0.03);
}

/* Their first requests come all at once, and so look like waves that take no time. */
static void test_blocks_that_cancel_launches_are_sampled(void)
{
    const char *config =
        gemm(4096, 2048, 512, "tile = 128x256x64\nlaunch_control = true\n[gpu]\nbase = b200\n");
    assert_extrapolates(text_of("%s[l2]\nbytes = 4MiB\n", config), 0.3);
    assert_extrapolates(text_of(SLICEABLE_GPU "%s", config), 0.7);
}

/* Tiles are counted, so the work comes out as it is. */
static void assert_skips_in_tiles(const char *config, double least_skipped)
{
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpfloat((double)fast->skipped_instructions, >,
                      least_skipped * (double)exact->warp_instructions);
    assert_near(cycles, 0.03);
    assert_near(achieved_occupancy, 0.03);
    assert_near(warp_instructions, 0.02);
    assert_near(flops, 1e-4);
}

static void test_loops_are_cut_in_every_launch_that_is_cancelled(void)
{
    assert_skips_in_tiles(gemm(1024, 1536, 8192, "tile = 128x256x64\ncluster = 2x1\n[gpu]\nbase = b200\n"),
                          0.5);
}

/* Loops of four steps leave nothing to cut. Some blocks have a tile more than the others. */
static void test_rounds_are_dropped(void)
{
    static const char *const kernels[] = { "persistent = true", "schedule = pingpong",
                                           "schedule = multistage\npersistent = true",
                                           "persistent = true\ncluster = 2x1",
                                           "launch_control = false\ncluster = 2x1\n[gpu]\nbase = b200" };
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++)
        assert_skips_in_tiles(
            text_of("[chip]\nsms = 16\ngpcs = 2\n[sm]\nblocks = 1\n[l2]\nbytes = 4MiB\n%s\n",
                    gemm(3584, 2432, 256, text_of("tile = 128x128x64\n%s", kernels[i]))),
            0.5);
}

static void test_rounds_are_dropped_and_their_loops_cut(void)
{
    assert_skips_in_tiles(gemm(2048, 2048, 4096, "tile = 128x256x64\npersistent = true\n"), 0.9);
}

/* The loop of the warps that store 28 tiles is no unrolled one over a tile's 64 steps. */
static void test_the_loop_over_tiles_is_not_cut(void)
{
    assert_skips_in_tiles(
        gemm(2048, 3584, 4096, "tile = 128x256x64\nlaunch_control = false\n[gpu]\nbase = b200\n"), 0.85);
}

/* Each of 8 blocks stores a word in each of 40 rounds, after `wait` and a loop of %r1 trips. */
static const char *storing(const char *wait)
{
    scratch_file(
        "store.ptx",
        text_of(".version 8.8 .target sm_90a .address_size 64 .entry store(.param .u64 out) {"
                ".reg .pred %%p; .reg .b32 %%round, %%r<3>; .reg .b64 %%a, %%d;"
                "ld.param.u64 %%d, [out]; mov.u32 %%round, 0;\n"
                "tile: .pragma \"nounroll\"; mov.u32 %%r1, 2; %s\n"
                "step: .pragma \"nounroll\"; sub.u32 %%r1, %%r1, 1; setp.gt.s32 %%p, %%r1, 0; @%%p bra step;"
                "st.global.u32 [%%d], %%round; add.u32 %%round, %%round, 1;"
                "setp.lt.u32 %%p, %%round, 40; @%%p bra tile; }",
                wait));
    return "[kernel]\nptx = store.ptx\ngrid = 8\nblock = 32\n"
           "[buffer out]\ntype = u32\ncount = 65536\n[params]\n0 = buffer out\n[l2]\ndirty_share = 0\n";
}

/* As in CUTLASS's producers, the other lanes go on into the next round while the elected one polls. */
static void test_a_warp_leaves_its_rounds_whole(void)
{
    assert_skips_in_tiles(
        storing(
            ".shared .b64 landed; .shared .align 16 .b8 word[16]; elect.sync _|%p, -1; @!%p bra idle; "
            "mov.u32 %r1, 100;"
            "setp.eq.u32 %p, %round, 0; @%p mbarrier.init.shared.b64 [landed], 1;"
            "cp.async.cg.shared.global [word], [%d], 16; cp.async.mbarrier.arrive.noinc.shared.b64 [landed];"
            "and.b32 %r2, %round, 1; poll: mbarrier.test_wait.parity.shared.b64 %p, [landed], %r2;"
            "@!%p bra poll; idle:"),
        0.5);
}

static void test_unlike_rounds_are_all_run(void)
{
    assert_extrapolates(storing("mov.u32 %r1, 100;"), 0.7);
    assert_runs_exactly(storing("setp.lt.u32 %p, %round, 20; selp.u32 %r1, 100, 200, %p;"),
                        (SimOptions){ .fast = true, .fast_effort = 1 });
}

/* Each round waits for DRAM, and takes half a percent longer than the last. */
static void test_no_round_is_dropped_while_the_period_creeps(void)
{
    const char *config =
        storing("mad.wide.u32 %a, %round, 4096, %d; ld.global.u32 %r0, [%a]; st.global.u32 [%a], %r0;"
                "mad.lo.u32 %r2, %round, 4, 400; nanosleep.u32 %r2;");
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    assert_near(cycles, 0.03);
}

/* Each of 8 blocks goes through 64 KiB, which start `stride` bytes after the last one's. */
static const char *reading(uint32_t stride)
{
    scratch_file(
        "read.ptx",
        ".version 8.8 .target sm_90a .address_size 64 .entry read(.param .u64 data, .param .u32 stride) {"
        ".reg .pred %p; .reg .b32 %r<3>; .reg .b64 %d; .shared .align 16 .b8 tile[16];"
        "ld.param.u64 %d, [data]; ld.param.u32 %r2, [stride]; mov.u32 %r0, %ctaid.x;"
        "mad.wide.u32 %d, %r0, %r2, %d; mov.u32 %r1, 400;\n"
        "again: .pragma \"nounroll\"; setp.gt.s32 %p, %r1, 2; selp.u32 %r2, 16, 0, %p;"
        "cp.async.cg.shared.global [tile], [%d], 16, %r2; add.u64 %d, %d, 128; bar.sync 0;"
        "sub.u32 %r1, %r1, 1; setp.gt.s32 %p, %r1, 0; @%p bra again; }");
    return text_of("[sm]\nblocks = 1\n[kernel]\nptx = read.ptx\ngrid = 8\nblock = 32\n"
                   "[buffer data]\ntype = u8\ncount = %u\n[params]\n0 = buffer data\n1 = u32 %u\n",
                   7 * stride + 65536, stride);
}

/* The greatest, to within a tenth, at which anything is left out. */
static double effort_that_samples(const char *config)
{
    uint64_t effort = 200000;
    while (effort &&
           !run_config(config, (SimOptions){ .fast = true, .fast_effort = effort })->skipped_instructions)
        effort = effort * 9 / 10;
    return (double)effort;
}

static void test_a_launch_that_reuses_its_inputs_stays_exact_for_longer(void)
{
    g_assert_cmpfloat_with_epsilon(effort_that_samples(reading(65536)) / effort_that_samples(reading(0)),
                                   2.5 / 1.5, 0.2);
}

/* Triton's loops keep their copies to the end, with no lanes once there is nothing left to fetch. */
static void test_reads_are_extrapolated_past_an_idle_last_trip(void)
{
    const char *config = reading(65536);
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 2);
    assert_near(l2_read_bytes, 0.1); /* one trip, of the dozen that are kept */
}

static void test_both_together_repeat_exactly(void)
{
    const char *config = gemm(1024, 2304, 4096, "tile = 128x256x64\n");
    assert_extrapolates(config, 0.85);
    g_assert_cmpuint(run_sampled(config)->cycles, ==, run_sampled(config)->cycles);
}

/* Each of 64 blocks, one on an SM at a time, runs `before` and then goes round a loop %r1 times. */
static const char *counting(const char *before)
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

/* L2 supplies half of what these tiles ask for. */
static void test_waves_whose_reads_must_merge_are_watched_for_longer(void)
{
    const char *keys = "tile = 128x128x64\n[l2]\nread_bytes_per_tick = 200\nbytes = 2MiB\n";
    assert_runs_exactly(gemm(1024, 1024, 2048, keys), (SimOptions){ .fast = true, .fast_effort = 1 });
    assert_extrapolates(gemm(1024, 4096, 2048, keys), 0.3);
}

/* L2 supplies half of what is asked for. The period rises in round 8, stands still, and rises in round 32. */
static void test_no_period_that_has_risen_is_trusted_where_reads_must_merge(void)
{
    const char *config =
        storing("mov.u32 %r0, %laneid; mad.wide.u32 %a, %r0, 128, %d; ld.global.cg.u32 %r0, [%a];"
                "st.global.u32 [%d], %r0; add.u32 %r2, %round, 40; div.u32 %r2, %r2, 24;"
                "mul.lo.u32 %r2, %r2, 1500; nanosleep.u32 %r2;");
    const char *starved = text_of("%sread_bytes_per_tick = 1\n", config);
    const Result *exact = run_exactly(starved), *fast = run_sampled(starved);
    assert_near(cycles, 0.03);
}

static void test_what_cannot_be_sampled_runs_exactly(void)
{
    const SimOptions eager = { .fast = true, .fast_effort = 1 };
    assert_extrapolates(counting(""), 0.9);
    assert_runs_exactly(gemm(512, 512, 4096, "tile = 128x128x64\n[l2]\nread_bytes_per_tick = 200\n"), eager);
    assert_runs_exactly(gemm(384, 1024, 4096,
                             "tile = 128x128x32\nmma = mma\nload = cp.async\nschedule = multistage\nstages = "
                             "3\n[sm]\nblocks = 2\n"),
                        eager);
    assert_runs_exactly(counting(""), (SimOptions){ .fast = true });
    assert_runs_exactly(counting(""), (SimOptions){ .fast = true, .fast_effort = 1, .read_back = "counter" });
    assert_runs_exactly(counting("mad.lo.u32 %r1, %b, 8, %r1;"), eager);
    assert_runs_exactly(
        counting("atom.global.add.u32 %r2, [%d], 1; shr.u32 %r2, %r2, 8; add.u32 %r1, %r1, %r2;"), eager);
}

/* Block 1 is not among those surveyed, and its loop ends within the cut. */
static void test_a_failed_cut_leaves_only_waves_to_drop(void)
{
    const char *config = counting("setp.eq.u32 %p, %b, 1; @%p mov.u32 %r1, 380;");
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    assert_near(cycles, 0.01);
    g_assert_cmpuint(fast->skipped_instructions, >, 0);
    g_assert_cmpuint(fast->skipped_instructions, <, exact->warp_instructions * 3 / 4);
}

static const char *sliceable(const char *config)
{
    return text_of(SLICEABLE_GPU "%s", config);
}

/* Two waves of two steps leave no wave to drop and no trip to cut. */
static void test_a_slice_stands_for_the_chip(void)
{
    assert_extrapolates(sliceable(gemm(1024, 1024, 128, "tile = 128x256x64\n")), 0.7);
    assert_extrapolates(sliceable(gemm(1024, 1024, 128, "tile = 128x256x64\ncluster = 2x1\n")), 0.7);
}

static void test_a_slice_of_unlike_blocks_takes_some_of_each(void)
{
    const char *config = text_of("[chip]\nsms = 16\ngpcs = 4\n%s",
                                 counting("and.b32 %r2, %b, 3; mad.lo.u32 %r1, %r2, 50, %r1;"));
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 3);
    assert_near(cycles, 0.06);
    assert_near(warp_instructions, 0.06);
}

/* The first half of the blocks have three tiles, and the slice has only such blocks. */
static void test_a_persistent_slice_allows_for_blocks_with_fewer_tiles(void)
{
    const char *config = sliceable(gemm(1024, 1280, 128, "tile = 128x256x64\npersistent = true\n"));
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 2);
    assert_near(cycles, 0.03);
    assert_near(warp_instructions, 0.02);
    assert_near(tensor_utilization, 0.04);
}

/* On its own, the slice would fetch several times its share of A and B, and DRAM would hold it up. */
static void test_a_slice_is_spared_what_others_fetch(void)
{
    const char *config =
        sliceable(gemm(512, 1024, 1024, "tile = 128x256x64\n[dram]\ngigabytes_per_second = 300\n"));
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 2);
    assert_near(dram_read_bytes, 0.2);
    assert_near(cycles, 0.1);
}

/* A and B take 4 MiB, of which the second wave finds some part in L2. */
static const char *with_l2_in_doubt(const char *keys)
{
    return sliceable(gemm(1024, 1024, 1024, text_of("tile = 128x256x64\n%s\n[l2]\nbytes = 6MiB\n", keys)));
}

static void test_no_slice_guesses_what_stays_in_l2(void)
{
    const SimOptions eager = { .fast = true, .fast_effort = 1 };
    assert_runs_exactly(with_l2_in_doubt("stages = 2"), eager);
    assert_runs_exactly(with_l2_in_doubt("[dram]\ngigabytes_per_second = 200"), eager);
}

static void test_a_slice_will_do_where_misses_cost_nothing(void)
{
    assert_extrapolates(with_l2_in_doubt("stages = 4"), 0.7);
}

/* Of 40 blocks, eight make a second wave. A slice that runs its share of them comes out 13% too quick. */
static void test_no_slice_guesses_which_sms_get_the_last_blocks(void)
{
    const char *keys = "tile = 128x128x32\nmma = mma\nload = cp.async\nschedule = multistage\nstages = "
                       "3\n[sm]\nblocks = 2\n";
    const SimOptions eager = { .fast = true, .fast_effort = 1 };
    assert_runs_exactly(sliceable(gemm(640, 1024, 512, keys)), eager);
    assert_runs_exactly(sliceable(gemm(1024, 1024, 512, keys)), eager); /* a full one is no surer */
}

/* A does not fit in L2, but B does. A slice would fetch it again for every wave. */
static void test_no_slice_guesses_whether_one_small_input_stays(void)
{
    const char *config = sliceable(
        gemm(8192, 1024, 256, "tile = 64x256x64\nstages = 2\ntile_order = rows\n[l2]\nbytes = 4MiB\n"));
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    assert_near(cycles, 0.03);
    assert_near(dram_read_bytes, 0.1);
}

static void test_no_slice_leaves_out_the_edge_of_a_short_launch(void)
{
    const SimOptions eager = { .fast = true, .fast_effort = 1 };
    assert_runs_exactly(sliceable(gemm(1000, 1024, 128, "tile = 128x256x64\n")), eager);
}

/* Chips whose SMs do not fill their GPCs, and grids that do not fill their waves. */
static void test_any_chip_can_be_sliced(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t round = 0; round < 24; round++) {
        const uint32_t sms = (uint32_t)g_rand_int_range(random, 2, 24),
                       gpcs = (uint32_t)g_rand_int_range(random, 4, 10),
                       tiles = (uint32_t)g_rand_int_range(random, 4, 24);
        const char *keys = round % 3 == 0 ? "cluster = 2x1" : round % 3 == 1 ? "persistent = true" : "";
        const char *config =
            text_of("[chip]\nsms = %u\ngpcs = %u\n[l2]\npartitions = %u\n%s", sms, gpcs, 1 + round % 2,
                    gemm(128, 64 * tiles, 128, text_of("tile = 64x64x64\n%s\n", keys)));
        const Result *exact = run_exactly(config), *fast = run_sampled(config);
        g_assert_cmpuint(fast->faults->len, ==, 0);
        g_assert_cmpuint(fast->skipped_instructions, <, fast->warp_instructions);
        assert_near(warp_instructions, 0.1);
        assert_near(cycles, 0.1);
    }
}

static void test_a_fault_in_a_slice_is_told_as_in_an_exact_run(void)
{
    const char *config = sliceable(counting("setp.eq.u32 %p, %b, 1; @%p trap;"));
    g_assert_cmpuint(run_exactly(config)->faults->len, ==, 1);
    assert_runs_exactly(config, (SimOptions){ .fast = true, .fast_effort = 1 });
}

static void test_faults_are_told_as_in_an_exact_run(void)
{
    for (uint32_t block = 0; block < 3; block++) {
        const char *trap = text_of("setp.eq.u32 %%p, %%b, %u; @%%p trap;", block == 2 ? 63 : block);
        g_assert_cmpuint(run_exactly(counting(trap))->faults->len, ==, 1);
        assert_runs_exactly(counting(trap), (SimOptions){ .fast = true, .fast_effort = 1 });
    }
}

static void test_the_report_says_how_much_was_simulated(void)
{
    const char *large = scratch_file("large.ini", text_of("%s%s", small_gpu, gemm(16384, 16384, 512, "")));
    g_auto(Outcome) report = WARPSIM("run", large, "--fast");
    assert_contains(report.out, "% of the instructions; the figures are extrapolated");
    g_auto(Outcome) small =
        WARPSIM("run", large, "--set", "gemm.m=128", "--set", "gemm.n=256", "--fast", "--json");
    json_t *printed = json_loads(small.out, 0, NULL);
    g_assert_cmpfloat(json_real_value(json_object_get(printed, "simulated_share")), ==, 1);
    json_decref(printed);
    g_auto(Outcome) whole = WARPSIM("run", large, "--set", "gemm.m=128", "--set", "gemm.n=256", "--fast");
    assert_contains(whole.out, "the whole launch, because it has too few blocks");
    assert_program_fails(WARPSIM("run", large, "--fast", "--lines"), ERROR_INPUT, "leave out --fast");
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/fast/loops/rings", test_loops_are_cut_for_any_ring);
    g_test_add_func("/fast/loops/schedules", test_loops_are_cut_for_any_schedule);
    g_test_add_func("/fast/loops/hidden-epilogue", test_a_cut_loop_still_hides_its_epilogue);
    g_test_add_func("/fast/loops/hidden-writes", test_a_cut_loop_still_hides_its_writes);
    g_test_add_func("/fast/loops/l2-in-doubt", test_no_loop_is_cut_whose_pace_hangs_on_l2);
    g_test_add_func("/fast/loops/starved-block", test_a_starved_block_does_not_count_as_keeping_pace);
    g_test_add_func("/fast/waves", test_waves_are_dropped);
    g_test_add_func("/fast/writes-settle-first", test_no_wave_is_dropped_before_writes_reach_dram);
    g_test_add_func("/fast/cold-periods", test_no_period_is_trusted_before_writes_reach_dram);
    g_test_add_func("/fast/in-step", test_no_period_is_trusted_while_sms_write_in_step);
    g_test_add_func("/fast/room-for-writes", test_a_cut_leaves_room_in_l2_for_the_writes);
    g_test_add_func("/fast/launch-control", test_blocks_that_cancel_launches_are_sampled);
    g_test_add_func("/fast/loops/launch-control", test_loops_are_cut_in_every_launch_that_is_cancelled);
    g_test_add_func("/fast/rounds/schedules", test_rounds_are_dropped);
    g_test_add_func("/fast/rounds/with-cuts", test_rounds_are_dropped_and_their_loops_cut);
    g_test_add_func("/fast/rounds/tile-loop", test_the_loop_over_tiles_is_not_cut);
    g_test_add_func("/fast/rounds/lanes", test_a_warp_leaves_its_rounds_whole);
    g_test_add_func("/fast/rounds/unlike", test_unlike_rounds_are_all_run);
    g_test_add_func("/fast/rounds/creeping", test_no_round_is_dropped_while_the_period_creeps);
    g_test_add_func("/fast/idle-last-trip", test_reads_are_extrapolated_past_an_idle_last_trip);
    g_test_add_func("/fast/reuse", test_a_launch_that_reuses_its_inputs_stays_exact_for_longer);
    g_test_add_func("/fast/tcgen05", test_tcgen05_work_is_extrapolated);
    g_test_add_func("/fast/both", test_both_together_repeat_exactly);
    g_test_add_func("/fast/slice/alike", test_a_slice_stands_for_the_chip);
    g_test_add_func("/fast/slice/unlike", test_a_slice_of_unlike_blocks_takes_some_of_each);
    g_test_add_func("/fast/slice/persistent", test_a_persistent_slice_allows_for_blocks_with_fewer_tiles);
    g_test_add_func("/fast/slice/sharing", test_a_slice_is_spared_what_others_fetch);
    g_test_add_func("/fast/slice/l2-in-doubt", test_no_slice_guesses_what_stays_in_l2);
    g_test_add_func("/fast/slice/misses-hidden", test_a_slice_will_do_where_misses_cost_nothing);
    g_test_add_func("/fast/slice/tail", test_no_slice_guesses_which_sms_get_the_last_blocks);
    g_test_add_func("/fast/slice/small-input", test_no_slice_guesses_whether_one_small_input_stays);
    g_test_add_func("/fast/slice/edges", test_no_slice_leaves_out_the_edge_of_a_short_launch);
    g_test_add_func("/fast/slice/any-chip", test_any_chip_can_be_sliced);
    g_test_add_func("/fast/slice/fault", test_a_fault_in_a_slice_is_told_as_in_an_exact_run);
    g_test_add_func("/fast/merging", test_waves_whose_reads_must_merge_are_watched_for_longer);
    g_test_add_func("/fast/rising", test_no_period_that_has_risen_is_trusted_where_reads_must_merge);
    g_test_add_func("/fast/exact", test_what_cannot_be_sampled_runs_exactly);
    g_test_add_func("/fast/failed-cut", test_a_failed_cut_leaves_only_waves_to_drop);
    g_test_add_func("/fast/faults", test_faults_are_told_as_in_an_exact_run);
    g_test_add_func("/fast/report", test_the_report_says_how_much_was_simulated);
    return g_test_run();
}
