/* Warp specialization: a producer fills the ring, and consumers multiply each tile together. */
#include "workloads/gemm/parts.h"

static void wait_until_full(Ptx *p, const Gemm *g)
{
    ring_take(p, &g->ring);
    /* A producer never waits for its cp.async, so it is for the consumer to hand their data to wgmma. */
    if (g->keys.load == LOAD_CP_ASYNC && g->keys.math == MATH_WGMMA)
        ptx(p, "fence.proxy.async.shared::cta");
}

static void mark_empty(Ptx *p, const Gemm *g)
{
    /* One lane speaks for the warp, so the others must have done their own reads. */
    if (g->keys.math != MATH_WGMMA)
        ptx(p, "bar.warp.sync 0xffffffff");
    ring_release(p, &g->ring);
}

const Feed consumer_feed = { .acquire = wait_until_full, .release = mark_empty };

void schedule_specialized(Ptx *p, const Gemm *g)
{
    const char *consumers = block_begin_producer(p, &g->block);
    loader_produce(p, g);

    block_begin_consumers(p, &g->block, consumers);
    multiplier_start(p, g);
    const TileLoop tiles = for_each_tile(p, g);
    multiply(p, g, &consumer_feed);
    multiply_drain(p, g, &consumer_feed);
    epilogue(p, g);
    next_tile(p, g, tiles);
}
