#include "tests/support/program.h"

#include "config/files.h"

#include <sys/wait.h>

void outcome_clear(Outcome *outcome)
{
    g_free(outcome->out);
    g_free(outcome->err);
}

Outcome run_warpsim(const char *const *arguments)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, WARPSIM_PROGRAM);
    for (; *arguments; arguments++)
        g_strv_builder_add(builder, *arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    Outcome outcome = { 0 };
    int status = 0;
    g_autoptr(GError) error = NULL;
    g_spawn_sync(NULL, words, NULL, G_SPAWN_DEFAULT, NULL, NULL, &outcome.out, &outcome.err, &status, &error);
    g_assert_no_error(error);
    g_assert_true(WIFEXITED(status));
    outcome.status = WEXITSTATUS(status);
    return outcome;
}

void tests_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
}

const char *scratch_file(const char *name, const char *text)
{
    char *path = g_build_filename(g_get_user_cache_dir(), name, NULL);
    g_test_queue_free(path);
    if (text)
        g_assert_true(file_write_text(path, text, NULL));
    return path;
}
