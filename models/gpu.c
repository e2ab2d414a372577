#include "models/gpu.h"

#include "config/embedded.h"

extern const EmbeddedFile builtin_gpus[];

static const char *const scheduling_policy_names[] = { "greedy-youngest", "greedy-oldest", "round-robin",
                                                       "oldest-block", NULL };

const Parameter gpu_parameters[PARAMETER_COUNT] = {
#define SECTION(...)
#define NUMBER(kind, section, key, least, most, unit, meaning)                                               \
    { #section, { #key, kind, offsetof(Gpu, section.key), least, most, unit, meaning, NULL, false } },
#define WHOLE(...) NUMBER(FIELD_U32, __VA_ARGS__)
#define REAL(...) NUMBER(FIELD_REAL, __VA_ARGS__)
#define CHOICE(section, key, Type, words, meaning)                                                           \
    { #section, { #key, FIELD_CHOICE, offsetof(Gpu, section.key), 0, 0, "", meaning, words, false } },
#define END(...)
#include "models/parameters.def"
};

#define INHERITED "assumed: as on the "

enum { MAX_BASE_DEPTH = 16, FILE_FORMAT = 1 };

typedef struct {
    const char *base, *name, *title;
    uint32_t format;
} Identity;

static const Field identity_fields[] = {
    { "base", FIELD_TEXT, offsetof(Identity, base),
      .meaning = "the GPU that supplies every value not given" },
    { "name", FIELD_TEXT, offsetof(Identity, name), .meaning = "a short name for reports" },
    { "title", FIELD_TEXT, offsetof(Identity, title), .meaning = "the product's full name" },
    { "format", FIELD_U32, offsetof(Identity, format), 1, FILE_FORMAT,
      .meaning = "version of the file format" },
    { 0 },
};

static bool starts_section(size_t parameter)
{
    return parameter == 0 ||
           !g_str_equal(gpu_parameters[parameter].section, gpu_parameters[parameter - 1].section);
}

char **gpu_section_kinds(void)
{
    g_autoptr(GStrvBuilder) kinds = g_strv_builder_new();
    g_strv_builder_add(kinds, "gpu");
    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        if (starts_section(i))
            g_strv_builder_add(kinds, gpu_parameters[i].section);
    return g_strv_builder_end(kinds);
}

char **gpu_builtin_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const EmbeddedFile *file = builtin_gpus; file->name; file++)
        g_strv_builder_add(names, file->name);
    return g_strv_builder_end(names);
}

/* value = number-or-word [ "(" source ")" ] */
static bool read_value(Gpu *gpu, size_t parameter, const IniEntry *entry, GError **error)
{
    const char *open = g_str_has_suffix(entry->value, ")") ? strchr(entry->value, '(') : NULL;
    g_autofree char *value =
        open ? g_strndup(entry->value, (size_t)(open - entry->value)) : g_strdup(entry->value);
    g_autofree char *source =
        open ? g_strndup(open + 1, strlen(open) - 2) : g_strdup_printf("set: %s", entry->at.file);
    gpu->sources[parameter] = g_intern_string(source);
    return field_parse(&gpu_parameters[parameter].field, g_strstrip(value), entry->at, gpu, error);
}

/* A section that is not about hardware is left alone. */
static bool read_section(Gpu *gpu, const IniSection *section, GError **error)
{
    Field fields[PARAMETER_COUNT + 1] = { 0 };
    size_t first = 0, count = 0;
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        if (g_str_equal(gpu_parameters[i].section, section->kind)) {
            first = i - count;
            fields[count++] = gpu_parameters[i].field;
        }
    }
    if (count == 0)
        return true;
    FOR_EACH_POINTER (const IniEntry, entry, section->entries) {
        const Field *field = fields_find(fields, section, entry, error);
        if (!field || !read_value(gpu, first + (size_t)(field - fields), entry, error))
            return false;
    }
    return true;
}

static bool load(Gpu *gpu, const char *name_or_path, Location named_at, uint32_t depth, GError **error);

static const EmbeddedFile *find_builtin(const char *name)
{
    for (const EmbeddedFile *file = builtin_gpus; file->name; file++)
        if (g_ascii_strcasecmp(file->name, name) == 0)
            return file;
    return NULL;
}

/* Stored files may have such a section, and must still open. */
static void warn_of_named_header(Gpu *gpu, const IniSection *section)
{
    if (!g_str_equal(section->kind, "gpu") || !*section->name)
        return;
    g_auto(GStrv) kinds = gpu_section_kinds();
    const bool names_hardware = g_strv_contains((const char *const *)kinds, section->name);
    g_autoptr(GError) warning = NULL;
    error_set_at(&warning, section->at, "[gpu %s] has no effect; write [%s]%s", section->name,
                 names_hardware ? section->name : "gpu", names_hardware ? "" : ", and choose with its base");
    gpu->warning = g_intern_string(warning->message);
}

