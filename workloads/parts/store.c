#include "workloads/parts/store.h"

static uint32_t block_row_bytes(const Store *store)
{
    return BLOCK_COLUMNS * type_bytes(store->matrix.type);
}

static Tile piece_tile(const Store *store)
{
    const uint32_t span = MIN(1U << lowest_bit(store->acc.n_blocks * block_row_bytes(store)), MAX_SPAN);
    return (Tile){ BLOCK_ROWS, span, span, true };
}

static uint32_t blocks_per_piece(const Store *store)
{
    return piece_tile(store).span / block_row_bytes(store);
}

uint32_t store_take_buffers(Store *store, uint32_t warps, uint32_t room)
{
    const Tile piece = piece_tile(store);
    const uint32_t pieces = store->acc.m_blocks * store->acc.n_blocks / blocks_per_piece(store);
    store->buffers = store->by_tma ? pieces : 1;
    while (store->buffers > 1 &&
           (pieces % store->buffers || store->buffers * warps * tile_bytes(&piece) > room))
        store->buffers--;
    return store->buffers * warps * tile_bytes(&piece);
}

void store_pass_matrix(Kernel *kernel, const Store *store)
{
    const Tile piece = piece_tile(store);
    if (store->by_tma)
        kernel_pass_map(kernel, &store->matrix, &piece);
    else
        kernel_pass_pointer(kernel, &store->matrix);
}

static bool uses_stmatrix(const Store *store)
{
    return store->by_tma && type_bits(store->matrix.type) == 16;
}

/* Sets $pieces_at to the warp's buffers, and $put_at to where this lane writes in the first. */
static void locate_buffers(Ptx *p, const Store *store)
{
    const Tile piece = piece_tile(store);
    ptx(p, "mad.lo.u32 $pieces_at, $math_warp, %u, $smem", store->buffers * tile_bytes(&piece));
    ptx(p, "add.u32 $pieces_at, $pieces_at, %u", store->offset);
    if (uses_stmatrix(store))
        ptx_divide(p, "$t1", "$t0", "$lane", BLOCK_ROWS);
    else
        ptx_divide(p, "$t0", "$t1", "$lane", 4);
    ptx(p, "mul.lo.u32 $t1, $t1, %u", uses_stmatrix(store) ? CHUNK_BYTES : block_row_bytes(store) / 4);
    tile_locate(p, &piece, "$put_at", "$t0", "$t1");
    ptx(p, "add.u32 $put_at, $put_at, $pieces_at");
}

/* Sets $get_at and $out_ptr to this lane's chunk of the first piece, and what is left of the matrix there. */
static void locate_chunk(Ptx *p, const Store *store)
{
    const Tile piece = piece_tile(store);
    const Matrix *matrix = &store->matrix;
    ptx_divide(p, "$t0", "$t1", "$lane", piece.span / CHUNK_BYTES);
    ptx(p, "mul.lo.u32 $t1, $t1, %u", CHUNK_BYTES);
    tile_locate(p, &piece, "$get_at", "$t0", "$t1");
    ptx(p, "add.u32 $get_at, $get_at, $pieces_at");
    ptx(p, "add.u32 $t0, $t0, $out_row");
    ptx(p, "mad.lo.u32 $t1, $out_column, %u, $t1", type_bytes(matrix->type));
    ptx(p, "mad.wide.u32 $out_ptr, $t0, %u, $%s_ptr", matrix->pitch, matrix->name);
    ptx(p, "mad.wide.u32 $out_ptr, $t1, 1, $out_ptr");
    ptx(p, "sub.s32 $rows_left, %u, $t0", matrix->rows);
    ptx(p, "sub.s32 $bytes_left, %u, $t1", matrix->pitch);
}

