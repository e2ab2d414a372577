/* Predicted against measured, on logarithmic axes, above each point's error. */
#pragma once

#include "config/error.h"

typedef struct {
    const char *name;
    const char *group; /* points of a group share a mark and a line of the legend */
    double measured, predicted;
} ParityPoint;

typedef struct {
    const char *title;
    const char *quantity; /* "cycles" */
    const ParityPoint *points;
    size_t count; /* at least one; every value is positive */
} ParityPlot;

bool parity_plot_draw(const ParityPlot *plot, const char *picture_path, GError **error);