/* Every description but the default GPU's own has a base, so a file outlives the parameters it knew. */
static bool read_description(Gpu *gpu, const Ini *ini, const char *chosen, bool is_root, uint32_t depth,
                             GError **error)
{
    Identity identity = { .base = DEFAULT_GPU };
    const IniSection *header = ini_section(ini, "gpu", "");
    if (header && !fields_read(identity_fields, header, &identity, error))
        return false;
    g_autofree char *base =
        find_builtin(identity.base) ? g_strdup(identity.base) : ini_resolve_path(ini, identity.base);
    const Location named_at = chosen   ? location_in("--gpu", 0)
                              : header ? field_location(header, "base")
                                       : ini->at;
    if (!is_root && !load(gpu, chosen ? chosen : base, named_at, depth + 1, error))
        return false;
    if (identity.title)
        gpu_retitle(gpu, identity.title);
    gpu->name = identity.name ? g_intern_string(identity.name) : gpu->name;
    FOR_EACH_POINTER (const IniSection, section, ini->sections) {
        warn_of_named_header(gpu, section);
        if (!read_section(gpu, section, error))
            return false;
    }
    return true;
}

static bool has_only_hardware(const Ini *ini, GError **error)
{
    g_auto(GStrv) kinds = gpu_section_kinds();
    FOR_EACH_POINTER (const IniSection, section, ini->sections) {
        if (!g_strv_contains((const char *const *)kinds, section->kind)) {
            g_autofree char *remedy = suggest_word(section->kind, (const char *const *)kinds);
            return fail_at(error, section->at, "a GPU file has no section [%s]; %s", section->kind, remedy);
        }
    }
    return true;
}

static bool load(Gpu *gpu, const char *name_or_path, Location named_at, uint32_t depth, GError **error)
{
    if (depth > MAX_BASE_DEPTH)
        return fail_at(error, named_at, "'%s' is its own base; start from a built-in GPU", name_or_path);
    const EmbeddedFile *builtin = find_builtin(name_or_path);
    g_autofree char *file_name = g_path_get_basename(name_or_path);
    if (!builtin && !g_file_test(name_or_path, G_FILE_TEST_EXISTS)) {
        g_auto(GStrv) names = gpu_builtin_names();
        g_autofree char *list = g_strjoinv(", ", names);
        return fail_at(error, named_at,
                       "'%s' is neither a built-in GPU nor a file; use %s or the path of a GPU file",
                       name_or_path, list);
    }
    g_autoptr(Ini) ini =
        builtin ? ini_parse(builtin->text, builtin->name, error) : ini_read(name_or_path, named_at, error);
    const bool is_root = builtin && g_str_equal(builtin->name, DEFAULT_GPU);
    if (!ini || !has_only_hardware(ini, error) || !read_description(gpu, ini, NULL, is_root, depth, error))
        return false;
    if (!ini_entry(ini_section(ini, "gpu", ""), "name"))
        gpu->name = g_intern_string(file_name);
    return true;
}

bool gpu_load(Gpu *gpu, const char *name_or_path, Location named_at, GError **error)
{
    *gpu = (Gpu){ 0 };
    return load(gpu, name_or_path, named_at, 0, error);
}

bool gpu_from_config(Gpu *gpu, const Ini *config, const char *chosen, GError **error)
{
    *gpu = (Gpu){ 0 };
    return read_description(gpu, config, chosen, false, 0, error);
}

char *gpu_builtins_between(uint32_t first, uint32_t last)
{
    GString *list = g_string_new(NULL);
    for (const EmbeddedFile *file = builtin_gpus; file->name; file++) {
        Gpu gpu;
        if (gpu_load(&gpu, file->name, location_in(file->name, 0), NULL) &&
            gpu.chip.compute_capability >= first && gpu.chip.compute_capability <= last)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", file->name);
    }
    return g_string_free(list, false);
}

void gpu_retitle(Gpu *gpu, const char *title)
{
    for (size_t i = 0; i < PARAMETER_COUNT && gpu->title && !g_str_equal(gpu->title, title); i++) {
        const char *source = gpu->sources[i];
        if (g_str_has_prefix(source, "set") || g_str_has_prefix(source, INHERITED))
            continue;
        g_autofree char *inherited = g_strdup_printf(INHERITED "%s", gpu->name);
        gpu->sources[i] = g_intern_string(inherited);
    }
    gpu->title = g_intern_string(title);
}

bool gpu_is_calibrated(const Gpu *gpu)
{
    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        if (g_str_has_prefix(gpu->sources[i], "measured"))
            return true;
    return false;
}

const char *gpu_caption(const Gpu *gpu)
{
    g_autofree char *caption = g_strconcat(
        gpu->title, gpu_is_calibrated(gpu) ? "" : " (not calibrated: its values are published or assumed)",
        NULL);
    return g_intern_string(caption);
}

char *gpu_format(const Gpu *gpu)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "[gpu]\nformat = %d\nname = %s\ntitle = %s\n", FILE_FORMAT, gpu->name, gpu->title);
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        const Field *field = &gpu_parameters[i].field;
        if (starts_section(i))
            g_string_append_printf(text, "\n[%s]\n", gpu_parameters[i].section);
        g_autofree char *value = field_format(field, gpu);
        g_string_append_printf(text, "# %s%s%s\n%s = %s (%s)\n", field->unit, *field->unit ? ": " : "",
                               field->meaning, field->name, value, gpu->sources[i]);
    }
    return g_string_free(text, false);
}
