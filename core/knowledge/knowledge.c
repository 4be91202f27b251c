#include "core/knowledge/knowledge.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

#include "core/base/text.h"
#include "core/knowledge/team.h"

/* The table by role, with one pattern to a row. It is made at the first lookup, and never freed. */
static ARRAY(struct known_name) by_role[NAME_ROLE_COUNT];

static void add_pattern(struct known_name row, const char *pattern, size_t length) {
    const bool open_end = length && pattern[length - 1] == '*';
    const bool open_start = open_end && length > 1 && *pattern == '*';
    row.text = string_printf("%.*s", (int)length, pattern);
    row.literal = string_printf("%.*s", (int)length - open_start - open_end, pattern + open_start);
    /* A [ that is never closed stands for itself. */
    if (!strpbrk(row.literal, "*?]")) row.form = open_start ? FORM_PART : open_end ? FORM_START : FORM_WHOLE;
    ARRAY_PUSH(by_role[row.role], row);
}

static void add_roles(struct known_name row, const char *pattern, size_t length) {
    add_pattern(row, pattern, length);
    if (row.role != ZONE_MEANINGS) return;
    const enum name_role more[] = {row.state ? ZONE_WAITS : NO_ROLE, row.remedy ? ZONE_REMEDIES : NO_ROLE,
                                   row.is_work ? NEEDED_WORK : NO_ROLE,
                                   row.short_name ? SHORT_NAMES : NO_ROLE};
    for (size_t i = 0; i < COUNT_OF(more); i++) {
        row.role = more[i];
        if (row.role) add_pattern(row, pattern, length);
    }
}

static void sort_by_role(void) {
    for (const struct known_name *row = KNOWN_NAMES; row->text; row++)
        for (const char *pattern = row->text, *end = NULL; !end || *end; pattern = end + 1) {
            end = pattern + strcspn(pattern, "|");
            add_roles(*row, pattern, (size_t)(end - pattern));
        }
    for (size_t role = 0; role < NAME_ROLE_COUNT; role++) ARRAY_PUSH(by_role[role], (struct known_name){0});
}

const struct known_name *known_names(enum name_role role) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, sort_by_role);
    return by_role[role].items;
}

/* Letters change case between the words of "trainStep", and do not within "STEP". */
static bool parts_words(unsigned char before, unsigned char after) {
    return !isalpha(before) || !isalpha(after) || (islower(before) && isupper(after));
}

static bool has_word(const char *name, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = strcasestr(name, word); at; at = strcasestr(at + 1, word))
        if ((at == name || parts_words((unsigned char)at[-1], (unsigned char)*at)) &&
            parts_words((unsigned char)at[length - 1], (unsigned char)at[length]))
            return true;
    return false;
}

static bool text_fits(const struct known_name *row, const char *name) {
    if (row->match == MATCH_WORD) return has_word(name, row->text);
    const bool any_case = row->match == MATCH_ANY_CASE;
    const char *literal = row->literal;
    switch (row->form) {
    case FORM_WHOLE:
        return any_case ? !strcasecmp(name, literal) : *name == *literal && !strcmp(name, literal);
    case FORM_START:
        return any_case ? !strncasecmp(name, literal, strlen(literal))
                        : !*literal || (*name == *literal && text_starts_with(name, literal));
    case FORM_PART: return any_case ? text_contains(name, literal) : strstr(name, literal) != NULL;
    case FORM_GLOB: break;
    }
    return any_case ? text_matches_any_case(name, row->text) : text_matches(name, row->text);
}

static bool matches(const struct known_name *row, const char *name) {
    return text_fits(row, name) && !(row->unless && text_matches_any_case(name, row->unless));
}

const struct known_name *known_name_find(enum name_role role, const char *name) {
    const struct team *team = team_installed();
    for (size_t i = team->names.count; i-- > 0;)
        if (team->names.items[i].role == role && matches(&team->names.items[i], name))
            return &team->names.items[i];
    for (const struct known_name *row = known_names(role); row->text; row++)
        if (matches(row, name)) return row;
    return NULL;
}

const struct known_name *known_name_among(enum name_role role, const char *name, const struct pool *zones) {
    const struct known_name *row = known_name_find(role, name);
    if (!row || !row->beside) return row;
    for (uint32_t id = 0; id < pool_count(zones); id++)
        if (text_matches(pool_text(zones, id), row->beside)) return row;
    return NULL;
}

bool known_name_in(enum name_role role, const struct pool *names) {
    for (uint32_t id = 0; id < pool_count(names); id++)
        if (known_name_find(role, pool_text(names, id))) return true;
    return false;
}

enum kernel_family family_of(const char *kernel) {
    const struct known_name *known = known_name_find(KERNEL_FAMILIES, kernel);
    return known ? known->family : FAMILY_OTHER;
}
