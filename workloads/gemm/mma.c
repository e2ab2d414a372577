/* Warp-level mma. Each step's fragments are loaded while the step before it multiplies. */
#include "workloads/gemm/parts.h"

static void multiply_step(Ptx *p, const Gemm *g, uint32_t step)
{
    const bool is_sparse = g->keys.sparsity == SPARSE;
    const char *input = type_info[g->keys.type].name, *sum = g->keys.type == TYPE_s8 ? "s32" : "f32";
    const uint32_t set = step % 2;
    ptx_comment(p, "Step %u", step);
    for (uint32_t n = 0; n < g->acc.n_blocks; n++) {
        for (uint32_t i = 0; i < g->acc.m_blocks; i++) {
            /* Going to and fro lets each mma keep an operand of the one before. */
            const uint32_t m = n % 2 ? g->acc.m_blocks - 1 - i : i;
            const char *acc = ptx_vector(p, "acc", accumulator_index(&g->acc, m, n), BLOCK_REGISTERS);
            ptx(p, "mma%s.sync.aligned.m16n8k%u.row.col.%s.%s.%s.%s %s,\n        %s, %s, %s%s",
                is_sparse ? ".sp::ordered_metadata" : "", g->keys.tile_k / g->steps, sum, input, input, sum,
                acc, fragment(p, g, OPERAND_A, set, m), fragment(p, g, OPERAND_B, set, n), acc,
                is_sparse ? ptx_text(p, ", %s, 0", fragment(p, g, OPERAND_METADATA, set, m)) : "");
        }
    }
}

static void begin_stage(Ptx *p, const Gemm *g, const Feed *feed)
{
    feed->acquire(p, g);
    fragments_load(p, g, FROM_BOTH, 0, 0, "");
}

static void multiply_all_but_last_step(Ptx *p, const Gemm *g, const Feed *feed)
{
    for (uint32_t step = 0; step + 1 < g->steps; step++) {
        fragments_load(p, g, FROM_BOTH, step + 1, (step + 1) % 2, "");
        if (step == 0)
            run_part(feed->meanwhile, p, g);
        multiply_step(p, g, step);
    }
}

/* The last step of a stage is put off until the first of the next is on its way to registers. */
static void multiply_across_stages(Ptx *p, const Gemm *g, const Feed *feed)
{
    begin_stage(p, g, feed);
    const char *again = for_each_stage(p, g);
    multiply_all_but_last_step(p, g, feed);
    run_part(feed->release, p, g);
    const char *after = ptx_if(p, "$has_more", "next_stage");
    begin_stage(p, g, feed);
    ptx_place(p, after);
    multiply_step(p, g, g->steps - 1);
    ptx(p, "@$has_more bra %s", again);
}

static void multiply_stage_by_stage(Ptx *p, const Gemm *g, const Feed *feed)
{
    const char *again = for_each_stage(p, g);
    begin_stage(p, g, feed);
    multiply_all_but_last_step(p, g, feed);
    multiply_step(p, g, g->steps - 1);
    run_part(feed->release, p, g);
    ptx(p, "@$has_more bra %s", again);
}

void mma_multiply(Ptx *p, const Gemm *g, const Feed *feed)
{
    clear_accumulators(p, g);
    fragments_seek(p, g);
    if (g->keys.in_flight)
        multiply_across_stages(p, g, feed);
    else
        multiply_stage_by_stage(p, g, feed);
}
