/* State spaces, atomics, asynchronous copies, and the ways in which threads wait for each other's data. */
#include "tests/support/snippet.h"

/* %r1 and %d1 point at the thread's word of the tile and of the data; %p1 picks thread 0. */
#define SLOTS                                                                                                \
    "mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 4, %r1; mad.wide.u32 %d1, %t, 4, %data; setp.eq.u32 %p1, %t, 0;"
#define INIT(count) SLOTS "@%p1 mbarrier.init.shared.b64 [full], " #count "; bar.sync 0;"
#define EXPECT(bytes) "@%p1 mbarrier.arrive.expect_tx.shared.b64 _, [full], " #bytes ";"
#define WAIT "{ wait: mbarrier.try_wait.parity.shared.b64 %p2, [full], 0; @!%p2 bra wait; }"
#define READ "ld.shared.u32 %r0, [%r1];"
#define CLUSTER_SYNC "barrier.cluster.arrive; barrier.cluster.wait;"
#define PAIR "kernel.grid=2 kernel.cluster=2"

static void test_widths_and_vectors(void)
{
    assert_threads(32, -128, "ld.global.s8 %r0, [%data+512];");
    assert_threads(32, 128, "ld.global.u8 %r0, [%data+512];");
    assert_threads(32, -1, "ld.global.s8 %d1, [%data+512]; mov.b64 {_, %r0}, %d1;");
    assert_threads(32, 4 * t + 2,
                   "mad.wide.u32 %d1, %t, 16, %data; ld.global.nc.v4.u32 {%r1, _, %r0, %r2}, [%d1];");
    assert_threads(32, 0x77 << 8 | t, SLOTS "st.shared.u32 [%r1], %t; st.shared.u8 [%r1+1], 0x177;" READ);
    assert_threads(32, 3,
                   "{ .reg .b128 q; ld.global.b128 q, [%data]; st.shared.b128 [tile], q; } ld.shared.u32 "
                   "%r0, [tile+12];");
}

static void test_state_spaces(void)
{
    assert_threads(
        32, t + t % 4,
        "{ .local .u32 own[4]; mov.u64 %d1, own; again: add.u32 %r2, %t, %r0; mad.wide.u32 %d2, %r0, 4, %d1;"
        "st.local.u32 [%d2], %r2; add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 4; @%p1 bra again;"
        "and.b32 %r1, %t, 3; mad.wide.u32 %d2, %r1, 4, %d1; ld.local.u32 %r0, [%d2]; }");
    assert_threads(
        32, 0x44332211 >> t % 4 * 8 & 0xff,
        "and.b32 %r1, %t, 3; mov.u64 %d1, extra; mad.wide.u32 %d1, %r1, 1, %d1; ld.param.u8 %r0, [%d1];",
        "params.3=bytes\t11223344", .parameters = ", .param .b8 extra[4]");
    /* Dynamic shared memory follows the static, at its own alignment. */
    assert_threads(32, 4096 + 256,
                   "mov.u32 %r1, tile; st.shared.b64 [full], 0; mov.u32 %r2, rest; sub.u32 %r0, %r2, %r1;",
                   .module = ".extern .shared .align 256 .b8 rest[];");
}

/* Cooperative groups keep barriers there and never clear them; and a bit field is set by reading its word. */
static void test_reserved_and_local_memory_start_as_zero(void)
{
    assert_threads(64, 1,
                   "mov.u32 %r1, %reserved_smem_offset_1; cvt.u64.u32 %d1, %r1; cvta.shared.u64 %d1, %d1; "
                   "setp.eq.u32 %p1, %t, 0;"
                   "@%p1 red.add.u32 [%d1], 1;" CLUSTER_SYNC "ld.u32 %r0, [%d1];",
                   PAIR);
    assert_threads(32, 4, "{ .local .u32 own; ld.local.u32 %r1, [own]; or.b32 %r0, %r1, 4; }");
}

