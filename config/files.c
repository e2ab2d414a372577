#include "config/files.h"

#include <errno.h>
#include <glib/gstdio.h>

static bool read_stream(FILE *stream, uint64_t most, GString *contents)
{
    char chunk[64 * KIB];
    while (contents->len <= most && !feof(stream) && !ferror(stream))
        g_string_append_len(contents, chunk, (gssize)fread(chunk, 1, sizeof chunk, stream));
    return !ferror(stream);
}

GBytes *file_read_at_most(const char *path, uint64_t most, Location named_at, GError **error)
{
    GStatBuf status;
    g_autoptr(GString) contents = g_string_new(NULL);
    const bool is_too_large =
        g_stat(path, &status) == 0 && S_ISREG(status.st_mode) && (uint64_t)status.st_size > most;
    FILE *stream = is_too_large ? NULL : fopen(path, "rb");
    const bool is_read = stream && read_stream(stream, most, contents);
    const int cause = errno;
    if (stream)
        fclose(stream);
    if (is_too_large || contents->len > most) {
        g_autofree char *size = g_format_size_full(most, G_FORMAT_SIZE_IEC_UNITS);
        error_set_at(error, named_at, "'%s' is larger than %s; check that it is the right file", path, size);
    } else if (!is_read) {
        error_set_at(error, named_at, "cannot read '%s': %s; check the path", path, g_strerror(cause));
    } else {
        return g_string_free_to_bytes(g_steal_pointer(&contents));
    }
    return NULL;
}

GBytes *file_read_bytes(const char *path, Location named_at, GError **error)
{
    return file_read_at_most(path, UINT64_MAX, named_at, error);
}

/* Null if it is not text. Windows saves UTF-16 as "Unicode", and PowerShell redirects into it. */
static char *decode(const char *bytes, size_t size)
{
    gsize length = size;
    const bool is_wide =
        size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
    g_autofree char *converted =
        is_wide ? g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, &length, NULL) : NULL;
    const char *text = is_wide ? converted : size ? bytes : "";
    if (!text || memchr(text, 0, length))
        return NULL;
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const size_t skipped = g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    char *plain = g_strndup(text + skipped, length - skipped);
    return strchr(plain, '\n') ? plain : g_strdelimit(plain, "\r", '\n');
}

char *file_read_text(const char *path, Location named_at, GError **error)
{
    g_autoptr(GBytes) bytes = file_read_at_most(path, MAX_TEXT_BYTES, named_at, error);
    char *text = bytes ? decode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
    if (bytes && !text)
        error_set_at(error, location_in(path, 0), "this is not plain text; save it as UTF-8");
    return text;
}

char *path_with_suffix(const char *path, const char *old_suffix, const char *new_suffix)
{
    const size_t length = strlen(path) - (g_str_has_suffix(path, old_suffix) ? strlen(old_suffix) : 0);
    return g_strdup_printf("%.*s%s", (int)length, path, new_suffix);
}

char *path_stem(const char *path, const char *suffix)
{
    g_autofree char *name = g_path_get_basename(path);
    return path_with_suffix(name, suffix, "");
}

bool paths_name_one_file(const char *a, const char *b)
{
    GStatBuf first, second;
    return g_stat(a, &first) == 0 && g_stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool output_spares_input(const char *output, const char *input, GError **error)
{
    return !paths_name_one_file(output, input) ||
           fail_at(error, location_in(output, 0),
                   "this is an input, which would be lost; give -o another file");
}

/* Renaming onto a device or a pipe, such as /dev/null, would remove it. */
static bool can_be_replaced(const char *path, GError **error)
{
    return !g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           fail_at(error, location_in(path, 0), "this is %s; choose another place",
                   g_file_test(path, G_FILE_TEST_IS_DIR) ? "a folder" : "not a plain file");
}

/* GLib writes a temporary file and renames it, so that neither a full disk nor a kill leaves half of one. */
static bool replace(const char *path, const char *named, const char *bytes, size_t size, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) cause = NULL;
    if (!can_be_replaced(named, error))
        return false;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail_at(error, location_in(folder, 0), "cannot make this folder: %s; choose another",
                       g_strerror(errno));
    if (!g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0666, &cause))
        return fail_at(error, location_in(named, 0), "%s; choose another place", cause->message);
    return true;
}

bool file_write_bytes(const char *path, const char *bytes, size_t size, GError **error)
{
    return replace(path, path, bytes, size, error);
}

bool file_write_text(const char *path, const char *text, GError **error)
{
    return file_write_bytes(path, text, strlen(text), error);
}

bool files_write_texts(const char *const *paths, const char *const *texts, uint32_t count, GError **error)
{
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func(g_free);
    bool is_written = true;
    for (uint32_t i = 0; i < count && is_written; i++) {
        g_ptr_array_add(drafts, g_strconcat(paths[i], ".part", NULL));
        is_written = replace(drafts->pdata[i], paths[i], texts[i], strlen(texts[i]), error);
    }
    for (uint32_t i = 0; i < drafts->len; i++) {
        if (is_written && g_rename(drafts->pdata[i], paths[i]) != 0)
            is_written = fail_at(error, location_in(paths[i], 0),
                                 "cannot replace this: %s; choose another place", g_strerror(errno));
        g_unlink(drafts->pdata[i]);
    }
    return is_written;
}
