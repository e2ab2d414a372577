/* What one more of something costs in a whole simulation, worked out by hand on a toy GPU. */
#include "sim/observer.h"
#include "tests/support/snippet.h"

/* All its clocks run at 1 GHz, fetching costs nothing, and no path to memory is narrow. */
static const char toy[] =
    "chip.sms=1 sm.schedulers=4 sm.policy=greedy-oldest clock.sm_mhz=1000 clock.tensor_mhz=1000 "
    "clock.l2_mhz=1000 clock.droop_mhz=0 "
    "clock.tensor_entry_us=0 launch.overhead_us=0 launch.block_interval=0 launch.warp_interval=0 "
    "fetch.code_miss_latency=0 "
    "fetch.start_latency=0 fetch.constant_miss_latency=0 registers.banks=4 registers.ports=2 "
    "pipes.alu_latency=5 pipes.alu_interval=1 pipes.fma_latency=7 pipes.fma_interval=3 pipes.imad_interval=1 "
    "lsu.interval=1 lsu.load_bytes_per_cycle=4096 lsu.store_bytes_per_cycle=4096 shared.latency=23 "
    "shared.bytes_per_cycle=128 "
    "l1.latency=31 crossbar.latency=53 crossbar.request_interval=0.01 crossbar.read_bytes_per_cycle=4096 "
    "crossbar.gpc_read_bytes_per_tick=65536 crossbar.gpc_lanes=1 crossbar.merged_readers=1 l2.partitions=1 "
    "l2.latency=101 "
    "l2.read_bytes_per_tick=65536 "
    "dram.latency_ns=211 dram.refresh_ns=0 dram.activate_share=0 dram.gigabytes_per_second=100000 "
    "dram.burst_bytes=32 "
    "tensor.flops_per_cycle=2048 tensor.mma_efficiency=1 tensor.mma_latency=13 tensor.wgmma_interval=1";

enum { L1_HIT = 31, L2_HIT = L1_HIT + 53 + 101, L2_MISS = L2_HIT + 211 };

static Result *toy_run(const char *body, const char *settings)
{
    Result *result = snippet_run(SNIPPET(body, text_of("%s %s", toy, settings)));
    g_test_queue_destroy((GDestroyNotify)result_free, result);
    return result;
}

static int64_t cycles_of(const char *body, const char *settings)
{
    return (int64_t)toy_run(body, settings)->cycles;
}

/* The cycles that the `middle` adds each further time. A '#' in it stands for how often it has come before.
 */
static double cost_of(const char *start, const char *middle, const char *end, const char *settings)
{
    enum { FEW = 16, MANY = 32 };
    int64_t cycles[2];
    for (uint32_t run = 0; run < 2; run++) {
        g_autoptr(GString) body = g_string_new(start);
        for (uint32_t i = 0; i < (run ? MANY : FEW); i++) {
            g_string_append(body, middle);
            g_string_replace(body, "#", text_of("%u", i), 0);
        }
        cycles[run] = cycles_of(g_string_append(body, end)->str, settings);
    }
    return (double)(cycles[1] - cycles[0]) / (MANY - FEW);
}

/* The cycles that raising one parameter from 20 to 120 adds, in hundreds: how often the kernel waits it out.
 */
static double times_paid(const char *parameter, const char *body, const char *settings)
{
    return (double)(cycles_of(body, text_of("%s %s=120", settings, parameter)) -
                    cycles_of(body, text_of("%s %s=20", settings, parameter))) /
           100;
}

#define assert_cycles(found, expected) g_assert_cmpfloat(found, ==, expected)
#define VARYING "mov.u32 %r0, %t; mov.u32 %r1, %laneid; mov.u32 %r2, %lanemask_lt;"
/* Leaves nothing of the kernel's own start to be hidden behind what follows. */
#define SETTLED "st.global.u32 [%mine], %r0; nanosleep.u32 1000;"
#define FMA "fma.rn.f32 %r0, %r0, %r1, %r2;"

