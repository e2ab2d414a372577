/* --fast against the exact run, where it runs a slice of the chip. */
#include "models/rest_of_chip.h"
#include "tests/support/sampled.h"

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

/* A and B stay in L2, but every wave is the first to read its part of B. Without those misses, two stages
 * come out 12% too quick. */
static void test_later_waves_wait_for_what_nobody_has_read(void)
{
    const char *config =
        sliceable(gemm(2048, 1024, 512, "tile = 128x128x32\nstages = 2\ntile_order = columns\n"));
    assert_skips_and_keeps_time(run_exactly(config), run_sampled(config), 0.8);
}

/* All the heads overfill L2. One's K and V fit there from wave to wave, but not in the slice's share, with
 * which alone it comes out 14% too slow. */
static void test_a_slice_finds_what_the_wave_before_has_read(void)
{
    const char *config = sliceable("[l2]\nbytes = 8MiB\n[attention]\nheads = 4\nlength = 3072\n"
                                   "tile = 64x64\nschedule = specialized\n");
    assert_skips_and_keeps_time(run_exactly(config), run_sampled(config), 0.9);
}

static void test_a_slice_forgets_what_it_has_not_had_for_two_ages(void)
{
    StretchHad had = { 0 };
    RestOfChip rest = { .had = &had, .stretches = 1 };
    g_assert_false(rest_has_kept(&rest, 5, 0x3));
    g_assert_false(rest_has_kept(&rest, 5, 0xc));
    g_assert_false(rest_has_kept(&rest, 6, 0xf));
    g_assert_cmpuint(rest.lines_had_lately, ==, 2);
    rest_grows_older(&rest);
    g_assert_true(rest_has_kept(&rest, 5, 0xf));
    g_assert_cmpuint(rest.lines_had_lately, ==, 1);
    rest_grows_older(&rest);
    g_assert_true(rest_has_kept(&rest, 5, 0xf));
    g_assert_false(rest_has_kept(&rest, 6, 0x1));
}

/* The first wave reads all 32 parts of the input, a line after another. Two SMs meet few of them twice,
 * and would take 70% too long if they waited for each. */
static void test_a_thin_slice_finds_what_others_have_read(void)
{
    scratch_file("chase.ptx",
                 ".version 8.8 .target sm_90a .address_size 64 .entry chase(.param .u64 in) {"
                 ".reg .pred %p; .reg .b32 %r<4>; .reg .b64 %d; ld.param.u64 %d, [in]; mov.u32 %r0, %ctaid.x;"
                 "and.b32 %r0, %r0, 31; mad.wide.u32 %d, %r0, 4096, %d; mov.u32 %r1, 32; mov.u32 %r2, 0;"
                 "again: .pragma \"nounroll\"; ld.global.cg.u32 %r3, [%d]; add.u32 %r2, %r2, %r3;"
                 "add.u64 %d, %d, 128; sub.u32 %r1, %r1, 1; setp.gt.s32 %p, %r1, 0; @%p bra again;"
                 "st.global.u32 [%d], %r2; }");
    const char *config = "[chip]\nsms = 128\ngpcs = 4\n[sm]\nblocks = 1\n[l2]\npartitions = 1\n[kernel]\nptx "
                         "= chase.ptx\ngrid = 1024\n"
                         "block = 32\n[buffer in]\ntype = u32\ncount = 32800\n[params]\n0 = buffer in\n";
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions * 9 / 10);
    assert_near(cycles, 0.12);
}

/* A line crosses to the other partition once, however many GPCs there ask for it. */
static void test_a_slice_has_its_share_of_the_link(void)
{
    const char *config =
        sliceable(gemm(512, 1024, 2048, "tile = 128x256x64\n[l2]\nlink_bytes_per_tick = 16\n"));
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 2);
    assert_near(cycles, 0.05);
}

/* With the whole chip's quantum, the slice's SMs drift apart sooner, and it comes out 22% too slow. The bound
 * allows for the scatter of any run whose reads must merge. */
