#include "workloads/attention/reference.h"

#include "workloads/parts/sample.h"

#include <math.h>

static double *read_head(const Attention *a, const Stream *stream, const LaunchFile *file, uint32_t head)
{
    const uint64_t count = (uint64_t)a->keys.length * a->keys.head_dim;
    const uint32_t buffer = matrix_buffer(&stream->matrix, file);
    double *elements = g_new0(double, count);
    for (uint64_t i = 0; i < count; i++)
        elements[i] = initial_element(file, buffer, head * count + i);
    return elements;
}

/* Inputs lie within -1..1, so no score is large enough for exp to overflow. */
static double *weights_of(const double *query, const double *keys, uint32_t count, uint32_t dim)
{
    double *weights = g_new(double, count), sum = 0;
    for (uint32_t key = 0; key < count; key++) {
        double score = 0;
        for (uint32_t i = 0; i < dim; i++)
            score += query[i] * keys[(size_t)key * dim + i];
        weights[key] = exp(score / sqrt(dim));
        sum += weights[key];
    }
    for (uint32_t key = 0; key < count; key++)
        weights[key] /= sum;
    return weights;
}

/* The kernel rounds each weight to the inputs' type. Those errors are independent, and add as squares. */
static Expected weighted_sum(const Attention *a, const double *weights, const double *column, uint32_t count)
{
    double sum = 0, squares = 0;
    for (uint32_t key = 0; key < count; key++) {
        const double term = weights[key] * column[(size_t)key * a->keys.head_dim];
        sum += term;
        squares += term * term;
    }
    return (Expected){ sum, 2 * type_epsilon(a->keys.type) * sqrt(squares) };
}

static bool verify_head(const Attention *a, const LaunchFile *file, const uint8_t *output, uint32_t sample,
                        GError **error)
{
    enum { QUERIES = 32 };
    const uint32_t length = a->keys.length, dim = a->keys.head_dim;
    const uint32_t head = sample_position(sample, 0, a->q.matrix.layers);
    g_autofree double *q = read_head(a, &a->q, file, head);
    g_autofree double *k = read_head(a, &a->k, file, head);
    g_autofree double *v = read_head(a, &a->v, file, head);
    for (uint32_t i = 0; i < QUERIES; i++) {
        const uint32_t query = sample_position(i < 2 ? i : sample * QUERIES + SAMPLE_CORNERS + i, 0, length);
        const uint32_t visible = a->keys.causal ? query + 1 : length;
        g_autofree double *weights = weights_of(q + (size_t)query * dim, k, visible, dim);
        for (uint32_t column = 0; column < dim; column++)
            if (!sample_check(&a->store.matrix, output, (uint64_t)head * length + query, column,
                              weighted_sum(a, weights, v + column, visible), error))
                return false;
    }
    return true;
}

bool attention_verify(const void *problem, const LaunchFile *file, const uint8_t *const *buffers,
                      GError **error)
{
    static const uint32_t first_last_and_other[] = { 0, 1, SAMPLE_CORNERS };
    const Attention *a = problem;
    for (size_t i = 0; i < G_N_ELEMENTS(first_last_and_other); i++)
        if (!verify_head(a, file, buffers[matrix_buffer(&a->store.matrix, file)], first_last_and_other[i],
                         error))
            return false;
    return true;
}