static void test_a_chain_pays_each_latency(void)
{
    assert_cycles(cost_of(VARYING, FMA, "", ""), 7);
    assert_cycles(cost_of(VARYING, "prmt.b32 %r0, %r0, %r1, %r2;", "", ""), 5);
    assert_cycles(cost_of(VARYING, "fma.rn.f16x2 %r0, %r0, %r1, %r2;", "",
                          "pipes.half_latency=11 pipes.half_interval=1"),
                  11);
    assert_cycles(cost_of(VARYING, "ex2.approx.ftz.f32 %r0, %r0;", "",
                          "pipes.special_latency=37 pipes.special_interval=1"),
                  37);
    assert_cycles(cost_of(VARYING, "shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1;", "", "lsu.shuffle_latency=29"),
                  29);
}

static void test_warps_share_their_schedulers_pipe(void)
{
    assert_cycles(cost_of(VARYING, FMA, "", "kernel.block=128"), 7);
    assert_cycles(cost_of(VARYING, FMA, "", "kernel.block=128 sm.schedulers=1 sm.policy=round-robin"), 4 * 3);
    assert_cycles(cost_of(VARYING, FMA, "",
                          "kernel.block=256 sm.schedulers=1 sm.policy=round-robin pipes.fma_interval=1"),
                  8);
}

static void test_a_long_product_takes_two_turns(void)
{
    const char *slow = "pipes.imad_interval=20";
    assert_cycles(cost_of(VARYING, "mul.lo.u32 %r0, %r0, %r1;", "", slow), 20);
    assert_cycles(cost_of(VARYING, "mul.hi.u32 %r0, %r0, %r1;", "", slow), 40);
    assert_cycles(cost_of(VARYING "cvt.u64.u32 %d0, %t;", "mad.wide.u32 %d0, %r1, %r2, %d0;",
                          "st.global.u64 [%noise], %d0;", slow),
                  40);
}

/* The loop reads at a fixed distance from a pointer that it steps. */
static uint64_t issues_with_distance(const char *distance, uint32_t trips)
{
    return toy_run(text_of("%s mov.u64 %%d0, %%noise; mov.u32 %%r3, 0; again: .pragma \"nounroll\";"
                           "add.s64 %%d2, %%d0, %%d1; ld.global.u32 %%r1, [%%d2]; xor.b32 %%r0, %%r0, %%r1;"
                           "add.s64 %%d0, %%d0, 128; add.u32 %%r3, %%r3, 1; setp.lt.u32 %%p1, %%r3, %u; "
                           "@%%p1 bra again;",
                           distance, trips),
                   "")
        ->warp_instructions;
}

/* Two moves and a multiply-add take the place of an addition's two halves. */
static void test_a_stepped_pointer_is_paired_up_for_a_product(void)
{
    const char *product = "mul.wide.u32 %d1, %t, 4;", *plain = "shl.b32 %r2, %t, 2; cvt.u64.u32 %d1, %r2;";
    assert_cycles(issues_with_distance(product, 30) - issues_with_distance(product, 20),
                  issues_with_distance(plain, 30) - issues_with_distance(plain, 20) + 10);
}

static void test_register_ports_limit_issue(void)
{
    const char *crowd = "kernel.block=256 sm.schedulers=1 sm.policy=round-robin pipes.fma_interval=1 "
                        "registers.banks=1 registers.ports=1";
    assert_cycles(cost_of(VARYING, FMA, "", crowd), 8 * 3);
}

static void test_stall_counts_go_to_the_dependency(void)
{
    const Result *one = toy_run(VARYING FMA FMA FMA FMA, ""),
                 *more = toy_run(VARYING FMA FMA FMA FMA FMA, "");
    g_assert_cmpuint(more->warp_instructions - one->warp_instructions, ==, 1);
    g_assert_cmpuint(more->warp_cycles[STALL_dependency] - one->warp_cycles[STALL_dependency], ==, 7 - 1);
}

