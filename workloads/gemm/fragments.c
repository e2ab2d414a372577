/* Whatever the type, lane 4g + t holds of each chunk of row g the four bytes from 4t on, which is just what
 * ldmatrix gives it. A fragment of A is two chunks of rows g and g + 8; one of B is a step's chunks of row g.
 */
#include "workloads/gemm/parts.h"

static uint32_t block_count(const Gemm *g, const Operand *operand)
{
    return operand->kind == OPERAND_B ? g->acc.n_blocks : g->acc.m_blocks;
}

static uint32_t registers_per_block(const Operand *operand)
{
    switch (operand->kind) {
    case OPERAND_A: return 4;
    case OPERAND_B: return operand->step_bytes / CHUNK_BYTES;
    default: return 1;
    }
}

static uint32_t rows_between_blocks(const Gemm *g, const Operand *operand)
{
    switch (operand->kind) {
    case OPERAND_A: return g->acc.m_stride;
    case OPERAND_B: return BLOCK_COLUMNS;
    default: return g->acc.m_stride / BLOCK_ROWS;
    }
}

uint32_t fragment_registers(const Gemm *g, const Operand *operand)
{
    return block_count(g, operand) * registers_per_block(operand);
}

static uint32_t first_register(const Gemm *g, const Operand *operand, uint32_t set, uint32_t block)
{
    return set * fragment_registers(g, operand) + block * registers_per_block(operand);
}

const char *fragment(Ptx *p, const Gemm *g, OperandKind kind, uint32_t set, uint32_t block)
{
    const Operand *operand = &g->operands[kind];
    const uint32_t first = first_register(g, operand, set, block);
    if (kind == OPERAND_METADATA)
        return ptx_text(p, "$%s%u", operand->matrix.name, first);
    return ptx_vector(p, operand->matrix.name, first, registers_per_block(operand));
}

/* Sets $t0 and $t1 to the row and byte that this lane addresses first, within the block's tile. */
static void locate_lane(Ptx *p, const Operand *operand)
{
    const char *origin = operand->kind == OPERAND_B ? "$warp_column" : "$warp_row";
    if (operand->kind == OPERAND_METADATA) {
        /* A step has a word for each lane, or for each of a quad's first two. */
        const uint32_t words_per_quad = operand->step_bytes / WARP_SIZE;
        ptx_divide(p, "$t0", NULL, origin, BLOCK_ROWS);
        ptx_divide(p, NULL, "$t1", "$lane", words_per_quad);
        ptx(p, "mad.lo.u32 $t1, $quad, %u, $t1", words_per_quad);
        ptx(p, "mul.lo.u32 $t1, $t1, 4");
        return;
    }
    if (!operand->is_staged) {
        ptx(p, "add.u32 $t0, %s, $quad", origin);
        ptx(p, "mul.lo.u32 $t1, $in_quad, 4");
        return;
    }
    if (operand->kind == OPERAND_A) {
        ptx_divide(p, "$t1", "$t0", "$lane", BLOCK_ROWS);
    } else {
        ptx_divide(p, "$t2", "$t0", "$lane", BLOCK_COLUMNS);
        ptx_divide(p, "$t3", "$t1", "$t2", registers_per_block(operand));
        ptx(p, "mad.lo.u32 $t0, $t3, %u, $t0", BLOCK_COLUMNS);
    }
    ptx(p, "add.u32 $t0, $t0, %s", origin);
    ptx(p, "mul.lo.u32 $t1, $t1, %u", CHUNK_BYTES);
}

void fragments_start(Ptx *p, const Gemm *g)
{
    FOR_EACH_OPERAND (operand, g) {
        if (!operand->is_in_registers || !operand->is_staged)
            continue;
        locate_lane(p, operand);
        tile_locate(p, &operand->tile, ptx_text(p, "$%s_lane", operand->matrix.name), "$t0", "$t1");
    }
}

void fragments_seek(Ptx *p, const Gemm *g)
{
    FOR_EACH_OPERAND (operand, g) {
        if (operand->is_staged)
            continue;
        const char *name = operand->matrix.name;
        locate_lane(p, operand);
        ptx_divide(p, "$t2", NULL, operand->kind == OPERAND_B ? "$c_column" : "$c_row",
                   operand->kind == OPERAND_METADATA ? BLOCK_ROWS : 1);
        ptx(p, "add.u32 $t0, $t0, $t2");
        ptx(p, "mad.wide.u32 $%s_lane_ptr, $t0, %u, $%s_ptr", name, operand->matrix.pitch, name);
        ptx(p, "mad.wide.u32 $%s_lane_ptr, $t1, 1, $%s_lane_ptr", name, name);
    }
}

static void load_from_ring(Ptx *p, const Gemm *g, const Operand *operand, uint32_t step, uint32_t set)
{
    const char *name = operand->matrix.name;
    const bool is_metadata = operand->kind == OPERAND_METADATA;
    const uint32_t blocks_at_once = is_metadata ? 1 : 4 / registers_per_block(operand);
    if (step == 0)
        ptx(p, "add.u32 $%s_at, $stage_read_at, $%s_lane", name, name);
    const Address at =
        tile_move(p, &operand->tile, ptx_text(p, "$%s_at", name), 0, step * operand->step_bytes);
    for (uint32_t block = 0; block < block_count(g, operand); block += blocks_at_once) {
        const uint32_t first = first_register(g, operand, set, block);
        const uint32_t offset = at.offset + operand->offset +
                                tile_offset(&operand->tile, block * rows_between_blocks(g, operand), 0);
        if (is_metadata)
            ptx(p, "ld.shared.b32 $%s%u, [%s+%u]", name, first, at.base, offset);
        else
            ptx(p, "ldmatrix.sync.aligned.m8n8.x4.shared.b16 %s, [%s+%u]", ptx_vector(p, name, first, 4),
                at.base, offset);
    }
}

static void load_from_global(Ptx *p, const Gemm *g, const Operand *operand, uint32_t step, uint32_t set,
                             const char *guard)
{
    const char *name = operand->matrix.name;
    const uint32_t halves = operand->kind == OPERAND_A ? 2 : 1;
    for (uint32_t block = 0; block < block_count(g, operand); block++) {
        for (uint32_t i = 0; i < registers_per_block(operand); i++) {
            const uint32_t row = block * rows_between_blocks(g, operand) + i % halves * BLOCK_ROWS / 2;
            ptx(p, "%sld.global.nc.b32 $%s%u, [$%s_lane_ptr+%u]", guard, name,
                first_register(g, operand, set, block) + i, name,
                row * operand->matrix.pitch + step * operand->step_bytes + i / halves * CHUNK_BYTES);
        }
    }
    if (step + 1 == g->steps)
        ptx(p, "add.u64 $%s_lane_ptr, $%s_lane_ptr, %u", name, name, operand->tile.row_bytes);
}

void fragments_load(Ptx *p, const Gemm *g, FragmentSources sources, uint32_t step, uint32_t set,
                    const char *guard)
{
    FOR_EACH_OPERAND (operand, g) {
        if (operand->is_in_registers && operand->is_staged && sources & FROM_RING)
            load_from_ring(p, g, operand, step, set);
        if (!operand->is_staged && sources & FROM_GLOBAL)
            load_from_global(p, g, operand, step, set, guard);
    }
}
