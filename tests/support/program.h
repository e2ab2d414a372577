/* Running the warpsim program, and scratch files for it to read. */
#pragma once

#include "config/base.h"

typedef struct {
    int status;
    char *out, *err;
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

Outcome run_warpsim(const char *const *arguments);
#define WARPSIM(...) run_warpsim((const char *const[]){ __VA_ARGS__, NULL })

/* Starts GLib's test framework. */
void tests_init(int *argc, char ***argv);

/* The path of a file in a folder that lasts as long as the running test. It is written unless `text` is null.
 */
const char *scratch_file(const char *name, const char *text);

#define assert_contains(text, part)                                                                          \
    G_STMT_START                                                                                             \
    {                                                                                                        \
        if (!strstr(text, part))                                                                             \
            g_error("expected '%s' in:\n%s", part, text);                                                    \
    }                                                                                                        \
    G_STMT_END
