/* How a tile of a matrix lies in shared memory: as panels side by side, each of `rows` rows of `span` bytes.
 * Swizzling permutes the 16-byte chunks of a row as TMA and wgmma do, so that a column touches every bank. */
#pragma once

#include "workloads/parts/ptx.h"

enum {
    CHUNK_BYTES = 16,
    MAX_SPAN = 128,
    SWIZZLE_ROWS = 8,                         /* after which the pattern repeats */
    TILE_ALIGNMENT = SWIZZLE_ROWS * MAX_SPAN, /* of a tile's first byte */
};

typedef struct {
    uint32_t rows, row_bytes, span;
    bool swizzled;
} Tile;

static inline uint32_t tile_bytes(const Tile *tile)
{
    return tile->rows * tile->row_bytes;
}

/* Where an element would lie without swizzling, which is how TMA and wgmma are told of it. */
uint32_t tile_offset(const Tile *tile, uint32_t row, uint32_t byte);

/* Sets register `out` to the offset of the element that two registers name. */
void tile_locate(Ptx *p, const Tile *tile, const char *out, const char *row, const char *byte);

/* An address as a register and a constant to add to it. */
typedef struct {
    const char *base;
    uint32_t offset;
} Address;

/* The address `row` rows down and `byte` bytes along from the element whose address is in register `from`.
 * Neither step may carry into that element's own position within its eight rows and its panel. The result is
 * good until the next call with the same `from`, and moves down by whole groups of eight rows by addition. */
Address tile_move(Ptx *p, const Tile *tile, const char *from, uint32_t row, uint32_t byte);

/* Which way a tile's rows run through the product: along the summed dimension, or across it. */
typedef enum { ROWS_ALONG_K, ROWS_ACROSS_K } TileMajor;

/* Sets register `out` to wgmma's descriptor of the tile whose address is in register `at`. */
void tile_describe(Ptx *p, const Tile *tile, TileMajor major, const char *out, const char *at);

/* A register with descriptor `from` moved to another element. It is good until the next call with `from`. */
const char *tile_move_descriptor(Ptx *p, const Tile *tile, const char *from, uint32_t row, uint32_t byte);
