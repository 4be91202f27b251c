/* The lines of a settings file that stand for flags. */
#include <ctype.h>
#include <string.h>

#include "core/command/ini_text.h"
#include "core/command/settings.h"

/* Settings that answer one question, so that a choice of any replaces an earlier file's choice of all. */
static const struct topic {
    const char *const names[4];
    bool are_opposites;
} TOPICS[] = {
    {{"marker", "no-marker"}, true},
    {{"frames", "range"}, true},
    {{"show-noise", "unhide"}, false},
    {{"pane", "at", "select", "filter"}, false},
};

static const char *const SWITCH_WORDS[][2] = {
    {"no", "yes"}, {"false", "true"}, {"off", "on"}, {"0", "1"}, {"n", "y"}};

static const struct topic *topic_of(const struct setting *setting) {
    for (const struct topic *topic = TOPICS; topic < TOPICS + COUNT_OF(TOPICS); topic++)
        for (size_t i = 0; i < COUNT_OF(topic->names) && topic->names[i]; i++)
            if (!strcmp(topic->names[i], setting->name)) return topic;
    return NULL;
}

bool config_overrides(const struct setting *later, const struct setting *earlier) {
    return later == earlier ? !(later->traits & SETTING_ADDS_UP)
                            : topic_of(later) && topic_of(later) == topic_of(earlier);
}

static bool refuse_unknown(const struct config_line *at, const char *key) {
    const char *typed = at->entry->key, *whole = at->file->lines.items[at->entry->line - 1];
    const size_t first_length = strcspn(typed, INI_BLANKS);
    char *first = string_printf("%.*s", (int)first_length, typed), *first_key = ini_word(first);
    const struct setting *meant = at->entry->value ? NULL : setting_named(first_key);
    const bool may_continue = !at->entry->value && isspace((unsigned char)*whole);
    if (meant)
        CONFIG_FAIL(at, "an = is missing. Write: %s =%.200s", meant->name, typed + first_length);
    else
        CONFIG_FAIL(at, "unknown key \"%.200s\". The nearest is \"%s\"%s", key,
                    setting_nearest(key, SETTING_FLAG_ONLY)->name,
                    may_continue ? ". A value does not go on from the line above: give the key again" : "");
    free(first);
    free(first_key);
    return false;
}

/* A switch that is on has the value "", and one that is off has none. */
static bool read_switch(const struct config_line *at, const char *word, struct choice *choice) {
    for (size_t i = 0; i < COUNT_OF(SWITCH_WORDS); i++) {
        choice->value = !strcasecmp(word, SWITCH_WORDS[i][1]) ? "" : NULL;
        if (choice->value || !strcasecmp(word, SWITCH_WORDS[i][0])) return true;
    }
    return CONFIG_FAIL(at, "%s cannot be \"%.200s\". Give yes or no", choice->setting->name, word);
}

/* "5 %" and "1.5 S : 2 S" as a flag has them. A blank between digits stays, to be refused. */
static void tighten(char *value) {
    char *to = value;
    for (const char *at = value; *at; at++)
        if (!isspace((unsigned char)*at) ||
            (to > value && isdigit((unsigned char)to[-1]) && isdigit((unsigned char)at[1])))
            *to++ = (char)tolower((unsigned char)*at);
    *to = '\0';
}

/* Every line is tried, so that a mistake shows even where a flag overrides it. */
static bool check_value(const struct config_line *at, const struct choice *choice) {
    struct options trial = {0};
    struct error cause = {0};
    const bool ok = setting_assign(choice->setting, &trial, choice->value, &cause);
    options_free(&trial);
    return ok || CONFIG_FAIL(at, "%s", cause.text + strspn(cause.text, "-"));
}

static bool read_value(const struct config_line *at, struct choice *choice) {
    const struct setting *setting = choice->setting;
    if (setting->value && !at->entry->value)
        return CONFIG_FAIL(at, "%s needs a value. Write: %s = %s", setting->name, setting->name,
                           setting->value);
    const enum ini_kind kind = !(setting->traits & SETTING_NAMES)  ? INI_PLAIN
                               : setting->traits & SETTING_REPEATS ? INI_ITEM
                                                                   : INI_NAME;
    const struct ini_text value = ini_text_read(at->entry->value ? at->entry->value : "yes", kind);
    if (!value.text) return CONFIG_FAIL(at, "the value of %s is in doubt: %s", setting->name, value.doubt);
    if (kind == INI_PLAIN) tighten(value.text);
    choice->value = pool_keep(&at->config->texts, value.text);
    free(value.text);
    return setting->value ? check_value(at, choice) : read_switch(at, choice->value, choice);
}

static bool contradict(const struct choice *a, const struct choice *b) {
    if (a->setting != b->setting)
        return a->value && b->value && config_overrides(a->setting, b->setting) &&
               topic_of(a->setting)->are_opposites;
    return !(a->setting->traits & SETTING_REPEATS) && a->value != b->value;
}

static bool add_choice(const struct config_line *at, struct choice choice) {
    struct choices *choices = &at->config->choices;
    for (size_t i = 0; i < choices->count; i++) {
        struct choice *earlier = &choices->items[i];
        if (earlier->path != choice.path)
            earlier->holds &= choice.value ? !config_overrides(choice.setting, earlier->setting)
                                           : choice.setting != earlier->setting;
        else if (contradict(earlier, &choice))
            return CONFIG_FAIL(at, "this %s contradicts the %s of line %zu. Keep one of them",
                               choice.setting->name, earlier->setting->name, earlier->line);
    }
    ARRAY_PUSH(*choices, choice);
    return true;
}

bool config_take_key(const struct config_line *at) {
    const struct ini_text typed = ini_text_read(at->entry->key, INI_PLAIN);
    char *key = ini_word(typed.text ? typed.text : at->entry->key);
    struct choice choice = {
        .setting = setting_named(key), .path = at->path, .line = at->entry->line, .holds = true};
    const bool ok = !choice.setting ? refuse_unknown(at, key)
                    : choice.setting->traits & SETTING_FLAG_ONLY
                        ? CONFIG_FAIL(at, "%s can only be given as a flag, --%s", key, key)
                        : read_value(at, &choice) && add_choice(at, choice);
    free(typed.text);
    free(key);
    return ok;
}