static void test_a_slice_merges_reads_as_the_chip_does(void)
{
    const char *config =
        text_of("[chip]\nsms = 64\ngpcs = 8\n[l2]\nbytes = 16MiB\nread_bytes_per_tick = 2000\n%s",
                gemm(3072, 2048, 2048, "tile = 128x128x32\nstages = 5\nschedule = multistage\n"));
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions * 2 / 3);
    assert_near(cycles, 0.13);
}

static void test_a_persistent_kernel_whose_reads_must_merge_is_sliced(void)
{
    const char *config = text_of("[chip]\nsms = 32\ngpcs = 8\n[l2]\nread_bytes_per_tick = 400\n%s",
                                 gemm(1024, 1024, 2048, "tile = 128x128x64\npersistent = true\n"));
    assert_skips_and_keeps_time(run_exactly(config), run_sampled(config), 0.7);
}

/* Each block reads 16 KiB of its own, and then as many as `count` leaves in %r3 of the same 2 KiB parts as
 * all the others. */
static void assert_sharing_is_seen(const char *count, uint32_t blocks_per_sm, uint64_t most_times)
{
    scratch_file("open.ptx",
                 text_of(".version 8.8 .target sm_90a .address_size 64 .entry open(.param .u64 in) {"
                         ".reg .pred %%p; .reg .b32 %%r<8>; .reg .b64 %%d, %%at; ld.param.u64 %%d, [in];"
                         "mov.u32 %%r0, %%tid.x; mad.wide.u32 %%d, %%r0, 16, %%d; mov.u32 %%r0, %%ctaid.x; %s"
                         "mad.wide.u32 %%at, %%r0, 16384, %%d; add.u64 %%at, %%at, 524288; add.u32 %%r1, "
                         "%%r3, 8; mov.u32 %%r2, 0;"
                         "again: .pragma \"nounroll\"; ld.global.cg.v4.u32 {%%r4, %%r5, %%r6, %%r7}, [%%at];"
                         "mad.lo.u32 %%r2, %%r4, %%r5, %%r2; add.u64 %%at, %%at, 2048; sub.u32 %%r1, %%r1, 1;"
                         "setp.eq.s32 %%p, %%r1, %%r3; selp.b64 %%at, %%d, %%at, %%p;"
                         "setp.gt.s32 %%p, %%r1, 0; @%%p bra again; st.global.u32 [%%d], %%r2; }",
                         count));
    const char *config =
        sliceable(text_of("[sm]\nblocks = %u\n[l2]\nbytes = 1MiB\n[kernel]\nptx = open.ptx\ngrid = 64\n"
                          "block = 128\n[buffer in]\ntype = u32\ncount = 393216\n[params]\n0 = buffer in\n",
                          blocks_per_sm));
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions / 2);
    g_assert_cmpuint(fast->dram_read_bytes, <, most_times * exact->dram_read_bytes);
}

static void test_the_prelude_outlasts_the_openings_of_many_blocks(void)
{
    assert_sharing_is_seen("mov.u32 %r3, 256;", 4, 2);
}

/* Going by the first block, the inputs would be read once, and the slice would fetch nine times too much. */
static void test_the_prelude_is_not_cut_short_for_a_short_first_block(void)
{
    assert_sharing_is_seen("mad.lo.u32 %r3, %r0, 4, 1;", 1, 4);
}

/* On the chip, few of them are the first to read a key. Waiting for every new one is 27% too slow. */
static void test_unlike_blocks_find_most_lines_fetched(void)
{
    const char *config =
        "[chip]\nsms = 32\ngpcs = 4\n[sm]\nblocks = 1\n[l2]\nbytes = 2MiB\n[attention]\nheads = 4\n"
        "length = 2048\ncausal = true\ntile = 64x64\nschedule = specialized\nstages = 1\n";
    assert_skips_and_keeps_time(run_exactly(config), run_sampled(config), 0.7);
}

