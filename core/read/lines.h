/* The lines of a text file as UTF-8, whatever wrote it: a byte order mark, UTF-16, Latin-1, CRLF or CR. */
#pragma once

#include <stdio.h>

#include "core/base/buffer.h"
#include "core/base/memory.h"

enum line_status { LINE_READ, LINE_END, LINE_TOO_LONG, LINE_BINARY, LINE_FAILED };

struct lines {
    FILE *file;
    enum { ENCODING_BYTES, ENCODING_UTF16_LE, ENCODING_UTF16_BE } encoding;
    struct buffer line;
    size_t number; /* of `line`, from 1 */
    bool has_end;  /* `line` ended in a line break, and not with the file */
    bool after_cr;
    unsigned char block[1 << 16];
    size_t block_at, block_length;
    uint64_t bytes_read;
    ARRAY(uint16_t) units;     /* of a line that is not UTF-8 */
    struct sqlite3 *converter; /* opened for the first such line */
    struct sqlite3_stmt *echo;
};

/* The file stays the caller's. */
void lines_open(struct lines *lines, FILE *file);
enum line_status lines_next(struct lines *lines);
void lines_close(struct lines *lines);
