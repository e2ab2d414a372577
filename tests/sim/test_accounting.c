/* Every warp-cycle has one reason, runs repeat, and watching changes nothing: on seeded mixes of work. */
#include "sim/observers/causes.h"
#include "tests/support/snippet.h"

enum { SMS = 4, MOST_WARPS = 12, SEEDS = 60 };

/* clang-format off */
static const char *const pieces[] = {
    "fma.rn.f32 %r1, %r1, %r2, %r3; fma.rn.f32 %r2, %r2, %r3, %t;",
    "ex2.approx.f32 %r2, %r1; div.u32 %r3, %r3, %t;",
    "mad.wide.u32 %d1, %i, 64, %noise; ld.global.u32 %r4, [%d1]; add.u32 %r1, %r1, %r4;",
    "mad.lo.u32 %r4, %t, 8, %r9; st.shared.u32 [%r4], %r1; ld.shared.u32 %r2, [%r4+4];",
    "shfl.sync.bfly.b32 %r3, %r1, 1, 31, -1;",
    "bar.sync 0;",
    "atom.global.add.u32 %r3, [%data], %r2; membar.gl;",
    "cp.async.cg.shared.global [tile], [%noise], 16; cp.async.wait_all;",
    "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r3, %t}, {%t}, {%r1, %r2};",
    "{ and.b32 %r4, %t, 33; setp.eq.u32 %p2, %r4, 0; @%p2 bra skip; nanosleep.u32 30; skip: }",
    "mbarrier.arrive.shared.b64 %d2, [full]; { w: mbarrier.try_wait.shared.b64 %p2, [full], %d2; @!%p2 bra w; }",
    "@%p3 cp.async.bulk.global.shared::cta.bulk_group [%noise], [tile], 1024; cp.async.bulk.commit_group;",
};
/* clang-format on */

/* With one block on an SM at a time, a warp is known by its SM and its number. */
static Snippet random_snippet(uint32_t seed)
{
    static const char *const policies[] = { "greedy-youngest", "greedy-oldest", "round-robin",
                                            "oldest-block" };
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) body = g_string_new(NULL);
    for (uint32_t i = 0; i < 8; i++)
        g_string_append(body, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
    return (Snippet){
        text_of("mov.u32 %%r9, %%ntid.x; mbarrier.init.shared.b64 [full], %%r9; bar.sync 0; mov.u32 %%r9, "
                "tile; mov.u32 %%r8, 0;"
                "setp.eq.u32 %%p3, %%t, 0; again: %s add.u32 %%r8, %%r8, 1; setp.lt.u32 %%p1, %%r8, 5; @%%p1 "
                "bra again; lop3.b32 %%r0, "
                "%%r1, %%r2, %%r3, 0x96;",
                body->str),
        .settings = text_of(
            "chip.sms=%d sm.blocks=1 kernel.grid=%u kernel.block=%u sm.policy=%s launch.warp_interval=0", SMS,
            1 + seed % SMS, 1 + g_rand_int(random) % (MOST_WARPS * WARP_SIZE),
            policies[seed % G_N_ELEMENTS(policies)]),
    };
}

typedef struct {
    Cycle first[SMS][MOST_WARPS], end[SMS][MOST_WARPS]; /* the warp is resident from one up to the other */
    uint64_t issues;
} Lives;

static void follow_lives(void *self, const Issue *issues, size_t count)
{
    Lives *lives = self;
    for (const Issue *issue = issues; issue < issues + count; issue++) {
        const Cycle start = issue_start(issue);
        Cycle *end = &lives->end[issue->sm][issue->warp];
        if (*end)
            g_assert_cmpuint(start, ==, *end);
        else
            lives->first[issue->sm][issue->warp] = start;
        *end = issue->at + 1;
    }
    lives->issues += count;
}

static void test_stalls_sum_to_the_resident_cycles(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Lives lives = { .issues = 0 };
        Snippet snippet = random_snippet(seed);
        snippet.observer = &(Observer){ &lives, .on_issues = follow_lives };
        g_autoptr(Result) result = snippet_run(&snippet);
        uint64_t resident = 0, explained = 0;
        for (uint32_t sm = 0; sm < SMS; sm++) {
            for (uint32_t warp = 0; warp < MOST_WARPS && lives.end[sm][warp]; warp++) {
                g_assert_cmpuint(lives.first[sm][warp], ==, lives.first[sm][0]);
                g_assert_cmpuint(lives.end[sm][warp] - lives.first[sm][warp], <, result->cycles);
                resident += lives.end[sm][warp] - lives.first[sm][warp];
            }
        }
        for (Stall stall = 0; stall < STALL_COUNT; stall++)
            explained += result->warp_cycles[stall];
        g_assert_cmpuint(explained, ==, resident);
        g_assert_cmpuint(result->warp_cycles[STALL_issuing], ==, lives.issues);
    }
}