static void put_piece(Ptx *p, const Store *store, uint32_t first, uint32_t buffer_offset)
{
    const Tile piece = piece_tile(store);
    const Type type = store->matrix.type;
    const uint32_t blocks_at_once = uses_stmatrix(store) ? 2 : 1;
    for (uint32_t block = 0; block < blocks_per_piece(store); block += blocks_at_once) {
        const uint32_t acc = first + block * BLOCK_REGISTERS;
        const Address to = tile_move(p, &piece, "$put_at", 0, block * block_row_bytes(store));
        for (uint32_t pair = 0; pair < 2 * blocks_at_once && type_bits(type) == 16; pair++)
            ptx(p, "cvt.rn.%sx2.f32 $packed%u, $acc%u, $acc%u", type_info[type].name, pair,
                acc + 2 * pair + 1, acc + 2 * pair);
        if (uses_stmatrix(store)) {
            ptx(p, "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%s+%u], %s", to.base, to.offset + buffer_offset,
                ptx_vector(p, "packed", 0, 4));
            continue;
        }
        for (uint32_t half = 0; half < 2; half++) {
            const uint32_t offset = to.offset + buffer_offset + tile_offset(&piece, half * BLOCK_ROWS / 2, 0);
            if (type_bits(type) == 16)
                ptx(p, "st.shared.b32 [%s+%u], $packed%u", to.base, offset, half);
            else
                ptx(p, "st.shared.v2.b32 [%s+%u], %s", to.base, offset,
                    ptx_vector(p, "acc", acc + 2 * half, 2));
        }
    }
}

static void send_by_tma(Ptx *p, const Store *store, uint32_t row, uint32_t column, uint32_t buffer_offset)
{
    const bool layered = store->matrix.layers > 0;
    ptx(p, "add.u32 $t0, $out_column, %u", column);
    ptx(p, "add.u32 $t1, $out_row, %u", row);
    ptx(p, "fence.proxy.async.shared::cta");
    ptx(p, "bar.warp.sync 0xffffffff");
    ptx(p,
        "@$is_elected cp.async.bulk.tensor.%ud.global.shared::cta.bulk_group [$%s_map_ptr, {$t0, $t1%s}], "
        "[$pieces_at+%u]",
        layered ? 3 : 2, store->matrix.name, layered ? ", $layer" : "", buffer_offset);
    ptx(p, "cp.async.bulk.commit_group");
}

static void send_by_lanes(Ptx *p, const Store *store, uint32_t row, uint32_t column)
{
    const Tile piece = piece_tile(store);
    const uint32_t byte = column * type_bytes(store->matrix.type);
    ptx(p, "bar.warp.sync 0xffffffff");
    ptx(p, "setp.gt.s32 $has_column, $bytes_left, %u", byte);
    for (uint32_t down = 0; down < BLOCK_ROWS; down += WARP_SIZE * CHUNK_BYTES / piece.span) {
        const Address from = tile_move(p, &piece, "$get_at", down, 0);
        ptx(p, "ld.shared.v4.b32 %s, [%s+%u]", ptx_vector(p, "chunk", 0, 4), from.base, from.offset);
        ptx(p, "setp.gt.and.s32 $is_inside, $rows_left, %u, $has_column", row + down);
        ptx(p, "@$is_inside st.global.v4.b32 [$out_ptr+%u], %s", (row + down) * store->matrix.pitch + byte,
            ptx_vector(p, "chunk", 0, 4));
    }
}

void store_write(Ptx *p, const Store *store)
{
    const Accumulators *acc = &store->acc;
    const Tile piece = piece_tile(store);
    ptx_comment(p, "Store the results, through shared memory");
    locate_buffers(p, store);
    if (store->by_tma)
        ptx(p, "elect.sync _|$is_elected, 0xffffffff");
    else
        locate_chunk(p, store);
    uint32_t count = 0;
    for (uint32_t m = 0; m < acc->m_blocks; m++) {
        for (uint32_t n = 0; n < acc->n_blocks; n += blocks_per_piece(store)) {
            const uint32_t buffer_offset = count++ % store->buffers * tile_bytes(&piece);
            if (store->by_tma)
                ptx(p, "cp.async.bulk.wait_group.read %u", store->buffers - 1);
            ptx(p, "bar.warp.sync 0xffffffff");
            put_piece(p, store, accumulator_index(acc, m, n), buffer_offset);
            if (store->by_tma)
                send_by_tma(p, store, m * acc->m_stride, n * BLOCK_COLUMNS, buffer_offset);
            else
                send_by_lanes(p, store, m * acc->m_stride, n * BLOCK_COLUMNS);
        }
    }
}

void store_finish(Ptx *p, const Store *store)
{
    if (store->by_tma)
        ptx(p, "cp.async.bulk.wait_group.read 0");
}
