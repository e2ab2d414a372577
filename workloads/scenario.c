#include "workloads/scenario.h"

#include "workloads/attention/attention.h"
#include "workloads/gemm/gemm.h"

typedef struct {
    const char *kind;
    Workload *(*generate)(const IniSection *section, const Gpu *gpu, GError **error);
} Generator;

static const Generator generators[] = { { "gemm", gemm_generate }, { "attention", attention_generate } };

void scenario_free(Scenario *scenario)
{
    if (!scenario)
        return;
    launch_file_free(scenario->launch_file);
    workload_free(scenario->workload);
    g_free(scenario->title);
    g_free(scenario->hardware);
    g_free(scenario);
}

void scenario_add_warnings(const Scenario *scenario, GPtrArray *warnings)
{
    if (scenario->workload && scenario->workload->warning)
        g_ptr_array_insert(warnings, 0, g_strdup(scenario->workload->warning));
    if (scenario->gpu.warning)
        g_ptr_array_insert(warnings, 0, g_strdup(scenario->gpu.warning));
}

static const Generator *generator_of(const IniSection *section)
{
    for (size_t i = 0; i < G_N_ELEMENTS(generators); i++)
        if (g_str_equal(section->kind, generators[i].kind))
            return &generators[i];
    return NULL;
}

static bool has_only_known_sections(const Ini *config, GError **error)
{
    g_auto(GStrv) hardware = gpu_section_kinds();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(generators); i++)
        g_strv_builder_add(builder, generators[i].kind);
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

/* The first section that asks for a generated kernel or belongs to a launch file. */
static const IniSection *find_workload(const Ini *config, GError **error)
{
    const IniSection *first = NULL;
    FOR_EACH_POINTER (const IniSection, section, config->sections) {
        if (!generator_of(section) && !g_strv_contains(launch_section_kinds, section->kind))
            continue;
        if (first && (generator_of(first) || generator_of(section))) {
            error_set_at(error, section->at, "[%s] cannot stand beside [%s]; a config has one workload",
                         section->kind, first->kind);
            return NULL;
        }
        first = first ? first : section;
    }
    if (!first)
        error_set_at(error, config->at,
                     "there is nothing to run; add a [gemm], [attention] or [kernel] section");
    return first;
}

/* A generated kernel is read like any other, from files that exist only in memory. */
static LaunchFile *read_generated(const Workload *workload, GError **error)
{
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(files, WORKLOAD_PTX_FILE, workload->ptx);
    g_autoptr(Ini) launch = ini_parse(workload->launch, WORKLOAD_LAUNCH_FILE, error);
    return launch ? launch_file_read(launch, files, error) : NULL;
}

static bool load_workload(Scenario *scenario, const Ini *config, GError **error)
{
    const IniSection *section = find_workload(config, error);
    if (!section)
        return false;
    const Generator *generator = generator_of(section);
    if (!generator) {
        scenario->title = g_path_get_basename(config->at.file);
        scenario->launch_file = launch_file_read(config, NULL, error);
        return scenario->launch_file != NULL;
    }
    scenario->workload = generator->generate(section, &scenario->gpu, error);
    if (!scenario->workload)
        return false;
    scenario->title = g_strdup(scenario->workload->title);
    scenario->launch_file = read_generated(scenario->workload, error);
    return scenario->launch_file != NULL;
}

/* A base that names a file gets its whole path. */
static char *hardware_text(const Ini *config, const char *chosen)
{
    const IniEntry *stated = ini_entry(ini_section(config, "gpu", ""), "base");
    const char *base = chosen ? chosen : stated ? stated->value : DEFAULT_GPU;
    g_autofree char *path = chosen ? g_strdup(chosen) : ini_resolve_path(config, base);
    g_autofree char *whole_path = g_canonicalize_filename(path, NULL);
    GString *text = g_string_new(NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_string_printf(text, "[gpu]\nbase = \"%s\"\n", whole_path);
    else
        g_string_printf(text, "[gpu]\nbase = %s\n", base);
    g_auto(GStrv) kinds = gpu_section_kinds();
    FOR_EACH_POINTER (const IniSection, section, config->sections) {
        if (!g_strv_contains((const char *const *)kinds, section->kind) || g_str_equal(section->kind, "gpu"))
            continue;
        g_string_append_printf(text, "\n[%s]\n", section->kind);
        FOR_EACH_POINTER (const IniEntry, entry, section->entries)
            g_string_append_printf(text, "%s = %s\n", entry->key, entry->value);
    }
    return g_string_free(text, false);
}

/* A trace says all that its launch needs, so it can stand for its own config. */
static Ini *read_config(const char *path, GError **error)
{
    const char *extension = strrchr(path, '.');
    if (!extension || g_ascii_strcasecmp(extension, ".trace") != 0)
        return ini_read(path, location_in(path, 0), error);
    g_autofree char *name = g_path_get_basename(path);
    Ini *config = ini_parse("", path, error);
    ini_set(config, "kernel", "", "trace", name, config->at);
    return config;
}

/* gpu.l2.bytes means l2.bytes. As it stands it would be a key of [gpu l2], which nothing reads. */
static const char *without_gpu_prefix(const char *setting)
{
    static const char prefix[] = "gpu.";
    if (!g_str_has_prefix(setting, prefix))
        return setting;
    const char *rest = setting + strlen(prefix);
    return rest[strcspn(rest, ".=")] == '.' ? rest : setting;
}

static bool read_hardware(Gpu *gpu, Ini *config, const Overrides *overrides, GError **error)
{
    for (const char *const *setting = overrides->settings; setting && *setting; setting++)
        if (!ini_override(config, without_gpu_prefix(*setting), error))
            return false;
    return has_only_known_sections(config, error) && gpu_from_config(gpu, config, overrides->gpu, error);
}

bool gpu_from_overrides(Gpu *gpu, const Overrides *overrides, GError **error)
{
    g_autoptr(Ini) config = ini_parse("", "--set", error);
    return read_hardware(gpu, config, overrides, error);
}

Scenario *scenario_load(const char *path, const Overrides *overrides, GError **error)
{
    g_autoptr(Ini) config = read_config(path, error);
    g_autoptr(Scenario) scenario = g_new0(Scenario, 1);
    if (!config || !read_hardware(&scenario->gpu, config, overrides, error) ||
        !load_workload(scenario, config, error))
        return NULL;
    scenario->hardware = hardware_text(config, overrides->gpu);
    return g_steal_pointer(&scenario);
}
