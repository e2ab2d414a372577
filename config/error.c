#include "config/error.h"

Location location_in(const char *file, uint32_t line)
{
    return (Location){ g_intern_string(file), line };
}

void error_set_at(GError **error, Location at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (at.line)
        g_set_error(error, WARPSIM_ERROR, ERROR_INPUT, "%s:%u: %s", at.file, at.line, text);
    else
        g_set_error(error, WARPSIM_ERROR, ERROR_INPUT, "%s: %s", at.file, text);
}

enum { LONGEST_COMPARED = 64 };

/* Insertions, deletions, replacements and swaps of neighbours that turn one word into the other. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t rows = MIN(strlen(a), LONGEST_COMPARED), columns = MIN(strlen(b), LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = { 0 };
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const size_t inserted = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(inserted, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *nearest_word(const char *word, const char *const *known)
{
    const char *nearest = NULL;
    size_t least = strlen(word) / 3 + 2;
    for (; *known; known++) {
        const size_t distance = edit_distance(word, *known);
        if (distance < least && distance < MAX(strlen(word), strlen(*known))) {
            least = distance;
            nearest = *known;
        }
    }
    return nearest;
}

char *suggest_word(const char *word, const char *const *known)
{
    const char *nearest = nearest_word(word, known);
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);
    if (!*known)
        return g_strdup("none is defined, so define it first");
    g_autofree char *list = g_strjoinv(", ", (char **)known);
    return g_strdup_printf("use one of %s", list);
}
