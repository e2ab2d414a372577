/* A buffer in global memory and its contents before the launch, the same for the simulator and the GPU. */
#pragma once

#include "config/ini.h"
#include "isa/types.h"

typedef enum { FILL_RANDOM, FILL_NUMBER, FILL_FILE } Fill;

typedef struct {
    char *name;
    Type type;
    uint64_t count;
    Fill fill;
    uint64_t element; /* FILL_NUMBER: the bits of every element. FILL_RANDOM: the seed */
    GBytes *contents; /* FILL_FILE */
} Buffer;

bool buffer_read(Buffer *buffer, const Ini *ini, const IniSection *section, GError **error);
void buffer_clear(Buffer *buffer);

uint64_t buffer_bytes(const Buffer *buffer);

/* Random floats stand for any data at all, so the simulator does not know them. */
bool buffer_is_known(const Buffer *buffer);

/* Copies `size` bytes of the initial contents, from byte `offset` on. */
void buffer_copy_contents(const Buffer *buffer, uint64_t offset, uint64_t size, uint8_t *out);

/* Reads the name of an element type, or a common alias such as "half". */
bool element_type_parse(const char *text, Location at, Type *type, GError **error);

/* The bits of a number of the given type; false if the text is none or does not fit. */
bool element_parse(Type type, const char *text, uint64_t *bits);
