#include "core/model/names.h"

#include <stdio.h>
#include <string.h>

#include "core/base/text.h"
#include "core/knowledge/knowledge.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool opens_suffix(const char *at, size_t left, const char *opening) {
    size_t same = 0;
    while (same < left && opening[same] && at[same] == opening[same]) same++;
    return same < left && !opening[same] && (is_digit(at[same]) || at[same] == '-');
}

size_t name_length_without_suffix(const char *name, size_t length) {
    const char *end = name + length;
    for (const char *at = memchr(name, ',', length); at; at = memchr(at + 1, ',', (size_t)(end - at - 1))) {
        const size_t left = (size_t)(end - at);
        for (const struct known_name *suffix = known_names(NAME_SUFFIXES); suffix->text; suffix++)
            if (opens_suffix(at, left, suffix->text)) return length - left;
    }
    return length;
}

bool name_pattern(const char *name, struct buffer *pattern) {
    static const char digits[] = "0123456789";
    buffer_clear(pattern);
    if (!strpbrk(name, digits)) return false;
    while (*name) {
        const size_t plain = strcspn(name, digits), number = strspn(name + plain, digits);
        buffer_add_bytes(pattern, name, plain);
        if (number) buffer_add(pattern, "#");
        name += plain + number;
    }
    return true;
}

bool name_folds(const char *name, const struct pool *patterns, struct buffer *pattern) {
    return name_pattern(name, pattern) && pool_find_text(patterns, pattern->text) != NO_ID;
}

bool name_counts_steps(const char *name) {
    size_t end = strlen(name);
    if (!end || !is_digit(name[end - 1])) return false;
    while (end && is_digit(name[end - 1])) end--;
    while (end && strchr(" _-#:=./", name[end - 1])) end--;
    /* A word of its own: "ProfilerStep 3" counts steps, and "writer 3" does not. */
    size_t start = end;
    while (start && is_letter(name[start - 1]) &&
           !(start < end && name[start] <= 'Z' && name[start - 1] >= 'a'))
        start--;
    char word[32];
    snprintf(word, sizeof word, "%.*s", (int)(end - start), name + start);
    return known_name_find(STEP_WORDS, word) != NULL;
}

bool name_is_gil(const char *name) {
    return !strcmp(name, GIL_HOLDING) || !strcmp(name, GIL_WAITING);
}

bool *mark_known_zones(const struct trace *trace, enum name_role role) {
    bool *marked = memory_alloc(pool_count(&trace->zones), sizeof *marked), any = false;
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        any |= marked[zone] = known_name_find(role, trace_zone_name(trace, zone)) != NULL;
    if (any) return marked;
    free(marked);
    return NULL;
}

char *name_glob_for(const struct pool *names, const char *glob) {
    if (!strchr(glob, '[')) return memory_string(glob);
    char *plain = text_with_plain_brackets(glob);
    for (uint32_t id = 0; id < pool_count(names); id++)
        if (text_matches_any_case(pool_text(names, id), plain)) return plain;
    free(plain);
    return memory_string(glob);
}

bool is_within_known_zone(const struct trace *trace, uint32_t track, int64_t time_ns, enum name_role role) {
    for (struct range_ref range = trace_innermost_at(trace, track, time_ns, NULL); range.lane != NO_ID;
         range = trace_parent(trace, range))
        if (known_name_find(role, trace_label(trace, trace_lane(trace, range.lane), range.index)))
            return true;
    return false;
}
