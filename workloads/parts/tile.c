#include "workloads/parts/tile.h"

/* The swizzle folds the bits of an address from 7 up onto those from 4 up. */
enum { SWIZZLE_SHIFT = 3 };

uint32_t tile_offset(const Tile *tile, uint32_t row, uint32_t byte)
{
    return (byte / tile->span * tile->rows + row) * tile->span + byte % tile->span;
}

void tile_locate(Ptx *p, const Tile *tile, const char *out, const char *row, const char *byte)
{
    ptx_divide(p, "$panel", "$in_panel", byte, tile->span);
    ptx(p, "mad.lo.u32 %s, %s, %u, $in_panel", out, row, tile->span);
    if (tile->swizzled) {
        ptx(p, "shr.u32 $twist, %s, %u", out, SWIZZLE_SHIFT);
        ptx(p, "and.b32 $twist, $twist, %u", tile->span - CHUNK_BYTES);
        ptx(p, "xor.b32 %s, %s, $twist", out, out);
    }
    if (tile->row_bytes > tile->span)
        ptx(p, "mad.lo.u32 %s, $panel, %u, %s", out, tile->rows * tile->span, out);
}

Address tile_move(Ptx *p, const Tile *tile, const char *from, uint32_t row, uint32_t byte)
{
    const uint32_t offset = tile_offset(tile, row, byte);
    const uint32_t near = tile_offset(tile, row % SWIZZLE_ROWS, byte % tile->span);
    if (!tile->swizzled || near == 0)
        return (Address){ from, offset };
    const char *moved = ptx_text(p, "%s_moved", from);
    ptx(p, "xor.b32 %s, %s, %u", moved, from, near ^ (near >> SWIZZLE_SHIFT & (tile->span - CHUNK_BYTES)));
    return (Address){ moved, offset - near };
}

void tile_describe(Ptx *p, const Tile *tile, TileMajor major, const char *out, const char *at)
{
    enum { ADDRESS_MASK = 0x3fff, LEADING_SHIFT = 16, MODE_SHIFT = 30 };
    const bool spans_panels = major == ROWS_ACROSS_K || !tile->swizzled;
    const uint32_t leading = spans_panels ? tile->rows * tile->span / CHUNK_BYTES : 1;
    const uint32_t stride = SWIZZLE_ROWS * tile->span / CHUNK_BYTES;
    const uint32_t mode = tile->swizzled ? 1 + lowest_bit(MAX_SPAN / tile->span) : 0;
    ptx(p, "shr.u32 $t0, %s, %u", at, lowest_bit(CHUNK_BYTES));
    ptx(p, "and.b32 $t0, $t0, 0x%x", ADDRESS_MASK);
    ptx(p, "or.b32 $t0, $t0, 0x%x", leading << LEADING_SHIFT);
    ptx(p, "mov.b64 %s, {$t0, 0x%x}", out, mode << MODE_SHIFT | stride);
}

const char *tile_move_descriptor(Ptx *p, const Tile *tile, const char *from, uint32_t row, uint32_t byte)
{
    if (row == 0 && byte == 0)
        return from;
    const char *moved = ptx_text(p, "$moved_%s", from + 1);
    ptx(p, "add.u64 %s, %s, %u", moved, from, tile_offset(tile, row, byte) / CHUNK_BYTES);
    return moved;
}
