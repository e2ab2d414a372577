#include "validate/measure/child.h"

#include "config/files.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

char *temporary_file(GError **error)
{
    char *path = NULL;
    g_autoptr(GError) cause = NULL;
    const int descriptor = g_file_open_tmp("warpsim-XXXXXX", &path, &cause);
    if (descriptor < 0)
        g_set_error(error, WARPSIM_ERROR, ERROR_MISSING, "%s; point TMPDIR at a folder that can be written",
                    cause->message);
    else
        close(descriptor);
    return path;
}

static char *read_line(FILE *stream)
{
    char *buffer = NULL;
    size_t size = 0;
    char *line = getline(&buffer, &size, stream) > 0 ? g_strdup(buffer) : NULL;
    free(buffer);
    return line;
}

static bool spawn(Child *child, char *const *command, const Job *job, GError **error)
{
    g_autofree char *text = job_format(job);
    child->job_path = temporary_file(error);
    if (!child->job_path || !file_write_text(child->job_path, text, error))
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char *const *word = command; *word; word++)
        g_strv_builder_add(builder, *word);
    g_strv_builder_add(builder, child->job_path);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    int replies = -1;
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes(NULL, words, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child->pid, NULL,
                                  &replies, NULL, &cause))
        return fail_with(error, ERROR_MISSING, "%s", cause->message);
    child->replies = fdopen(replies, "r");
    return true;
}

static bool hear_greeting(Child *child, GError **error)
{
    for (;;) {
        g_autofree char *line = read_line(child->replies);
        if (!line)
            return fail_with(error, ERROR_MISSING,
                             "opening the GPU ended the process; see what nvidia-smi says");
        GError *refusal = NULL;
        if (greeting_parse(&child->device, line, &refusal))
            return true;
        if (refusal) {
            g_propagate_error(error, refusal);
            return false;
        }
    }
}

bool child_start(Child *child, char *const *command, const Job *job, GError **error)
{
    *child = (Child){ 0 };
    if (spawn(child, command, job, error) && hear_greeting(child, error))
        return true;
    child_finish(child);
    return false;
}

bool child_next(Child *child, Measurement *measurement)
{
    for (;;) {
        g_autofree char *line = read_line(child->replies);
        if (!line)
            return false;
        if (measurement_parse(measurement, line))
            return true;
    }
}

int child_finish(Child *child)
{
    int status = 0;
    if (child->replies) {
        while (fgetc(child->replies) != EOF)
            continue;
        fclose(child->replies);
        waitpid(child->pid, &status, 0);
    }
    if (child->job_path)
        g_remove(child->job_path);
    g_free(child->job_path);
    *child = (Child){ 0 };
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}
