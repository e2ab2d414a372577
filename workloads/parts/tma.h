/* Loading tiles with the tensor memory accelerator. A whole warp runs this code; one lane of it copies. */
#pragma once

#include "workloads/parts/kernel.h"
#include "workloads/parts/ring.h"

/* Claims the ring's next stage, and tells its barrier how many bytes will make it full. */
void tma_claim(Ptx *p, const Ring *ring, uint32_t bytes);

typedef struct {
    const Matrix *matrix;
    const Tile *tile;
    Address to;
    const char *column, *row, *layer; /* registers or numbers, in elements. `layer` may be null */
    const char *multicast;            /* a register with a bit for each receiving block, or null */
} TmaLoad;

/* Copies a tile, or a block's rows of one, into the stage just claimed. */
void tma_load(Ptx *p, const Ring *ring, const TmaLoad *load);

/* What follows, up to ptx_place of the label returned, runs in the block's first warp alone. */
const char *tma_in_first_warp(Ptx *p);