static void assert_same(const Result *a, const Result *b)
{
    g_assert_cmpuint(a->cycles, ==, b->cycles);
    g_assert_cmpuint(a->warp_instructions, ==, b->warp_instructions);
    g_assert_cmpuint(a->dram_read_bytes, ==, b->dram_read_bytes);
    for (Stall stall = 0; stall < STALL_COUNT; stall++)
        g_assert_cmpuint(a->warp_cycles[stall], ==, b->warp_cycles[stall]);
    g_assert_true(g_bytes_equal(a->read_back, b->read_back));
}

static void test_runs_repeat_whether_watched_or_not(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Snippet snippet = random_snippet(seed);
        g_autoptr(Result) first = snippet_run(&snippet);
        g_autoptr(Result) second = snippet_run(&snippet);
        snippet.observer = &(Observer){ &(Lives){ .issues = 0 }, .on_issues = follow_lives };
        g_autoptr(Result) watched = snippet_run(&snippet);
        assert_same(first, second);
        assert_same(first, watched);
    }
}

/* Only a run that nobody watches issues streaks. These crowd its schedulers and narrow their ports. */
static void test_streaks_change_no_cycle(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Snippet snippet = random_snippet(seed);
        snippet.settings = text_of("%s sm.schedulers=%u registers.banks=%u lsu.queue=%u fetch.code_bytes=128",
                                   snippet.settings, 1 + seed / 3 % 4, 1 + seed % 2, 1 + seed % 5);
        g_autoptr(Result) unwatched = snippet_run(&snippet);
        snippet.observer = &(Observer){ 0 };
        g_autoptr(Result) watched = snippet_run(&snippet);
        assert_same(unwatched, watched);
    }
}

/* It also remembers what a shared load last cost. This one's conflicts differ by warp and by trip. */
static void test_a_shared_load_is_priced_anew_when_its_banks_change(void)
{
    Snippet snippet = { "mov.u32 %r9, tile; and.b32 %r7, %t, 31; shr.u32 %r6, %t, 5; mov.u32 %r8, 0;"
                        "again: .pragma \"nounroll\"; add.u32 %r5, %r8, %r6; and.b32 %r5, %r5, 3;"
                        "shl.b32 %r4, %r7, %r5; mad.lo.u32 %r4, %r4, 4, %r9;"
                        "ld.volatile.shared.u32 %r1, [%r4];"
                        "add.u32 %r8, %r8, 1; setp.lt.u32 %p1, %r8, 8; @%p1 bra again;",
                        .settings = "kernel.block=96" };
    g_autoptr(Result) unwatched = snippet_run(&snippet);
    snippet.observer = &(Observer){ 0 };
    g_autoptr(Result) watched = snippet_run(&snippet);
    assert_same(unwatched, watched);
    g_assert_cmpuint(unwatched->shared_wavefronts, ==, 3 * 2 * (1 + 2 + 4 + 8));
}

/* As Nsight Compute has it. */
static void test_a_shuffle_is_a_wavefront(void)
{
    g_autoptr(Result) result =
        snippet_run(SNIPPET("shfl.sync.bfly.b32 %r0, %t, 1, 31, -1;", "kernel.block=96"));
    g_assert_cmpuint(result->shared_wavefronts, ==, 3);
}

/* With one clock for all, nothing is left over to be put down to a slower one. */
#define STEADY_CLOCK "clock.sm_mhz=1000 clock.tensor_mhz=1000 clock.droop_mhz=0 clock.tensor_entry_us=0 "

static Account account_of(Snippet snippet, Result **result)
{
    snippet.settings = text_of(STEADY_CLOCK "%s", snippet.settings);
    const Gpu gpu = gpu_with(STEADY_CLOCK);
    g_autoptr(CauseTally) tally = cause_tally_new(&gpu);
    const Observer observer = cause_tally_observer(tally);
    snippet.observer = &observer;
    *result = snippet_run(&snippet);
    return cause_tally_account(tally, *result);
}

static void test_causes_leave_no_cycle_over(void)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Snippet snippet = random_snippet(seed);
        snippet.settings = text_of("%s kernel.grid=%u kernel.block=%u sm.blocks=%u", snippet.settings,
                                   1 + seed % 11, 20 + 2 * seed, 1 + seed % 2);
        g_autoptr(Result) result = NULL;
        const Account account = account_of(snippet, &result);
        g_assert_cmpint(account.cycles[UNIT_TENSOR][CAUSE_clock], ==, 0);
        g_assert_cmpint(account.cycles[UNIT_ISSUE][CAUSE_clock], ==, 0);
        g_assert_cmpfloat_with_epsilon((double)account.cycles[UNIT_ISSUE][CAUSE_busy],
                                       (double)result->warp_instructions / (SMS * 4), 0.501);
    }
}

