#include "workloads/attention/parts.h"
#include "workloads/parts/tma.h"

/* ---- Multi-stage: once every warp has read a tile, the first of them starts a load in its place ---- */

static void refill(Ptx *p, const Attention *a, const Stream *stream)
{
    block_sync_math(p, &a->block);
    const char *after = tma_in_first_warp(p);
    load_next(p, stream);
    ptx_place(p, after);
}

void attention_multistage(Ptx *p, const Attention *a)
{
    const char *after = tma_in_first_warp(p);
    load_queries(p, a);
    for (uint32_t stage = 0; stage < a->keys.stages; stage++) {
        load_next(p, &a->k);
        load_next(p, &a->v);
    }
    ptx_place(p, after);
    attend(p, a, &(Hooks){ .release = refill });
}

/* ---- Specialized: a producer loads, and each consumer warpgroup goes at its own pace ---- */

static void mark_empty(Ptx *p, const Attention *a G_GNUC_UNUSED, const Stream *stream)
{
    ring_release(p, &stream->ring);
}

void attention_specialized(Ptx *p, const Attention *a)
{
    const char *consumers = block_begin_producer(p, &a->block);
    produce(p, a);

    block_begin_consumers(p, &a->block, consumers);
    attend(p, a, &(Hooks){ .release = mark_empty });
}

/* ---- Ping-pong: consumers take turns at the tensor cores, so one's softmax hides behind another's GEMMs
 * ---- */

/* A turn's barrier joins the warpgroup that waits and the one that passes. */
enum { TURN_THREADS = 2 * WARPGROUP_WARPS * WARP_SIZE };

static void wait_for_turn(Ptx *p, const Attention *a G_GNUC_UNUSED)
{
    ptx(p, "bar.sync $my_turn, %u", TURN_THREADS);
}

static void pass_turn(Ptx *p, const Attention *a G_GNUC_UNUSED)
{
    ptx(p, "bar.arrive $next_turn, %u", TURN_THREADS);
}

void attention_pingpong(Ptx *p, const Attention *a)
{
    const char *consumers = block_begin_producer(p, &a->block);
    produce(p, a);

    block_begin_consumers(p, &a->block, consumers);
    ptx_comment(p, "The last warpgroup gives the first its first turn");
    ptx_divide(p, "$group", NULL, "$math_warp", WARPGROUP_WARPS);
    ptx(p, "add.u32 $my_turn, $group, %u", BARRIER_TURNS);
    ptx(p, "add.u32 $next_turn, $my_turn, 1");
    ptx(p, "setp.eq.u32 $is_last_group, $group, %u", a->groups - 1);
    ptx(p, "selp.u32 $next_turn, %u, $next_turn, $is_last_group", BARRIER_TURNS);
    ptx(p, "@$is_last_group bar.arrive $next_turn, %u", TURN_THREADS);
    attend(p, a, &(Hooks){ mark_empty, wait_for_turn, pass_turn });
    ptx_comment(p, "The first takes the turn that is left over");
    ptx(p, "setp.eq.u32 $is_first_group, $group, 0");
    ptx(p, "@$is_first_group bar.sync $my_turn, %u", TURN_THREADS);
}
