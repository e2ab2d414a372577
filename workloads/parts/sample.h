/* What every check of a result needs: its inputs as numbers, a sample of its outputs, and the verdict. */
#pragma once

#include "workloads/parts/kernel.h"

/* The launch file's buffer that holds a matrix. */
uint32_t matrix_buffer(const Matrix *matrix, const LaunchFile *file);

/* Element `index` of a buffer before the run. A random buffer has one for any index. */
double initial_element(const LaunchFile *file, uint32_t buffer, uint64_t index);

enum { SAMPLE_CORNERS = 4 };

/* The sample's `index`th position along a dimension of `size`. The first few are the corners; later ones lie
 * anywhere, and now and then on an edge. */
uint32_t sample_position(uint32_t index, uint32_t dimension, uint32_t size);

typedef struct {
    double value, tolerance;
} Expected;

/* Fails with ERROR_KERNEL unless the element is as expected, but for the rounding to its type.
 * Rows are counted through all layers. */
bool sample_check(const Matrix *matrix, const uint8_t *contents, uint64_t row, uint32_t column,
                  Expected expected, GError **error);

/* The relative gap between neighbouring numbers of a float type; 0 for integers. */
double type_epsilon(Type type);
