/* A warp scheduler's choices, under each policy. */
#include "models/warp_scheduler.h"
#include "tests/support/snippet.h"

/* Warps join in turn, each with the age of its block: 'a' is the oldest. */
static WarpScheduler scheduler_with(SchedulingPolicy policy, const char *blocks)
{
    WarpScheduler scheduler = { .last = MAX_SM_WARPS, .policy = policy };
    for (const char *block = blocks; *block; block++) {
        uint32_t place = 0;
        for (const char *other = blocks; other < block; other++)
            place += *other <= *block;
        scheduler_insert(&scheduler, place, strchr(blocks, *block) == block);
    }
    return scheduler;
}

/* Each warp alone could fill a pipe that takes an instruction every other cycle. */
static const char *order_at_a_pipe(WarpScheduler scheduler)
{
    char order[7] = { 0 };
    for (size_t i = 0; i + 1 < sizeof order; i++) {
        scheduler_choose(&scheduler);
        scheduler.last = scheduler.pick;
        scheduler.free_at = scheduler.next + 1;
        scheduler.ready[scheduler.pick] = scheduler.pipe_free[0] = scheduler.next + 2;
        order[i] = (char)('0' + scheduler.pick);
    }
    return text_of("%s", order);
}

static void test_the_oldest_blocks_warps_take_turns(void)
{
    g_assert_cmpstr(order_at_a_pipe(scheduler_with(POLICY_OLDEST_BLOCK, "abc")), ==, "000000");
    g_assert_cmpstr(order_at_a_pipe(scheduler_with(POLICY_OLDEST_BLOCK, "aaab")), ==, "210210");
    WarpScheduler mixed = scheduler_with(POLICY_OLDEST_BLOCK, "bacb");
    g_assert_cmpstr(order_at_a_pipe(mixed), ==, "000000");
    scheduler_remove(&mixed, 0);
    g_assert_cmpstr(order_at_a_pipe(mixed), ==, "101010");
}

/* Three warps, each always ready, but for a pause of 3 cycles after every second instruction. */
static const char *order_of_issue(SchedulingPolicy policy)
{
    WarpScheduler scheduler = scheduler_with(policy, "aaa");
    uint32_t issued[3] = { 0 };
    char order[9] = { 0 };
    for (size_t i = 0; i + 1 < sizeof order; i++) {
        scheduler_choose(&scheduler);
        g_assert_cmpuint(scheduler.next, ==, i);
        scheduler.last = scheduler.pick;
        scheduler.free_at = i + 1;
        scheduler.ready[scheduler.pick] = i + (++issued[scheduler.pick] % 2 ? 1 : 3);
        order[i] = (char)('0' + scheduler.pick);
    }
    return text_of("%s", order);
}

static void test_scheduling_policies(void)
{
    g_assert_cmpstr(order_of_issue(POLICY_GREEDY_OLDEST), ==, "00110011");
    g_assert_cmpstr(order_of_issue(POLICY_GREEDY_YOUNGEST), ==, "22112211");
    g_assert_cmpstr(order_of_issue(POLICY_ROUND_ROBIN), ==, "01201201");
    g_assert_cmpstr(order_of_issue(POLICY_OLDEST_BLOCK), ==, "22110022");
}

static void test_scheduler_passes_over_a_busy_pipe(void)
{
    WarpScheduler scheduler = { .count = 2,
                                .policy = POLICY_GREEDY_OLDEST,
                                .pipe = { PIPE_FMA, PIPE_ALU },
                                .ready = { 0, 5 },
                                .pipe_free[PIPE_FMA] = 9 };
    scheduler_choose(&scheduler);
    g_assert_cmpuint(scheduler.pick, ==, 1);
    g_assert_cmpuint(scheduler.next, ==, 5);
}

static uint32_t pick_when_the_pipe_frees(Pipe pipe)
{
    WarpScheduler scheduler = { .count = 2,
                                .last = 0,
                                .policy = POLICY_GREEDY_OLDEST,
                                .pipe = { (uint8_t)pipe, (uint8_t)pipe },
                                .ready = { 8, 3 } };
    scheduler.pipe_free[pipe] = 8;
    scheduler_choose(&scheduler);
    g_assert_cmpuint(scheduler.next, ==, 8);
    return scheduler.pick;
}

static void test_special_functions_take_turns(void)
{
    g_assert_cmpuint(pick_when_the_pipe_frees(PIPE_TENSOR), ==, 0);
    g_assert_cmpuint(pick_when_the_pipe_frees(PIPE_SPECIAL), ==, 1);
}

