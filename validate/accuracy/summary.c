#include "validate/accuracy/summary.h"

#include "plots/parity.h"
#include "validate/statistics.h"

#include <math.h>

static void append_if_known(GArray *errors, double error)
{
    if (!isnan(error))
        g_array_append_val(errors, error);
}

static ErrorSummary summarize_errors(GArray *errors)
{
    double *values = (double *)(void *)errors->data;
    const double bias = mean_of(values, errors->len);
    FOR_EACH_ITEM (double, error, errors)
        *error = fabs(*error);
    const double mean = mean_of(values, errors->len);
    return (ErrorSummary){ mean, quantile_of(values, errors->len, 0.9), quantile_of(values, errors->len, 1),
                           bias };
}

Summary summarize(const GArray *cases, const char *family)
{
    g_autoptr(GArray) cycles = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(double));
    uint32_t failed = 0;
    FOR_EACH_ITEM (const Case, one, cases) {
        if (family && !g_str_equal(one->family, family))
            continue;
        failed += one->failure != NULL;
        append_if_known(cycles, case_error(one).cycles);
        append_if_known(times, case_error(one).time_us);
    }
    return (Summary){ times->len, failed, summarize_errors(cycles), summarize_errors(times) };
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *families_of(const GArray *cases)
{
    GPtrArray *families = g_ptr_array_new();
    FOR_EACH_ITEM (const Case, one, cases)
        if (*one->family && !g_ptr_array_find_with_equal_func(families, one->family, g_str_equal, NULL))
            g_ptr_array_add(families, one->family);
    g_ptr_array_sort(families, by_name);
    return families;
}

static int by_group(const void *a, const void *b)
{
    return strcmp(((const ParityPoint *)a)->group, ((const ParityPoint *)b)->group);
}

bool plot_cases(const GArray *cases, const char *title, const char *picture_path, GError **error)
{
    bool has_cycles = true;
    FOR_EACH_ITEM (const Case, one, cases)
        has_cycles &= !isnan(one->measured.cycles);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(ParityPoint));
    FOR_EACH_ITEM (const Case, one, cases) {
        const ParityPoint point = { one->name, one->family,
                                    has_cycles ? one->measured.cycles : one->measured.time_us,
                                    has_cycles ? one->simulated.cycles : one->simulated.time_us };
        if (!one->failure)
            g_array_append_val(points, point);
    }
    g_array_sort(points, by_group);
    const Summary summary = summarize(cases, NULL);
    g_autofree char *heading =
        g_strdup_printf("%s: mean error %.1f%% over %u kernels", title,
                        100 * (has_cycles ? summary.cycles : summary.time).mean, points->len);
    const ParityPlot plot = { heading, has_cycles ? "cycles" : "microseconds", (void *)points->data,
                              points->len };
    return points->len == 0 || parity_plot_draw(&plot, picture_path, error);
}