static void test_bank_conflicts_add_a_cycle_each(void)
{
    /* Each lane's word holds its own address. */
    for (uint32_t ways = 1; ways <= 32; ways *= 2)
        assert_cycles(
            cost_of(text_of("mov.u32 %%r0, tile; mad.lo.u32 %%r0, %%t, %u, %%r0; st.shared.u32 [%%r0], %%r0;",
                            4 * ways),
                    "ld.shared.u32 %r0, [%r0];", "", ""),
            23 + ways - 1);
}

static void test_each_level_of_memory_adds_its_latency(void)
{
    const char *to_itself = "mov.u64 %d1, %data; st.global.u64 [%d1], %d1;", *end = "cvt.u32.u64 %r0, %d1;";
    assert_cycles(cost_of(to_itself, "ld.global.u64 %d1, [%d1];", end, ""), L1_HIT);
    assert_cycles(cost_of(to_itself, "ld.global.cg.u64 %d1, [%d1];", end, ""), L2_HIT);
    /* The words are all zero, and making the next address from one takes a multiply-add. */
    assert_cycles(cost_of("", "mad.wide.u32 %d1, %r0, 4, %noise; ld.global.u32 %r0, [%d1+#*4096];", "",
                          "buffer.noise.fill=0"),
                  L2_MISS + 7);
}

/* Reads each line of the first `kib` KiB, `passes` times over, past L1. */
static const char *sweep(uint32_t kib, uint32_t passes)
{
    return text_of("mov.u32 %%r1, 0; again: and.b32 %%r2, %%r1, %u; mad.lo.u32 %%r2, %%t, 16, %%r2; "
                   "mad.wide.u32 %%d1, %%r2, 1, %%noise;"
                   "ld.global.cg.v4.f32 {%%r3, %%r4, %%r5, %%r6}, [%%d1]; add.f32 %%r0, %%r0, %%r3; mov.u32 "
                   "%%r7, %%ntid.x;"
                   "mad.lo.u32 %%r1, %%r7, 16, %%r1; setp.lt.u32 %%p1, %%r1, %u; @%%p1 bra again;",
                   kib * KIB - 1, kib * KIB * passes);
}

static void test_l2_keeps_what_fits(void)
{
    const Result *fits = toy_run(sweep(32, 3), "l2.bytes=128KiB"),
                 *thrashes = toy_run(sweep(512, 3), "l2.bytes=128KiB");
    g_assert_cmpuint(fits->l2_read_bytes, ==, 3 * 32 * KIB);
    g_assert_cmpuint(fits->dram_read_bytes, ==, 32 * KIB);
    g_assert_cmpuint(thrashes->dram_read_bytes, ==, 3 * 512 * KIB);
}

static void test_the_narrowest_path_sets_the_rate(void)
{
    static const char *const narrow[] = { "dram.gigabytes_per_second=8 dram.channels=1",
                                          "l2.read_bytes_per_tick=8", "crossbar.gpc_read_bytes_per_tick=8",
                                          "crossbar.read_bytes_per_cycle=8" };
    for (size_t i = 0; i < G_N_ELEMENTS(narrow); i++) {
        const char *settings = text_of("kernel.block=256 %s", narrow[i]);
        assert_cycles(cycles_of(sweep(256, 1), settings) - cycles_of(sweep(128, 1), settings),
                      128.0 * KIB / 8);
    }
}

static void test_reads_of_one_line_merge_within_a_gpc(void)
{
    const char *read = "mad.wide.u32 %d1, %t, 4, %data; ld.global.u32 %r0, [%d1];";
    for (uint32_t readers = 1; readers <= 4; readers *= 2) {
        const Result *result =
            toy_run(read, text_of("chip.sms=4 kernel.grid=4 crossbar.merged_miss_readers=%u", readers));
        g_assert_cmpuint(result->l2_read_bytes, ==, 4 / readers * LINE_BYTES);
        g_assert_cmpuint(result->dram_read_bytes, ==, LINE_BYTES);
    }
}