static void assert_chose_as_afresh(const WarpScheduler *scheduler)
{
    WarpScheduler afresh = *scheduler;
    scheduler_choose(&afresh);
    g_assert_cmpuint(scheduler->next, ==, afresh.next);
    g_assert_true(scheduler->next == NEVER || scheduler->pick == afresh.pick);
}

/* Warps issue for random pipes, fall asleep and are woken. */
static void test_short_cuts_choose_as_a_full_search_does(void)
{
    enum { POLICIES = POLICY_OLDEST_BLOCK + 1 };
    static const Pipe pipes[] = { PIPE_CONTROL, PIPE_ALU, PIPE_SPECIAL, PIPE_TENSOR, PIPE_SHARED };
    for (uint32_t seed = 0; seed < 120; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        char blocks[11] = { 0 };
        for (uint32_t warp = 0; warp <= seed / POLICIES % 10; warp++)
            blocks[warp] = (char)g_rand_int_range(random, 'a', 'd');
        WarpScheduler scheduler = scheduler_with(seed % POLICIES, blocks);
        scheduler_choose(&scheduler);
        for (uint32_t step = 0; step < 500; step++) {
            const uint32_t sleeper = g_rand_int(random) % scheduler.count, warp = scheduler.pick;
            const Cycle now = scheduler.next;
            if (scheduler.ready[sleeper] == NEVER) {
                scheduler.ready[sleeper] = scheduler.free_at + g_rand_int(random) % 8;
                scheduler_offer(&scheduler, sleeper);
            } else {
                const Pipe pipe = scheduler.pipe[warp];
                scheduler.pipe_free[pipe] = now + (pipe == PIPE_CONTROL ? 0 : g_rand_int(random) % 6);
                scheduler.free_at = now + 1;
                scheduler.last = warp;
                scheduler.pipe[warp] = (uint8_t)pipes[g_rand_int(random) % G_N_ELEMENTS(pipes)];
                scheduler.ready[warp] = g_rand_int(random) % 8 ? now + 1 + g_rand_int(random) % 5 : NEVER;
                if (scheduler.ready[warp] == NEVER || scheduler.policy == POLICY_ROUND_ROBIN)
                    scheduler_choose(&scheduler);
                else
                    scheduler_choose_again(&scheduler, scheduler.ready[warp], scheduler.pipe[warp]);
            }
            assert_chose_as_afresh(&scheduler);
        }
    }
}

/* A few warps are ranked and many are searched, so this holds each way against the other. */
static void test_warps_asleep_change_no_choice(void)
{
    for (uint32_t seed = 0; seed < 600; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        char blocks[7] = { 0 };
        for (uint32_t warp = 0; warp <= seed % 6; warp++)
            blocks[warp] = (char)g_rand_int_range(random, 'a', 'd');
        WarpScheduler few = scheduler_with(POLICY_OLDEST_BLOCK, blocks);
        few.last = seed % 7 ? g_rand_int(random) % few.count : MAX_SM_WARPS;
        few.free_at = g_rand_int(random) % 4;
        few.pipe_free[PIPE_ALU] = g_rand_int(random) % 6;
        for (uint32_t warp = 0; warp < few.count; warp++) {
            few.pipe[warp] = g_rand_boolean(random) ? PIPE_ALU : PIPE_FMA;
            few.ready[warp] = g_rand_int(random) % 6;
        }
        WarpScheduler many = few;
        while (many.count < 16) {
            scheduler_insert(&many, many.count, true);
            many.ready[many.count - 1] = NEVER;
        }
        scheduler_choose(&few);
        scheduler_choose(&many);
        g_assert_cmpuint(few.next, ==, many.next);
        g_assert_cmpuint(few.pick, ==, many.pick);
    }
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/scheduler/scheduling-policies", test_scheduling_policies);
    g_test_add_func("/scheduler/short-cuts", test_short_cuts_choose_as_a_full_search_does);
    g_test_add_func("/scheduler/warps-asleep", test_warps_asleep_change_no_choice);
    g_test_add_func("/scheduler/busy-pipe", test_scheduler_passes_over_a_busy_pipe);
    g_test_add_func("/scheduler/special-functions-take-turns", test_special_functions_take_turns);
    g_test_add_func("/scheduler/oldest-block", test_the_oldest_blocks_warps_take_turns);
    return g_test_run();
}
