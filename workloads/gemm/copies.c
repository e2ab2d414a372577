/* The loading threads cover a patch of the tile with a chunk each, at most a line wide, and repeat it. */
#include "workloads/gemm/parts.h"

typedef struct {
    uint32_t rows, width;
} Patch;

static Patch patch_of(const Gemm *g, const Operand *operand)
{
    const uint32_t row_bytes = operand->tile.row_bytes;
    const uint32_t width = operand->kind == OPERAND_METADATA ? row_bytes : MIN(row_bytes, LINE_BYTES);
    return (Patch){ gemm_loader_threads(g) * CHUNK_BYTES / width, width };
}

uint32_t copies_per_thread(const Gemm *g, const Operand *operand)
{
    const Patch patch = patch_of(g, operand);
    return (uint32_t)divide_up(operand->tile.rows, patch.rows) * (operand->tile.row_bytes / patch.width);
}

typedef struct {
    uint32_t row, byte; /* from the thread's first chunk */
    bool overhangs;     /* for some threads it lies below the tile */
} Copy;

static Copy nth_copy(const Gemm *g, const Operand *operand, uint32_t index)
{
    const Patch patch = patch_of(g, operand);
    const uint32_t across = operand->tile.row_bytes / patch.width, row = index / across * patch.rows;
    return (Copy){ row, index % across * patch.width, row + patch.rows > operand->tile.rows };
}

static bool has_ragged_rows(const Operand *operand)
{
    return operand->matrix.rows % operand->tile.rows != 0;
}

static bool has_ragged_k(const Gemm *g, const Operand *operand)
{
    return operand->matrix.pitch != g->k_blocks * operand->tile.row_bytes;
}

void copies_start(Ptx *p, const Gemm *g, const Operand *operand)
{
    const char *name = operand->matrix.name;
    const char *row = ptx_text(p, "$%s_my_row", name), *byte = ptx_text(p, "$%s_my_byte", name);
    ptx_divide(p, row, byte, "$thread", patch_of(g, operand).width / CHUNK_BYTES);
    ptx(p, "mul.lo.u32 %s, %s, %u", byte, byte, CHUNK_BYTES);
    tile_locate(p, &operand->tile, ptx_text(p, "$%s_my_chunk", name), row, byte);
}

void copies_seek(Ptx *p, const Operand *operand, const char *first_row)
{
    const char *name = operand->matrix.name;
    ptx(p, "add.u32 $t0, %s, $%s_my_row", first_row, name);
    ptx(p, "mad.wide.u32 $%s_copy_ptr, $t0, %u, $%s_ptr", name, operand->matrix.pitch, name);
    ptx(p, "mad.wide.u32 $%s_copy_ptr, $%s_my_byte, 1, $%s_copy_ptr", name, name, name);
    if (has_ragged_rows(operand))
        ptx(p, "sub.s32 $%s_rows_left, %u, $t0", name, operand->matrix.rows);
}

/* The predicate of a copy that lies within the tile, given that of the whole stage. */
static const char *test_tile(Ptx *p, const Operand *operand, Copy copy, const char *guard)
{
    if (!copy.overhangs)
        return guard;
    ptx(p, "setp.lt.and.u32 $is_in_tile, $%s_my_row, %u, %s", operand->matrix.name,
        operand->tile.rows - copy.row, guard);
    return "$is_in_tile";
}

/* The predicate of a chunk that lies within the matrix, or null if all do. The others are filled with zeros.
 */
static const char *test_matrix(Ptx *p, const Gemm *g, const Operand *operand, Copy copy)
{
    const char *name = operand->matrix.name;
    const bool ragged_k = has_ragged_k(g, operand);
    if (ragged_k)
        ptx(p, "setp.lt.s32 $is_in_matrix, $byte, %d", (int32_t)operand->matrix.pitch - (int32_t)copy.byte);
    if (has_ragged_rows(operand))
        ptx(p, "setp.gt%s.s32 $is_in_matrix, $%s_rows_left, %u%s", ragged_k ? ".and" : "", name, copy.row,
            ragged_k ? ", $is_in_matrix" : "");
    return ragged_k || has_ragged_rows(operand) ? "$is_in_matrix" : NULL;
}

static const char *destination(Ptx *p, const Operand *operand, Copy copy)
{
    return ptx_text(p, "[$copy_at+%u]", operand->offset + tile_offset(&operand->tile, copy.row, copy.byte));
}

static const char *held_chunk(Ptx *p, const Operand *operand, uint32_t index)
{
    return ptx_vector(p, ptx_text(p, "%s_held", operand->matrix.name), 4 * index, 4);
}

static void issue_one(Ptx *p, const Gemm *g, const Operand *operand, uint32_t index)
{
    const char *name = operand->matrix.name;
    const Copy copy = nth_copy(g, operand, index);
    const char *source = ptx_text(p, "[$%s_copy_ptr+%u]", name, copy.row * operand->matrix.pitch + copy.byte);
    const char *guard = test_tile(p, operand, copy, "$has_load");
    const char *inside = test_matrix(p, g, operand, copy);
    if (g->keys.load == LOAD_CP_ASYNC) {
        if (inside)
            ptx(p, "selp.u32 $size, %u, 0, %s", CHUNK_BYTES, inside);
        ptx(p, "@%s cp.async.cg.shared.global %s, %s, %u%s", guard, destination(p, operand, copy), source,
            CHUNK_BYTES, inside ? ", $size" : "");
        return;
    }
    if (inside) {
        for (uint32_t word = 0; word < 4; word++)
            ptx(p, "mov.b32 $%s_held%u, 0", name, 4 * index + word);
        ptx(p, "and.pred %s, %s, %s", inside, inside, guard);
    }
    ptx(p, "@%s ld.global.v4.b32 %s, %s", inside ? inside : guard, held_chunk(p, operand, index), source);
}

void copies_issue(Ptx *p, const Gemm *g, const Operand *operand)
{
    const char *name = operand->matrix.name;
    if (g->keys.load == LOAD_CP_ASYNC)
        ptx(p, "add.u32 $copy_at, $stage_write_at, $%s_my_chunk", name);
    if (has_ragged_k(g, operand))
        ptx(p, "mad.lo.u32 $byte, $load_k, %u, $%s_my_byte", operand->tile.row_bytes, name);
    for (uint32_t i = 0; i < copies_per_thread(g, operand); i++)
        issue_one(p, g, operand, i);
    ptx(p, "add.u64 $%s_copy_ptr, $%s_copy_ptr, %u", name, name, operand->tile.row_bytes);
}

void copies_store(Ptx *p, const Gemm *g, const Operand *operand)
{
    const char *name = operand->matrix.name;
    ptx(p, "add.u32 $copy_at, $stage_write_at, $%s_my_chunk", name);
    for (uint32_t i = 0; i < copies_per_thread(g, operand); i++) {
        const Copy copy = nth_copy(g, operand, i);
        if (copy.overhangs)
            ptx(p, "setp.lt.u32 $is_in_tile, $%s_my_row, %u", name, operand->tile.rows - copy.row);
        ptx(p, "%sst.shared.v4.b32 %s, %s", copy.overhangs ? "@$is_in_tile " : "",
            destination(p, operand, copy), held_chunk(p, operand, i));
    }
}
