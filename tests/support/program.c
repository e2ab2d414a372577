#include "tests/support/program.h"

#include "config/files.h"

#include <glib/gstdio.h>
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
    g_test_init(argc, argv, NULL);
}

static void remove_tree(const char *path)
{
    g_autoptr(GDir) folder = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    g_assert_cmpint(g_remove(path), ==, 0);
}

/* The running test's, once it has asked for one. */
static char *scratch_folder;

static void remove_scratch_folder(void *unused G_GNUC_UNUSED)
{
    remove_tree(scratch_folder);
    g_clear_pointer(&scratch_folder, g_free);
}

const char *scratch_file(const char *name, const char *text)
{
    if (!scratch_folder) {
        scratch_folder = g_dir_make_tmp("warpsim-test-XXXXXX", NULL);
        g_assert_nonnull(scratch_folder);
        g_test_queue_destroy(remove_scratch_folder, NULL);
    }
    char *path = g_build_filename(scratch_folder, name, NULL);
    g_test_queue_free(path);
    if (text)
        g_assert_true(file_write_text(path, text, NULL));
    return path;
}
