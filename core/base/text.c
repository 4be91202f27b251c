#include "core/base/text.h"

#include "core/base/memory.h"
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* Returns the sequence's length, or 0 if it is not well-formed UTF-8. */
static size_t decode(const char *text, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code_point = bytes[0];
    if (bytes[0] < 0x80) return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) return 0;
    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) return 0;
    *code_point = value;
    return length;
}

static bool is_control(uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x61c || c == 0x200e || c == 0x200f ||
           (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfeff;
}

uint32_t text_next(struct text_reader *reader) {
    if (reader->escape[reader->escape_at]) return (unsigned char)reader->escape[reader->escape_at++];
    if (!*reader->at) return 0;
    uint32_t c = 0;
    const size_t length = decode(reader->at, &c);
    reader->at += MAX(length, 1);
    if (length && !is_control(c)) return c;
    static const char named[] = "\t\n\r\033", letters[] = "tnre";
    const char *known = c < 0x20 ? strchr(named, (int)c) : NULL;
    if (known)
        snprintf(reader->escape, sizeof reader->escape, "%c", letters[known - named]);
    else
        snprintf(reader->escape, sizeof reader->escape, length > 1 ? "u%04x" : "x%02x", c);
    reader->escape_at = 0;
    return '\\';
}

int text_cells_of(uint32_t code_point) {
    if (code_point < 0x300) return 1;
    const int cells = wcwidth((wchar_t)code_point);
    if (cells >= 0) return cells;
    /* The C locale knows no widths, yet a report written in it is read in a terminal that does. */
    return (code_point >= 0x2e80 && code_point <= 0xd7a3) || code_point >= 0x1f300 ? 2 : 1;
}

int text_cells(const char *text) {
    struct text_reader reader = {.at = text};
    int cells = 0;
    for (uint32_t c = text_next(&reader); c; c = text_next(&reader)) cells += text_cells_of(c);
    return cells;
}

char text_ascii_for(uint32_t code_point) {
    static const wchar_t symbols[] = L"µ×…·→←↑↓▶▸▾▲▼◆▁▂▃▄▅▆▇█▏▎▍▌▋▊▉░▒▓─━│┌┐└┘├┤┬┴╌–•±◂";
    static const char ascii[] = "ux~.><^v>+-^v*__..oo##|||####.:%-=|++++++++---~<";
    _Static_assert(COUNT_OF(symbols) == COUNT_OF(ascii), "every symbol has a stand-in");
    const wchar_t *symbol = code_point < 0x80 ? NULL : wcschr(symbols, (wchar_t)code_point);
    return (char)(symbol ? ascii[symbol - symbols] : '\0');
}

void text_add_code_point(struct buffer *out, uint32_t code_point) {
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    const size_t length = 1U + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    char bytes[4];
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6) bytes[i] = (char)(0x80 | (code_point & 0x3f));
    bytes[0] = (char)(lead[length] | code_point);
    buffer_add_bytes(out, bytes, length);
}

void text_add_clean(struct buffer *out, const char *text) {
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~') plain++;
    buffer_add_bytes(out, text, plain);
    struct text_reader reader = {.at = text + plain};
    for (uint32_t c = text_next(&reader); c; c = text_next(&reader)) text_add_code_point(out, c);
}

/* The second "#" of a folded name such as "ProfilerStep##", or NULL. Marks in pairs, as in "## forward ##",
 * are the program's own. */
static const char *number_sign_in(const char *name) {
    const char *pair = strstr(name, "##");
    if (!pair || pair == name || strstr(pair + 1, "##")) return NULL;
    return !pair[2] || (isalnum((unsigned char)pair[-1]) && !isalnum((unsigned char)pair[2])) ? pair + 1
                                                                                              : NULL;
}

char *text_shown_name(const char *name) {
    char *shown = memory_string(name);
    const char *sign = number_sign_in(name);
    if (sign) shown[sign - name] = 'N';
    return shown;
}

static void add_fitted(struct buffer *out, const char *text, int cells) {
    const int total = text_cells(text);
    if (total <= cells) {
        text_add_clean(out, text);
        return;
    }
    if (cells < 1) return;
    const int tail = cells < 10 ? 0 : (cells - 1) * 2 / 5, head = cells - 1 - tail;
    struct text_reader reader = {.at = text};
    bool cut = false;
    int at = 0;
    for (uint32_t c = text_next(&reader); c; c = text_next(&reader)) {
        const int width = text_cells_of(c);
        if (!cut && at + width > head) {
            buffer_add(out, "…");
            cut = true;
        }
        if (!cut || at >= total - tail) text_add_code_point(out, c);
        at += width;
    }
}