/* Every tensor core runs one warp, which waits a known time between two MMAs. */
static void test_an_idle_spell_goes_to_what_filled_it(void)
{
    enum { WAIT = 5000, SLACK = 150 };
    static const struct {
        const char *between;
        Cause cause;
    } cases[] = {
        { "nanosleep.u32 5000;", CAUSE_overhead },
        { "nanosleep.u32 5000; mul.f32 %r1, %r1, %r1;", CAUSE_math },
        { "st.global.u32 [%mine], %r1; nanosleep.u32 5000;", CAUSE_epilogue },
    };
    const char *mma =
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r3, %t}, {%t}, {%r1, %r2};";
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Snippet snippet = { text_of("mov.u32 %%r8, 0; again: %s %s add.u32 %%r8, %%r8, 1; setp.lt.u32 "
                                          "%%p1, %%r8, 2; @%%p1 bra again; mov.u32 %%r0, %%r1;",
                                          mma, cases[i].between),
                                  .settings = "kernel.grid=4 kernel.block=128" };
        g_autoptr(Result) result = NULL;
        const Account account = account_of(snippet, &result);
        const int64_t *cycles = account.cycles[UNIT_TENSOR];
        /* The wait after the last MMA is an epilogue, whatever it is for. */
        g_assert_cmpint(cycles[CAUSE_epilogue], >=,
                        cases[i].cause == CAUSE_epilogue ? 2 * WAIT - SLACK : WAIT - SLACK);
        if (cases[i].cause != CAUSE_epilogue)
            g_assert_cmpfloat_with_epsilon((double)cycles[cases[i].cause], WAIT, SLACK);
    }
}

/* Warp 0 fills a buffer of one stage, which warps 1 and 2 work on. */
static void test_roles_are_found_from_the_code(void)
{
    g_autoptr(Result) result = snippet_run(SNIPPET(
        "mbarrier.init.shared.b64 [full], 1; mbarrier.init.shared.b64 [empty], 64; bar.sync 0; mov.u32 %r1, "
        "0;"
        "setp.eq.u32 %p3, %t, 0; setp.lt.u32 %p1, %t, 32; @%p1 bra produce;"
        "consume: and.b32 %r2, %r1, 1; landed: mbarrier.try_wait.parity.shared.b64 %p2, [full], %r2; @!%p2 "
        "bra landed;"
        "ld.shared.f32 %r3, [tile]; fma.rn.f32 %r0, %r3, %r3, %r0; nanosleep.u32 500; "
        "mbarrier.arrive.shared.b64 _, [empty];"
        "add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 8; @%p1 bra consume; bra done;"
        "produce: @%p3 mbarrier.arrive.expect_tx.shared.b64 _, [full], 128;"
        "@%p3 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%noise], 128, "
        "[full];"
        "and.b32 %r2, %r1, 1; freed: mbarrier.try_wait.parity.shared.b64 %p2, [empty], %r2; @!%p2 bra freed;"
        "add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 8; @%p1 bra produce; done:",
        "kernel.block=96 clock.sm_mhz=1000"));
    g_assert_cmpuint(result->roles->len, ==, 2);
    const Role *producer = &g_array_index(result->roles, Role, 0), *consumer = producer + 1;
    g_assert_cmpstr(producer->name, ==, "producer");
    g_assert_cmpstr(consumer->name, ==, "consumer");
    g_assert_cmpuint(producer->warps, ==, 1);
    g_assert_cmpuint(consumer->warps, ==, 2);
    g_assert_cmpuint(producer->warp_cycles[STALL_empty_barrier], >, 8 * 500);
    g_assert_cmpuint(producer->warp_cycles[STALL_full_barrier], ==, 0);
    g_assert_cmpuint(consumer->warp_cycles[STALL_full_barrier], >, 0);
    g_assert_cmpuint(consumer->warp_cycles[STALL_empty_barrier], ==, 0);
}

static void test_a_warp_that_only_reads_a_setting_is_idle(void)
{
    g_autoptr(Result) result = snippet_run(SNIPPET(
        "ld.global.u32 %r1, [%data+128]; setp.ge.u32 %p1, %t, %r1; @%p1 exit;"
        "again: fma.rn.f32 %r0, %r0, %r0, %r0; sub.u32 %r1, %r1, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra again;",
        "kernel.block=96"));
    const Role *spare = &g_array_index(result->roles, Role, 1);
    g_assert_cmpstr(spare->name, ==, "idle");
    g_assert_cmphex(spare->members, ==, 6);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/accounting/streaks", test_streaks_change_no_cycle);
    g_test_add_func("/accounting/stalls-sum", test_stalls_sum_to_the_resident_cycles);
    g_test_add_func("/accounting/runs-repeat", test_runs_repeat_whether_watched_or_not);
    g_test_add_func("/accounting/causes-sum", test_causes_leave_no_cycle_over);
    g_test_add_func("/accounting/idle-spells", test_an_idle_spell_goes_to_what_filled_it);
    g_test_add_func("/accounting/spare-warps", test_a_warp_that_only_reads_a_setting_is_idle);
    g_test_add_func("/accounting/roles", test_roles_are_found_from_the_code);
    g_test_add_func("/accounting/shared-load-price", test_a_shared_load_is_priced_anew_when_its_banks_change);
    g_test_add_func("/accounting/shuffles", test_a_shuffle_is_a_wavefront);
    return g_test_run();
}
