#include "validate/measure/measure.h"

#include "validate/measure/child.h"
#include "validate/measure/ncu.h"

#include <glib/gstdio.h>
#include <signal.h>

enum {
    PROFILED_BATCH = 64, /* configs in one run of ncu, which takes seconds to start and reports at its end */
    REPLAY_ALLOWANCE = 30, /* a limit is this much longer under ncu, which may run a kernel many times */
};

void measurements_free(Measurements *measurements)
{
    if (!measurements)
        return;
    g_array_unref(measurements->rows);
    g_free(measurements->profiler_fault);
    g_free(measurements);
}

static void announce(const Measurements *all, const Measurement *row, const MeasureOptions *options)
{
    if (options->on_row)
        options->on_row(options->context, all, row);
}

static void explain_silence(Measurement *row, int signal, const Job *job)
{
    row->status = signal == SIGALRM ? RUN_HANG : RUN_FAULT;
    row->message = signal == SIGALRM
                       ? g_strdup_printf("the kernel still ran after %u s; if it is sound, raise --timeout",
                                         job->limit_seconds)
                       : g_strdup_printf("the process that ran the kernel ended early (signal %d)", signal);
}

/* Adds rows, at least one if any is left, until the job is done or its worker is lost. */
static bool run_worker(Measurements *all, const Job *job, const MeasureOptions *options, GError **error)
{
    Job rest = *job;
    rest.paths += all->rows->len;
    Child child;
    if (!child_start(&child, options->worker, &rest, error))
        return false;
    all->device = child.device;
    for (char **path = rest.paths; *path; path++) {
        Measurement row;
        measurement_init(&row, *path);
        if (!child_next(&child, &row))
            explain_silence(&row, child_finish(&child), job);
        g_array_append_val(all->rows, row);
        announce(all, &row, options);
        if (row.status == RUN_FAULT || row.status == RUN_HANG)
            break;
    }
    child_finish(&child);
    return true;
}

typedef struct {
    const char *ncu;
    Profile profile;
    Job job;
    const MeasureOptions *options;
} Profiling;

/* Runs a worker under ncu, and counts the configs that it got through. */
static Csv *run_profiler(const Profiling *profiling, const DeviceInfo *device, Measurement *const *batch,
                         uint32_t *count, GError **error)
{
    g_autofree char *report_path = temporary_file(error);
    if (!report_path)
        return NULL;
    g_auto(GStrv) command = ncu_command(profiling->ncu, profiling->profile, device->compute_capability,
                                        report_path, profiling->options->worker);
    const char *paths[PROFILED_BATCH + 1] = { 0 };
    for (uint32_t i = 0; i < *count; i++)
        paths[i] = batch[i]->path;
    Job job = profiling->job;
    job.paths = (char **)paths;
    Child child;
    uint32_t done = 0;
    for (bool goes_on = child_start(&child, command, &job, NULL); goes_on && done < *count; done += goes_on) {
        Measurement reply;
        measurement_init(&reply, paths[done]);
        goes_on = child_next(&child, &reply) && reply.status == RUN_OK;
        if (goes_on && profiling->profile == PROFILE_TIMING) {
            g_ptr_array_unref(batch[done]->read_backs);
            batch[done]->read_backs = g_ptr_array_ref(reply.read_backs);
        }
        measurement_clear(&reply);
    }
    child_finish(&child);
    *count = done;
    Csv *report = ncu_read_report(report_path, error);
    g_remove(report_path);
    return report;
}

/* Gives how many configs of the batch are dealt with: 0 if the profiler does not work at all. */
static uint32_t profile_batch(Measurements *all, const Profiling *profiling, Measurement *const *batch,
                              uint32_t size, GError **error)
{
    uint32_t ran = size, taken = 0;
    g_autoptr(Csv) report = run_profiler(profiling, &all->device, batch, &ran, error);
    if (!report)
        return 0;
    const uint32_t repeats = profiling->job.repeats;
    for (uint32_t first = 0;
         taken < ran && ncu_take(batch[taken], profiling->profile, report, first, repeats);
         first += repeats * batch[taken++]->launches)
        announce(all, batch[taken], profiling->options);
    if (taken < size && !all->profiler_fault)
        all->profiler_fault = g_strdup_printf("ncu read no counters for %s", batch[taken]->path);
    return MIN(taken + 1, size);
}

static bool profile_rows(Measurements *all, const Job *job, const MeasureOptions *options, Profile profile,
                         GError **error)
{
    g_autofree char *ncu = ncu_find();
    if (!ncu)
        return fail_with(error, ERROR_MISSING, "ncu (Nsight Compute) is not on the PATH");
    Profiling profiling = { ncu, profile, *job, options };
    profiling.job.is_profiled = true;
    profiling.job.repeats = profile == PROFILE_TIMING ? job->repeats : 1;
    profiling.job.limit_seconds *= REPLAY_ALLOWANCE;
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    FOR_EACH_ITEM (Measurement, row, all->rows)
        if (row->status == RUN_OK)
            g_ptr_array_add(sound, row);
    for (uint32_t next = 0; next < sound->len;) {
        const uint32_t done = profile_batch(all, &profiling, (Measurement **)sound->pdata + next,
                                            MIN(sound->len - next, PROFILED_BATCH), error);
        if (done == 0)
            return false;
        next += done;
    }
    return true;
}

Measurements *measure(const Job *job, const MeasureOptions *options, GError **error)
{
    g_autoptr(Measurements) all = g_new0(Measurements, 1);
    all->rows = g_array_new(false, false, sizeof(Measurement));
    g_array_set_clear_func(all->rows, (GDestroyNotify)measurement_clear);
    do {
        if (!run_worker(all, job, options, error))
            return NULL;
    } while (job->paths[all->rows->len]);

    g_autoptr(GError) fault = NULL;
    if (options->depth >= DEPTH_TIMING && profile_rows(all, job, options, PROFILE_TIMING, &fault) &&
        options->depth >= DEPTH_COUNTERS)
        profile_rows(all, job, options, PROFILE_COUNTERS, &fault);
    if (fault && !all->profiler_fault)
        all->profiler_fault = g_strdup(fault->message);
    return g_steal_pointer(&all);
}
