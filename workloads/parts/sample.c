#include "workloads/parts/sample.h"

#include <math.h>

uint32_t matrix_buffer(const Matrix *matrix, const LaunchFile *file)
{
    uint32_t index = 0;
    if (!buffer_find(file->buffers, matrix->name, location_in(WORKLOAD_LAUNCH_FILE, 0), &index, NULL))
        g_assert_not_reached();
    return index;
}

double initial_element(const LaunchFile *file, uint32_t buffer, uint64_t index)
{
    const Buffer *source = &g_array_index(file->buffers, Buffer, buffer);
    const uint32_t width = type_bytes(source->type);
    uint64_t bits = 0;
    buffer_copy_contents(source, index * width, width, (uint8_t *)&bits);
    return type_decode(source->type, bits);
}

uint32_t sample_position(uint32_t index, uint32_t dimension, uint32_t size)
{
    enum { ONE_EDGE_IN = 8 };
    if (index < SAMPLE_CORNERS)
        return index >> dimension & 1 ? size - 1 : 0;
    const uint64_t noise = mix_bits((uint64_t)dimension << 32 | index);
    if (noise % ONE_EDGE_IN == 0)
        return noise & ONE_EDGE_IN ? size - 1 : 0;
    return (uint32_t)(noise >> 32) % size;
}

double type_epsilon(Type type)
{
    return type_is_float(type) ? ldexp(1, -(int)type_info[type].fraction_bits) : 0;
}

bool sample_check(const Matrix *matrix, const uint8_t *contents, uint64_t row, uint32_t column,
                  Expected expected, GError **error)
{
    const uint32_t width = type_bytes(matrix->type);
    uint64_t bits = 0;
    memcpy(&bits, contents + row * matrix->pitch + (uint64_t)column * width, width);
    const double found = type_decode(matrix->type, bits);
    const double smallest = type_is_float(matrix->type) ? type_decode(matrix->type, 1) : 0;
    const double tolerance =
        expected.tolerance + type_epsilon(matrix->type) * fabs(expected.value) + smallest;
    return fabs(found - expected.value) <= tolerance ||
           fail_with(error, ERROR_KERNEL,
                     "wrong result: %s[%" PRIu64 ", %u] is %g, and should be %g within %.2g", matrix->name,
                     row, column, found, expected.value, tolerance);
}