static void note_end(void *ends, const BlockNews *news)
{
    ((Cycle *)ends)[news->block->sm] = news->at;
}

/* Pairs of SMs share a port, which each one's bursts of reads fill. With turns always in one direction, the
 * first of a pair ends 8% sooner; with directions that simply alternate, the second ends 6% sooner. */
static void test_neither_of_two_neighbours_is_favoured(void)
{
    enum { SMS = 32 };
    Cycle ends[SMS] = { 0 };
    const char *settings = text_of(
        "%s chip.sms=%d chip.gpcs=%d kernel.grid=%d kernel.block=64 "
        "crossbar.gpc_read_bytes_per_tick=16 launch.block_latency=1000 crossbar.merged_miss_readers=1",
        toy, SMS, SMS / 2, SMS);
    result_free(snippet_run(
        SNIPPET(sweep(4, 64), settings, .observer = &(Observer){ ends, .on_block_end = note_end })));
    double lead = 0;
    for (uint32_t sm = 0; sm < SMS; sm += 2)
        lead += ((double)ends[sm + 1] / (double)ends[sm] - 1) * 2 / SMS;
    g_assert_cmpfloat_with_epsilon(lead, 0, 0.02);
}

static void test_a_far_jump_costs_more_than_a_near_one(void)
{
    for (uint32_t is_far = 0; is_far < 2; is_far++) {
        g_autoptr(GString) body = g_string_new(VARYING "setp.lt.u32 %p1, %b, 9; @%p1 bra past;");
        for (uint32_t i = 0; i < (is_far ? 64 : 16); i++)
            g_string_append(body, FMA);
        g_string_append(body, "past:" SETTLED);
        assert_cycles(times_paid("fetch.far_jump_latency", body->str, "fetch.code_bytes=512"), is_far);
    }
}

static void test_cp_async_into_one_bank_asks_lane_by_lane(void)
{
    const char *copy = "mad.lo.u32 %%r1, %%t, %u, tile; mad.wide.u32 %%d1, %%t, 16, %%data;"
                       "cp.async.cg.shared.global [%%r1], [%%d1], 16; cp.async.wait_all;";
    const char *unmerged = "crossbar.merged_miss_readers=1";
    g_assert_cmpuint(toy_run(text_of(copy, 16), unmerged)->l2_read_bytes, ==, WARP_SIZE * 16);
    g_assert_cmpuint(toy_run(text_of(copy, LINE_BYTES), unmerged)->l2_read_bytes, ==,
                     WARP_SIZE * SECTOR_BYTES);
}

/* A copy of 32 lines takes the tags for 32 cycles, and four to write. The chain of loads behind it would show
 * either. */
static void test_a_load_passes_copies_that_wait_for_the_tags(void)
{
    const char *start = "mad.lo.u32 %r1, %t, 16, tile; mad.wide.u32 %d1, %t, 1024, %data;" SETTLED,
               *copy = "cp.async.cg.shared.global [%r1], [%d1], 16;",
               *end = "ld.volatile.shared.u32 %r0, [%r1]; and.b32 %r0, %r0, 1; add.u32 %r0, %r0, 3000; "
                      "nanosleep.u32 %r0;";
    assert_cycles(cost_of(start, copy, end, "l1.tag_queue=64 l1.misses=4096"), 4);
    g_assert_cmpfloat(cost_of(start, copy, end, "l1.tag_queue=4 l1.misses=4096"), >=, 32);
}

/* The second exponential is under way while the first one's result is used, though the next trip needs both.
 */
