/* warpsim gpus [NAME] */
#include "cli/command.h"

static json_t *parameter_json(const Gpu *gpu, size_t index)
{
    const Field *field = &gpu_parameters[index].field;
    g_autofree char *text = field_format(field, gpu);
    json_t *value = field->kind == FIELD_CHOICE ? json_string(text) : json_loads(text, JSON_DECODE_ANY, NULL);
    return json_pack("{so ss ss so}", "value", value, "unit", field->unit, "meaning", field->meaning,
                     "source", text_json(gpu->sources[index]));
}

static json_t *summary_json(const Gpu *gpu)
{
    return json_pack("{so so sb}", "name", text_json(gpu->name), "title", text_json(gpu->title), "calibrated",
                     gpu_is_calibrated(gpu));
}

static json_t *gpu_json(const Gpu *gpu)
{
    json_t *object = summary_json(gpu), *parameters = json_object();
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        g_autofree char *key =
            g_strconcat(gpu_parameters[i].section, ".", gpu_parameters[i].field.name, NULL);
        json_object_set_new(parameters, key, parameter_json(gpu, i));
    }
    json_object_set_new(object, "parameters", parameters);
    return object;
}

static bool load(Gpu *gpu, const Invocation *invocation, const char *name, GError **error)
{
    return gpu_from_overrides(gpu, &(Overrides){ name, invocation_overrides(invocation).settings }, error);
}

static bool describe(const Invocation *invocation, const char *name, GError **error)
{
    Gpu gpu;
    if (!load(&gpu, invocation, name, error))
        return false;
    if (gpu.warning)
        print_warning("%s", gpu.warning);
    if (invocation->json) {
        print_json(gpu_json(&gpu));
    } else {
        g_autofree char *text = gpu_format(&gpu);
        printf("# %s\n%s", gpu_caption(&gpu), text);
    }
    return true;
}

static bool list(const Invocation *invocation, GError **error)
{
    g_auto(GStrv) names = gpu_builtin_names();
    json_auto_t *gpus = json_array();
    for (char **name = names; *name; name++) {
        Gpu gpu;
        if (!load(&gpu, invocation, *name, error))
            return false;
        json_array_append_new(gpus, summary_json(&gpu));
        if (!invocation->json)
            printf("%-8s %-24s sm_%u, %u SMs at %.0f MHz, %u MiB of L2, %.0f GB/s sustained from DRAM%s\n",
                   gpu.name, gpu.title, gpu.chip.compute_capability, gpu.chip.sms, gpu.clock.sm_mhz,
                   gpu.l2.bytes / MIB, gpu.dram.gigabytes_per_second,
                   gpu_is_calibrated(&gpu) ? "" : "; not calibrated");
    }
    if (invocation->json)
        print_json(json_pack("{sO}", "gpus", gpus));
    return true;
}

bool command_gpus(Invocation *invocation, GError **error)
{
    if (!invocation_parse(invocation, NULL, 0, 1, error))
        return false;
    const char *name = invocation->words[0] ? invocation->words[0] : invocation->gpu;
    return name ? describe(invocation, name, error) : list(invocation, error);
}
