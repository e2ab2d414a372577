#include "validate/statistics.h"

#include <math.h>
#include <stdlib.h>

double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : NAN;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile_of(double *values, size_t count, double share)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, ascending);
    const double place = share * (double)(count - 1);
    const size_t below = (size_t)place, above = MIN(below + 1, count - 1);
    return values[below] + (values[above] - values[below]) * (place - (double)below);
}

double median_of(double *values, size_t count)
{
    return quantile_of(values, count, 0.5);
}

double spread_of(double *values, size_t count)
{
    const double median = median_of(values, count);
    return count ? (values[count - 1] - values[0]) / median : NAN;
}