static void test_generic_addresses(void)
{
    const char *pointer =
        "{ .local .u32 own; cvta.local.u64 %d2, own; } cvt.u64.u32 %d3, %r1; cvta.shared.u64 %d3, %d3; "
        "rem.u32 %r2, %t, 3;"
        "setp.eq.u32 %p2, %r2, 1; setp.eq.u32 %p3, %r2, 2; @%p2 mov.u64 %d1, %d2; @%p3 mov.u64 %d1, %d3;";
    assert_threads(
        32, t + 5,
        text_of("%s%s add.u32 %%r3, %%t, 5; st.u32 [%%d1], %%r3; ld.u32 %%r0, [%%d1];", SLOTS, pointer));
    assert_threads(32, 1 << t % 3,
                   text_of("%s%s%s", SLOTS, pointer,
                           "isspacep.global %p4, %d1; isspacep.local %p5, %d1; isspacep.shared %p6, %d1;"
                           "@%p4 add.u32 %r0, %r0, 1; @%p5 add.u32 %r0, %r0, 2; @%p6 add.u32 %r0, %r0, 4;"));
    assert_threads(32, 9,
                   "st.u32 [tile+8], 9; cvta.shared.u64 %d1, tile; cvta.to.shared.u64 %d1, %d1; "
                   "ld.shared.u32 %r0, [%d1+8];");
}

static void test_initializers(void)
{
    const char *module =
        ".const .s16 rows[3][2] = { { -1 }, { 4, 5 } }; .global .f32 reals[] = { 0.5, 0f40000000 };"
        ".global .u64 pointer = generic(rows) + 4; .global .u32 blank[4];";
    static const int32_t rows[] = { -1, 0, 4, 5, 0, 0 };
    assert_threads(6, rows[t], "mov.u64 %d1, rows; mad.wide.u32 %d1, %t, 2, %d1; ld.const.s16 %r0, [%d1];",
                   "kernel.block=6", module);
    assert_threads(32, 0x40000000, "ld.global.b32 %r0, [reals+4];", .module = module);
    assert_threads(32, 5, "ld.global.u64 %d1, [pointer]; ld.u16 %r0, [%d1+2];", .module = module);
    assert_threads(32, 1, "ld.global.u32 %r1, [blank+12]; add.u32 %r0, %r1, 1;", .module = module);
}

static void test_stack(void)
{
    const char *module = ".func (.reg .b64 p) scratch() { alloca.u64 p, 1000; ret; }";
    assert_threads(32, t + 7,
                   "cvt.u64.u32 %d3, %t; add.u64 %d3, %d3, 4; alloca.u64 %d1, %d3; alloca.u64 %d2, 4, 16;"
                   "st.local.u32 [%d1], %t; st.local.u32 [%d2], 7; ld.local.u32 %r1, [%d1]; ld.local.u32 "
                   "%r2, [%d2]; add.u32 %r0, %r1, %r2;");
    assert_threads(
        32, 10,
        "again: stacksave.u64 %d2; alloca.u64 %d1, 1000; st.local.u32 [%d1], 0; stackrestore.u64 %d2;"
        "call (%d3), scratch; add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 10; @%p1 bra again;",
        .module = module);
    assert_contains(
        snippet_fault(SNIPPET("alloca.u64 %d1, 100000; st.local.u32 [%d1], 0;"), FAULT_OUT_OF_BOUNDS)
            ->message,
        "local memory");
}

