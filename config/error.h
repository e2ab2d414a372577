/* Errors that name the place, the cause and the remedy: "file:line: cause; remedy". */
#pragma once

#include "config/base.h"

#define WARPSIM_ERROR (g_quark_from_static_string("warpsim-error"))

/* The values are the program's exit statuses. */
typedef enum {
    ERROR_KERNEL = 1,  /* the kernel is at fault */
    ERROR_INPUT = 2,   /* bad usage or input, or a launch that the GPU would refuse */
    ERROR_MISSING = 3, /* this machine lacks something */
} ErrorCode;

typedef struct {
    const char *file; /* interned, so that a location can be copied freely */
    uint32_t line;    /* 0 for the file as a whole */
} Location;

Location location_in(const char *file, uint32_t line);

void error_set_at(GError **error, Location at, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Both set the error and are false, for `return fail_at(...)`. The first reports bad input. */
#define fail_at(error, at, ...) (error_set_at(error, at, __VA_ARGS__), failed())
#define fail_with(error, code, ...) (g_set_error(error, WARPSIM_ERROR, code, __VA_ARGS__), failed())

static inline bool failed(void)
{
    return false;
}

/* The known word (of a null-ended list) that `word` is most likely a slip for, or null if none is near. */
const char *nearest_word(const char *word, const char *const *known);

/* A remedy for an unknown word: "did you mean 'x'?" when one is near, else "use one of a, b, c". */
char *suggest_word(const char *word, const char *const *known);
