/* warpsim calibrate -o FILE.ini */
#include "cli/command.h"

#include "config/files.h"
#include "config/folders.h"
#include "validate/calibrate/derive.h"
#include "validate/calibrate/survey.h"
#include "validate/measure/worker.h"

#include <math.h>

typedef struct {
    char *output, *readings, *probes;
} Flags;

static bool save_readings(const Readings *readings, const char *output, GError **error)
{
    g_autofree char *path = path_with_suffix(output, ".ini", "-readings.ini");
    if (!readings_write(readings, path, error))
        return false;
    fprintf(stderr, "Saved the readings in %s\n", path);
    return true;
}

static Readings *take_readings(const char *output, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("warpsim-XXXXXX", error);
    if (!folder)
        return NULL;
    g_auto(GStrv) worker = worker_command();
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Readings) readings = survey(worker, folder, warnings, error);
    folder_remove(folder);
    print_warnings(warnings);
    return readings && save_readings(readings, output, error) ? g_steal_pointer(&readings) : NULL;
}

static bool save_probes(const DeviceInfo *device, const char *folder, GError **error)
{
    g_autoptr(GArray) probes = probes_for(device);
    FOR_EACH_ITEM (const Probe, probe, probes) {
        g_autofree char *path = probe_save(probe, device, folder, error);
        if (!path)
            return false;
    }
    return true;
}

/* What no probe measures comes from --gpu, or else from the built-in GPU that matches the device. */
static bool load_base(Gpu *gpu, const Invocation *invocation, const DeviceInfo *device, GError **error)
{
    const char *match = device ? device_builtin_gpu(device) : NULL;
    Overrides overrides = invocation_overrides(invocation);
    overrides.gpu = overrides.gpu ? overrides.gpu : match;
    if (!gpu_from_overrides(gpu, &overrides, error))
        return false;
    if (device && !match) {
        print_warning("no built-in GPU is a %s; what is not probed comes from %s", device->name, gpu->name);
        gpu_retitle(gpu, device->name);
        gpu->name = gpu->title;
    }
    return true;
}

/* "section.key = value" if the probe's parameter was derived from it. */
static char *derived_from(const Probe *probe, const Gpu *gpu)
{
    const size_t parameter = parameter_fitted_by(probe);
    if (parameter == PARAMETER_COUNT || !g_str_has_suffix(gpu->sources[parameter], probe->name))
        return g_strdup("");
    g_autofree char *value = field_format(&gpu_parameters[parameter].field, gpu);
    return g_strdup_printf("%s = %s", probe->fits, value);
}

static void print_checks(const GArray *checks, const Gpu *gpu)
{
    uint32_t read = 0, close = 0;
    printf("%-30s %10s %10s %-10s %8s\n", "probe", "measured", "simulated", "", "error");
    FOR_EACH_ITEM (const ProbeCheck, check, checks) {
        const double error = probe_check_error(check);
        g_autofree char *derived = derived_from(&check->probe, gpu);
        read += isnan(check->measured) ? 0 : 1;
        close += fabs(error) <= PROBE_TOLERANCE;
        if (isnan(error))
            printf("%-30s %s\n", check->probe.name, check->refusal ? check->refusal : "no reading");
        else
            printf("%-30s %10.2f %10.2f %-10s %+7.1f%% %c %s\n", check->probe.name, check->measured,
                   check->simulated, probe_unit(&check->probe), 100 * error,
                   fabs(error) <= PROBE_TOLERANCE ? ' ' : '!', derived);
    }
    printf("\n%u of %u probes simulate within %.0f%% of their readings.\n", close, read,
           100 * PROBE_TOLERANCE);
}

static json_t *checks_json(const GArray *checks, const DeviceInfo *device)
{
    json_t *probes = json_array();
    FOR_EACH_ITEM (const ProbeCheck, check, checks)
        json_array_append_new(probes,
                              json_pack("{ss ss so? so? so? ss?}", "probe", check->probe.name, "unit",
                                        probe_unit(&check->probe), "measured", json_real(check->measured),
                                        "simulated", json_real(check->simulated), "error",
                                        json_real(probe_check_error(check)), "fits", check->probe.fits));
    return json_pack("{so so}", "device", text_json(device->name), "probes", probes);
}

static bool calibrate(const Invocation *invocation, const Flags *flags, GError **error)
{
    Gpu gpu;
    if (!output_is_named(flags->output, "description", "FILE.ini", error) ||
        (flags->readings && !output_spares_input(flags->output, flags->readings, error)))
        return false;
    if (!load_base(&gpu, invocation, NULL, error)) /* a slip in --gpu or --set is better known early */
        return false;
    g_autoptr(Readings) readings =
        flags->readings ? readings_read(flags->readings, error) : take_readings(flags->output, error);
    if (!readings || !load_base(&gpu, invocation, &readings->device, error) ||
        (flags->probes && !save_probes(&readings->device, flags->probes, error)))
        return false;
    fprintf(stderr, "Fitting the parameters to %u readings of the %s\n", readings->readings->len,
            readings->device.name);
    derive_gpu(&gpu, readings);
    g_autoptr(GArray) checks = check_probes(&gpu, readings);
    if (invocation->json)
        print_json(checks_json(checks, &readings->device));
    else
        print_checks(checks, &gpu);
    g_autofree char *text = gpu_format(&gpu);
    return file_write_text(flags->output, text, error);
}

bool command_calibrate(Invocation *invocation, GError **error)
{
    Flags flags = { 0 };
    const GOptionEntry options[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &flags.output,
          "Where the description goes; the readings go to FILE-readings.ini", "FILE.ini" },
        { "readings", 0, 0, G_OPTION_ARG_FILENAME, &flags.readings, "Use saved readings, and no GPU",
          "FILE" },
        { "probes", 0, 0, G_OPTION_ARG_FILENAME, &flags.probes, "Also write the probes as launch files",
          "DIR" },
        { 0 },
    };
    const bool done =
        invocation_parse(invocation, options, 0, 0, error) && calibrate(invocation, &flags, error);
    options_free(options);
    return done;
}
