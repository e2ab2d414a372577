/* Online softmax. A thread has parts of two rows, and keeps for each the largest score so far and its own
 * part of the sum of the weights. The four lanes of a quad hold a row between them. */
#include "workloads/attention/parts.h"

#include <math.h>

enum { ROWS = 2 };

static uint32_t score_count(const Attention *a)
{
    return a->keys.tile_n / BLOCK_COLUMNS * BLOCK_REGISTERS;
}

static uint32_t row_of(uint32_t accumulator)
{
    return accumulator / 2 % ROWS;
}

/* Folds 1 / sqrt(head_dim) and the change of base into one factor. */
static const char *log2_scale(Ptx *p, const Attention *a)
{
    return ptx_float(p, 1 / (G_LN2 * sqrt(a->keys.head_dim)));
}

static void reduce_over_quad(Ptx *p, const char *operation, const char *name)
{
    for (uint32_t distance = 1; distance < 4; distance *= 2) {
        for (uint32_t row = 0; row < ROWS; row++)
            ptx(p, "shfl.sync.bfly.b32 $t%u, $%s%u, %u, 31, 0xffffffff", row, name, row, distance);
        for (uint32_t row = 0; row < ROWS; row++)
            ptx(p, "%s.f32 $%s%u, $%s%u, $t%u", operation, name, row, name, row, row);
    }
}

void softmax_start(Ptx *p, const Attention *a)
{
    /* Finite, so that a row whose first tile is all masked makes zeros rather than NaNs. */
    const double lowest_score = -1e30;
    for (uint32_t row = 0; row < ROWS; row++) {
        ptx(p, "mov.f32 $max%u, %s", row, ptx_float(p, lowest_score));
        ptx(p, "mov.b32 $sum%u, 0", row);
    }
    for (uint32_t i = 0; i < accumulator_count(&a->store.acc); i++)
        ptx(p, "mov.b32 $acc%u, 0", i);
}

void softmax_mask(Ptx *p, const Attention *a)
{
    ptx_comment(p, "Mask");
    ptx_divide(p, "$quad", "$in_quad", "$lane", 4);
    ptx(p, "mad.lo.u32 $t0, $in_quad, 2, $key");
    ptx(p, "add.u32 $t1, $out_row, $quad");
    for (uint32_t row = 0; row < ROWS; row++) {
        if (a->keys.causal)
            ptx(p, "add.u32 $t2, $t1, %u", 1 + row * BLOCK_ROWS / 2);
        ptx(p, "sub.s32 $visible%u, %s, $t0", row,
            a->keys.causal ? "$t2" : ptx_text(p, "%u", a->keys.length));
    }
    for (uint32_t i = 0; i < score_count(a); i++) {
        ptx(p, "setp.gt.s32 $is_visible, $visible%u, %u", row_of(i),
            i / BLOCK_REGISTERS * BLOCK_COLUMNS + i % 2);
        ptx(p, "selp.f32 $score%u, $score%u, %s, $is_visible", i, i, ptx_float(p, -INFINITY));
    }
}

void softmax_exponentiate(Ptx *p, const Attention *a)
{
    const char *scale = log2_scale(p, a);
    ptx_comment(p, "Softmax: the new maximum, what it does to the old weights, and the new weights");
    for (uint32_t row = 0; row < ROWS; row++)
        ptx(p, "mov.f32 $old_max%u, $max%u", row, row);
    for (uint32_t i = 0; i < score_count(a); i++)
        ptx(p, "max.f32 $max%u, $max%u, $score%u", row_of(i), row_of(i), i);
    reduce_over_quad(p, "max", "max");
    for (uint32_t row = 0; row < ROWS; row++) {
        ptx(p, "sub.f32 $t0, $old_max%u, $max%u", row, row);
        ptx(p, "mul.f32 $t0, $t0, %s", scale);
        ptx(p, "ex2.approx.ftz.f32 $decay%u, $t0", row);
        ptx(p, "mul.f32 $sum%u, $sum%u, $decay%u", row, row, row);
        ptx(p, "neg.f32 $t0, $max%u", row);
        ptx(p, "mul.f32 $shift%u, $t0, %s", row, scale);
    }
    for (uint32_t i = 0; i < score_count(a); i++) {
        ptx(p, "fma.rn.f32 $score%u, $score%u, %s, $shift%u", i, i, scale, row_of(i));
        ptx(p, "ex2.approx.ftz.f32 $score%u, $score%u", i, i);
    }
    for (uint32_t i = 0; i < score_count(a); i++)
        ptx(p, "add.f32 $sum%u, $sum%u, $score%u", row_of(i), row_of(i), i);
}

void softmax_pack_weights(Ptx *p, const Attention *a)
{
    ptx_comment(p, "Two blocks of weights make one fragment of the next GEMM's A");
    for (uint32_t i = 0; i < score_count(a); i += 2)
        ptx(p, "cvt.rn.%sx2.f32 $weight%u, $score%u, $score%u", type_info[a->keys.type].name, i / 2, i + 1,
            i);
}

static void scale_output(Ptx *p, const Attention *a, const char *factor)
{
    for (uint32_t i = 0; i < accumulator_count(&a->store.acc); i++)
        ptx(p, "mul.f32 $acc%u, $acc%u, $%s%u", i, i, factor, row_of(i));
}

void softmax_rescale_output(Ptx *p, const Attention *a)
{
    ptx_comment(p, "Bring O to the new maximum");
    scale_output(p, a, "decay");
}

void softmax_normalize_output(Ptx *p, const Attention *a)
{
    ptx_comment(p, "Divide O by the sum of the weights");
    reduce_over_quad(p, "add", "sum");
    for (uint32_t row = 0; row < ROWS; row++)
        ptx(p, "rcp.approx.ftz.f32 $sum%u, $sum%u", row, row);
    scale_output(p, a, "sum");
}
