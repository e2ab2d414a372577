#include "config/files.h"

#include <errno.h>

GBytes *file_read_bytes(const char *path, Location named_at, GError **error)
{
    char *contents = NULL;
    gsize size = 0;
    g_autoptr(GError) cause = NULL;
    if (g_file_get_contents(path, &contents, &size, &cause))
        return g_bytes_new_take(contents, size);
    const char *reason = strrchr(cause->message, ':');
    error_set_at(error, named_at, "cannot read '%s'%s; check the path", path, reason ? reason : "");
    return NULL;
}

char *file_read_text(const char *path, Location named_at, GError **error)
{
    g_autoptr(GBytes) bytes = file_read_bytes(path, named_at, error);
    if (!bytes)
        return NULL;
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    if (size && memchr(text, 0, size)) {
        error_set_at(error, location_in(path, 0), "this is not plain text; save it as UTF-8");
        return NULL;
    }
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (size == 0)
        return g_strdup("");
    return g_strdup(g_str_has_prefix(text, byte_order_mark) ? text + strlen(byte_order_mark) : text);
}

bool file_write_text(const char *path, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) cause = NULL;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail_at(error, location_in(folder, 0), "cannot make this folder: %s; choose another",
                       g_strerror(errno));
    if (!g_file_set_contents(path, text, -1, &cause))
        return fail_at(error, location_in(path, 0), "%s; choose another place", cause->message);
    return true;
}
