/* PTX text to tokens. */
#pragma once

#include "config/error.h"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_DIRECTIVE, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SIGN } TokenKind;

typedef struct {
    TokenKind kind;
    uint32_t line;
    const char *text;
} Token;

/* A GArray of Token that ends in TOKEN_END. The texts live in `strings`. */
GArray *ptx_tokenize(const char *text, Location file, GStringChunk *strings, GError **error);
