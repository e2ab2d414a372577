/* No pipeline: all warps load a stage, wait for it, and multiply it. Only other blocks hide the latency. */
#include "workloads/gemm/parts.h"

static void load_and_wait(Ptx *p, const Gemm *g)
{
    if (!g->ring.stage_bytes)
        return;
    /* Loads into registers disturb nobody, so they need not wait for the stage to fall empty. */
    const bool starts_early = g->keys.load == LOAD_LD;
    if (starts_early)
        loader_issue(p, g);
    block_sync_math(p, &g->block);
    if (!starts_early)
        loader_issue(p, g);
    if (g->keys.load != LOAD_TMA) {
        loader_land(p, g, 0);
        block_sync_math(p, &g->block);
    }
    ring_take(p, &g->ring);
}

static void tell_cluster(Ptx *p, const Gemm *g)
{
    if (g->ring.readers)
        consumer_feed.release(p, g);
}

const Feed sync_feed = { .acquire = load_and_wait, .release = tell_cluster };

void schedule_sync(Ptx *p, const Gemm *g)
{
    loader_start(p, g);
    multiplier_start(p, g);
    const TileLoop tiles = for_each_tile(p, g);
    multiply(p, g, &sync_feed);
    epilogue(p, g);
    next_tile(p, g, tiles);
}
