#include "workloads/attention/parts.h"
#include "workloads/parts/tma.h"

void streams_start(Ptx *p, const Attention *a)
{
    const AttentionKeys *keys = &a->keys;
    ptx_comment(p, "The block's head and queries. The last go first: under a causal mask they take longest");
    ptx(p, "mov.u32 $t0, $ctaid.x");
    ptx_divide(p, "$layer", "$t1", "$t0", a->q_tiles);
    ptx(p, "sub.u32 $t1, %u, $t1", a->q_tiles - 1);
    ptx(p, "mul.lo.u32 $first_query, $t1, %u", keys->tile_m);
    if (keys->causal) {
        ptx(p, "add.u32 $t0, $first_query, %u", keys->tile_m - 1);
        ptx(p, "min.u32 $t0, $t0, %u", keys->length - 1);
        ptx_divide(p, NULL, "$t1", "$t0", keys->tile_n);
        ptx(p, "sub.u32 $last_key, $t0, $t1");
    } else {
        ptx(p, "mov.u32 $last_key, %u", (keys->length - 1) / keys->tile_n * keys->tile_n);
    }
    ptx(p, "mov.u32 $k_next, $last_key");
    ptx(p, "mov.u32 $v_next, $last_key");
    ring_start(p, &a->q.ring);
    ring_start(p, &a->k.ring);
    ring_start(p, &a->v.ring);
}

static void load_tile(Ptx *p, const Stream *stream, const char *row)
{
    const Address to = { ptx_text(p, "$%s_write_at", stream->ring.name), 0 };
    ptx_comment(p, "Load a tile of %s", stream->matrix.name);
    tma_claim(p, &stream->ring, tile_bytes(&stream->tile));
    tma_load(p, &stream->ring, &(TmaLoad){ &stream->matrix, &stream->tile, to, "0", row, .layer = "$layer" });
}

void load_queries(Ptx *p, const Attention *a)
{
    load_tile(p, &a->q, "$first_query");
}

static void load_and_advance(Ptx *p, const Stream *stream)
{
    const char *row = ptx_text(p, "$%s_next", stream->matrix.name);
    load_tile(p, stream, row);
    ptx(p, "sub.s32 %s, %s, %u", row, row, stream->tile.rows);
}

void load_next(Ptx *p, const Stream *stream)
{
    ptx(p, "setp.ge.s32 $has_load, $%s_next, 0", stream->matrix.name);
    const char *after = ptx_if(p, "$has_load", "load");
    load_and_advance(p, stream);
    ptx_place(p, after);
}

void produce(Ptx *p, const Attention *a)
{
    const char *idle = tma_in_first_warp(p);
    load_queries(p, a);
    /* With overlap, consumers wait for a tile's keys while they hold the values of two tiles before. Behind a
     * load that waits for the only stage of values, those keys would never come, so they go a tile ahead. */
    const bool keys_go_ahead = a->keys.overlap && a->keys.stages == 1;
    if (keys_go_ahead)
        load_and_advance(p, &a->k);
    const char *again = ptx_loop(p, "each_load");
    (keys_go_ahead ? load_next : load_and_advance)(p, &a->k);
    load_and_advance(p, &a->v);
    ptx(p, "setp.ge.s32 $has_load, $v_next, 0");
    ptx(p, "@$has_load bra %s", again);
    ptx_place(p, idle);
}