static void test_atomics(void)
{
    /* What the word 10 becomes once all 32 lanes are through. */
    static const struct {
        const char *operation;
        uint32_t expected;
    } cases[] = {
        { "add.u32 %r3, [%d2], %t", 506 },
        { "min.s32 %r3, [%d2], %r2", (uint32_t)-4 },
        { "min.u32 %r3, [%d2], %r2", 0 },
        { "max.s32 %r3, [%d2], %r2", 27 },
        { "and.b32 %r3, [%d2], 6", 2 },
        { "or.b32 %r3, [%d2], %t", 31 },
        { "xor.b32 %r3, [%d2], %t", 10 },
        { "inc.u32 %r3, [%d2], 11", (10 + 32) % 12 },
        { "dec.u32 %r3, [%d2], 11", 10 + 36 - 32 - 12 },
        { "exch.b32 %r3, [%d2], 77", 77 },
        { "cas.b32 %r3, [%d2], 10, 3", 3 },
        { "cas.b32 %r3, [%d2], 9, 3", 10 },
        { "add.u64 %d3, [%d2], -1", (uint32_t)-22 },
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++)
        assert_threads(
            32, cases[i / 2].expected,
            text_of("%s st.u64 [%%d2], 10; sub.u32 %%r2, %%t, 4; atom.%s; ld.volatile.u32 %%r0, [%%d2];",
                    i % 2 ? "cvta.shared.u64 %d2, tile;" : "mov.u64 %d2, %data;", cases[i / 2].operation));
    assert_threads(
        32, -1, "atom.global.add.u32 %r1, [%data], 1; shl.b32 %r1, 1, %r1; redux.sync.or.b32 %r0, %r1, -1;");
    assert_threads(32, 0x41800000, "red.global.add.f32 [%data], 0.5; ld.global.u32 %r0, [%data];");
    assert_threads(
        32, 0x50005400,
        "mov.b32 %r1, 0x3c004000; red.global.add.noftz.f16x2 [%data], %r1; ld.global.u32 %r0, [%data];");
    assert_threads(32, 0x42800000,
                   "st.global.u32 [%data+4], 0; mov.f32 %r1, 1.0; mov.f32 %r2, 2.0; red.global.add.v2.f32 "
                   "[%data], {%r1, %r2}; ld.global.u32 %r0, [%data+4];");
}

static void test_spin_lock_within_a_warp(void)
{
    const char *section =
        "ld.volatile.global.u32 %r2, [%data+4]; add.u32 %r2, %r2, 1; st.volatile.global.u32 [%data+4], %r2;"
        "membar.gl; atom.global.exch.b32 %r1, [%data], 0; bar.sync 0; ld.volatile.global.u32 %r0, [%data+4];";
    /* The second loop also stores, as unoptimized code does, so that it is no plain polling loop. */
    for (uint32_t stores = 0; stores < 2; stores++)
        assert_threads(40, 41,
                       text_of("spin: atom.global.cas.b32 %%r1, [%%data], 0, 1; %s setp.ne.u32 %%p1, %%r1, "
                               "0; @%%p1 bra spin; %s",
                               stores ? "st.shared.u32 [tile], %r1;" : "", section),
                       "kernel.block=40");
}

/* As in stream-K, each block waits for the one after it, and adds to what that one left. */
static void test_spin_on_a_global_flag(void)
{
    assert_threads(8 * 32, 8 - t / 32,
                   "setp.eq.u32 %p1, %b, 7; @%p1 bra go; spin: nanosleep.u32 40; ld.acquire.gpu.global.u32 "
                   "%r1, [%mine+2176];"
                   "setp.eq.u32 %p2, %r1, 0; @%p2 bra spin; ld.global.u32 %r0, [%mine+128];"
                   "go: add.u32 %r0, %r0, 1; st.global.u32 [%mine], %r0; fence.acq_rel.gpu; "
                   "red.release.gpu.global.add.u32 [%mine+2048], 1;",
                   "kernel.grid=8");
}

/* As cooperative groups do it, with a counter in the second word of what the driver provides. */
static void test_grid_barrier(void)
{
    assert_threads(
        4 * 32, 4 * 32,
        "mov.u32 %r1, %envreg1; mov.u32 %r2, %envreg2; mov.b64 %d1, {%r2, %r1}; red.add.u32 [%d1+4], 1;"
        "spin: ld.acquire.gpu.u32 %r0, [%d1+4]; setp.lt.u32 %p1, %r0, 128; @%p1 bra spin;",
        "kernel.grid=4");
}

static void test_later_launches_see_earlier_stores(void)
{
    assert_threads(32, 2,
                   "griddepcontrol.wait; ld.global.u32 %r0, [%mine]; add.u32 %r0, %r0, 1; "
                   "griddepcontrol.launch_dependents;",
                   .sections = "[kernel again]\nptx = snippet.ptx\nblock = 32\n[params again]\n0 = buffer "
                               "out\n1 = buffer data\n2 = buffer noise\n");
}