static void test_a_result_that_is_read_in_its_block_has_a_counter_to_itself(void)
{
    const char *loop = VARYING "mov.u32 %r3, 8; again: .pragma \"nounroll\"; ex2.approx.ftz.f32 %r0, %r0;"
                               "ex2.approx.ftz.f32 %r1, %r1; add.f32 %r2, %r2, %r0; add.f32 %r2, %r2, %r2;"
                               "add.f32 %r2, %r2, %r1; sub.u32 %r3, %r3, 1; setp.gt.s32 %p0, %r3, 0; @%p0 "
                               "bra again; mov.u32 %r0, %r2;";
    const char *slow = "pipes.special_latency=200 pipes.fma_latency=50 pipes.special_interval=";
    g_assert_cmpint(cycles_of(loop, text_of("%s40", slow)), ==, cycles_of(loop, text_of("%s20", slow)));
}

static void test_lone_sms_take_pairs_but_no_larger_cluster(void)
{
    const char *two_gpcs = "chip.sms=8 chip.gpcs=2 cluster.lone_sms=2 sm.blocks=1 kernel.grid=8";
    const char *nap = "nanosleep.u32 10000;";
    g_assert_cmpint(cycles_of(nap, text_of("%s kernel.cluster=2", two_gpcs)) / 10000, ==, 1);
    g_assert_cmpint(cycles_of(nap, text_of("%s kernel.cluster=4", two_gpcs)) / 10000, ==, 2);
}

static void test_an_fp8_mma_is_widened_where_the_gpu_lacks_it(void)
{
    const char *body = VARYING "add.u32 %r3, %t, 1; add.u32 %r4, %t, 2; add.u32 %r5, %t, 3;"
                               "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%r6, %r7, %r8, %r9}, "
                               "{%r0, %r1, %r2, %r3}, {%r4, %r5}, {%r0, %r0, %r0, %r0};"
                               "st.global.v4.b32 [%data], {%r6, %r7, %r8, %r9};";
    enum { CONVERSIONS = 2 * 6, ADDITIONS = 4 };
    g_assert_cmpuint(toy_run(body, "tensor.fp8_mma_share=0.5")->warp_instructions, ==,
                     toy_run(body, "tensor.fp8_mma_share=1")->warp_instructions + CONVERSIONS + ADDITIONS);
}

static const char *bulk_load(uint32_t bytes)
{
    return text_of(
        "mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.expect_tx.shared.b64 _, [full], %u;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%%data], %u, [full];"
        "wait: mbarrier.try_wait.parity.shared.b64 %%p1, [full], 0; @!%%p1 bra wait;",
        bytes, bytes);
}

static void test_tma_rate_and_latency(void)
{
    const char *by_request = "kernel.block=1 tma.requests=512 tma.request_interval=9 tma.bytes_per_cycle=128";
    const char *by_byte = "kernel.block=1 tma.requests=512 tma.request_interval=1 tma.bytes_per_cycle=8";
    assert_cycles(cycles_of(bulk_load(4096), by_request) - cycles_of(bulk_load(2048), by_request),
                  2048.0 / LINE_BYTES * 9);
    assert_cycles(cycles_of(bulk_load(4096), by_byte) - cycles_of(bulk_load(2048), by_byte), 2048.0 / 8);
    assert_cycles(times_paid("tma.latency", bulk_load(128), "kernel.block=1"), 1);
    assert_cycles(times_paid("barriers.wake_latency", bulk_load(128), "kernel.block=1"), 1);
    g_assert_cmpuint(toy_run(bulk_load(128), "kernel.block=1")->warp_cycles[STALL_full_barrier], >, 211);
}

static void test_cp_async_waits_for_older_groups_only(void)
{
    const char *copies =
        "cp.async.cg.shared.global [tile], [%data], 16; cp.async.commit_group; nanosleep.u32 5000;"
        "cp.async.cg.shared.global [tile+16], [%data+4096], 16; cp.async.commit_group;";
    assert_cycles(
        times_paid("dram.latency_ns", text_of("%s cp.async.wait_group 0; nanosleep.u32 5000;", copies), ""),
        1);
    assert_cycles(
        times_paid("dram.latency_ns", text_of("%s cp.async.wait_group 1; nanosleep.u32 5000;", copies), ""),
        0);
}

