#include "workloads/scenario.h"

void scenario_free(Scenario *scenario)
{
    if (!scenario)
        return;
    launch_file_free(scenario->launch_file);
    workload_free(scenario->workload);
    g_free(scenario->title);
    g_free(scenario);
}

static bool has_only_known_sections(const Ini *config, GError **error)
{
    g_auto(GStrv) hardware = gpu_section_kinds();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *kind = launch_section_kinds; *kind; kind++)
        g_strv_builder_add(builder, *kind);
    for (char **kind = hardware; *kind; kind++)
        g_strv_builder_add(builder, *kind);
    g_auto(GStrv) kinds = g_strv_builder_end(builder);
    FOR_EACH_POINTER (const IniSection, section, config->sections) {
        if (!g_strv_contains((const char *const *)kinds, section->kind)) {
            g_autofree char *remedy = suggest_word(section->kind, (const char *const *)kinds);
            return fail_at(error, section->at, "there is no section [%s]; %s", section->kind, remedy);
        }
    }
    return true;
}

Scenario *scenario_load(const char *path, const Overrides *overrides, GError **error)
{
    g_autoptr(Ini) config = ini_read(path, location_in(path, 0), error);
    if (!config)
        return NULL;
    for (const char *const *setting = overrides->settings; setting && *setting; setting++)
        if (!ini_override(config, *setting, error))
            return NULL;
    g_autoptr(Scenario) scenario = g_new0(Scenario, 1);
    if (!has_only_known_sections(config, error) ||
        !gpu_from_config(&scenario->gpu, config, overrides->gpu, error))
        return NULL;
    scenario->title = g_path_get_basename(path);
    scenario->launch_file = launch_file_read(config, NULL, error);
    return scenario->launch_file ? g_steal_pointer(&scenario) : NULL;
}
