/* Whole files in and out, with errors in this project's form. */
#pragma once

#include "config/error.h"

/* `named_at` is where the path was given; pass location_in(path, 0) for a path from the command line. */
GBytes *file_read_bytes(const char *path, Location named_at, GError **error);

/* The same for text: a byte-order mark is dropped, and a file that holds a zero byte is refused. */
char *file_read_text(const char *path, Location named_at, GError **error);

/* Makes the folder if need be. A failure leaves the old file in place. */
bool file_write_text(const char *path, const char *text, GError **error);