static void test_mbarrier_forms(void)
{
#define PASSED(parity)                                                                                       \
    "bar.sync 0; mbarrier.test_wait.parity.shared.b64 %p2, [full], " #parity "; selp.u32 %r0, 1, 0, %p2;"
    assert_threads(32, 1, INIT(32) PASSED(1));
    assert_threads(32, 0, INIT(33) "mbarrier.arrive.shared.b64 _, [full];" PASSED(0));
    assert_threads(32, 1, INIT(64) "mbarrier.arrive.shared.b64 _, [full], 2;" PASSED(0));
    assert_threads(32, 0, INIT(1) EXPECT(64) "@%p1 mbarrier.complete_tx.shared.b64 [full], 48;" PASSED(0));
    assert_threads(32, 1, INIT(1) EXPECT(64) "mbarrier.complete_tx.shared.b64 [full], 2;" PASSED(0));
    assert_threads(
        32, 0,
        INIT(32) "@%p1 mbarrier.expect_tx.shared.b64 [full], 8; mbarrier.arrive.shared.b64 _, [full];" PASSED(
            0));
    /* After 32 of 33 have dropped out, each single arrival ends a phase. */
    assert_threads(
        32, 1,
        INIT(33) "mbarrier.arrive_drop.shared.b64 _, [full]; @%p1 mbarrier.arrive.shared.b64 _, [full];"
                 "@%p1 mbarrier.arrive.shared.b64 _, [full];" PASSED(1));
    assert_threads(1, 9,
                   INIT(9) "@%p1 mbarrier.arrive.noComplete.shared.b64 %d2, [full], 2; @%p1 "
                           "mbarrier.pending_count.b64 %r0, %d2;");
    assert_threads(
        64, 63 - t,
        INIT(64) "sub.u32 %r2, 63, %t; st.shared.u32 [%r1], %t; mbarrier.arrive.shared.b64 %d2, [full];"
                 "wait: mbarrier.test_wait.shared.b64 %p2, [full], %d2; @!%p2 bra wait; xor.b32 %r1, %r1, "
                 "252;" READ,
        "kernel.block=64");
    assert_threads(
        32, 0, INIT(1) "mbarrier.try_wait.parity.shared.b64 %p2, [full], 0, 100; selp.u32 %r0, 1, 0, %p2;");
}

static void test_cp_async(void)
{
    assert_threads(
        32, t,
        SLOTS
        "cp.async.ca.shared.global [%r1], [%d1], 4; cp.async.commit_group; cp.async.wait_group 0;" READ);
    assert_threads(
        4, t < 2 ? t + 4 : 0,
        SLOTS "@%p1 cp.async.cg.shared.global [%r1], [%d1+16], 16, 8; cp.async.wait_all; bar.sync 0;" READ);
    assert_threads(32, t ? t + 1 : 0,
                   SLOTS "cp.async.ca.shared.global [%r1], [%d1+4], 4, %p1; cp.async.wait_all;" READ);
    assert_threads(32, t,
                   INIT(32) "cp.async.ca.shared.global [%r1], [%d1], 4; "
                            "cp.async.mbarrier.arrive.noinc.shared.b64 [full];" WAIT READ);
    assert_threads(
        32, t,
        INIT(32) "cp.async.ca.shared.global [%r1], [%d1], 4; cp.async.mbarrier.arrive.shared.b64 [full];"
                 "mbarrier.arrive.shared.b64 _, [full];" WAIT READ);
}

#define FLUSH "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; bar.sync 0;"
#define FILL SLOTS "add.u32 %r2, %t, 1000; st.shared.u32 [%r1], %r2; fence.proxy.async; bar.sync 0;"

