/* Running gnuplot on a script. */
#pragma once

#include "config/error.h"

/* Any text as a gnuplot string that shows as it is: nothing in it is run, substituted or taken as markup. */
char *gnuplot_quote(const char *text);

/* Refuses a picture whose extension is not .svg, .png or .pdf, and a machine without gnuplot. */
bool gnuplot_can_draw(const char *picture_path, GError **error);

/* `script` sets neither terminal nor output. The size is in pixels. */
bool gnuplot_draw(const char *script, const char *picture_path, uint32_t width, uint32_t height,
                  GError **error);
