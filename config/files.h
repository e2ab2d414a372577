/* Whole files in and out, with errors in this project's form. */
#pragma once

#include "config/error.h"

enum { MAX_TEXT_BYTES = 256 * MIB };

/* `named_at` is where the path was given; pass location_in(path, 0) for a path from the command line. */
GBytes *file_read_bytes(const char *path, Location named_at, GError **error);

/* The same, but it refuses a file of over `most` bytes without reading on. */
GBytes *file_read_at_most(const char *path, uint64_t most, Location named_at, GError **error);

/* Text as editors and shells save it, in UTF-8 without a byte-order mark. Lines may still end in "\r\n". */
char *file_read_text(const char *path, Location named_at, GError **error);

/* A path that does not end in `old_suffix` only gains the new one. */
char *path_with_suffix(const char *path, const char *old_suffix, const char *new_suffix);

/* The file's name, without its folder or that suffix. */
char *path_stem(const char *path, const char *suffix);

bool paths_name_one_file(const char *a, const char *b);

/* Fails if writing the one would destroy the other. */
bool output_spares_input(const char *output, const char *input, GError **error);

/* Makes the folder if need be. A failure leaves the old file in place. */
bool file_write_bytes(const char *path, const char *bytes, size_t size, GError **error);
bool file_write_text(const char *path, const char *text, GError **error);

/* The same for files that belong together: none is replaced until all are written. */
bool files_write_texts(const char *const *paths, const char *const *texts, uint32_t count, GError **error);
