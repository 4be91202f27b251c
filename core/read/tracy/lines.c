#include "core/read/tracy/lines.h"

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

/* A spreadsheet on Windows saves in its code page, of which Latin-1 is the common part. */
static void convert_latin1(struct buffer *line) {
    if (text_is_utf8(buffer_text(line))) return;
    char *bytes = buffer_take(line);
    for (const char *at = bytes; *at; at++) text_add_code_point(line, (unsigned char)*at);
    free(bytes);
}

enum line_status lines_next(struct lines *lines) {
    buffer_clear(&lines->line);
    buffer_add(&lines->line, "");
    lines->number++;
    int32_t unit = next_unit(lines), high_half = 0;
    if (unit == '\n' && lines->after_cr) unit = next_unit(lines);
    if (unit < 0) return ferror(lines->file) ? LINE_FAILED : LINE_END;
    for (; unit >= 0 && unit != '\n' && unit != '\r'; unit = next_unit(lines)) {
        if (!unit) return LINE_BINARY;
        if (lines->encoding == ENCODING_BYTES)
            add_bytes(lines);
        else if (unit >= 0xdc00 && unit <= 0xdfff)
            text_add_code_point(&lines->line,
                                high_half ? (uint32_t)(0x10000 + ((high_half & 0x3ff) << 10) + (unit & 0x3ff))
                                          : 0xfffd);
        else if (unit < 0xd800 || unit > 0xdbff)
            text_add_code_point(&lines->line, (uint32_t)unit);
        high_half = unit >= 0xd800 && unit <= 0xdbff ? unit : 0;
        if (lines->line.length > LIMIT_CSV_LINE_BYTES) return LINE_TOO_LONG;
    }
    lines->after_cr = unit == '\r';
    if (lines->encoding == ENCODING_BYTES) convert_latin1(&lines->line);
    return ferror(lines->file) ? LINE_FAILED : LINE_READ;
}

void lines_close(struct lines *lines) {
    free(lines->line.text);
    lines->line = (struct buffer){0};
}
