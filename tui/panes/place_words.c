#include "tui/panes/place_words.h"

#include <string.h>

#include "core/base/text.h"
#include "core/command/command.h"

struct place_words words_parse(const char *text, struct bookmark bookmark) {
    struct place_words words = {.reading = true, .bookmark = bookmark};
    for (text += strspn(text, ","); *text; text += strspn(text, ",")) {
        ARRAY_PUSH(words.words, string_printf("%.*s", (int)strcspn(text, ","), text));
        text += strcspn(text, ",");
    }
    return words;
}

void words_join(const struct place_words *words, struct buffer *out) {
    for (size_t i = 0; i < words->words.count; i++)
        buffer_printf(out, "%s%s", i ? "," : "", words->words.items[i]);
}

void words_free(struct place_words *words) {
    for (size_t i = 0; i < words->words.count; i++) free(words->words.items[i]);
    ARRAY_FREE(words->words);
}

/* The place of the word that is the key alone, or the key, "=" and a value; or the number of words. */
static size_t find(const struct place_words *words, const char *key, bool has_value) {
    const size_t length = strlen(key);
    size_t at = 0;
    while (at < words->words.count && (strncasecmp(words->words.items[at], key, length) != 0 ||
                                       words->words.items[at][length] != (has_value ? '=' : '\0')))
        at++;
    return at;
}

static char *value_of_key(const struct place_words *words, const char *key) {
    const size_t at = find(words, key, true);
    return words->reading && at < words->words.count ? words->words.items[at] + strlen(key) + 1 : NULL;
}

static bool take_out(struct place_words *words, const char *key, bool has_value) {
    const size_t at = find(words, key, has_value);
    if (at == words->words.count) return false;
    free(words->words.items[at]);
    memmove(words->words.items + at, words->words.items + at + 1,
            (--words->words.count - at) * sizeof(char *));
    return true;
}

bool words_switch(struct place_words *words, const char *name, bool value) {
    if (words->reading) return take_out(words, name, false) || value;
    if (value) ARRAY_PUSH(words->words, memory_string(name));
    return value;
}

size_t words_choice(struct place_words *words, const char *const *names, size_t count, size_t value) {
    if (!words->reading) words_switch(words, names[value], value != 0);
    for (size_t i = 0; words->reading && i < count; i++)
        if (take_out(words, names[i], false)) return i;
    return value;
}

size_t words_number(struct place_words *words, const char *key, size_t value, size_t end) {
    return words->reading || value ? words_index(words, key, value, end) : value;
}

size_t words_index(struct place_words *words, const char *key, size_t value, size_t end) {
    if (!words->reading && value < end) ARRAY_PUSH(words->words, string_printf("%s=%zu", key, value));
    const char *text = value_of_key(words, key);
    int64_t number = 0;
    if (!text || !units_parse_count(text, &number) || (uint64_t)number >= end) return value;
    take_out(words, key, true);
    return (size_t)number;
}

size_t words_peer(struct place_words *words, const char *key, const struct job *job, size_t peer) {
    const size_t own = peer < job->peers.count ? job->peers.items[peer].number : SIZE_MAX,
                 number = words_index(words, key, own, job_size(job));
    return number == own ? peer : job_find_peer(job, (uint32_t)number);
}

struct span words_span(struct place_words *words, const char *key, struct span value) {
    if (!words->reading && span_length(value))
        ARRAY_PUSH(words->words, string_printf("%s=%s:%s", key, command_time(value.start_ns).text,
                                               command_time(value.end_ns).text));
    const char *text = value_of_key(words, key), *colon = text ? strchr(text, ':') : NULL;
    if (!colon) return value;
    char *first = string_printf("%.*s", (int)(colon - text), text);
    struct span span = {0, 0};
    const bool ok = units_parse_time(first, &span.start_ns) && units_parse_time(colon + 1, &span.end_ns) &&
                    span.start_ns < span.end_ns;
    free(first);
    return ok && take_out(words, key, true) ? span : value;
}

/* The name itself; else the first that is shown so, or fits it as a glob. */
static uint32_t find_name(const struct pool *names, const char *wanted) {
    uint32_t found = pool_find_text(names, wanted);
    for (uint32_t id = 0; found == NO_ID && id < pool_count(names); id++)
        if (text_matches(pool_text(names, id), wanted)) found = id;
    return found;
}

uint32_t words_select(struct place_words *words, const struct pool *names, uint32_t id) {
    if (!words->reading && id != NO_ID) words->bookmark.select = pool_text(names, id);
    const uint32_t found =
        words->reading && words->bookmark.select ? find_name(names, words->bookmark.select) : NO_ID;
    if (found == NO_ID) return id;
    words->bookmark.select = NULL;
    return found;
}

int64_t words_time(struct place_words *words, int64_t time_ns) {
    if (words->reading) return words->bookmark.has_time ? words->bookmark.at_ns : time_ns;
    words->bookmark.has_time = true;
    return words->bookmark.at_ns = time_ns;
}

void words_cursor(struct place_words *words, struct cursor *cursor) {
    cursor->row = words_number(words, "row", cursor->row, WORDS_ANY);
    cursor->top = words_number(words, "top", cursor->top, WORDS_ANY);
}

void words_sheet(struct place_words *words, const struct sheet_view *sheet, struct sheet_place *place) {
    const struct sheet_entry *entries = sheet->sheet.entries.items;
    size_t first_link = 0;
    while (first_link < sheet->sheet.entries.count && entries[first_link].link.kind == LINK_NONE)
        first_link++;
    /* The pointer goes to the first link by itself. */
    if (words->reading || place->selected > first_link)
        place->selected = words_number(words, "row", place->selected, WORDS_ANY);
    place->top = words_number(words, "top", place->top, WORDS_ANY);
    place->match = words_number(words, "match", place->match, WORDS_ANY);
}

void words_tree(struct place_words *words, const struct tree_view *tree, struct tree_place *place) {
    const size_t count = tree->tree.nodes.count;
    if (words->reading || (count && place->node != tree->tree.nodes.items[0].first_child))
        place->node = (uint32_t)words_number(words, "node", place->node, count);
    place->zoomed = (uint32_t)words_number(words, "zoom", place->zoomed, count);
    place->top = words_number(words, "top", place->top, WORDS_ANY);
}
