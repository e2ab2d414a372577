#include "validate/accuracy/cases.h"

#include "config/parallel.h"
#include "sim/sound.h"
#include "validate/csv.h"
#include "validate/measure/table.h"

#include <math.h>

static void case_clear(Case *one)
{
    g_free(one->name);
    g_free(one->family);
    g_free(one->config);
    g_free(one->gpu);
    g_strfreev(one->settings);
    g_clear_error(&one->failure);
}

static bool read_figure(const Csv *csv, const CsvRow *row, const char *column, double *value, GError **error)
{
    const char *text = csv_cell(csv, row, column);
    *value = NAN;
    return !*text || (parse_real_number(text, value) && *value > 0) ||
           fail_at(error, row->at, "%s cannot be '%s'; give a positive number", column, text);
}

/* For a column that only feeds a warning, and so is never a reason to refuse a file. */
static double read_count(const Csv *csv, const CsvRow *row, const char *column)
{
    double count = NAN;
    return read_figure(csv, row, column, &count, NULL) ? count : NAN;
}

static char *path_beside(const char *file, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(file);
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

/* A GPU is a file beside the measurements, or else a name. */
static char *gpu_of(const Csv *csv, const CsvRow *row)
{
    const char *cell = csv_cell(csv, row, "gpu");
    g_autofree char *path = path_beside(row->at.file, cell);
    return !*cell ? NULL : g_strdup(g_file_test(path, G_FILE_TEST_IS_REGULAR) ? path : cell);
}

static bool read_case(Case *one, const Csv *csv, const CsvRow *row, const char *launch_folder, GError **error)
{
    const char *name = csv_cell(csv, row, "case");
    *one = (Case){
        .name = g_strdup(name),
        .family = g_strdup(csv_cell(csv, row, "family")),
        .config = launch_folder ? g_strdup_printf("%s/%s.ini", launch_folder, name)
                                : path_beside(row->at.file, csv_cell(csv, row, "config")),
        .gpu = gpu_of(csv, row),
        .settings = g_strsplit(csv_cell(csv, row, "settings"), SETTING_SEPARATOR, -1),
        .simulated = { NAN, NAN },
        .on_gpu = { read_count(csv, row, "registers"), read_count(csv, row, "blocks_per_sm") },
        .in_config = { NAN, NAN },
    };
    if (!read_figure(csv, row, "cycles", &one->measured.cycles, error) ||
        !read_figure(csv, row, "time_us", &one->measured.time_us, error))
        return false;
    return !isnan(one->measured.time_us) || fail_at(error, row->at, "this row has no time_us; give one");
}

static bool has_columns(const Csv *csv, const char *path, const char *launch_folder, GError **error)
{
    if (!csv_has_column(csv, "case") || !csv_has_column(csv, "time_us"))
        return fail_at(error, location_in(path, 1),
                       "the columns `case` and `time_us` are needed; give a file from `warpsim measure`");
    return launch_folder || csv_has_column(csv, "config") ||
           fail_at(error, location_in(path, 1),
                   "there is no column `config`; name the folder that holds each CASE.ini with --launches");
}

GArray *cases_read(const char *path, const char *launch_folder, uint32_t *skipped, GError **error)
{
    g_autoptr(Csv) csv = csv_read(path, error);
    if (!csv || !has_columns(csv, path, launch_folder, error))
        return NULL;
    g_autoptr(GArray) cases = g_array_new(false, true, sizeof(Case));
    g_array_set_clear_func(cases, (GDestroyNotify)case_clear);
    FOR_EACH_ITEM (const CsvRow, row, csv->rows) {
        const char *status = csv_cell(csv, row, "status");
        if (*status && g_ascii_strcasecmp(status, run_status_names[RUN_OK]) != 0)
            continue;
        g_array_set_size(cases, cases->len + 1);
        if (!read_case(&g_array_index(cases, Case, cases->len - 1), csv, row, launch_folder, error))
            return NULL;
    }
    *skipped = csv->rows->len - cases->len;
    if (cases->len)
        return g_steal_pointer(&cases);
    error_set_at(error, location_in(path, 0), "no row holds a measurement; give a file with some");
    return NULL;
}

static bool simulate_case(Case *one, const Overrides *extra, GError **error)
{
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    for (char **setting = one->settings; *setting; setting++)
        g_ptr_array_add(settings, *setting);
    for (const char *const *setting = extra->settings; setting && *setting; setting++)
        g_ptr_array_add(settings, (char *)*setting);
    g_ptr_array_add(settings, NULL);
    const Overrides overrides = { extra->gpu ? extra->gpu : one->gpu, (const char *const *)settings->pdata };
    g_autoptr(Scenario) scenario = scenario_load(one->config, &overrides, error);
    g_autoptr(Result) result =
        scenario ? simulate_sound(&scenario->gpu, scenario->launch_file, NULL, error) : NULL;
    if (!result)
        return false;
    one->simulated = (Timing){ (double)result->cycles, result->time_us };
    /* Of several launches, a row describes the first and a result the longest. */
    if (scenario->launch_file->launches->len == 1)
        one->in_config = (Assembly){ result->registers, result->blocks_per_sm };
    return true;
}

typedef struct {
    GPtrArray *order; /* of Case */
    const CaseOptions *options;
    GMutex lock;
    uint32_t done;
} Batch;

static void work_on(void *context, size_t index)
{
    Batch *batch = context;
    Case *one = batch->order->pdata[index];
    simulate_case(one, &batch->options->overrides, &one->failure);
    g_mutex_lock(&batch->lock);
    if (batch->options->on_done)
        batch->options->on_done(batch->options->context, ++batch->done, batch->order->len);
    g_mutex_unlock(&batch->lock);
}

static int longest_first(const void *a, const void *b)
{
    const double first = (*(Case *const *)a)->measured.time_us,
                 second = (*(Case *const *)b)->measured.time_us;
    return (first < second) - (first > second);
}

/* The longest start first, so that no core is left with one of them at the end. */
void cases_simulate(GArray *cases, const CaseOptions *options)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    FOR_EACH_ITEM (Case, one, cases)
        g_ptr_array_add(order, one);
    g_ptr_array_sort(order, longest_first);
    Batch batch = { .order = order, .options = options };
    g_mutex_init(&batch.lock);
    parallel_for(order->len, options->threads, work_on, &batch);
    g_mutex_clear(&batch.lock);
}

bool case_was_assembled_otherwise(const Case *measured_case)
{
    const Assembly real = measured_case->on_gpu, simulated = measured_case->in_config;
    return islessgreater(real.registers, simulated.registers) &&
           islessgreater(real.blocks_per_sm, simulated.blocks_per_sm);
}

Timing case_error(const Case *measured_case)
{
    return (Timing){ measured_case->simulated.cycles / measured_case->measured.cycles - 1,
                     measured_case->simulated.time_us / measured_case->measured.time_us - 1 };
}
