/* The order and the pipes that lowering gives instructions, where it follows what ptxas does. */
#include "sim/observer.h"
#include "tests/support/snippet.h"

static void note_issues(void *letters, const Issue *issues, size_t count)
{
    static const char lettered[ACTION_COUNT] = {
        [ACTION_fma] = 'f', [ACTION_uniform] = 'u', [ACTION_wgmma] = 'W'
    };
    for (const Issue *issue = issues; issue < issues + count; issue++)
        if (issue->warp == 0 && lettered[issue->operation->action])
            g_string_append_c(letters, lettered[issue->operation->action]);
}

/* A letter for each of the first warp's issues, of the kinds in `wanted`. */
static const char *order_of_issue(const char *body, const char *settings, const char *wanted)
{
    g_autoptr(GString) letters = g_string_new(NULL), kept = g_string_new(NULL);
    result_free(
        snippet_run(SNIPPET(body, settings, .observer = &(Observer){ letters, .on_issues = note_issues })));
    for (const char *letter = letters->str; *letter; letter++)
        g_string_append_len(kept, letter, strchr(wanted, *letter) != NULL);
    return text_of("%s", kept->str);
}

static void test_other_work_goes_between_wgmmas(void)
{
#define WGMMA "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r8, %r9}, %data, %data, 1, 1, 1, 0, 0;"
#define FMA "fma.rn.f32 %r0, %r0, %t, %t;"
    const char *body = "mov.u32 %r0, %t; wgmma.fence.sync.aligned;" WGMMA WGMMA
                       "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" FMA FMA FMA FMA;
    g_assert_true(g_str_has_suffix(
        order_of_issue(body, "kernel.block=128 pipes.fma_latency=11 tensor.wgmma_latency=101", "fW"), "fW"));
}

/* Two sets of 32 accumulators are each filled and summed in turn, round a loop. */
static uint32_t registers_if_scale_is(const char *scale)
{
    g_autoptr(GString) body =
        g_string_new(".reg .f32 %a<64>; mov.u32 %r0, 0; mov.u32 %r1, 4; again: .pragma \"nounroll\";");
    for (uint32_t first = 0; first < 64; first += 32) {
        g_string_append(body,
                        "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {");
        for (uint32_t i = first; i < first + 32; i++)
            g_string_append_printf(body, "%s%%a%u", i > first ? ", " : "", i);
        g_string_append_printf(body,
                               "}, %%data, %%data, %s, 1, 1, 0, 0;"
                               "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
                               scale);
        for (uint32_t i = first; i < first + 32; i++)
            g_string_append_printf(body, "add.f32 %%r0, %%r0, %%a%u;", i);
    }
    g_string_append(body, "sub.u32 %r1, %r1, 1; setp.gt.s32 %p1, %r1, 0; @%p1 bra again;");
    g_autoptr(Result) result = snippet_run(SNIPPET(body->str, "kernel.block=128"));
    return result->registers;
}

/* Attention's scores are such sums. Their registers are free for the softmax once it has read them. */
static void test_sums_that_start_afresh_do_not_live_round_a_loop(void)
{
    g_assert_cmpuint(registers_if_scale_is("1"), >, 64);
    g_assert_cmpuint(registers_if_scale_is("0"), <, 64);
}

static void test_local_addresses_stay_off_the_uniform_datapath(void)
{
    const char *format =
        "%s .b32 table[64]; mov.u32 %%r1, table; xor.b32 %%r2, %%b, 5; and.b32 %%r2, %%r2, 60;"
        "add.u32 %%r1, %%r1, %%r2; ld.volatile%s.u32 %%r0, [%%r1];";
    const size_t shared = strlen(order_of_issue(text_of(format, ".shared", ".shared"), "", "u")),
                 local = strlen(order_of_issue(text_of(format, ".local", ".local"), "", "u"));
    g_assert_cmpuint(local, <, shared);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/order/between-wgmmas", test_other_work_goes_between_wgmmas);
    g_test_add_func("/order/fresh-sums", test_sums_that_start_afresh_do_not_live_round_a_loop);
    g_test_add_func("/order/local-addresses", test_local_addresses_stay_off_the_uniform_datapath);
    return g_test_run();
}
