/* --fast against the exact run: cut loops, dropped waves, and what it leaves whole. */
#include "tests/support/failure.h"
#include "tests/support/sampled.h"

#include <jansson.h>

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

/* An SM's last four blocks reach their cuts as the others leave. Timed at the pace of those few, the steps
 * that are cut make it 4% too slow. */
static void test_a_cut_is_timed_among_the_blocks_that_its_loop_ran_with(void)
{
    const char *config = gemm(896, 512, 4096,
                              "tile = 64x64x32\nmma = mma\nload = cp.async\n"
                              "schedule = multistage\nstages = 2\n[sm]\nblocks = 4\n");
    assert_skips_and_keeps_time(run_exactly(config), run_sampled(config), 0.5);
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
    assert_runs_exactly(gemm(2048, 2816, 256, "tile = 128x256x64\n"), eager);
}

static const char *bound_by_writes(uint32_t l2_mib)
{
    return gemm(8192, 2048, 128,
                text_of("tile = 128x256x64\nstages = 2\ntile_order = rows\n"
                        "[l2]\nbytes = %uMiB\n[dram]\nwrite_gigabytes_per_second = 80\n",
                        l2_mib));
}

/* The first periods agree, and are far shorter than those after L2 has its fill of dirty lines. */
static void test_no_period_is_trusted_before_writes_reach_dram(void)
{
    assert_skips_and_keeps_time(run_exactly(bound_by_writes(8)), run_sampled(bound_by_writes(8)), 0.2);
}

/* Going by three waves, it comes out 8% too quick. */
static void test_a_period_that_writes_set_is_watched_for_longer(void)
{
    assert_skips_and_keeps_time(run_exactly(bound_by_writes(3)), run_sampled(bound_by_writes(3)), 0.2);
}

/* SMs that start in step all wait for one burst of stores, until they have drifted apart. Going by the
 * periods before that, these come out a tenth too slow. So few SMs scatter, so it is the mean that is held.
 */
static void test_no_period_is_trusted_while_sms_write_in_step(void)
{
    static const uint32_t rates[] = { 100, 200, 250 };
    double error = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++) {
        const char *config =
            gemm(8192, 2048, 128,
                 text_of("tile = 128x128x64\ntile_order = rows\n"
                         "[l2]\nbytes = 2MiB\n[dram]\nwrite_gigabytes_per_second = %u\n" STEADY_DRAM,
                         rates[i]));
        const Result *exact = run_exactly(config), *fast = run_sampled(config);
        g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 3);
        error += ABS((double)fast->cycles / (double)exact->cycles - 1);
    }
    g_assert_cmpfloat(error, <, 0.04 * (double)G_N_ELEMENTS(rates));
}

/* Most of B stays in L2 from wave to wave. If L2 shrank as the reads do, DRAM's would be 57% too many. */
static void test_a_cut_leaves_room_in_l2_for_the_writes(void)
{
    const char *config =
        text_of("[chip]\nsms = 16\ngpcs = 2\n[l2]\nbytes = 8MiB\n%s",
                gemm(1536, 1024, 1024, "tile = 128x256x32\nstages = 4\ntile_order = rows\n"));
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
    assert_skips_and_keeps_time(run_exactly(config), run_sampled(config), 0.5);
}

/* Of 24 steps, eight go at a time. The slower DRAM's writes need about 20 to hide behind. */
static void test_no_lap_is_cut_of_which_the_writes_need_a_part(void)
{
    const char *keys = "tile = 128x256x64\nstages = 4\n[dram]\nwrite_gigabytes_per_second =";
    assert_runs_exactly(gemm(512, 1024, 1536, text_of("%s 110\n", keys)), eager);
    assert_skips_and_keeps_time(run_exactly(gemm(512, 1024, 1536, text_of("%s 180\n", keys))),
                                run_sampled(gemm(512, 1024, 1536, text_of("%s 180\n", keys))), 0.2);
}

/* A and B take 8 MiB. Two stages do not quite hide a miss, but three hide even a slow one. */
static void test_no_loop_is_cut_whose_pace_hangs_on_l2(void)
{
    const char *keys = "tile = 128x256x64\n[l2]\nbytes = 9MiB\n";
    assert_runs_exactly(gemm(1024, 1024, 2048, text_of("stages = 2\n%s", keys)), eager);
    const char *deeper = gemm(1024, 1024, 2048, text_of("stages = 3\n%s[dram]\nlatency_ns = 600\n", keys));
    assert_skips_and_keeps_time(run_exactly(deeper), run_sampled(deeper), 0.5);
}

