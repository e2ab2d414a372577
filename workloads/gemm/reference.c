#include "workloads/gemm/reference.h"

#include "workloads/gemm/gelu.h"
#include "workloads/parts/sample.h"

#include <math.h>

/* A sparse A is a random dense matrix pruned to two of every four elements, or for tf32 one of every two.
 * Either way four bits describe a group: two positions in it, counted for tf32 in halves of an element. */
static uint32_t group_size(const Gemm *g)
{
    return g->keys.type == TYPE_tf32 ? 2 : 4;
}

static uint32_t pruning(const Gemm *g, uint32_t row, uint32_t group)
{
    static const uint8_t patterns[] = { 0x4, 0xe, 0x8, 0x9, 0xc, 0xd };
    return patterns[mix_bits((uint64_t)row << 32 | group) %
                    (g->keys.type == TYPE_tf32 ? 2 : sizeof patterns)];
}

/* The column of the dense matrix that a column of the compressed one comes from. */
static uint32_t kept_column(const Gemm *g, uint32_t row, uint32_t stored)
{
    const uint32_t size = group_size(g), kept = size / 2, group = stored / kept;
    return group * size + (pruning(g, row, group) >> 2 * (stored % kept) & 3) * size / 4;
}

static bool is_kept(const Gemm *g, uint32_t row, uint32_t column)
{
    const uint32_t size = group_size(g), pattern = pruning(g, row, column / size);
    const uint32_t position = column % size * 4 / size;
    return position == (pattern & 3) || position == pattern >> 2;
}

static void fill_operand(const Gemm *g, const Operand *operand, const Buffer *random, uint8_t *contents)
{
    const Matrix *matrix = &operand->matrix;
    const uint32_t k = g->keys.k, width = type_bytes(matrix->type);
    memset(contents, 0, matrix_bytes(matrix));
    for (uint32_t row = 0; row < matrix->rows; row++) {
        uint8_t *out = contents + (uint64_t)row * matrix->pitch;
        if (operand->kind == OPERAND_B || g->keys.sparsity == DENSE) {
            buffer_copy_contents(random, (uint64_t)row * k * width, (uint64_t)k * width, out);
            continue;
        }
        for (uint32_t stored = 0; stored < matrix->pitch / width; stored++) {
            const uint32_t column = kept_column(g, row, stored);
            if (column < k)
                buffer_copy_contents(random, ((uint64_t)row * k + column) * width, width,
                                     out + stored * width);
        }
    }
}

/* A step's words are in the order of the lanes that hold them. For 8-bit types each lane of a quad has eight
 * groups of one row; for wider ones, each of its first two has four groups of row g, then four of g + 8. */
static uint32_t metadata_word(const Gemm *g, uint32_t first_row, uint32_t index)
{
    const bool is_narrow = type_bits(g->keys.type) == 8;
    const uint32_t lanes = is_narrow ? 4 : 2, lane = index % lanes;
    const uint32_t quad = index / lanes % 8, step = index / lanes / 8;
    uint32_t word = 0;
    for (uint32_t i = 0; i < 8; i++) {
        const uint32_t lower = is_narrow ? lane % 2 : i / 4;
        const uint32_t group = is_narrow ? 16 * step + 8 * (lane / 2) + i : 8 * step + 4 * lane + i % 4;
        word |= pruning(g, first_row + quad + 8 * lower, group) << 4 * i;
    }
    return word;
}

static void fill_metadata(const Gemm *g, const Matrix *matrix, uint8_t *contents)
{
    for (uint32_t row = 0; row < matrix->rows; row++) {
        for (uint32_t i = 0; i < matrix->pitch / sizeof(uint32_t); i++, contents += sizeof(uint32_t)) {
            const uint32_t word = metadata_word(g, row * BLOCK_ROWS, i);
            memcpy(contents, &word, sizeof word);
        }
    }
}

bool gemm_fill(const void *problem, const LaunchFile *file, uint32_t buffer, uint8_t *contents)
{
    const Gemm *g = problem;
    FOR_EACH_OPERAND (operand, g) {
        const Matrix *matrix = &operand->matrix;
        const bool is_plain = matrix->pitch == g->keys.k * type_bytes(matrix->type) &&
                              (operand->kind == OPERAND_B || g->keys.sparsity == DENSE);
        if (matrix_buffer(matrix, file) != buffer || is_plain)
            continue;
        if (operand->kind == OPERAND_METADATA)
            fill_metadata(g, matrix, contents);
        else
            fill_operand(g, operand, &g_array_index(file->buffers, Buffer, buffer), contents);
        return true;
    }
    return false;
}

/* Tensor cores truncate as they add, so errors pile up with k; for e4m3, Hopper keeps only some 13 bits. */
static double summing_error(const Gemm *g)
{
    switch (g->keys.type) {
    case TYPE_s8: return 0;
    case TYPE_e4m3: return 0x1p-9 + g->keys.k * 0x1p-17;
    default: return 0x1p-18 + g->keys.k * 0x1p-24;
    }
}

static Expected expected_element(const Gemm *g, const LaunchFile *file, uint32_t row, uint32_t column)
{
    const uint32_t a = matrix_buffer(&g->operands[OPERAND_A].matrix, file);
    const uint32_t b = matrix_buffer(&g->operands[OPERAND_B].matrix, file), k = g->keys.k;
    double sum = 0, squares = 0;
    for (uint32_t i = 0; i < k; i++) {
        if (g->keys.sparsity == SPARSE && !is_kept(g, row, i))
            continue;
        const double product = initial_element(file, a, (uint64_t)row * k + i) *
                               initial_element(file, b, (uint64_t)column * k + i);
        sum += product;
        squares += product * product;
    }
    const double tolerance = summing_error(g) * (sqrt(squares) + fabs(sum));
    if (g->keys.epilogue == EPILOGUE_PLAIN)
        return (Expected){ sum, tolerance };
    /* tanh.approx is good to 11 bits, and GELU's slope stays under 1.2. */
    const double x = sum + initial_element(file, matrix_buffer(&g->bias, file), column);
    return (Expected){ x / 2 * (1 + tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x))),
                       1.2 * tolerance + 0x1p-11 * fabs(x) };
}

bool gemm_verify(const void *problem, const LaunchFile *file, const uint8_t *const *buffers, GError **error)
{
    enum { SAMPLES = 1024 };
    const Gemm *g = problem;
    const Matrix *c = &g->store.matrix;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const uint32_t row = sample_position(i, 0, g->keys.m), column = sample_position(i, 1, g->keys.n);
        if (!sample_check(c, buffers[matrix_buffer(c, file)], row, column,
                          expected_element(g, file, row, column), error))
            return false;
    }
    return true;
}
