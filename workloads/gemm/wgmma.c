/* Warpgroup MMAs, which run while the warps go on. */
#include "workloads/gemm/parts.h"

void wgmma_start(Ptx *p, const Gemm *g)
{
    FOR_EACH_OPERAND (operand, g) {
        if (operand->is_in_registers)
            continue;
        ptx(p, "mad.lo.u32 $t1, %s, %u, $smem", operand->kind == OPERAND_A ? "$unit_row" : "$warp_column",
            operand->tile.span);
        ptx(p, "add.u32 $%s_first_at, $t1, %u", operand->matrix.name, operand->offset);
    }
}

static void describe_stage(Ptx *p, const Gemm *g)
{
    ptx(p, "sub.u32 $stage_offset, $stage_read_at, $smem");
    FOR_EACH_OPERAND (operand, g) {
        if (operand->is_in_registers)
            continue;
        ptx(p, "add.u32 $t1, $%s_first_at, $stage_offset", operand->matrix.name);
        tile_describe(p, &operand->tile, ROWS_ALONG_K, ptx_text(p, "$%s_desc", operand->matrix.name), "$t1");
    }
}

/* Floats are followed by the signs of A and B, and 16-bit ones by whether those in shared memory are turned.
 */
static const char *modifiers(const Gemm *g)
{
    if (g->keys.type == TYPE_s8)
        return "";
    if (type_bits(g->keys.type) != 16)
        return ", 1, 1";
    return g->operands[OPERAND_A].is_in_registers ? ", 1, 1, 0" : ", 1, 1, 0, 0";
}

static void issue_step(Ptx *p, const Gemm *g, uint32_t step)
{
    const Operand *a = &g->operands[OPERAND_A], *b = &g->operands[OPERAND_B];
    const bool is_sparse = g->keys.sparsity == SPARSE;
    const char *input = type_info[g->keys.type].name;
    const char *right = tile_move_descriptor(p, &b->tile, "$b_desc", 0, step * b->step_bytes);
    for (uint32_t m = 0; m < g->acc.m_blocks; m++) {
        const char *left = a->is_in_registers ? fragment(p, g, OPERAND_A, step, m)
                                              : tile_move_descriptor(p, &a->tile, "$a_desc", m * WGMMA_ROWS,
                                                                     step * a->step_bytes);
        ptx(p, "wgmma.mma_async%s.sync.aligned.m64n%uk%u.%s.%s.%s %s,\n        %s, %s%s, %s%s",
            is_sparse ? ".sp" : "", g->acc.n_blocks * BLOCK_COLUMNS, g->keys.tile_k / g->steps,
            g->keys.type == TYPE_s8 ? "s32" : "f32", input, input,
            ptx_vector(p, "acc", accumulator_index(&g->acc, m, 0), g->acc.n_blocks * BLOCK_REGISTERS), left,
            right, is_sparse ? ptx_text(p, ", %s, 0", fragment(p, g, OPERAND_METADATA, step, m)) : "",
            step == 0 ? "$has_sums" : "1", modifiers(g));
    }
}

static void release_previous_stage(Ptx *p, const Gemm *g, const Feed *feed)
{
    if (!feed->release)
        return;
    const char *after = ptx_if(p, "$has_sums", "release");
    feed->release(p, g);
    ptx_place(p, after);
}

/* With every operand in shared memory, a stage is one group. */
static void issue_stage(Ptx *p, const Gemm *g, const Feed *feed)
{
    ptx(p, "wgmma.fence.sync.aligned");
    for (uint32_t step = 0; step < g->steps; step++)
        issue_step(p, g, step);
    ptx(p, "wgmma.commit_group.sync.aligned");
    run_part(feed->meanwhile, p, g);
    if (g->keys.in_flight) {
        ptx(p, "wgmma.wait_group.sync.aligned 1");
        release_previous_stage(p, g, feed);
    }
}

static void load_half(Ptx *p, const Gemm *g, FragmentSources sources, uint32_t half, const char *guard)
{
    for (uint32_t step = half * g->steps / 2; step < (half + 1) * g->steps / 2; step++)
        fragments_load(p, g, sources, step, step, guard);
}

/* Registers that a running wgmma reads must be left alone. So each half of a stage has its own and is its own
 * group, and one half's are loaded while the other runs. */
static void issue_stage_in_halves(Ptx *p, const Gemm *g, const Feed *feed)
{
    for (uint32_t half = 0; half < 2; half++) {
        load_half(p, g, FROM_RING, half, "");
        ptx(p, "wgmma.fence.sync.aligned");
        for (uint32_t step = 0; step < g->steps / 2; step++)
            issue_step(p, g, half * g->steps / 2 + step);
        ptx(p, "wgmma.commit_group.sync.aligned");
        if (half == 0)
            run_part(feed->meanwhile, p, g);
        ptx(p, "wgmma.wait_group.sync.aligned 1");
        load_half(p, g, FROM_GLOBAL, 1 - half, half == 0 ? "" : "@$has_more ");
        if (half == 0 && g->keys.in_flight)
            release_previous_stage(p, g, feed);
    }
}

void wgmma_multiply(Ptx *p, const Gemm *g, const Feed *feed)
{
    fragments_seek(p, g);
    load_half(p, g, FROM_GLOBAL, 0, "");
    const char *again = for_each_stage(p, g);
    ptx(p, "setp.gt.u32 $has_sums, $k, 1");
    feed->acquire(p, g);
    describe_stage(p, g);
    if (g->operands[OPERAND_A].is_in_registers || g->keys.sparsity == SPARSE)
        issue_stage_in_halves(p, g, feed);
    else
        issue_stage(p, g, feed);
    if (!g->keys.in_flight) {
        ptx(p, "wgmma.wait_group.sync.aligned 0");
        run_part(feed->release, p, g);
    }
    ptx(p, "@$has_more bra %s", again);
}