/* Their first requests come all at once, and so look like waves that take no time. */
static void test_blocks_that_cancel_launches_are_sampled(void)
{
    const char *config =
        gemm(4096, 2048, 512, "tile = 128x256x64\nlaunch_control = true\n[gpu]\nbase = b200\n");
    const char *unsliced = text_of("%s[l2]\nbytes = 4MiB\n", config);
    const Result *exact = run_exactly(unsliced), *fast = run_sampled(unsliced);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 3);
    assert_near(cycles, 0.05);
    assert_near(warp_instructions, 0.03);
    assert_near(flops, 0.01);
    assert_extrapolates(text_of(SLICEABLE_GPU "%s", config), 0.7);
}

static void test_loops_are_cut_in_every_launch_that_is_cancelled(void)
{
    assert_skips_in_tiles(gemm(1024, 1536, 8192, "tile = 128x256x64\ncluster = 2x1\n[gpu]\nbase = b200\n"),
                          0.5);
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

/* L2 supplies half of what these tiles ask for. */
static void test_waves_whose_reads_must_merge_are_watched_for_longer(void)
{
    const char *keys = "tile = 128x128x64\n[l2]\nread_bytes_per_tick = 200\nbytes = 2MiB\n";
    assert_runs_exactly(gemm(1024, 1024, 2048, keys), eager);
    assert_extrapolates(gemm(1024, 6144, 2048, keys), 0.15);
}

static void test_what_cannot_be_sampled_runs_exactly(void)
{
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

static void test_faults_are_told_as_in_an_exact_run(void)
{
    for (uint32_t block = 0; block < 3; block++) {
        const char *trap = text_of("setp.eq.u32 %%p, %%b, %u; @%%p trap;", block == 2 ? 63 : block);
        g_assert_cmpuint(run_exactly(counting(trap))->faults->len, ==, 1);
        assert_runs_exactly(counting(trap), eager);
    }
}

static void test_the_report_says_how_much_was_simulated(void)
{
    const char *large = scratch_file("large.ini", text_of(SMALL_GPU "%s", gemm(16384, 16384, 512, "")));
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
    g_test_add_func("/fast/loops/whole-laps", test_no_lap_is_cut_of_which_the_writes_need_a_part);
    g_test_add_func("/fast/loops/l2-in-doubt", test_no_loop_is_cut_whose_pace_hangs_on_l2);
    g_test_add_func("/fast/loops/last-blocks", test_a_cut_is_timed_among_the_blocks_that_its_loop_ran_with);
    g_test_add_func("/fast/loops/starved-block", test_a_starved_block_does_not_count_as_keeping_pace);
    g_test_add_func("/fast/waves", test_waves_are_dropped);
    g_test_add_func("/fast/writes-settle-first", test_no_wave_is_dropped_before_writes_reach_dram);
    g_test_add_func("/fast/cold-periods", test_no_period_is_trusted_before_writes_reach_dram);
    g_test_add_func("/fast/bound-by-writes", test_a_period_that_writes_set_is_watched_for_longer);
    g_test_add_func("/fast/in-step", test_no_period_is_trusted_while_sms_write_in_step);
    g_test_add_func("/fast/room-for-writes", test_a_cut_leaves_room_in_l2_for_the_writes);
    g_test_add_func("/fast/launch-control", test_blocks_that_cancel_launches_are_sampled);
    g_test_add_func("/fast/loops/launch-control", test_loops_are_cut_in_every_launch_that_is_cancelled);
    g_test_add_func("/fast/idle-last-trip", test_reads_are_extrapolated_past_an_idle_last_trip);
    g_test_add_func("/fast/reuse", test_a_launch_that_reuses_its_inputs_stays_exact_for_longer);
    g_test_add_func("/fast/tcgen05", test_tcgen05_work_is_extrapolated);
    g_test_add_func("/fast/both", test_both_together_repeat_exactly);
    g_test_add_func("/fast/merging", test_waves_whose_reads_must_merge_are_watched_for_longer);
    g_test_add_func("/fast/exact", test_what_cannot_be_sampled_runs_exactly);
    g_test_add_func("/fast/failed-cut", test_a_failed_cut_leaves_only_waves_to_drop);
    g_test_add_func("/fast/faults", test_faults_are_told_as_in_an_exact_run);
    g_test_add_func("/fast/report", test_the_report_says_how_much_was_simulated);
    return g_test_run();
}