static void test_bulk_copies(void)
{
    assert_threads(32, t + 16,
                   INIT(1)
                       EXPECT(128) "@%p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                                   "[tile], [%data+64], 128, [full];" WAIT READ);
    assert_threads(32, t < 16 ? t + 1000 : t,
                   FILL "@%p1 cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 64;" FLUSH
                        "ld.global.u32 %r0, [%d1];");
    assert_threads(
        32, 2 * t + 1000,
        FILL "@%p1 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%data], [tile], 128;" FLUSH
             "ld.global.u32 %r0, [%d1];");
}

#define MAP "cvta.param.u64 %d2, map;"
#define LOAD_BOX(x, y)                                                                                       \
    "@%p1 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%d2, {" #x    \
    ", " #y "}], [full];"
/* 8 rows of 32 words, from a matrix of 20 rows of 60 words that lie 64 apart. */
#define WITH_MAP(more)                                                                                       \
    "kernel.block=256 " more, .parameters = ", .param .align 64 .b8 map[128]",                               \
                              .sections = "3 = tensormap m\n[tensormap m]\nbuffer = data\ntype = u32\ndims " \
                                          "= 60,20\nstrides = 256\nbox = 32,8\n"

static uint32_t box_word(uint32_t t, int32_t x, int32_t y)
{
    const uint32_t column = (uint32_t)x + t % 32, row = (uint32_t)y + t / 32;
    return column < 60 && row < 20 ? 64 * row + column : 0;
}

static void test_tensor_loads(void)
{
    assert_threads(256, box_word(t, 4, 2), INIT(1) MAP EXPECT(1024) LOAD_BOX(4, 2) WAIT READ, WITH_MAP(""));
    assert_threads(256, box_word(t, 40, 15), INIT(1) MAP EXPECT(1024) LOAD_BOX(40, 15) WAIT READ,
                   WITH_MAP(""));
    assert_threads(256, box_word(t, -8, -3), INIT(1) MAP EXPECT(1024) LOAD_BOX(-8, -3) WAIT READ,
                   WITH_MAP(""));
    assert_threads(256, 1, INIT(1) MAP EXPECT(1024) LOAD_BOX(64, 99) WAIT READ "add.u32 %r0, %r0, 1;",
                   WITH_MAP(""));
    /* The row's number is xor-ed into the number of each 16-byte chunk. */
    assert_threads(256, box_word(t ^ t / 32 * 4, 0, 0), INIT(1) MAP EXPECT(1024) LOAD_BOX(0, 0) WAIT READ,
                   WITH_MAP("tensormap.m.swizzle=128"));
    assert_threads(128, t / 32 * 128 + t % 32, INIT(1) MAP EXPECT(512) LOAD_BOX(0, 0) WAIT READ,
                   WITH_MAP("tensormap.m.element_strides=1,2"));
    assert_threads(
        512, box_word(t % 256, 4, 2),
        INIT(1) MAP EXPECT(1024) CLUSTER_SYNC
        "setp.eq.and.u32 %p1, %b, 1, %p1; mov.b16 %h1, 3;"
        "@%p1 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [tile], [%d2, {4, 2}], [full], %h1;" WAIT READ CLUSTER_SYNC,
        WITH_MAP(PAIR));
    assert_refused(SNIPPET(INIT(1) "mov.u64 %d2, %data;" LOAD_BOX(0, 0)), ERROR_INPUT,
                   "tensor map is not one of 2 dimensions");
}

static void test_tensor_store_is_clipped(void)
{
    assert_threads(256, t % 64 >= 40 && t % 64 < 60 && t >= 64 ? 1000 + (t / 64 - 1) * 32 + t % 64 - 40 : t,
                   FILL MAP
                   "@%p1 cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%d2, {40, 1}], [tile];" FLUSH
                   "ld.global.u32 %r0, [%d1];",
                   WITH_MAP(""));
}

static void test_device_made_tensor_map(void)
{
#define REPLACE(field, operands) "tensormap.replace.tile." field " [tile+2048], " operands ";"
    assert_threads(
        256, box_word(t, 40, 15),
        INIT(1) "add.u64 %d2, %data, 32768; st.shared.u32 [%r1+2048], 0; bar.sync 0; @!%p1 bra made;" REPLACE(
            "global_address.shared::cta.b1024.b64", "%data") REPLACE("rank.shared::cta.b1024.b32", "1")
            REPLACE("box_dim.shared::cta.b1024.b32", "0, 32") REPLACE("box_dim.shared::cta.b1024.b32", "1, 8")
                REPLACE("global_dim.shared::cta.b1024.b32", "0, 60")
                    REPLACE("global_dim.shared::cta.b1024.b32", "1, 20")
                        REPLACE("global_stride.shared::cta.b1024.b64", "0, 256") REPLACE(
                            "elemtype.shared::cta.b1024.b32",
                            "2") "made: setp.ge.u32 %p3, %t, 32; @%p3 bra copied;"
                                 "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu."
                                 "sync.aligned [%d2], [tile+2048], 128;"
                                 "fence.proxy.tensormap::generic.acquire.gpu [%d2], 128; copied:" EXPECT(1024)
                                     LOAD_BOX(40, 15) WAIT READ,
        "kernel.block=256");
}

static void test_clusters(void)
{
#define PEER                                                                                                 \
    "mov.u32 %r5, %cluster_ctarank; xor.b32 %r5, %r5, 1; mapa.shared::cluster.u32 %r6, %r1, %r5; mov.u32 "   \
    "%r7, full; mapa.shared::cluster.u32 %r7, %r7, %r5;"
    assert_threads(128, t / 32 ^ 1,
                   SLOTS PEER "st.shared.u32 [%r1], %b;" CLUSTER_SYNC
                              "ld.shared::cluster.u32 %r0, [%r6];" CLUSTER_SYNC,
                   "kernel.grid=4 kernel.cluster=2");
    assert_threads(64, t / 32 ^ 1, SLOTS PEER "getctarank.shared::cluster.u32 %r0, %r6;", PAIR);
    assert_threads(64, t < 32 ? 1 : 3,
                   "cvta.shared.u64 %d1, tile; mapa.u64 %d1, %d1, 1; isspacep.shared::cluster %p1, %d1; "
                   "isspacep.shared %p2, %d1;"
                   "@%p1 add.u32 %r0, %r0, 1; @%p2 add.u32 %r0, %r0, 2;",
                   PAIR);
    assert_threads(
        64, t / 32 ^ 1,
        INIT(1) PEER EXPECT(128) CLUSTER_SYNC
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r6], %b, [%r7];" WAIT READ
            CLUSTER_SYNC,
        PAIR);
    assert_threads(64, 5 + t % 32,
                   INIT(1) PEER EXPECT(128) "st.shared.u32 [%r1], 5;" CLUSTER_SYNC
                                            "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx:"
                                            ":bytes.add.u32 [%r6], %t, [%r7];" WAIT READ CLUSTER_SYNC,
                   PAIR);
    assert_threads(64, t / 32 ^ 1,
                   INIT(1) PEER EXPECT(
                       128) "st.shared.u32 [%r1+128], %b; fence.proxy.async;" CLUSTER_SYNC
                            "@%p1 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes "
                            "[%r6], [%r1+128], 128, [%r7];" WAIT READ CLUSTER_SYNC,
                   PAIR);
    assert_threads(64, t / 32 ^ 1,
                   INIT(32) PEER CLUSTER_SYNC
                   "st.shared::cluster.u32 [%r6], %b;"
                   "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r7];" WAIT READ CLUSTER_SYNC,
                   PAIR);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/memory/widths-and-vectors", test_widths_and_vectors);
    g_test_add_func("/memory/state-spaces", test_state_spaces);
    g_test_add_func("/memory/start-as-zero", test_reserved_and_local_memory_start_as_zero);
    g_test_add_func("/memory/generic-addresses", test_generic_addresses);
    g_test_add_func("/memory/initializers", test_initializers);
    g_test_add_func("/memory/stack", test_stack);
    g_test_add_func("/memory/atomics", test_atomics);
    g_test_add_func("/memory/spin-lock", test_spin_lock_within_a_warp);
    g_test_add_func("/memory/global-flag", test_spin_on_a_global_flag);
    g_test_add_func("/memory/grid-barrier", test_grid_barrier);
    g_test_add_func("/memory/later-launches", test_later_launches_see_earlier_stores);
    g_test_add_func("/memory/mbarrier-forms", test_mbarrier_forms);
    g_test_add_func("/memory/cp-async", test_cp_async);
    g_test_add_func("/memory/bulk-copies", test_bulk_copies);
    g_test_add_func("/memory/tensor-loads", test_tensor_loads);
    g_test_add_func("/memory/tensor-store", test_tensor_store_is_clipped);
    g_test_add_func("/memory/device-made-map", test_device_made_tensor_map);
    g_test_add_func("/memory/clusters", test_clusters);
    return g_test_run();
}
