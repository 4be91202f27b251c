/* An INI file as people save and type it, split into headings, keys and values. Its names may hold colons,
 * "#", and anything in quotes, which INI libraries take for syntax. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"
#include "core/base/memory.h"

struct ini_entry {
    size_t line;   /* from 1 */
    char *section; /* as by ini_word(); "" before the first heading, and under [settings] */
    char *key;     /* as typed; NULL for the heading itself */
    char *value;   /* as typed, with its quotes and its comment; NULL where a key stands alone */
};

/* A zeroed file is empty. It owns all that it points to. */
struct ini_file {
    char *path;
    struct buffer bytes;
    ARRAY(char *) lines; /* in UTF-8, without their ends */
    ARRAY(struct ini_entry) entries;
};

/* After either, free the file even if it failed. Errors start with the path. */
bool ini_file_read(struct ini_file *file, const char *path, struct error *error);
bool ini_file_parse(struct ini_file *file, const char *path, const struct buffer *bytes, struct error *error);
void ini_file_free(struct ini_file *file);

/* Puts the file and the line before the message. Always returns false. */
PRINTF_LIKE(4)
bool ini_fail(const struct ini_file *file, size_t line, struct error *error, const char *format, ...);
