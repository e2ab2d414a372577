#include "validate/calibrate/survey.h"

#include "config/files.h"
#include "validate/measure/measure.h"
#include "validate/statistics.h"

#include <math.h>

enum { REPEATS = 7, LIMIT_SECONDS = 2 };

char *probe_save(const Probe *probe, const DeviceInfo *device, const char *folder, GError **error)
{
    g_autofree char *ptx = probe_ptx(probe, device);
    g_autofree char *launch = probe_launch(probe, device);
    g_autofree char *ptx_path = g_strdup_printf("%s/%s.ptx", folder, probe->name);
    g_autofree char *launch_path = g_strdup_printf("%s/%s.ini", folder, probe->name);
    const bool saved = file_write_text(ptx_path, ptx, error) && file_write_text(launch_path, launch, error);
    return saved ? g_steal_pointer(&launch_path) : NULL;
}

static void take_reading(Readings *readings, const Probe *probe, const Measurement *run, GPtrArray *warnings)
{
    /* Events see more of a launch's overhead than the profiler, whose meaning the simulator's time has. */
    const bool needs_profiler = probe->kind != READ_CYCLES && probe->kind != READ_BANDWIDTH;
    if (run->status != RUN_OK)
        g_ptr_array_add(warnings, g_strdup_printf("probe %s failed: %s", probe->name, run->message));
    if (run->status != RUN_OK || (needs_profiler && !run->is_profiled))
        return;
    double values[REPEATS];
    for (uint32_t i = 0; i < REPEATS; i++)
        values[i] = probe_reading(probe, &(ProbeRun){ run->read_backs->pdata[i], run->cycles, run->time_us,
                                                      run->sm_active_cycles });
    if (isfinite(mean_of(values, REPEATS)))
        readings_add(readings, probe, median_of(values, REPEATS),
                     needs_profiler ? run->spread : spread_of(values, REPEATS));
    else
        g_ptr_array_add(warnings, g_strdup_printf("probe %s stored no time", probe->name));
}

static Readings *readings_of(const Measurements *all, const GArray *probes, GPtrArray *warnings)
{
    Readings *readings = readings_new(&all->device);
    g_autofree double *l2_mhz = g_new(double, probes->len);
    size_t profiled = 0;
    for (uint32_t i = 0; i < probes->len; i++) {
        const Measurement *run = &g_array_index(all->rows, Measurement, i);
        take_reading(readings, &g_array_index(probes, Probe, i), run, warnings);
        if (isfinite(run->l2_mhz))
            l2_mhz[profiled++] = run->l2_mhz;
    }
    readings->l2_mhz = profiled ? median_of(l2_mhz, profiled) : 0;
    if (all->profiler_fault)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s; launch costs and clocks need it", all->profiler_fault));
    return readings;
}

Readings *survey(char *const *worker, const char *folder, GPtrArray *warnings, GError **error)
{
    /* The probes depend on the device, which a job without configs asks for. */
    Job job = { (char *[]){ NULL }, .read_back = PROBE_OUTPUT, .repeats = REPEATS,
                .limit_seconds = LIMIT_SECONDS };
    g_autoptr(Measurements) none = measure(&job, &(MeasureOptions){ worker, .depth = DEPTH_EVENTS }, error);
    if (!none)
        return NULL;
    g_autoptr(GArray) probes = probes_for(&none->device);
    g_auto(GStrv) paths = g_new0(char *, probes->len + 1);
    for (uint32_t i = 0; i < probes->len; i++) {
        paths[i] = probe_save(&g_array_index(probes, Probe, i), &none->device, folder, error);
        if (!paths[i])
            return NULL;
    }
    job.paths = paths;
    g_autoptr(Measurements) all = measure(&job, &(MeasureOptions){ worker, .depth = DEPTH_TIMING }, error);
    return all ? readings_of(all, probes, warnings) : NULL;
}
