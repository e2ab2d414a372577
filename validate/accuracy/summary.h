/* The error over many cases. */
#pragma once

#include "validate/accuracy/cases.h"

/* Of absolute errors, but for the bias; NAN where no case has the figure. */
typedef struct {
    double mean, ninetieth, worst;
    double bias; /* the mean with signs: positive if the simulator is slow */
} ErrorSummary;

typedef struct {
    uint32_t simulated, failed;
    ErrorSummary cycles, time;
} Summary;

/* Null stands for every family. */
Summary summarize(const GArray *cases, const char *family);

/* The families' names, borrowed and sorted; none if the file gives none. */
GPtrArray *families_of(const GArray *cases);

/* Plots cycles, or time if some case has no cycles. */
bool plot_cases(const GArray *cases, const char *title, const char *picture_path, GError **error);
