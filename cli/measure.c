/* warpsim measure CONFIG... -o FILE.csv */
#include "cli/command.h"

#include "config/files.h"
#include "validate/measure/table.h"
#include "validate/measure/worker.h"

#include <math.h>

enum {
    DEFAULT_REPEATS = 5,
    MOST_REPEATS = 1000,
    DEFAULT_TIMEOUT_SECONDS = 10,
    LONGEST_TIMEOUT_SECONDS = 86400
};

typedef struct {
    char *output;
    int repeats, timeout_seconds;
    gboolean events, counters, is_worker;
} Flags;

typedef struct {
    const char *output;
    const Job *job;
    Depth depth;
} Recording;

/* The file is rewritten for every row, so that an interruption loses nothing. */
static void record(void *context, const Measurements *all, const Measurement *row)
{
    const Recording *recording = context;
    measurements_write(all, recording->job, recording->depth, recording->output, NULL);
    if (!row->is_profiled)
        fprintf(stderr, "[%u/%u] %s: %s\n", all->rows->len, g_strv_length(recording->job->paths), row->path,
                row->message ? row->message : "ran");
}

static json_t *row_json(const Measurement *row)
{
    g_autofree char *name = case_name(row->path);
    return json_pack("{so ss so? so? so? sb}", "case", text_json(name), "status",
                     run_status_names[row->status], "cycles", json_real(row->cycles), "time_us",
                     json_real(row->time_us), "spread", json_real(row->spread), "verified", row->is_verified);
}

static void print_row(const Measurement *row)
{
    g_autofree char *name = case_name(row->path);
    g_autofree char *cycles = row->is_profiled ? g_strdup_printf("%.0f", row->cycles) : g_strdup("(events)");
    if (row->status == RUN_OK)
        printf("%10s %10.2f %6.1f%%  %-9s  %s\n", cycles, row->time_us, 100 * row->spread,
               row->is_verified ? "right" : "unchecked", name);
    else
        printf("%10s %10s %7s  %-9s  %s\n", "", "", "", run_status_names[row->status], name);
}

static void report(const Measurements *all, bool as_json)
{
    if (all->profiler_fault)
        print_warning("%s\nRows without cycles are timed by events.", all->profiler_fault);
    if (as_json) {
        json_t *rows = json_array();
        FOR_EACH_ITEM (const Measurement, row, all->rows)
            json_array_append_new(rows, row_json(row));
        print_json(
            json_pack("{ss ss so}", "device", all->device.name, "driver", all->device.driver, "cases", rows));
        return;
    }
    printf("%s, %s\n%10s %10s %7s  %-9s  %s\n", all->device.name, all->device.driver, "cycles", "time_us",
           "spread", "result", "case");
    FOR_EACH_ITEM (const Measurement, row, all->rows)
        print_row(row);
}

/* A kernel at fault outranks a launch that was refused. */
static bool all_succeeded(const Measurements *all, GError **error)
{
    const Measurement *worst = NULL;
    FOR_EACH_ITEM (const Measurement, row, all->rows)
        if (row->status != RUN_OK && (!worst || (worst->status == RUN_REFUSED && row->status != RUN_REFUSED)))
            worst = row;
    if (worst && worst->status == RUN_REFUSED)
        return fail_with(error, ERROR_INPUT, "%s", worst->message);
    return !worst || fail_with(error, ERROR_KERNEL, "%s: %s", worst->path, worst->message);
}

static bool check_input(const Invocation *invocation, const Flags *flags, GError **error)
{
    if (!output_is_named(flags->output, "rows", "FILE.csv", error))
        return false;
    if (flags->repeats < 1 || flags->repeats > MOST_REPEATS)
        return fail_with(error, ERROR_INPUT, "--repeats cannot be %d; give 1 to %d", flags->repeats,
                         MOST_REPEATS);
    if (flags->timeout_seconds < 1 || flags->timeout_seconds > LONGEST_TIMEOUT_SECONDS)
        return fail_with(error, ERROR_INPUT, "--timeout cannot be %d; give 1 to %d", flags->timeout_seconds,
                         LONGEST_TIMEOUT_SECONDS);
    if (flags->events && flags->counters)
        return fail_with(error, ERROR_INPUT, "--events rules out --counters; drop one");
    for (char **path = invocation->words; *path; path++) {
        if (!output_spares_input(flags->output, *path, error))
            return false;
        g_autoptr(Scenario) scenario = invocation_load(invocation, *path, error);
        if (!scenario)
            return false;
    }
    return true;
}

static bool measure_configs(const Invocation *invocation, const Flags *flags, GError **error)
{
    const Job job = { invocation->words, invocation->gpu, invocation->settings,
                      .repeats = (uint32_t)flags->repeats,
                      .limit_seconds = (uint32_t)flags->timeout_seconds };
    const Depth depth = flags->events ? DEPTH_EVENTS : flags->counters ? DEPTH_COUNTERS : DEPTH_TIMING;
    g_auto(GStrv) worker = worker_command();
    Recording recording = { flags->output, &job, depth };
    g_autoptr(Measurements) all =
        measure(&job, &(MeasureOptions){ worker, depth, record, &recording }, error);
    if (!all)
        return false;
    report(all, invocation->json);
    return measurements_write(all, &job, depth, flags->output, error) && all_succeeded(all, error);
}

bool command_measure(Invocation *invocation, GError **error)
{
    Flags flags = { .repeats = DEFAULT_REPEATS, .timeout_seconds = DEFAULT_TIMEOUT_SECONDS };
    const GOptionEntry options[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output, "Where the rows go", "FILE.csv" },
        { "repeats", 0, 0, G_OPTION_ARG_INT, &flags.repeats, "Runs of each config (default: 5)", "N" },
        { "timeout", 0, 0, G_OPTION_ARG_INT, &flags.timeout_seconds,
          "When a kernel counts as hung (default: 10)", "SECONDS" },
        { "counters", 0, 0, G_OPTION_ARG_NONE, &flags.counters,
          "Also read stalls, utilization, instructions and traffic", NULL },
        { "events", 0, 0, G_OPTION_ARG_NONE, &flags.events, "Time by events alone, without Nsight Compute",
          NULL },
        { "worker", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &flags.is_worker, NULL, NULL },
        { 0 },
    };
    const bool done = invocation_parse(invocation, options, 1, UINT32_MAX, error) &&
                      (flags.is_worker ? worker_serve(invocation->words[0], stdout, error)
                                       : check_input(invocation, &flags, error) &&
                                             measure_configs(invocation, &flags, error));
    options_free(options);
    return done;
}
