#include "cli/command.h"

bool invocation_parse(Invocation *invocation, const GOptionEntry *options, uint32_t least_arguments,
                      uint32_t most_arguments, GError **error)
{
    const GOptionEntry common[] = {
        { "gpu", 0, 0, G_OPTION_ARG_FILENAME, &invocation->gpu,
          "A built-in GPU or a GPU file (default: " DEFAULT_GPU ")", "NAME|FILE" },
        { "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &invocation->settings,
          "Change any config or hardware key; may be repeated", "SECTION.KEY=VALUE" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &invocation->json, "Print the result as JSON", NULL },
        { 0 },
    };
    g_autofree char *usage = g_strdup_printf("%s %s", invocation->name, invocation->usage);
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_set_summary(context, invocation->job);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, common, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &invocation->words, &cause))
        return fail_with(error, ERROR_INPUT, "%s; see `warpsim %s --help`", cause->message, invocation->name);

    const uint32_t count = g_strv_length(invocation->words) - 1;
    g_free(invocation->words[0]);
    memmove(invocation->words, invocation->words + 1, (count + 1) * sizeof(char *));
    if (count < least_arguments || count > most_arguments)
        return fail_with(error, ERROR_INPUT, "too %s arguments; write `warpsim %s`",
                         count < least_arguments ? "few" : "many", usage);
    return true;
}

Overrides invocation_overrides(const Invocation *invocation)
{
    return (Overrides){ invocation->gpu, (const char *const *)invocation->settings };
}

void print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    putchar('\n');
    json_decref(value);
}
