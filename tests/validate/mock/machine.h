/* Gives the running test a machine with the mock driver and the mock Nsight Compute. */
#pragma once

#include "tests/support/program.h"

#define MOCK_FOLDER SOURCE_FOLDER "/tests/validate/mock"

static inline void use_mock_machine(void)
{
    const char *library = scratch_file("driver/libcuda.so.1", "");
    const char *compiler = g_getenv("CC") ? g_getenv("CC") : "cc";
    const char *source = MOCK_FOLDER "/driver.c";
    const char *words[] = { compiler, "-shared", "-fPIC", "-I", SOURCE_FOLDER, source, "-o", library, NULL };
    int status = -1;
    g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, NULL);
    g_assert_cmpint(status, ==, 0);

    g_autofree char *folder = g_path_get_dirname(library);
    g_autofree char *path = g_strconcat(MOCK_FOLDER ":", g_getenv("PATH"), NULL);
    g_setenv("LD_LIBRARY_PATH", folder, true);
    g_setenv("PATH", path, true);
    g_unsetenv("MOCK_LOG");
    g_unsetenv("MOCK_FORBIDDEN");
    g_unsetenv("MOCK_NO_DEVICE");
}