/* Each step waits for the latest of its rows. If every new one took half a miss, it would be 6% too quick. */
static void test_a_tile_of_many_rows_waits_for_a_whole_miss(void)
{
    const char *config =
        text_of("[chip]\nsms = 32\ngpcs = 4\n[sm]\nblocks = 2\n[l2]\nbytes = 4MiB\n%s",
                gemm(2048, 3072, 1024, "tile = 128x128x64\nstages = 2\nschedule = multistage\n"));
    assert_skips_and_keeps_time(run_exactly(config), run_sampled(config), 0.7);
}

/* The chip's have four and a half on average. */
static void test_the_gpcs_of_a_slice_are_equal(void)
{
    const char *config =
        text_of("[chip]\nsms = 36\ngpcs = 8\n[l2]\nbytes = 8MiB\nread_bytes_per_tick = 900\n%s",
                gemm(2304, 2048, 2048, "tile = 128x128x64\n"));
    const Result *fast = run_sampled(config);
    g_assert_cmpfloat_with_epsilon(1 - (double)fast->skipped_instructions / (double)fast->warp_instructions,
                                   8.0 / 36, 0.01);
}

/* A and B take 4 MiB, of which the second wave finds some part in L2. */
static const char *with_l2_in_doubt(const char *keys)
{
    return sliceable(gemm(1024, 1024, 1024, text_of("tile = 128x256x64\n%s\n[l2]\nbytes = 6MiB\n", keys)));
}

static void test_no_slice_guesses_what_stays_in_l2(void)
{
    assert_runs_exactly(with_l2_in_doubt("stages = 2"), eager);
    assert_runs_exactly(with_l2_in_doubt("[dram]\ngigabytes_per_second = 200"), eager);
}

/* An SM alone writes too little to meet a turnaround, and four stages hide its misses. */
static void test_no_slice_guesses_at_misses_that_wait_for_writes(void)
{
    assert_runs_exactly(with_l2_in_doubt("stages = 4\n[dram]\nturnaround_ns = 4000"), eager);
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
    assert_runs_exactly(sliceable(gemm(1000, 1024, 128, "tile = 128x256x64\n")), eager);
}

/* Every block reads the same 128 KiB, a part in each of 64 trips, and spills this many bytes a thread. */
static const char *spilling(uint32_t bytes, const char *keys)
{
    scratch_file("spill.ptx",
                 ".version 8.8 .target sm_90a .address_size 64 .entry spill(.param .u64 in) {"
                 ".reg .pred %p; .reg .b32 %r<8>; .reg .b64 %d; ld.param.u64 %d, [in]; mov.u32 %r0, %tid.x;"
                 "mad.wide.u32 %d, %r0, 16, %d; mov.u32 %r1, 64; mov.u32 %r2, 0; again: .pragma \"nounroll\";"
                 "ld.global.cg.v4.u32 {%r4, %r5, %r6, %r7}, [%d]; mad.lo.u32 %r2, %r4, %r5, %r2; bar.sync 0;"
                 "add.u64 %d, %d, 2048; sub.u32 %r1, %r1, 1; setp.gt.s32 %p, %r1, 0; @%p bra again;"
                 "st.global.u32 [%d], %r2; }");
    ptxas_log_file("spill", "", spill_totals(bytes), 1);
    return sliceable(
        text_of("[sm]\nblocks = 1\n[kernel]\nptx = spill.ptx\nptxas_log = spill.log\ngrid = 16\n"
                "block = 128\n[buffer in]\ntype = u32\ncount = 40000\n[params]\n0 = buffer in\n%s",
                keys));
}

/* DRAM answers at once, or each trip would wait for it. */
static void test_a_loop_that_spills_is_sliced_and_cut(void)
{
    const char *config = spilling(32, "[dram]\nlatency_ns = 1\nrefresh_ns = 0\n");
    assert_skips_and_keeps_time(run_exactly(config), run_sampled(config), 0.9);
}

