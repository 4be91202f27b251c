#include "core/command/command.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/command/settings.h"

struct composer {
    const struct command_request *request;
    struct command command;
    struct choices chosen; /* by the flags so far */
};

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 0x80) text++;
    return !*text;
}

/* What a screen or a report would change on its way out is spelled as $'\xNN', which they leave alone. */
static void add_quoted(struct buffer *out, const char *word, bool ascii) {
    struct buffer clean = {0};
    text_add_clean(&clean, word);
    const bool survives = !strcmp(buffer_text(&clean), word) && (!ascii || is_ascii(word));
    free(clean.text);
    if (survives) {
        buffer_add_shell_word(out, word);
        return;
    }
    buffer_add(out, "$'");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++)
        buffer_printf(out, *at < ' ' || *at > '~' || strchr("'\\!", *at) ? "\\x%02x" : "%c", *at);
    buffer_add(out, "'");
}

static void add_word(struct composer *composer, const char *word) {
    struct buffer part = {0};
    add_quoted(&part, word, composer->request->given->report.ascii);
    ARRAY_PUSH(composer->command, part.text);
}

static void add_flag(struct composer *composer, const char *name, const char *value) {
    const struct setting *setting = setting_named(name);
    struct buffer part = {0};
    buffer_printf(&part, setting->value ? "--%s " : "--%s", name);
    if (setting->value) add_quoted(&part, value, composer->request->given->report.ascii);
    ARRAY_PUSH(composer->command, part.text);
    ARRAY_PUSH(composer->chosen, (struct choice){.setting = setting});
}

/* Takes the value. */
static void add_made_flag(struct composer *composer, const char *name, char *value) {
    add_flag(composer, name, value);
    free(value);
}

struct figure command_time(int64_t ns) {
    const struct figure exact = units_exact_ms(ns);
    size_t length = strlen(exact.text);
    while (strchr(exact.text, '.') && exact.text[length - 1] == '0') length--;
    struct figure time;
    snprintf(time.text, sizeof time.text, "%.*sms", (int)MIN(length - (exact.text[length - 1] == '.'), 32),
             exact.text);
    return time;
}

static char *range_of(const struct run *run, struct limit limit) {
    if (limit.kind == LIMIT_NONE) return memory_string("all");
    if (limit.kind == LIMIT_FRAMES) {
        const struct frames *frames = run_frames(run);
        limit.span = (struct span){frames_span(frames, limit.first_frame).start_ns,
                                   frames_span(frames, MIN(limit.last_frame, frames->count - 1)).end_ns};
    }
    return string_printf("%s:%s", command_time(limit.span.start_ns).text,
                         limit.span.end_ns < LIMIT_TIME_NS ? command_time(limit.span.end_ns).text : "");
}

/* No flag limits one run by frames and another by time, so such frames are given as their times. */
static void add_limits(struct composer *composer) {
    const struct study *study = composer->request->study;
    const size_t count = MIN(study->query->limits.count, study->run_count);
    size_t of_frames = 0, of_none = 0;
    for (size_t run = 0; run < count; run++) {
        of_frames += query_limit(study->query, run).kind == LIMIT_FRAMES;
        of_none += query_limit(study->query, run).kind == LIMIT_NONE;
    }
    const struct limit first = query_limit(study->query, 0);
    if (count && of_frames == count)
        add_made_flag(composer, "frames",
                      string_printf(first.last_frame < INT32_MAX ? "%zu:%zu" : "%zu:", first.first_frame + 1,
                                    first.last_frame + 1));
    for (size_t run = 0; of_frames < count && of_none < count && run < count; run++)
        add_made_flag(composer, "range", range_of(&study->runs[run], query_limit(study->query, run)));
}

static void add_scope(struct composer *composer) {
    const struct query *query = composer->request->study->query;
    if (query->marker) add_flag(composer, "marker", query->marker);
    if (query->no_marker) add_flag(composer, "no-marker", "");
    if (query->between) add_flag(composer, "between", query->between);
    if (query->phase != PHASE_DEFAULT) add_flag(composer, "phase", phase_name(query->phase));
    add_limits(composer);
    if (query->pid != NO_ID && report_grouping(&composer->request->given->report) == GROUPING_RUNS)
        add_made_flag(composer, "pid", string_printf("%u", query->pid));
    for (uint32_t id = 0; id < pool_count(&query->threads); id++)
        add_flag(composer, "thread", pool_text(&query->threads, id));
    if (query->source != STACK_SOURCE_COUNT) add_flag(composer, "stacks", stack_source_name(query->source));
}

static bool names_a_module(const struct study *study, const char *name) {
    for (const struct run *run = study->runs; run < study->runs + study->run_count; run++)
        for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
            if (text_starts_with(run_zone_name(run, zone), name) &&
                run_zone_name(run, zone)[strlen(name)] == '.')
                return true;
    return false;
}

