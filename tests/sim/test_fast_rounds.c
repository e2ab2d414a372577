/* --fast against the exact run, where it drops a persistent kernel's rounds. */
#include "tests/support/sampled.h"

/* Loops of four steps leave nothing to cut. Some blocks have a tile more than the others. */
static void test_rounds_are_dropped(void)
{
    static const char *const kernels[] = { "persistent = true", "schedule = pingpong",
                                           "schedule = multistage\npersistent = true",
                                           "persistent = true\ncluster = 2x1",
                                           "launch_control = false\ncluster = 2x1\n[gpu]\nbase = b200" };
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++)
        assert_skips_in_tiles(
            text_of("[chip]\nsms = 16\ngpcs = 2\n[sm]\nblocks = 1\n[l2]\nbytes = 4MiB\n[dram]\n" STEADY_DRAM
                    "%s\n",
                    gemm(3584, 2432, 256, text_of("tile = 128x128x64\n%s", kernels[i]))),
            0.4);
}

static void test_rounds_are_dropped_and_their_loops_cut(void)
{
    assert_skips_in_tiles(gemm(2048, 2048, 4096, "tile = 128x256x64\npersistent = true\n"), 0.9);
}

/* Six rounds are too few to drop any while the period is unsure. Two stages do not hide a miss, but four do.
 */
static void test_no_loop_is_cut_in_rounds_that_wait_for_dram(void)
{
    const char *keys = "tile = 128x256x64\npersistent = true\n[dram]\nlatency_ns = 600\n";
    assert_runs_exactly(gemm(1024, 1536, 2048, text_of("stages = 2\n%s", keys)), eager);
    assert_skips_in_tiles(gemm(1024, 1536, 2048, text_of("stages = 4\n%s", keys)), 0.5);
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
    assert_runs_exactly(storing("setp.lt.u32 %p, %round, 20; selp.u32 %r1, 100, 200, %p;"), eager);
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

/* L2 supplies half of what is asked for, and each round sleeps for as long as `sleep` leaves in %r2. */
static const char *starved(const char *sleep)
{
    const char *wait =
        text_of("mov.u32 %%r0, %%laneid; mad.wide.u32 %%a, %%r0, 128, %%d;"
                "ld.global.cg.u32 %%r0, [%%a]; st.global.u32 [%%d], %%r0; %s nanosleep.u32 %%r2;",
                sleep);
    return text_of("%sread_bytes_per_tick = 1\n", storing(wait));
}

/* The period rises in round 8, stands still, and rises in round 32. */
static void test_no_period_that_has_risen_is_trusted_where_reads_must_merge(void)
{
    const char *config = starved("add.u32 %r2, %round, 40; div.u32 %r2, %r2, 24; mul.lo.u32 %r2, %r2, 1500;");
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    assert_near(cycles, 0.03);
}

/* It rises only in round 8. */
static void test_a_period_that_rose_long_ago_is_trusted(void)
{
    const char *config = starved("setp.lt.u32 %p, %round, 8; selp.u32 %r2, 1500, 3000, %p;");
    assert_skips_and_keeps_time(run_exactly(config), run_sampled(config), 0);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/fast/rounds/risen", test_a_period_that_rose_long_ago_is_trusted);
    g_test_add_func("/fast/rounds/schedules", test_rounds_are_dropped);
    g_test_add_func("/fast/rounds/with-cuts", test_rounds_are_dropped_and_their_loops_cut);
    g_test_add_func("/fast/rounds/latency", test_no_loop_is_cut_in_rounds_that_wait_for_dram);
    g_test_add_func("/fast/rounds/tile-loop", test_the_loop_over_tiles_is_not_cut);
    g_test_add_func("/fast/rounds/lanes", test_a_warp_leaves_its_rounds_whole);
    g_test_add_func("/fast/rounds/unlike", test_unlike_rounds_are_all_run);
    g_test_add_func("/fast/rounds/creeping", test_no_round_is_dropped_while_the_period_creeps);
    g_test_add_func("/fast/rising", test_no_period_that_has_risen_is_trusted_where_reads_must_merge);
    return g_test_run();
}