static void test_barriers(void)
{
    assert_cycles(cost_of(SETTLED, "bar.sync 0;", "",
                          "barriers.named_latency=41 barriers.named_interval=0 kernel.block=128"),
                  41);
    assert_cycles(cost_of(SETTLED, "bar.sync 0;", "",
                          "barriers.named_latency=41 barriers.named_interval=2 kernel.block=128"),
                  41 + 4 * 2);
    assert_cycles(cost_of(SETTLED, "barrier.cluster.arrive.relaxed; barrier.cluster.wait;", "",
                          "cluster.barrier_latency=173 chip.sms=2 kernel.grid=2 kernel.cluster=2"),
                  173);
    assert_cycles(times_paid("barriers.named_latency", "bar.arrive 1, 32;", ""), 0);
    assert_cycles(cost_of(SETTLED, "nanosleep.u32 250;", "", ""), 250);
    assert_cycles(cost_of(SETTLED, "nanosleep.u32 250;", "", "clock.sm_mhz=2000 clock.tensor_mhz=2000"), 500);
}

static void test_an_arrival_waits_for_a_fence_or_an_init(void)
{
#define FENCE "fence.proxy.async.shared::cta;"
    assert_cycles(times_paid("shared.latency", FENCE FENCE, ""), 0);
    assert_cycles(times_paid("shared.latency", FENCE FENCE "bar.sync 0;", ""), 1);
    assert_cycles(times_paid("shared.latency", "mbarrier.init.shared.b64 [full], 1; bar.sync 0;", ""), 2);
}

static void test_warps_test_mbarriers_in_turn(void)
{
    const char *init = "mbarrier.init.shared.b64 [full], 1; bar.sync 0;",
               *wait = "W#: mbarrier.try_wait.parity.shared.b64 %p0, [full], 1; @!%p0 bra W#;";
    assert_cycles(
        cost_of(init, wait, "", "barriers.test_latency=11 barriers.test_interval=53 kernel.block=128"),
        4 * 53);
}

static void test_setmaxnreg_waits_for_the_pool(void)
{
    const char *trade =
        "setp.lt.u32 %%p1, %%t, 128; @%%p1 bra give; setmaxnreg.inc.sync.aligned.u32 88; exit;"
        "give: nanosleep.u32 %u; setmaxnreg.dec.sync.aligned.u32 40;";
    const char *settings = "kernel.block=256 kernel.registers=64";
    const Result *soon = toy_run(text_of(trade, 1000), settings),
                 *late = toy_run(text_of(trade, 1300), settings);
    g_assert_cmpuint(late->warp_cycles[STALL_registers] - soon->warp_cycles[STALL_registers], ==, 4 * 300);
}

static void test_mma(void)
{
    const char *mma = "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r0, %r1}, {%t, %t, %t, %t}, {%t, "
                      "%t}, {%r0, %r1};";
    const uint32_t in_pipe = 2 * 16 * 8 * 16 / 512;
    assert_cycles(cost_of(VARYING, mma, "", ""), in_pipe + 13);
    assert_cycles(cost_of(VARYING, mma, "", "kernel.block=512 sm.policy=round-robin"), 4 * in_pipe);
}

