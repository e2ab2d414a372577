/* Picks the command, and turns its error into a message and an exit status. */
#include "cli/command.h"

#include <locale.h>

typedef struct {
    const char *name, *usage, *job;
    bool (*run)(Invocation *invocation, GError **error);
} Command;

static const Command commands[] = {
#define COMMAND(name, usage, job) { #name, usage, job, command_##name },
#include "cli/commands.def"
};

static void print_help(FILE *out)
{
    fputs("warpsim: a cycle-level GPU simulator for studying warp specialization\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  warpsim %s %s\n      %s\n", commands[i].name, commands[i].usage, commands[i].job);
    fputs("\n`warpsim COMMAND --help` lists a command's options.\n", out);
}

static bool dispatch(char **words, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const Command *command = &commands[i];
        names[i] = command->name;
        if (!g_str_equal(command->name, words[0]))
            continue;
        Invocation invocation = { command->name, command->usage, command->job, .words = g_strdupv(words) };
        const bool done = command->run(&invocation, error);
        g_strfreev(invocation.words);
        g_strfreev(invocation.settings);
        g_free(invocation.gpu);
        return done;
    }
    g_autofree char *remedy = suggest_word(words[0], names);
    return fail_with(error, ERROR_INPUT, "there is no command '%s'; %s", words[0], remedy);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname("warpsim");
    if (argc < 2) {
        print_help(stderr);
        return ERROR_INPUT;
    }
    g_autoptr(GError) error = NULL;
    if (g_strv_contains((const char *const[]){ "--help", "-h", "help", NULL }, argv[1]))
        print_help(stdout);
    else if (g_str_equal(argv[1], "--version"))
        puts("warpsim " WARPSIM_VERSION);
    else
        dispatch(argv + 1, &error);
    if (fflush(stdout) != 0 && !error)
        g_set_error(&error, WARPSIM_ERROR, ERROR_INPUT,
                    "cannot write the result; free some space and try again");
    if (!error)
        return 0;
    fprintf(stderr, "warpsim: %s\n", error->message);
    return error->domain == WARPSIM_ERROR ? error->code : ERROR_INPUT;
}
