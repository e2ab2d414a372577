/* The FMA pipe, with each thread owning the same elements as it would of an mma's result. */
#include "workloads/gemm/parts.h"

enum { STEP_K = 4 };

void fma_start(Ptx *p, const Gemm *g)
{
    ptx(p, "mov.u32 $t1, 0");
    ptx(p, "add.u32 $t0, $warp_row, $quad");
    tile_locate(p, &g->operands[OPERAND_A].tile, "$a_lane", "$t0", "$t1");
    ptx(p, "mad.lo.u32 $t0, $in_quad, 2, $warp_column");
    tile_locate(p, &g->operands[OPERAND_B].tile, "$b_lane", "$t0", "$t1");
}

/* A thread's rows of A lie 8 apart. Its rows of B come in neighbouring pairs, 8 apart. */
static void load_step(Ptx *p, const Gemm *g, uint32_t step)
{
    const Operand *a = &g->operands[OPERAND_A], *b = &g->operands[OPERAND_B];
    Address at = tile_move(p, &a->tile, "$a_at", 0, step * CHUNK_BYTES);
    for (uint32_t row = 0; row < 2 * g->acc.m_blocks; row++)
        ptx(p, "ld.shared.v4.f32 %s, [%s+%u]", ptx_vector(p, "a", row * STEP_K, STEP_K), at.base,
            at.offset + a->offset + tile_offset(&a->tile, row * BLOCK_ROWS / 2, 0));
    for (uint32_t odd = 0; odd < 2; odd++) {
        at = tile_move(p, &b->tile, "$b_at", odd, step * CHUNK_BYTES);
        for (uint32_t n = 0; n < g->acc.n_blocks; n++)
            ptx(p, "ld.shared.v4.f32 %s, [%s+%u]", ptx_vector(p, "b", (2 * n + odd) * STEP_K, STEP_K),
                at.base, at.offset + b->offset + tile_offset(&b->tile, n * BLOCK_COLUMNS, 0));
    }
}

static void multiply_step(Ptx *p, const Gemm *g)
{
    for (uint32_t k = 0; k < STEP_K; k++) {
        for (uint32_t row = 0; row < 2 * g->acc.m_blocks; row++) {
            for (uint32_t column = 0; column < 2 * g->acc.n_blocks; column++) {
                const uint32_t sum =
                    accumulator_index(&g->acc, row / 2, column / 2) + row % 2 * 2 + column % 2;
                ptx(p, "fma.rn.f32 $acc%u, $a%u, $b%u, $acc%u", sum, row * STEP_K + k, column * STEP_K + k,
                    sum);
            }
        }
    }
}

void fma_multiply(Ptx *p, const Gemm *g, const Feed *feed)
{
    clear_accumulators(p, g);
    const char *again = for_each_stage(p, g);
    feed->acquire(p, g);
    run_part(feed->meanwhile, p, g);
    ptx(p, "add.u32 $a_at, $stage_read_at, $a_lane");
    ptx(p, "add.u32 $b_at, $stage_read_at, $b_lane");
    for (uint32_t step = 0; step < g->steps; step++) {
        ptx_comment(p, "Step %u", step);
        load_step(p, g, step);
        multiply_step(p, g);
    }
    run_part(feed->release, p, g);
    ptx(p, "@$has_more bra %s", again);
}