/* A character in brackets matches only itself. A pattern with any no longer takes in the module of its name.
 */
static char *pattern_for_only(const struct study *study, const char *name) {
    bool needs_brackets = names_a_module(study, name);
    struct buffer pattern = {0};
    for (const char *at = name; *at; at++) {
        const bool in_brackets = strchr("*?[", *at) || (needs_brackets && *at > ' ' && !strchr("!^]", *at));
        buffer_printf(&pattern, in_brackets ? "[%c]" : "%c", *at);
        needs_brackets &= !in_brackets;
    }
    return buffer_take(&pattern);
}

struct pool command_hide_list(const struct study *study) {
    const struct query *query = study->query;
    struct pool patterns = {0};
    pool_add_all(&patterns, &query->hide);
    for (uint32_t id = 0; id < pool_count(&query->dropped); id++) {
        char *pattern = pattern_for_only(study, pool_text(&query->dropped, id));
        pool_add_text(&patterns, pattern);
        free(pattern);
    }
    return patterns;
}

static void add_noise(struct composer *composer) {
    const struct command_request *request = composer->request;
    const struct query *query = request->study->query;
    bool shows_all = true;
    for (enum noise_group group = 0; group < noise_group_count(); group++)
        shows_all &= query->shown[group] || group == NOISE_YOURS;
    if (shows_all) add_flag(composer, "show-noise", "");
    for (enum noise_group group = 0; group < noise_group_count(); group++)
        if (query->shown[group] && (group == NOISE_YOURS ? query_hides_own(query) : !shows_all))
            add_flag(composer, "unhide", noise_group_name(group));
    struct pool patterns = command_hide_list(request->study);
    for (uint32_t id = 0; id < pool_count(&patterns); id++)
        if (request->was_saved || !config_file_of(&request->given->config, "hide", pool_text(&patterns, id)))
            add_flag(composer, "hide", pool_text(&patterns, id));
    pool_free(&patterns);
}

static bool is_overridden(const struct composer *composer, const struct setting *setting) {
    for (size_t i = 0; i < composer->chosen.count; i++)
        if (config_overrides(composer->chosen.items[i].setting, setting)) return true;
    return false;
}

static bool is_in_files(const struct config *config, const struct setting *setting) {
    for (size_t i = 0; i < config->choices.count; i++)
        if (config->choices.items[i].setting == setting && config->choices.items[i].value) return true;
    return false;
}

/* A choice that the user took back in the viewer would return with the files. */
static void add_unsets(struct composer *composer) {
    const struct command_request *request = composer->request;
    const struct config *config = &request->given->config;
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        const bool could_return = (setting->traits & SETTING_STEERED && is_in_files(config, setting)) ||
                                  (setting->traits & SETTING_SAVED && request->was_saved);
        if (could_return && !is_overridden(composer, setting) &&
            pool_find_text(&request->given->unset, setting->name) == NO_ID)
            add_flag(composer, "unset", setting->name);
    }
}

static void add_bookmark(struct composer *composer) {
    const struct bookmark *bookmark = &composer->request->bookmark;
    add_flag(composer, "pane", bookmark->pane);
    if (bookmark->has_time) add_flag(composer, "at", command_time(bookmark->at_ns).text);
    if (bookmark->select) add_flag(composer, "select", bookmark->select);
    if (bookmark->filter) add_flag(composer, "filter", bookmark->filter);
}

static void add_files(struct composer *composer) {
    const struct options *given = composer->request->given;
    bool looks_like_flag = false;
    for (size_t i = 0; i < given->file_count; i++) looks_like_flag |= *given->files[i] == '-';
    if (looks_like_flag) add_word(composer, "--");
    for (size_t i = 0; i < given->file_count; i++) add_word(composer, given->files[i]);
}

struct command command_make(const struct command_request *request) {
    struct composer composer = {.request = request};
    add_word(&composer, request->program);
    add_scope(&composer);
    add_noise(&composer);
    for (size_t i = 0; i < request->given->flags.count; i++) {
        const struct choice *flag = &request->given->flags.items[i];
        if (flag->setting->traits & SETTING_CARRIED) add_flag(&composer, flag->setting->name, flag->value);
    }
    add_unsets(&composer);
    add_bookmark(&composer);
    add_files(&composer);
    free(composer.chosen.items);
    return composer.command;
}

char *command_text(const struct command *command) {
    struct buffer text = {0};
    for (size_t i = 0; i < command->count; i++) buffer_printf(&text, "%s%s", i ? " " : "", command->items[i]);
    return buffer_take(&text);
}

void command_free(struct command *command) {
    for (size_t i = 0; i < command->count; i++) free(command->items[i]);
    ARRAY_FREE(*command);
}
