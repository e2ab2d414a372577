/* Where the spills in ptxas's log are put, as seen in one warp's accesses to local memory. */
#include "sim/observer.h"
#include "tests/support/snippet.h"

/* Bytes for each thread. */
typedef struct {
    uint64_t stored, loaded;
    uint32_t turns; /* from storing to loading */
    bool is_storing;
} Traffic;

static void note_request(void *self, const Origin *origin, const Request *request)
{
    Traffic *traffic = self;
    const bool stores = origin->operation->action == ACTION_store;
    if ((!stores && origin->operation->action != ACTION_load) || request->space != SPACE_LOCAL)
        return;
    *(stores ? &traffic->stored : &traffic->loaded) += request->access.bytes;
    traffic->turns += traffic->is_storing && !stores;
    traffic->is_storing = stores;
}

static Traffic traffic_with(uint32_t registers, const char *body, const char *remark, const char *totals)
{
    Traffic traffic = { 0 };
    const char *log = ptxas_log_file("snippet", remark, totals, registers);
    result_free(snippet_run(SNIPPET(body, text_of("kernel.ptxas_log=%s", log),
                                    .observer = &(Observer){ &traffic, .on_request = note_request })));
    return traffic;
}

/* Every block wants more registers than there are. */
static Traffic traffic_of(const char *body, const char *remark, const char *totals)
{
    return traffic_with(1, body, remark, totals);
}

enum { TRIPS = 10 };

/* It reads two varying registers that it never writes, %r1 and %r2. */
static const char *loop_around(const char *more)
{
    return text_of(
        "ld.global.v2.u32 {%%r1, %%r2}, [%%data + 8]; xor.b32 %%r1, %%r1, %%t; add.u32 %%r2, %%r2, %%t;"
        "mbarrier.init.shared.b64 [full], 1; mov.u32 %%r3, 0; again: .pragma \"nounroll\"; %s\n"
        "mad.lo.u32 %%r0, %%r0, %%r1, %%r2; mad.lo.u32 %%r0, %%r0, %%r0, %%r1; add.u32 %%r3, %%r3, 1;"
        "setp.lt.u32 %%p1, %%r3, %d; @%%p1 bra again;",
        more, TRIPS);
}

static const char serialized[] = "instructions are serialized in the function 'snippet'";

#define TOTALS "200 bytes spill stores, 120 bytes spill loads"
#define FRAME_OF_96 "96 bytes stack frame, " TOTALS

static void test_each_trip_reloads_the_frame(void)
{
    g_assert_cmpuint(traffic_of(loop_around(""), "", FRAME_OF_96).loaded, ==, TRIPS * 96);
    g_assert_cmpuint(traffic_of(loop_around(""), "", TOTALS).loaded, ==, TRIPS * 120);
}

static void test_the_kernels_own_arrays_are_no_spills(void)
{
    const char *body =
        text_of(".local .align 8 .b8 table[40]; st.local.u32 [table], %%t; %s", loop_around(""));
    g_assert_cmpuint(traffic_of(body, "", FRAME_OF_96).loaded, ==, TRIPS * (96 - 40));
}

static void test_invariants_are_stored_once(void)
{
    g_assert_cmpuint(traffic_of(loop_around(""), "", FRAME_OF_96).stored, ==, 96 + TRIPS * (96 - 8));
    g_assert_cmpuint(traffic_of(loop_around(""), serialized, FRAME_OF_96).stored, ==, 96 + TRIPS * 96);
}

static void test_spills_come_in_batches(void)
{
    g_assert_cmpuint(traffic_of(loop_around(""), "", FRAME_OF_96).turns, >=, 3 * TRIPS);
}

static void test_without_a_loop_the_frame_makes_one_trip(void)
{
    const Traffic traffic = traffic_of("mul.lo.u32 %r0, %t, %t;", "", FRAME_OF_96);
    g_assert_cmpuint(traffic.stored, ==, 96);
    g_assert_cmpuint(traffic.loaded, ==, 96);
}

/* The wait is the innermost loop, but only the one around it has the invariants. */
static void test_nothing_spills_in_a_polling_loop(void)
{
    const char *wait = "wait: mbarrier.try_wait.parity.shared.b64 %p2, [full], 1; @!%p2 bra wait;";
    const Traffic traffic = traffic_of(loop_around(wait), "", FRAME_OF_96);
    g_assert_cmpuint(traffic.loaded, ==, TRIPS * 96);
    g_assert_cmpuint(traffic.stored, ==, 96 + TRIPS * (96 - 8));
}

#define WGMMA "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r4, %r5, %r6, %r7}, 0, 0, 1, 1, 1, 0, 0;"

/* It holds 30 registers at once. */
static const char *epilogue(void)
{
    const char *loads = "", *uses = "";
    for (uint32_t i = 0; i < 30; i++) {
        loads = text_of("%s ld.global.u32 %%r%u, [%%mine + %u];", loads, 10 + i, 4 * i);
        uses = text_of("%s xor.b32 %%r0, %%r0, %%r%u;", uses, 10 + i);
    }
    return text_of("%s %s", loads, uses);
}

static void test_serialized_wgmmas_spill_though_an_epilogue_is_fuller(void)
{
    const char *after = text_of("%s %s", loop_around(WGMMA), epilogue()),
               *within = loop_around(
                   text_of("%s setp.ne.u32 %%p2, %%r3, 5; @%%p2 bra on; %s on:", WGMMA, epilogue()));
    for (const char *const *body = (const char *[]){ after, within, NULL }; *body; body++) {
        g_assert_cmpuint(traffic_with(24, *body, "", FRAME_OF_96).loaded, ==, 96);
        g_assert_cmpuint(traffic_with(24, *body, serialized, FRAME_OF_96).loaded, ==, TRIPS * 96);
    }
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/spills/frame", test_each_trip_reloads_the_frame);
    g_test_add_func("/spills/arrays", test_the_kernels_own_arrays_are_no_spills);
    g_test_add_func("/spills/invariants", test_invariants_are_stored_once);
    g_test_add_func("/spills/batches", test_spills_come_in_batches);
    g_test_add_func("/spills/no-loop", test_without_a_loop_the_frame_makes_one_trip);
    g_test_add_func("/spills/polling", test_nothing_spills_in_a_polling_loop);
    g_test_add_func("/spills/serialized", test_serialized_wgmmas_spill_though_an_epilogue_is_fuller);
    return g_test_run();
}
