#include "core/command/ini_text.h"

#include <ctype.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/text.h"

/* Word processors and chat programs curl the quotes. */
static const struct quotes {
    const char *open, *close;
} QUOTES[] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};

static const struct {
    const char *typed, *meant;
} ODD_BLANKS[] = {{"\u00a0", " "}, {"\u202f", " "}, {"\u3000", " "}, {"\u200b", ""}, {"\ufeff", ""}};

static bool is_blank(char c) {
    return c && strchr(INI_BLANKS, c);
}

static const char *skip_blanks(const char *text) {
    return text + strspn(text, INI_BLANKS);
}

static const struct quotes *quotes_at(const char *text) {
    for (size_t i = 0; i < COUNT_OF(QUOTES); i++)
        if (text_starts_with(text, QUOTES[i].open)) return &QUOTES[i];
    return NULL;
}

char *ini_tidy_line(const char *line) {
    struct buffer tidy = {0};
    while (*line) {
        size_t odd = 0;
        while (odd < COUNT_OF(ODD_BLANKS) && !text_starts_with(line, ODD_BLANKS[odd].typed)) odd++;
        const char *meant = odd < COUNT_OF(ODD_BLANKS) ? ODD_BLANKS[odd].meant : (const char[]){*line, '\0'};
        if (tidy.length || !is_blank(*meant)) buffer_add(&tidy, meant);
        line += odd < COUNT_OF(ODD_BLANKS) ? strlen(ODD_BLANKS[odd].typed) : 1;
    }
    return buffer_take(&tidy);
}

bool ini_is_comment(const char *text) {
    text = skip_blanks(text);
    return !*text || *text == ';' || *text == '#';
}

char *ini_word(const char *typed) {
    static const char joints[] = "-_" INI_BLANKS;
    struct buffer word = {0};
    for (const char *at = typed + strspn(typed, joints); *at; at += strspn(at, joints)) {
        if (word.length) buffer_add(&word, "-");
        for (; *at && !strchr(joints, *at); at++)
            buffer_add(&word, (const char[]){(char)tolower((unsigned char)*at), '\0'});
    }
    return buffer_take(&word);
}

size_t ini_quoted_length(const char *text) {
    const struct quotes *quotes = quotes_at(text);
    const char *close = quotes ? strstr(text + strlen(quotes->open), quotes->close) : NULL;
    return close ? (size_t)(close - text) + strlen(quotes->close) : 0;
}

static struct ini_text read_quoted(const char *start, const struct quotes *quotes) {
    const size_t length = ini_quoted_length(start), open = strlen(quotes->open);
    if (!length) return (struct ini_text){.doubt = "its closing quote is missing"};
    if (!ini_is_comment(start + length))
        return (struct ini_text){.doubt = "something follows its closing quote. Give one name on each line"};
    return (struct ini_text){
        .text = string_printf("%.*s", (int)(length - open - strlen(quotes->close)), start + open),
        .comment = start + length};
}

enum hash_role { HASH_IN_NAME, HASH_OPENS_COMMENT, HASH_IN_DOUBT };

/* Of a "#" after a blank. Folded names have them, as in "step #" and "layer # forward". */
static enum hash_role role_of_hash(const char *start, const char *hash) {
    const char *next = skip_blanks(hash + 1);
    if (hash == start) return is_blank(hash[1]) ? HASH_IN_DOUBT : HASH_IN_NAME;
    if (hash[-1] == '\t' || is_blank(hash[-2]) || hash[-2] == '#' || (hash[-2] == '*' && hash - start > 2))
        return HASH_OPENS_COMMENT;
    if (!*next || *next == ';' || *next == '#') return HASH_IN_NAME;
    return is_blank(hash[1]) || isalpha((unsigned char)hash[1]) ? HASH_IN_DOUBT : HASH_IN_NAME;
}

struct ini_text ini_text_read(const char *typed, enum ini_kind kind) {
    const char *start = skip_blanks(typed), *end = start;
    if (quotes_at(start)) return read_quoted(start, quotes_at(start));
    for (; *end; end++) {
        if ((*end != ';' && *end != '#') || (kind != INI_PLAIN && end > start && !is_blank(end[-1])))
            continue;
        const enum hash_role role =
            *end == ';' || kind == INI_PLAIN ? HASH_OPENS_COMMENT : role_of_hash(start, end);
        if (role == HASH_OPENS_COMMENT) break;
        if (role == HASH_IN_DOUBT)
            return (struct ini_text){.doubt = "its # could open a comment, or be part of the name. Open the "
                                              "comment with ; or put the name in quotes"};
    }
    while (end > start && is_blank(end[-1])) end--;
    if (kind != INI_PLAIN && end > start && end[-1] == ';')
        return (struct ini_text){.doubt = "it ends in a ;. Take that away, or put the name in quotes"};
    /* The commas of a template or of a list of arguments are inside brackets. */
    const char *comma = start + strcspn(start, ",<(");
    if (kind == INI_ITEM && comma < end && *comma == ',')
        return (struct ini_text){.doubt =
                                     "its comma could part two names, or be part of one. Give one name on "
                                     "each line, or put the name in quotes"};
    return (struct ini_text){.text = string_printf("%.*s", (int)(end - start), start), .comment = end};
}

static bool reads_as(const char *typed, const char *name) {
    char *tidy = ini_tidy_line(typed);
    const struct ini_text read = ini_text_read(tidy, INI_ITEM);
    const bool same = read.text && !strcmp(read.text, name);
    free(read.text);
    free(tidy);
    return same;
}

bool ini_text_write(struct buffer *out, const char *name) {
    if (!text_is_utf8(name) || strpbrk(name, "\r\n")) return false;
    /* A name with a # gets quotes even where it needs none, so that a comment can follow it. */
    bool written = !strchr(name, '#') && reads_as(name, name);
    if (written) buffer_add(out, name);
    for (size_t i = 0; !written && i < COUNT_OF(QUOTES); i++) {
        char *quoted = string_printf("%s%s%s", QUOTES[i].open, name, QUOTES[i].close);
        written = reads_as(quoted, name);
        if (written) buffer_add(out, quoted);
        free(quoted);
    }
    return written;
}
