/* Summaries of a few numbers. Each is NAN for none, and may reorder them. */
#pragma once

#include "config/base.h"

double mean_of(const double *values, size_t count);

/* The value that `share` of the others lie below, interpolated between neighbours. */
double quantile_of(double *values, size_t count, double share);
double median_of(double *values, size_t count);

/* (most - least) / median */
double spread_of(double *values, size_t count);