static void test_wgmma(void)
{
#define ACCUMULATORS "{%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}"
#define FROM_SHARED                                                                                          \
    "wgmma.mma_async.sync.aligned.m64n32k16.f16.f16.f16 " ACCUMULATORS ", %data, %data, 1, 1, 1, 0, 0;"
#define FROM_REGISTERS                                                                                       \
    "wgmma.mma_async.sync.aligned.m64n32k16.f16.f16.f16 " ACCUMULATORS                                       \
    ", {%t, %t, %t, %t}, %data, 1, 1, 1, 0;"
#define SPARSE                                                                                               \
    "wgmma.mma_async.sp.sync.aligned.m64n32k32.f16.f16.f16 " ACCUMULATORS                                    \
    ", {%t, %t, %t, %t}, %data, %t, 0, 1, 1, 1, 0;"
#define WAIT "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
    /* The later wgmmas are all set up between the first two, which must not take longer than one. */
    const char *fence = SETTLED "wgmma.fence.sync.aligned;",
               *narrow = "kernel.block=128 shared.bytes_per_cycle=64 pipes.uniform_interval=1";
    const uint32_t at_peak = 2 * 64 * 32 * 16 / 2048, a_bytes = 64 * 16 * 2, b_bytes = 32 * 16 * 2;
    assert_cycles(cost_of(fence, FROM_REGISTERS, WAIT, narrow), at_peak);
    assert_cycles(cost_of(fence, SPARSE, WAIT, narrow), at_peak);
    assert_cycles(cost_of(fence, FROM_SHARED, WAIT, narrow), (a_bytes + b_bytes) / 64.0);
    assert_cycles(times_paid("tensor.wgmma_latency", FROM_SHARED FROM_SHARED WAIT FROM_SHARED WAIT, narrow),
                  2);
    const Result *result = toy_run(FROM_REGISTERS WAIT, narrow);
    assert_cycles(result->flops, 2 * 64 * 32 * 16);
    g_assert_cmpfloat_with_epsilon(result->tensor_utilization * (double)result->cycles, at_peak, 1e-6);
}

/* Each of two warpgroups issues four, and then sleeps for longer than they all take. */
static int64_t cycles_with_queue(uint32_t depth)
{
    return cycles_of(SETTLED
                     "bar.sync 0; wgmma.fence.sync.aligned;" FROM_SHARED FROM_SHARED FROM_SHARED FROM_SHARED
                     "nanosleep.u32 3000;" WAIT,
                     text_of("kernel.block=256 tensor.wgmma_interval=200 tensor.wgmma_queue=%u", depth));
}

static void test_warps_share_their_schedulers_wgmma_queue(void)
{
    assert_cycles(cycles_with_queue(4) - cycles_with_queue(7), 3 * 200);
    assert_cycles(cycles_with_queue(8), cycles_with_queue(16));
}

static const char *with_log(const char *remark, uint32_t spilled_bytes)
{
    return text_of("kernel.block=128 kernel.ptxas_log=%s",
                   ptxas_log_file("snippet", remark, spill_totals(spilled_bytes), 32));
}

static void test_the_log_of_ptxas_is_followed(void)
{
    const char *three = FROM_SHARED FROM_SHARED FROM_SHARED WAIT,
               *serialized = "instructions are serialized in the function 'snippet'";
    assert_cycles(times_paid("tensor.wgmma_latency", three, with_log("", 0)), 1);
    assert_cycles(times_paid("tensor.wgmma_latency", three, with_log(serialized, 0)), 3);

    const char *loop = VARYING "mov.u32 %r3, 0; again: mad.lo.u32 %r0, %r0, %r1, %r2; add.u32 %r3, %r3, 1; "
                               "setp.le.u32 %p1, %r3, %t; @%p1 bra again;";
    const Result *plain = toy_run(loop, with_log("", 0)), *spilling = toy_run(loop, with_log("", 16));
    g_assert_cmpuint(spilling->warp_instructions, >, plain->warp_instructions);
    g_assert_true(g_bytes_equal(spilling->read_back, plain->read_back));
    assert_contains((const char *)spilling->warnings->pdata[0], "spilled 16 bytes");
}

