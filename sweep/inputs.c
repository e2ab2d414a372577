#include "sweep/inputs.h"

#include "config/files.h"
#include "config/folders.h"

#include <sys/stat.h>

typedef struct {
    char *path;
    struct stat status;
} InputFile;

static void digest_file(GChecksum *digest, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    if (file && g_mapped_file_get_length(file))
        g_checksum_update(digest, (const guchar *)g_mapped_file_get_contents(file),
                          (gssize)g_mapped_file_get_length(file));
}

static void digest_word(GChecksum *digest, const char *word)
{
    g_checksum_update(digest, (const guchar *)word, (gssize)strlen(word) + 1);
}

static void add_named_files(GArray *files, const Ini *ini);

/* A path that leads to no file is some other kind of value. */
static void add_file(GArray *files, const char *path)
{
    InputFile file = { 0 };
    if (stat(path, &file.status) != 0 || !S_ISREG(file.status.st_mode))
        return;
    FOR_EACH_ITEM (const InputFile, known, files)
        if (known->status.st_dev == file.status.st_dev && known->status.st_ino == file.status.st_ino)
            return;
    file.path = g_strdup(path);
    g_array_append_val(files, file);
    g_autoptr(Ini) ini = ini_read(path, location_in(path, 0), NULL);
    if (ini)
        add_named_files(files, ini);
}

static void add_value(GArray *files, const Ini *ini, const char *value)
{
    g_autofree char *path = ini_resolve_path(ini, value);
    add_file(files, path);
}

static void add_named_files(GArray *files, const Ini *ini)
{
    FOR_EACH_POINTER (const IniSection, section, ini->sections)
        FOR_EACH_POINTER (const IniEntry, entry, section->entries)
            add_value(files, ini, entry->value);
}

static GArray *find_files(const char *config, const Overrides *overrides, const SweepSpace *space)
{
    GArray *files = g_array_new(false, false, sizeof(InputFile));
    add_file(files, config);
    if (overrides->gpu)
        add_file(files, overrides->gpu);
    g_autoptr(Ini) settings = ini_parse("", config, NULL);
    for (const char *const *setting = overrides->settings; setting && *setting; setting++)
        ini_override(settings, *setting, NULL);
    add_named_files(files, settings);
    FOR_EACH_ITEM (const VariedKey, key, space->keys)
        FOR_EACH_POINTER (const char, value, key->values)
            is_gpu_key(key->key) ? add_file(files, value) : add_value(files, settings, value);
    return files;
}

static void end_line(GString *origin, const char *what, GChecksum *digest)
{
    g_string_append_printf(origin, "%s: %s\n", what, g_checksum_get_string(digest));
    g_checksum_reset(digest);
}

SweepInputs *sweep_inputs_read(const char *config, const Overrides *overrides, bool fast,
                               const SweepSpace *space)
{
    GArray *files = find_files(config, overrides, space);
    GString *origin = g_string_new(NULL);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA1);
    FOR_EACH_ITEM (const VariedKey, key, space->keys)
        digest_word(digest, key->key);
    end_line(origin, "the varied keys", digest);

    digest_word(digest, fast ? "fast" : "exact");
    digest_word(digest, overrides->gpu ? overrides->gpu : "");
    for (const char *const *setting = overrides->settings; setting && *setting; setting++)
        digest_word(digest, *setting);
    end_line(origin, "the options", digest);

    FOR_EACH_ITEM (const InputFile, file, files) {
        digest_file(digest, file->path);
        digest_word(digest, "");
    }
    end_line(origin, "the config or a file that it names", digest);

    digest_word(digest, WARPSIM_VERSION);
    digest_file(digest, THIS_PROGRAM);
    end_line(origin, "the build of warpsim", digest);

    SweepInputs *inputs = g_new(SweepInputs, 1);
    *inputs = (SweepInputs){ g_string_free(origin, false), files };
    return inputs;
}

void sweep_inputs_free(SweepInputs *inputs)
{
    if (!inputs)
        return;
    FOR_EACH_ITEM (InputFile, file, inputs->files)
        g_free(file->path);
    g_array_unref(inputs->files);
    g_free(inputs->origin);
    g_free(inputs);
}

bool sweep_inputs_are_unchanged(const SweepInputs *inputs, GError **error)
{
    FOR_EACH_ITEM (const InputFile, file, inputs->files) {
        struct stat now;
        if (stat(file->path, &now) != 0 || now.st_size != file->status.st_size ||
            now.st_mtim.tv_sec != file->status.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec)
            return fail_at(error, location_in(file->path, 0),
                           "this changed while the sweep ran; start the sweep again");
    }
    return true;
}

bool sweep_inputs_are_spared_by(const SweepInputs *inputs, const char *output, GError **error)
{
    FOR_EACH_ITEM (const InputFile, file, inputs->files)
        if (!output_spares_input(output, file->path, error))
            return false;
    return true;
}

char *sweep_inputs_difference(const SweepInputs *inputs, const char *origin)
{
    g_auto(GStrv) lines = g_strsplit(inputs->origin, "\n", -1);
    for (char **line = lines; *line; line++)
        if (!strstr(origin, *line))
            return g_strndup(*line, strcspn(*line, ":"));
    return NULL;
}
