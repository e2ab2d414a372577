#include "sweep/journal.h"

#include "config/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define ORIGIN_SUFFIX ".sweep"

static bool fail_to_write(const char *path, GError **error)
{
    return fail_at(error, location_in(path, 0),
                   "cannot write this: %s; free some space or choose another place", g_strerror(errno));
}

static bool write_all(int descriptor, const char *text)
{
    while (*text) {
        const ssize_t written = write(descriptor, text, strlen(text));
        if (written < 0 && errno != EINTR)
            return false;
        text += MAX(written, 0);
    }
    return true;
}

/* Empty for a file that is not there. The text ends at a zero byte, which a loss of power can leave. */
static char *read_saved(const char *path, const char *suffix)
{
    g_autofree char *whole_path = g_strconcat(path, suffix, NULL);
    char *text = NULL;
    return g_file_get_contents(whole_path, &text, NULL, NULL) ? text : g_strdup("");
}

static bool lock(Journal *journal, GError **error)
{
    const Location at = location_in(journal->path, 0);
    struct stat status;
    if (lstat(journal->path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail_at(error, at, "this is not a plain file; name one, or leave out -o to print the table");
    g_autofree char *folder = g_path_get_dirname(journal->path);
    g_autofree char *origin_path = g_strconcat(journal->path, ORIGIN_SUFFIX, NULL);
    if (g_mkdir_with_parents(folder, 0777) == 0)
        journal->origin = open(origin_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (journal->origin < 0)
        return fail_to_write(journal->path, error);
    /* Some cluster file systems have no locks, which is no reason to stop. */
    if (flock(journal->origin, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail_at(error, at, "another sweep is writing this; wait for it, or choose another file");
    return true;
}

/* Gives the reason why some of the saved text is of no use, or null. */
static char *take_rows(Sweep *sweep, const char *text, const char *origin)
{
    g_autofree char *difference = sweep_inputs_difference(sweep->inputs, origin);
    if (!*text)
        return NULL;
    if (!*origin)
        return g_strdup("nothing says where its contents came from");
    if (difference)
        return g_strdup_printf("%s changed since its rows were saved", difference);
    const uint32_t strays = sweep_table_merge(sweep->table, text);
    return strays ? g_strdup_printf("%u of its lines are not among this sweep's points", strays) : NULL;
}

static bool resume(Journal *journal, Sweep *sweep, GError **error)
{
    g_autofree char *text = read_saved(journal->path, "");
    g_autofree char *origin = read_saved(journal->path, ORIGIN_SUFFIX);
    g_autofree char *reason = take_rows(sweep, text, origin);
    if (reason) {
        g_autofree char *old_path = g_strconcat(journal->path, ".old", NULL);
        journal->notice =
            g_strdup_printf("%s: %s; what it held is now in %s", journal->path, reason, old_path);
        if (!file_write_text(old_path, text, error))
            return false;
    }
    /* In this order, a kill cannot leave old rows under the new origin. */
    if (!journal_rewrite(journal, error))
        return false;
    return g_str_equal(origin, sweep->inputs->origin) ||
           (ftruncate(journal->origin, 0) == 0 && write_all(journal->origin, sweep->inputs->origin)) ||
           fail_to_write(journal->path, error);
}

Journal *journal_open(Sweep *sweep, const char *path, GError **error)
{
    g_autoptr(Journal) journal = g_new(Journal, 1);
    *journal = (Journal){ sweep, g_strdup(path), -1, -1, NULL };
    return sweep_inputs_are_spared_by(sweep->inputs, path, error) && lock(journal, error) &&
                   resume(journal, sweep, error)
               ? g_steal_pointer(&journal)
               : NULL;
}

void journal_close(Journal *journal)
{
    if (!journal)
        return;
    if (journal->rows >= 0)
        close(journal->rows);
    if (journal->origin >= 0)
        close(journal->origin);
    g_free(journal->path);
    g_free(journal->notice);
    g_free(journal);
}

bool journal_append(void *context, uint32_t point, GError **error)
{
    const Journal *journal = context;
    g_autofree char *line = sweep_row_format(journal->sweep->table->rows[point]);
    return write_all(journal->rows, line) || fail_to_write(journal->path, error);
}

bool journal_rewrite(Journal *journal, GError **error)
{
    g_autofree char *text = sweep_table_format(journal->sweep->table);
    if (!file_write_text(journal->path, text, error))
        return false;
    if (journal->rows >= 0)
        close(journal->rows);
    journal->rows = open(journal->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return journal->rows >= 0 || fail_to_write(journal->path, error);
}

void journal_read(Sweep *sweep, const char *path)
{
    g_autofree char *origin = read_saved(path, ORIGIN_SUFFIX);
    g_autofree char *text = read_saved(path, "");
    g_free(take_rows(sweep, text, origin));
}
