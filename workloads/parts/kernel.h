/* A kernel and its launch file, written side by side so that parameters and arguments cannot disagree. */
#pragma once

#include "workloads/parts/block.h"
#include "workloads/parts/tile.h"
#include "workloads/workload.h"

typedef struct {
    Ptx *body;
    GString *parameters;           /* PTX */
    GString *sections, *arguments; /* launch file */
    uint32_t parameter_count;
} Kernel;

/* Rows of `pitch` bytes in global memory. With `layers`, that many such matrices one after another. */
typedef struct {
    const char *name;
    Type type;
    uint32_t rows, pitch, layers;
    const char *fill; /* as in a launch file; null for random */
} Matrix;

static inline uint64_t matrix_bytes(const Matrix *matrix)
{
    return (uint64_t)matrix->rows * matrix->pitch * MAX(matrix->layers, 1);
}

/* Refuses a matrix that no GPU could hold. */
bool matrix_check_size(const Matrix *matrix, Location at, GError **error);

Kernel kernel_begin(void);

/* Each adds a buffer and a parameter. The first sets $NAME_ptr; the second sets $NAME_map_ptr to a tensor map
 * whose box is one panel of the tile. */
void kernel_pass_pointer(Kernel *kernel, const Matrix *matrix);
void kernel_pass_map(Kernel *kernel, const Matrix *matrix, const Tile *box);

typedef struct {
    const char *entry;
    char *title; /* is taken */
    const Gpu *gpu;
    const Block *block;
    uint32_t blocks;
    uint64_t flops;
} KernelFacts;

/* Frees the kernel. The workload still lacks its problem. */
Workload *kernel_finish(Kernel *kernel, const KernelFacts *facts);