void text_add_fitted(struct buffer *out, const char *text, int cells) {
    char *shown = text_shown_name(text);
    add_fitted(out, shown, cells);
    free(shown);
}

size_t text_line_length(const char *clean, int cells) {
    struct text_reader reader = {.at = clean};
    size_t length = 0, last_space = 0;
    int used = 0;
    for (uint32_t c = text_next(&reader); c; c = text_next(&reader)) {
        /* A figure stays with its unit. */
        const bool in_figure = length && isdigit((unsigned char)clean[length - 1]) &&
                               (text_starts_with(reader.at, "%") || text_starts_with(reader.at, "ms"));
        if (c == ' ' && !in_figure) last_space = length;
        used += text_cells_of(c);
        if (used > cells && length) return last_space ? last_space : length;
        length = (size_t)(reader.at - clean);
    }
    return length;
}

bool text_is_utf8(const char *text) {
    uint32_t c = 0;
    for (size_t length = 1; *text; text += length) {
        length = decode(text, &c);
        if (!length) return false;
    }
    return true;
}

bool text_starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix) {
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && !strcmp(text + length - tail, suffix);
}

bool text_contains(const char *text, const char *part) {
    return strcasestr(text, part) != NULL;
}

char *text_with_plain_brackets(const char *pattern) {
    struct buffer plain = {0};
    for (const char *at = pattern; *at; at++) {
        const bool is_escape = *at == '[' && at[1] && strchr("*?[", at[1]) && at[2] == ']';
        buffer_add_bytes(&plain, *at == '[' && !is_escape ? "[[]" : at, *at == '[' ? 3 : 1);
        if (is_escape) at += 2;
    }
    return buffer_take(&plain);
}

/* Nobody lists a letter twice in a set, so "[IsaacSim]" is a word in brackets. */
static bool has_bracketed_word(const char *pattern) {
    for (const char *open = strchr(pattern, '['); open; open = strchr(open + 1, '[')) {
        const char *close = strchr(open, ']');
        if (open[1] == '[' || open[1] == ':') continue;
        for (const char *at = open + 1; close && at < close; at++)
            if (isalpha((unsigned char)*at) && memchr(at + 1, *at, (size_t)(close - at))) return true;
    }
    return false;
}

static bool glob_matches(const char *text, const char *pattern, int flags) {
    if (!strpbrk(pattern, "*?[")) return false;
    char *plain = has_bracketed_word(pattern) ? text_with_plain_brackets(pattern) : NULL;
    const bool matches = fnmatch(plain ? plain : pattern, text, FNM_NOESCAPE | flags) == 0;
    free(plain);
    return matches;
}

/* What people read on the screen, they may type. */
static bool is_shown_as(const char *name, const char *typed) {
    size_t at = 0;
    while (name[at] && name[at] == typed[at]) at++;
    return typed[at] == 'N' && name[at] == '#' && name + at == number_sign_in(name) &&
           !strcmp(name + at + 1, typed + at + 1);
}

bool text_matches(const char *text, const char *pattern) {
    return !strcmp(text, pattern) || is_shown_as(text, pattern) || glob_matches(text, pattern, 0);
}

bool text_matches_any_case(const char *text, const char *pattern) {
    return !strcasecmp(text, pattern) || is_shown_as(text, pattern) ||
           glob_matches(text, pattern, FNM_CASEFOLD);
}

const char *text_base_name(const char *path) {
    const char *name = path;
    for (const char *at = path; *at; at++)
        if ((*at == '/' || *at == '\\') && at[1]) name = at + 1;
    return name;
}

int text_distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    const int rows = (int)strnlen(a, LONGEST), columns = (int)strnlen(b, LONGEST);
    int costs[LONGEST + 1] = {0};
    for (int j = 0; j <= columns; j++) costs[j] = j;
    for (int i = 1; i <= rows; i++) {
        int diagonal = costs[0]++;
        for (int j = 1; j <= columns; j++) {
            const int replace =
                diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
            diagonal = costs[j];
            costs[j] = MIN(replace, MIN(costs[j], costs[j - 1]) + 1);
        }
    }
    return costs[columns];
}

char *text_with_extension(const char *path, const char *extension) {
    const char *dot = strrchr(text_base_name(path), '.');
    return string_printf("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, extension);
}

bool filter_accepts(const char *filter, const char *name) {
    return !filter || !*filter || text_contains(name, filter) || text_matches(name, filter);
}
