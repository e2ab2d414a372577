#include "isa/ptx/lexer.h"

static bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$';
}

/* A word runs on through dots, as in "ld.global.L2::128B"; a directive stops at the next one. */
static const char *end_of_word(const char *c, bool takes_dots)
{
    for (c++;; c++) {
        if (c[0] == ':' && c[1] == ':')
            c++;
        else if (!is_name_character(*c) && !(takes_dots && *c == '.'))
            return c;
    }
}

static const char *end_of_number(const char *start)
{
    const bool is_decimal = !g_ascii_isalpha(start[1]) || g_ascii_tolower(start[1]) == 'e';
    const char *c = start;
    while (g_ascii_isalnum(*c) || *c == '.' ||
           (is_decimal && (*c == '-' || *c == '+') && g_ascii_tolower(c[-1]) == 'e'))
        c++;
    return c;
}

static const char *end_of_string(const char *c)
{
    for (c++; *c && *c != '\n'; c++) {
        if (*c == '"')
            return c + 1;
        c += c[0] == '\\' && c[1];
    }
    return NULL;
}

/* Also passes over the preprocessor's line markers. Null inside a comment that never ends. */
static const char *skip_blanks(const char *c, uint32_t *line)
{
    while (true) {
        const char *end = c + 1;
        if (*c == '#' || (c[0] == '/' && c[1] == '/'))
            end = c + strcspn(c, "\n");
        else if (c[0] == '/' && c[1] == '*')
            end = strstr(c + 2, "*/") ? strstr(c + 2, "*/") + 2 : NULL;
        else if (!g_ascii_isspace(*c))
            return c;
        if (!end)
            return NULL;
        for (; c < end; c++)
            *line += *c == '\n';
    }
}

/* Null if no token starts here. */
static const char *end_of_token(const char *c, TokenKind *kind)
{
    *kind = g_ascii_isdigit(*c)               ? TOKEN_NUMBER
            : *c == '.'                       ? TOKEN_DIRECTIVE
            : *c == '"'                       ? TOKEN_STRING
            : is_name_character(c[*c == '%']) ? TOKEN_WORD
                                              : TOKEN_SIGN;
    switch (*kind) {
    case TOKEN_NUMBER: return end_of_number(c);
    case TOKEN_STRING: return end_of_string(c);
    case TOKEN_SIGN:
        if ((*c == '<' || *c == '>') && c[1] == *c)
            return c + 2;
        return strchr("{}[]()<>,;:@!|+-*/%&^~=", *c) ? c + 1 : NULL;
    default: return end_of_word(c, *kind == TOKEN_WORD);
    }
}

GArray *ptx_tokenize(const char *text, Location file, GStringChunk *strings, GError **error)
{
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(Token));
    Location at = { file.file, 1 };
    for (const char *c = text;;) {
        c = skip_blanks(c, &at.line);
        if (!c) {
            error_set_at(error, at, "this comment never ends; close it with */");
            return NULL;
        }
        Token token = { TOKEN_END, at.line, "the end of the file" };
        if (*c) {
            const char *end = end_of_token(c, &token.kind);
            if (!end) {
                error_set_at(error, at, "%s; check that this file is PTX text",
                             *c == '"' ? "this string never ends"
                                       : "this line has a character that PTX does not use");
                return NULL;
            }
            token.text = g_string_chunk_insert_len(strings, c, end - c);
            c = end;
        }
        g_array_append_val(tokens, token);
        if (token.kind == TOKEN_END)
            return g_steal_pointer(&tokens);
    }
}