/* The spills take 1 MiB, so most go to DRAM, and the slice must pay for those that come back. */
static void test_a_slice_has_its_share_of_an_l2_that_spills_crowd(void)
{
    const char *config =
        spilling(512, "[l1]\nbytes = 32KiB\n[l2]\nbytes = 1MiB\n[dram]\ngigabytes_per_second = "
                      "200\nwrite_gigabytes_per_second = 200\n");
    const Result *exact = run_exactly(config), *fast = run_sampled(config);
    g_assert_cmpuint(fast->skipped_instructions, >, exact->warp_instructions * 2 / 3);
    assert_near(cycles, 0.06);
    assert_near(dram_read_bytes, 0.15);
    assert_near(dram_write_bytes, 0.05);
    g_assert_cmpuint(fast->warnings->len, ==, exact->warnings->len + 1);
    assert_contains((const char *)fast->warnings->pdata[0], "crowds L2");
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
    assert_runs_exactly(config, eager);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/fast/slice/prelude", test_the_prelude_outlasts_the_openings_of_many_blocks);
    g_test_add_func("/fast/slice/short-first", test_the_prelude_is_not_cut_short_for_a_short_first_block);
    g_test_add_func("/fast/slice/unlike-lines", test_unlike_blocks_find_most_lines_fetched);
    g_test_add_func("/fast/slice/latest-row", test_a_tile_of_many_rows_waits_for_a_whole_miss);
    g_test_add_func("/fast/slice/equal-gpcs", test_the_gpcs_of_a_slice_are_equal);
    g_test_add_func("/fast/slice/alike", test_a_slice_stands_for_the_chip);
    g_test_add_func("/fast/slice/unlike", test_a_slice_of_unlike_blocks_takes_some_of_each);
    g_test_add_func("/fast/slice/persistent", test_a_persistent_slice_allows_for_blocks_with_fewer_tiles);
    g_test_add_func("/fast/slice/sharing", test_a_slice_is_spared_what_others_fetch);
    g_test_add_func("/fast/slice/new-lines", test_later_waves_wait_for_what_nobody_has_read);
    g_test_add_func("/fast/slice/thin", test_a_thin_slice_finds_what_others_have_read);
    g_test_add_func("/fast/slice/link", test_a_slice_has_its_share_of_the_link);
    g_test_add_func("/fast/slice/wave-before", test_a_slice_finds_what_the_wave_before_has_read);
    g_test_add_func("/fast/slice/forgetting", test_a_slice_forgets_what_it_has_not_had_for_two_ages);
    g_test_add_func("/fast/slice/merging", test_a_slice_merges_reads_as_the_chip_does);
    g_test_add_func("/fast/slice/persistent-merging",
                    test_a_persistent_kernel_whose_reads_must_merge_is_sliced);
    g_test_add_func("/fast/slice/loaded-misses", test_no_slice_guesses_at_misses_that_wait_for_writes);
    g_test_add_func("/fast/slice/l2-in-doubt", test_no_slice_guesses_what_stays_in_l2);
    g_test_add_func("/fast/slice/misses-hidden", test_a_slice_will_do_where_misses_cost_nothing);
    g_test_add_func("/fast/slice/tail", test_no_slice_guesses_which_sms_get_the_last_blocks);
    g_test_add_func("/fast/slice/small-input", test_no_slice_guesses_whether_one_small_input_stays);
    g_test_add_func("/fast/slice/edges", test_no_slice_leaves_out_the_edge_of_a_short_launch);
    g_test_add_func("/fast/slice/spills", test_a_loop_that_spills_is_sliced_and_cut);
    g_test_add_func("/fast/slice/crowded", test_a_slice_has_its_share_of_an_l2_that_spills_crowd);
    g_test_add_func("/fast/slice/any-chip", test_any_chip_can_be_sliced);
    g_test_add_func("/fast/slice/fault", test_a_fault_in_a_slice_is_told_as_in_an_exact_run);
    return g_test_run();
}
