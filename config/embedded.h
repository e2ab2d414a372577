/* Text files compiled into the program by cmake/Embed.cmake. A list ends with a null name. */
#pragma once

typedef struct {
    const char *name; /* without folder or extension */
    const char *text;
} EmbeddedFile;
