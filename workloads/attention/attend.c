/* FlashAttention's forward pass. For each tile of keys: scores = Q K', weights = softmax, O += weights V.
 * The loop is turned so that an iteration has one tile's first GEMM and the previous tile's second. */
#include "workloads/attention/parts.h"

enum { STEP_K = 16 };

static void run_part(Part *part, Ptx *p, const Attention *a)
{
    if (part)
        part(p, a);
}

static void take_tile(Ptx *p, const Stream *stream, TileMajor major)
{
    const char *name = stream->matrix.name;
    ring_take(p, &stream->ring);
    tile_describe(p, &stream->tile, major, ptx_text(p, "$%s_desc", name), ptx_text(p, "$%s_read_at", name));
}

static const char *wgmma(Ptx *p, const Attention *a, uint32_t n, const char *sums)
{
    const char *type = type_info[a->keys.type].name;
    return ptx_text(p, "wgmma.mma_async.sync.aligned.m64n%uk%u.f32.%s.%s %s,\n       ", n, STEP_K, type, type,
                    ptx_vector(p, sums, 0, n / BLOCK_COLUMNS * BLOCK_REGISTERS));
}

static void issue_scores(Ptx *p, const Attention *a)
{
    ptx_comment(p, "scores = Q K'");
    ptx(p, "wgmma.fence.sync.aligned");
    for (uint32_t k = 0; k < a->keys.head_dim; k += STEP_K) {
        const uint32_t byte = k * type_bytes(a->keys.type);
        const char *queries = tile_move_descriptor(p, &a->q.tile, "$q_desc", 0, byte);
        const char *keys = tile_move_descriptor(p, &a->k.tile, "$k_desc", 0, byte);
        ptx(p, "%s %s, %s, %d, 1, 1, 0, 0", wgmma(p, a, a->keys.tile_n, "score"), queries, keys, k > 0);
    }
    ptx(p, "wgmma.commit_group.sync.aligned");
}

static void issue_output(Ptx *p, const Attention *a)
{
    ptx_comment(p, "O += weights V");
    take_tile(p, &a->v, ROWS_ACROSS_K);
    ptx(p, "wgmma.fence.sync.aligned");
    for (uint32_t step = 0; step < a->keys.tile_n / STEP_K; step++) {
        const char *values = tile_move_descriptor(p, &a->v.tile, "$v_desc", step * STEP_K, 0);
        ptx(p, "%s %s, %s, 1, 1, 1, 1", wgmma(p, a, a->keys.head_dim, "acc"),
            ptx_vector(p, "weight", 4 * step, 4), values);
    }
    ptx(p, "wgmma.commit_group.sync.aligned");
}

static void wait_and_release(Ptx *p, const Attention *a, const Hooks *hooks, const Stream *stream,
                             uint32_t newer)
{
    ptx(p, "wgmma.wait_group.sync.aligned %u", newer);
    hooks->release(p, a, stream);
}

static void softmax(Ptx *p, const Attention *a, bool is_masked)
{
    if (is_masked)
        softmax_mask(p, a);
    softmax_exponentiate(p, a);
}

/* With overlap, the next keys are waited for right after a softmax. That also pins the softmax in its place:
 * within straight code, ptxas would move the wait for the running GEMM up above it. */
static void take_next_keys(Ptx *p, const Attention *a)
{
    ptx(p, "setp.gt.s32 $has_more, $key, 0");
    const char *after = ptx_if(p, "$has_more", "next_keys");
    take_tile(p, &a->k, ROWS_ALONG_K);
    ptx_place(p, after);
}

static void first_tile(Ptx *p, const Attention *a, const Hooks *hooks)
{
    take_tile(p, &a->k, ROWS_ALONG_K);
    run_part(hooks->before_gemms, p, a);
    issue_scores(p, a);
    run_part(hooks->after_gemms, p, a);
    wait_and_release(p, a, hooks, &a->k, 0);
    softmax(p, a, a->keys.causal || a->keys.length % a->keys.tile_n);
    if (a->keys.overlap)
        take_next_keys(p, a);
    softmax_pack_weights(p, a);
}

static void one_after_another(Ptx *p, const Attention *a, const Hooks *hooks, bool is_masked)
{
    run_part(hooks->before_gemms, p, a);
    issue_output(p, a);
    wait_and_release(p, a, hooks, &a->v, 0);
    take_tile(p, &a->k, ROWS_ALONG_K);
    issue_scores(p, a);
    run_part(hooks->after_gemms, p, a);
    wait_and_release(p, a, hooks, &a->k, 0);
    softmax(p, a, is_masked);
    softmax_rescale_output(p, a);
    softmax_pack_weights(p, a);
}

static void overlapped(Ptx *p, const Attention *a, const Hooks *hooks, bool is_masked)
{
    run_part(hooks->before_gemms, p, a);
    issue_scores(p, a);
    issue_output(p, a);
    run_part(hooks->after_gemms, p, a);
    wait_and_release(p, a, hooks, &a->k, 1);
    softmax(p, a, is_masked);
    take_next_keys(p, a);
    wait_and_release(p, a, hooks, &a->v, 0);
    softmax_rescale_output(p, a);
    softmax_pack_weights(p, a);
}

/* Goes on down through the tiles of keys while the last one done starts above `floor`. */
static void further_tiles(Ptx *p, const Attention *a, const Hooks *hooks, const char *floor, bool is_masked)
{
    ptx_comment(p, "For each further tile of keys%s", is_masked ? " that the diagonal crosses" : "");
    ptx(p, "setp.gt.s32 $has_more, $key, %s", floor);
    const char *done = ptx_if(p, "$has_more", "tiles");
    const char *again = ptx_loop(p, "each_tile");
    ptx(p, "sub.s32 $key, $key, %u", a->keys.tile_n);
    (a->keys.overlap ? overlapped : one_after_another)(p, a, hooks, is_masked);
    ptx(p, "setp.gt.s32 $has_more, $key, %s", floor);
    ptx(p, "@$has_more bra %s", again);
    ptx_place(p, done);
}

static void take_queries(Ptx *p, const Attention *a)
{
    ptx_comment(p, "This warpgroup's queries");
    ptx(p, "mad.lo.u32 $out_row, $math_warp, %u, $first_query", BLOCK_ROWS);
    ptx_divide(p, "$group", NULL, "$math_warp", WARPGROUP_WARPS);
    ring_take(p, &a->q.ring);
    ptx(p, "mad.lo.u32 $q_read_at, $group, %u, $q_read_at", tile_offset(&a->q.tile, WGMMA_ROWS, 0));
    tile_describe(p, &a->q.tile, ROWS_ALONG_K, "$q_desc", "$q_read_at");
}

static void store_output(Ptx *p, const Attention *a)
{
    softmax_normalize_output(p, a);
    ptx(p, "mov.u32 $out_column, 0");
    block_sync_math(p, &a->block);
    store_write(p, &a->store);
    store_finish(p, &a->store);
}

void attend(Ptx *p, const Attention *a, const Hooks *hooks)
{
    softmax_start(p, a);
    take_queries(p, a);
    ptx(p, "mov.u32 $key, $last_key");
    first_tile(p, a, hooks);
    if (a->keys.causal && a->keys.tile_n % a->keys.tile_m)
        further_tiles(p, a, hooks, "$first_query", true);
    further_tiles(p, a, hooks, "0", false);
    issue_output(p, a);
    ptx(p, "wgmma.wait_group.sync.aligned 0");
    store_output(p, a);
}
