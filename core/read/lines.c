#include "core/read/lines.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"

static bool refill(struct lines *lines) {
    if (lines->block_at < lines->block_length) return true;
    lines->block_at = 0;
    lines->block_length = fread(lines->block, 1, sizeof lines->block, lines->file);
    lines->bytes_read += lines->block_length;
    return lines->block_length > 0;
}

void lines_open(struct lines *lines, FILE *file) {
    memset(lines, 0, sizeof *lines);
    lines->file = file;
    if (!refill(lines) || lines->block_length < 4) return;
    const unsigned char *head = lines->block;
    const bool marked_le = head[0] == 0xff && head[1] == 0xfe, marked_be = head[0] == 0xfe && head[1] == 0xff;
    if (marked_le || (head[0] && !head[1] && head[2] && !head[3])) lines->encoding = ENCODING_UTF16_LE;
    if (marked_be || (!head[0] && head[1] && !head[2] && head[3])) lines->encoding = ENCODING_UTF16_BE;
    lines->block_at = marked_le || marked_be ? 2 : memcmp(head, "\xef\xbb\xbf", 3) ? 0 : 3;
}

/* One byte or UTF-16 unit, or -1 at the end. */
static int32_t next_unit(struct lines *lines) {
    if (!refill(lines)) return -1;
    const int32_t first = lines->block[lines->block_at++];
    if (lines->encoding == ENCODING_BYTES) return first;
    if (!refill(lines)) return -1;
    const int32_t second = lines->block[lines->block_at++];
    return lines->encoding == ENCODING_UTF16_LE ? second << 8 | first : first << 8 | second;
}

/* Takes the byte just read and all the ordinary ones that follow it in the block. */
static void add_bytes(struct lines *lines) {
    const size_t from = lines->block_at - 1;
    while (lines->block_at < lines->block_length && lines->block[lines->block_at] > '\r') lines->block_at++;
    buffer_add_bytes(&lines->line, (const char *)lines->block + from, lines->block_at - from);
}

/* Turns `units` into the line. SQLite converts, because glibc's iconv loads its UTF-16 and Latin-1 from
 * shared modules, which the static program cannot count on. With a database in memory, only memory can fail.
 */
static void convert_units(struct lines *lines) {
    if (!lines->echo &&
        (sqlite3_open(":memory:", &lines->converter) != SQLITE_OK ||
         sqlite3_prepare_v2(lines->converter, "SELECT ?", -1, &lines->echo, NULL) != SQLITE_OK))
        memory_exhausted();
    const int bytes = (int)(lines->units.count * sizeof *lines->units.items);
    const bool ran =
        sqlite3_bind_text16(lines->echo, 1, lines->units.items, bytes, SQLITE_STATIC) == SQLITE_OK &&
        sqlite3_step(lines->echo) == SQLITE_ROW;
    const unsigned char *text = ran ? sqlite3_column_text(lines->echo, 0) : NULL;
    if (!text) memory_exhausted();
    buffer_clear(&lines->line);
    buffer_add(&lines->line, (const char *)text);
    sqlite3_reset(lines->echo);
}

enum line_status lines_next(struct lines *lines) {
    buffer_clear(&lines->line);
    buffer_add(&lines->line, "");
    lines->units.count = 0;
    lines->number++;
    int32_t unit = next_unit(lines);
    if (unit == '\n' && lines->after_cr) unit = next_unit(lines);
    if (unit < 0) return ferror(lines->file) ? LINE_FAILED : LINE_END;
    for (; unit >= 0 && unit != '\n' && unit != '\r'; unit = next_unit(lines)) {
        if (!unit) return LINE_BINARY;
        if (lines->encoding == ENCODING_BYTES)
            add_bytes(lines);
        else
            ARRAY_PUSH(lines->units, (uint16_t)unit);
        if (lines->line.length + lines->units.count > LIMIT_CSV_LINE_BYTES) return LINE_TOO_LONG;
    }
    lines->after_cr = unit == '\r';
    lines->has_end = unit >= 0;
    /* A spreadsheet on Windows saves in its code page, of which Latin-1 is the common part. Each of its bytes
     * is a UTF-16 unit. */
    if (!text_is_utf8(lines->line.text))
        for (const char *at = lines->line.text; *at; at++) ARRAY_PUSH(lines->units, (unsigned char)*at);
    if (lines->units.count) convert_units(lines);
    return ferror(lines->file) ? LINE_FAILED : LINE_READ;
}

void lines_close(struct lines *lines) {
    sqlite3_finalize(lines->echo);
    sqlite3_close(lines->converter);
    lines->echo = NULL;
    lines->converter = NULL;
    ARRAY_FREE(lines->units);
    free(lines->line.text);
    lines->line = (struct buffer){0};
}