static void test_blocks_run_in_waves(void)
{
    const char *room_for_six = "chip.sms=2 sm.blocks=3";
    for (uint32_t blocks = 1; blocks <= 13; blocks++) {
        const char *settings = text_of("%s kernel.grid=%u", room_for_six, blocks);
        const uint64_t waves = divide_up(blocks, 6);
        assert_cycles(cycles_of("nanosleep.u32 3000;", settings) - cycles_of("nanosleep.u32 2000;", settings),
                      1000 * waves);
    }
    assert_cycles(
        times_paid("launch.block_latency", "nanosleep.u32 2000; exit;", "sm.blocks=1 kernel.grid=4"), 3);
    assert_cycles(cycles_of("", "launch.overhead_us=2") - cycles_of("", ""), 2000);
}

/* The launch waits for the answer to its last store, but no block does for its own. */
static void test_a_block_leaves_once_l2_has_let_its_stores_in(void)
{
    const char *store = "st.global.u32 [%data], %t; exit;", *four_in_turn = "sm.blocks=1 kernel.grid=4";
    assert_cycles(times_paid("l2.latency", store, four_in_turn), 1);
    assert_cycles(times_paid("crossbar.latency", store, four_in_turn), 1);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/timing/latencies", test_a_chain_pays_each_latency);
    g_test_add_func("/timing/shared-pipe", test_warps_share_their_schedulers_pipe);
    g_test_add_func("/timing/wgmma-queue", test_warps_share_their_schedulers_wgmma_queue);
    g_test_add_func("/timing/long-products", test_a_long_product_takes_two_turns);
    g_test_add_func("/timing/stepped-pointer", test_a_stepped_pointer_is_paired_up_for_a_product);
    g_test_add_func("/timing/register-ports", test_register_ports_limit_issue);
    g_test_add_func("/timing/stall-counts", test_stall_counts_go_to_the_dependency);
    g_test_add_func("/timing/bank-conflicts", test_bank_conflicts_add_a_cycle_each);
    g_test_add_func("/timing/memory-levels", test_each_level_of_memory_adds_its_latency);
    g_test_add_func("/timing/l2-capacity", test_l2_keeps_what_fits);
    g_test_add_func("/timing/bandwidths", test_the_narrowest_path_sets_the_rate);
    g_test_add_func("/timing/turns", test_neither_of_two_neighbours_is_favoured);
    g_test_add_func("/timing/merged-reads", test_reads_of_one_line_merge_within_a_gpc);
    g_test_add_func("/timing/far-jump", test_a_far_jump_costs_more_than_a_near_one);
    g_test_add_func("/timing/cp-async-conflicts", test_cp_async_into_one_bank_asks_lane_by_lane);
    g_test_add_func("/timing/cp-async-tags", test_a_load_passes_copies_that_wait_for_the_tags);
    g_test_add_func("/timing/counters", test_a_result_that_is_read_in_its_block_has_a_counter_to_itself);
    g_test_add_func("/timing/lone-sms", test_lone_sms_take_pairs_but_no_larger_cluster);
    g_test_add_func("/timing/fp8-mma", test_an_fp8_mma_is_widened_where_the_gpu_lacks_it);
    g_test_add_func("/timing/tma", test_tma_rate_and_latency);
    g_test_add_func("/timing/cp-async", test_cp_async_waits_for_older_groups_only);
    g_test_add_func("/timing/barriers", test_barriers);
    g_test_add_func("/timing/fences", test_an_arrival_waits_for_a_fence_or_an_init);
    g_test_add_func("/timing/mbarrier-tests", test_warps_test_mbarriers_in_turn);
    g_test_add_func("/timing/setmaxnreg", test_setmaxnreg_waits_for_the_pool);
    g_test_add_func("/timing/mma", test_mma);
    g_test_add_func("/timing/wgmma", test_wgmma);
    g_test_add_func("/timing/ptxas-log", test_the_log_of_ptxas_is_followed);
    g_test_add_func("/timing/last-stores", test_a_block_leaves_once_l2_has_let_its_stores_in);
    g_test_add_func("/timing/waves", test_blocks_run_in_waves);
    return g_test_run();
}
