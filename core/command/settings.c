#include "core/command/settings.h"

#include <string.h>

#include "core/base/text.h"

static bool refuse(const struct assignment *given, const char *wanted) {
    return error_set(given->error, "--%s cannot be \"%.200s\". Give %s", given->setting->name, given->value,
                     wanted);
}

static const char *format_at(size_t index) {
    return index < REPORT_FORMAT_COUNT ? report_format_name((enum report_format)index) : NULL;
}

static const char *phase_at(size_t index) {
    return index < PHASE_COUNT ? phase_name((enum phase)index) : NULL;
}

static const char *column_at(size_t index) {
    return index < ZONE_COLUMN_COUNT ? ZONE_COLUMNS[index].key : NULL;
}

static const char *source_at(size_t index) {
    return index < STACK_SOURCE_COUNT ? stack_source_name((enum stack_source)index) : NULL;
}

static const char *frame_model_at(size_t index) {
    return index < FRAME_MODEL_COUNT ? frame_model_name((enum frame_model)index) : NULL;
}

static const char *statistic_at(size_t index) {
    return index < STATISTIC_COUNT ? statistic_name((enum statistic)index) : NULL;
}

static bool take_format(const struct assignment *given) {
    given->options->prints = true;
    given->options->report.format = (enum report_format)given->choice;
    return true;
}

/* Cuts a copy of the value at its colon. `*second` is NULL if there is none. */
static char *split(const char *value, const char **second) {
    char *first = memory_string(value), *colon = strchr(first, ':');
    if (colon) *colon = '\0';
    *second = colon ? colon + 1 : NULL;
    return first;
}

static bool take_frames(const struct assignment *given) {
    const char *second = NULL;
    char *first = split(given->value, &second);
    int64_t from = 0, to = INT64_MAX;
    const bool ok = units_parse_count(first, &from) &&
                    ((second && !*second) || units_parse_count(second ? second : first, &to)) && from >= 1 &&
                    to >= from;
    free(first);
    if (!ok) return refuse(given, "a frame or a rising pair, counted from 1, as in 31 or 100:200");
    query_limit_all(
        &given->options->query,
        (struct limit){.kind = LIMIT_FRAMES, .first_frame = (size_t)from - 1, .last_frame = (size_t)to - 1});
    given->options->frames_given = true;
    return true;
}

static bool take_range(const struct assignment *given) {
    given->options->ranges_given++;
    if (!strcmp(given->value, "all")) {
        ARRAY_PUSH(given->options->query.limits, (struct limit){.kind = LIMIT_NONE});
        return true;
    }
    const char *second = NULL;
    char *first = split(given->value, &second);
    struct span span = {0, LIMIT_TIME_NS};
    const bool ok = second && (*first || *second) && (!*first || units_parse_time(first, &span.start_ns)) &&
                    (!*second || units_parse_time(second, &span.end_ns)) && span.start_ns < span.end_ns;
    free(first);
    if (!ok) return refuse(given, "two rising times with units (ns, us, ms, s or min), as in 1.5s:2500ms");
    ARRAY_PUSH(given->options->query.limits, (struct limit){.kind = LIMIT_TIME, .span = span});
    return true;
}

static bool take_between(const struct assignment *given) {
    query_set_between(&given->options->query, given->value);
    return (*given->value && strcmp(given->value, "..") != 0) ||
           refuse(given, "the names of two marks, as in warm..done");
}

static bool take_spike_factor(const struct assignment *given) {
    given->options->query.spikes_load = true;
    double *factor = &given->options->query.spike_factor;
    return (units_parse_number(given->value, factor) && *factor >= 1) ||
           refuse(given, "a number of at least 1");
}

static bool take_what_if(const struct assignment *assignment) {
    struct options *options = assignment->options;
    options->report.what_ifs = &options->what_ifs;
    return what_ifs_parse(&options->what_ifs, assignment->value, assignment->error);
}

static bool take_fail_above(const struct assignment *given) {
    struct options *options = given->options;
    char *number =
        string_printf("%.*s", (int)strlen(given->value) - text_ends_with(given->value, "%"), given->value);
    options->prints = true;
    options->has_gate =
        units_parse_number(number, &options->fail_above_percent) && options->fail_above_percent >= 0;
    free(number);
    return options->has_gate || refuse(given, "a percentage, as in 5");
}

static bool take_pid(const struct assignment *given) {
    int64_t pid = 0;
    if (!units_parse_count(given->value, &pid) || pid > INT32_MAX) return refuse(given, "a process id");
    given->options->query.pid = (uint32_t)pid;
    return true;
}

static bool take_top(const struct assignment *given) {
    int64_t rows = 0;
    if (!units_parse_count(given->value, &rows) || rows > INT32_MAX)
        return refuse(given, "a number of rows, or 0 for all");
    given->options->report.top = (size_t)rows;
    return true;
}

static bool take_size(const struct assignment *given) {
    enum { NARROWEST = 60, LOWEST = 15, LARGEST = 1000 };
    const char *cross = strchrnul(given->value, 'x');
    char *first = string_printf("%.*s", (int)(cross - given->value), given->value);
    int64_t width = 0, height = 0;
    const bool ok = *cross && units_parse_count(first, &width) && units_parse_count(cross + 1, &height) &&
                    width >= NARROWEST && height >= LOWEST && MAX(width, height) <= LARGEST;
    free(first);
    if (!ok) return refuse(given, "a size between 60x15 and 1000x1000, as in 160x50");
    given->options->report.width = (int)width;
    given->options->report.height = (int)height;
    return true;
}

static bool is_pattern(const struct assignment *given) {
    return *given->value || refuse(given, "a name or a glob");
}

static bool take_marker(const struct assignment *given) {
    query_set_marker(&given->options->query, given->value);
    return is_pattern(given);
}

static bool take_thread(const struct assignment *given) {
    pool_add_text(&given->options->query.threads, given->value);
    return is_pattern(given);
}

static bool take_hide(const struct assignment *given) {
    pool_add_text(&given->options->query.hide, given->value);
    return is_pattern(given);
}

static bool take_only(const struct assignment *given) {
    pool_add_text(&given->options->query.only, given->value);
    return is_pattern(given);
}

static bool take_show_noise(const struct assignment *given) {
    for (size_t group = 0; group < NOISE_GROUP_COUNT; group++)
        given->options->query.shown[group] = group != NOISE_YOURS;
    return true;
}

static bool take_grouping(const struct assignment *given, enum grouping grouping) {
    const enum grouping before = given->options->grouping;
    given->options->grouping = grouping;
    return before == GROUPING_UNSAID || before == grouping ||
           error_set(given->error, "--ranks and --series contradict each other. Give one of them");
}

static bool take_ranks(const struct assignment *given) {
    return take_grouping(given, GROUPING_JOB);
}

static bool take_series(const struct assignment *given) {
    return take_grouping(given, GROUPING_SERIES);
}

static bool take_unhide(const struct assignment *given) {
    pool_add_text(&given->options->unhidden, given->value);
    return true;
}

static bool take_check_budgets(const struct assignment *given) {
    given->options->checks_budgets = given->options->prints = true;
    return true;
}

static bool take_at(const struct assignment *given) {
    struct bookmark *bookmark = &given->options->bookmark;
    bookmark->has_time = units_parse_time(given->value, &bookmark->at_ns);
    return bookmark->has_time || refuse(given, "a time with its unit (ns, us, ms, s or min), as in 1.5s");
}

static bool take_unset(const struct assignment *given) {
    const struct setting *nearest = setting_nearest(given->value, SETTING_FLAG_ONLY);
    char *wanted = string_printf("a key of a settings file, such as %s", nearest->name);
    pool_add_text(&given->options->unset, given->value);
    const bool known = !strcmp(given->value, nearest->name) || refuse(given, wanted);
    free(wanted);
    return known;
}

static bool take_length(const struct assignment *given, int64_t *ns) {
    return (units_parse_time(given->value, ns) && *ns >= NS_PER_MS) ||
           refuse(given, "a time with its unit (ms, s or min), as in 30s");
}

static bool take_skip(const struct assignment *given) {
    return take_length(given, &given->options->record.skip_ns);
}

static bool take_for(const struct assignment *given) {
    return take_length(given, &given->options->record.for_ns);
}

static bool take_patience(const struct assignment *given) {
    return take_length(given, &given->options->record.patience_ns);
}

static bool take_nsys(const struct assignment *given) {
    struct word_list *flags = &given->options->record.nsys_flags;
    ARRAY_PUSH(*flags, given->value);
    return *flags->items[0] == '-' || refuse(given, "a flag of nsys, as in --nsys=--kill=none");
}

static bool take_trace_python(const struct assignment *given) {
    given->options->record.modules = given->value;
    return (given->value[strspn(given->value, ",")] && !strpbrk(given->value, "/*? ") &&
            !text_ends_with(given->value, ".py")) ||
           refuse(given, "modules as they are imported, as in __main__,envs.cartpole");
}

/* A setting whose value is kept as it is. */
#define TEXT(function, member, wanted)                                                                       \
    static bool function(const struct assignment *given) {                                                   \
        given->options->member = given->value;                                                               \
        return *given->value || refuse(given, wanted);                                                       \
    }

/* A switch that sets one member of the options. */
#define SWITCH(function, member, setting)                                                                    \
    static bool function(const struct assignment *given) {                                                   \
        given->options->member = (setting);                                                                  \
        return true;                                                                                         \
    }

/* A setting whose value is one of an enum's names. */
#define CHOICE(function, member, type)                                                                       \
    static bool function(const struct assignment *given) {                                                   \
        given->options->member = (type)given->choice;                                                        \
        return true;                                                                                         \
    }

/* clang-format off */
CHOICE(take_frame_model, query.frame_model, enum frame_model)
CHOICE(take_statistic, query.statistic, enum statistic)
CHOICE(take_phase, query.phase, enum phase)
CHOICE(take_sort, report.sort, enum zone_column)
CHOICE(take_stacks, query.source, enum stack_source)
TEXT(take_pane, bookmark.pane, "the name of a pane")
TEXT(take_select, bookmark.select, "a name")
TEXT(take_filter, bookmark.filter, "a part of a name, or a glob")
TEXT(take_config, config_file, "the path of a settings file")
TEXT(take_output, record.output, "a name for the capture")
TEXT(take_against, record.baseline, "a capture, a summary or a job's folder")
SWITCH(take_dry_run, record.is_dry, true)
SWITCH(take_no_config, no_config, true)
SWITCH(take_no_marker, query.no_marker, true)
SWITCH(take_raw_names, raw_names, true)
SWITCH(take_ascii, report.ascii, true)
SWITCH(take_no_color, no_color, true)
SWITCH(take_mouse, mouse, true)
SWITCH(take_help, action, SHOW_HELP)
SWITCH(take_version, action, SHOW_VERSION)

enum {
    FLAG_ONLY = SETTING_FLAG_ONLY, NAMES = SETTING_NAMES, REPEATS = SETTING_REPEATS, ADDS_UP = SETTING_ADDS_UP,
    SAVED = SETTING_SAVED, CARRIED = SETTING_CARRIED, STEERED = SETTING_STEERED, SCOPE = SETTING_STEERED | SETTING_MAY_MISFIT,
    RECORDS = SETTING_RECORDS | SETTING_FLAG_ONLY,
};

const struct setting SETTINGS[] = {
    {"format", "FORMAT", "print text, markdown, json, csv, folded, svg or summary", take_format, format_at, 0},
    {"marker", "NAME", "the zone that is one frame or step: a name or a glob", take_marker, NULL, NAMES | SCOPE | SAVED},
    {"no-marker", NULL, "look for no loop, and add up the whole run", take_no_marker, NULL, STEERED | SAVED},
    {"rules", "RULES", "kit or loop: how frames are measured (by the marker)", take_frame_model, frame_model_at, CARRIED},
    {"spike-factor", "N", "a frame over N times the median is loading (5)", take_spike_factor, NULL, CARRIED},
    {"raw-names", NULL, "keep PyTorch suffixes and counters in names", take_raw_names, NULL, CARRIED},
    {"phase", "PHASE", "all, startup, loading, runtime or shutdown", take_phase, phase_at, SCOPE},
    {"frames", "N[:M]", "only these frames, both ends included", take_frames, NULL, SCOPE},
    {"range", "FROM:TO", "only this time, as in 1.5s:2500ms; twice for two runs", take_range, NULL, REPEATS | SCOPE},
    {"between", "FROM..TO", "only the time between these marks (a benchmark's)", take_between, NULL, NAMES | SCOPE},
    {"pid", "PID", "only this process", take_pid, NULL, SCOPE},
    {"thread", "NAME|TID", "only this thread; repeats", take_thread, NULL, NAMES | REPEATS | SCOPE},
    {"show-noise", NULL, "show idle, framework, scheduler, GIL and PyTorch zones", take_show_noise, NULL, STEERED},
    {"unhide", "GROUP", "show one group of noise; repeats", take_unhide, NULL, NAMES | REPEATS | STEERED},
    {"hide", "GLOB", "hide these zones or this Python module; repeats", take_hide, NULL, NAMES | REPEATS | ADDS_UP | SAVED},
    {"only", "GLOB", "show only these zones or this module; repeats", take_only, NULL, NAMES | REPEATS | CARRIED},
    {"sort", "COLUMN", "sort zones by a column, such as self (total)", take_sort, column_at, CARRIED},
    {"top", "N", "rows in each list; 0 for all (30 zones over 1 ms)", take_top, NULL, CARRIED},
    {"stacks", "SOURCE", "python, cuda, native or waits; csv lists the samples", take_stacks, source_at, SCOPE},
    {"ranks", NULL, "the files are the ranks of one job", take_ranks, NULL, FLAG_ONLY | CARRIED},
    {"series", NULL, "the files are runs, one after another", take_series, NULL, FLAG_ONLY | CARRIED},
    {"what-if", "NAME=FACTOR", "predict the gain if this took less, as in gpu=0.5; repeats", take_what_if, NULL, NAMES | REPEATS | FLAG_ONLY},
    {"fail-above", "PERCENT", "exit 1 if AFTER is clearly slower, by more than this", take_fail_above, NULL, 0},
    {"check-budgets", NULL, "exit 1 if a zone is over its budget in the settings", take_check_budgets, NULL, 0},
    {"statistic", "NAME", "what a verdict judges: mean, p50, p95 or p99 (mean)", take_statistic, statistic_at, CARRIED},
    {"pane", "NAME", "open the viewer on this pane, as in gpu or zones:tree", take_pane, NULL, 0},
    {"at", "TIME", "open it at this moment, as in 1.5s", take_at, NULL, 0},
    {"select", "NAME", "open it on this zone, kernel or finding", take_select, NULL, NAMES},
    {"filter", "TEXT", "open it with this filter or search", take_filter, NULL, NAMES},
    {"size", "WxH", "the columns and lines of --format svg (100x32)", take_size, NULL, 0},
    {"config", "FILE", "read this settings file, and no other", take_config, NULL, FLAG_ONLY | CARRIED},
    {"no-config", NULL, "read no settings file", take_no_config, NULL, FLAG_ONLY | CARRIED},
    {"unset", "KEY", "ignore this key in the settings files; repeats", take_unset, NULL, FLAG_ONLY | CARRIED},
    {"ascii", NULL, "draw with ASCII only", take_ascii, NULL, 0},
    {"no-color", NULL, "draw without colour", take_no_color, NULL, 0},
    {"mouse", NULL, "click and scroll", take_mouse, NULL, 0},
    {"help", NULL, "show this help", take_help, NULL, FLAG_ONLY},
    {"version", NULL, "show the version", take_version, NULL, FLAG_ONLY},
    {"output", "NAME", "or -o: the capture's name (a new one, as train-1)", take_output, NULL, RECORDS},
    {"skip", "TIME", "begin to record after this long, as in 30s", take_skip, NULL, RECORDS},
    {"for", "TIME", "record for this long, and then end the program", take_for, NULL, RECORDS},
    {"against", "BASELINE", "compare with this capture; takes --fail-above", take_against, NULL, RECORDS},
    {"trace-python", "LIST", "make a range of each call in these modules", take_trace_python, NULL, RECORDS},
    {"nsys", "FLAG", "give nsys this flag, in place of ours; repeats", take_nsys, NULL, RECORDS | REPEATS},
    {"patience", "TIME", "how long nsys may idle once the program ends (10s)", take_patience, NULL, RECORDS},
    {"dry-run", NULL, "only print the command", take_dry_run, NULL, RECORDS},
    {0},
};
/* clang-format on */

const struct setting *setting_named(const char *name) {
    for (const struct setting *setting = SETTINGS; setting->name; setting++)
        if (!strcmp(setting->name, name)) return setting;
    return NULL;
}

const struct setting *setting_nearest(const char *name, unsigned without) {
    const struct setting *nearest = SETTINGS;
    for (const struct setting *setting = SETTINGS; setting->name; setting++)
        if (!(setting->traits & without) &&
            text_distance(name, setting->name) < text_distance(name, nearest->name))
            nearest = setting;
    return nearest;
}

/* Finds the value among the choices, or lists them in the error. */
static bool choose(struct assignment *given) {
    const char *(*choice_at)(size_t) = given->setting->choice_at;
    struct buffer names = {0};
    size_t index = 0;
    for (; choice_at(index) && strcmp(given->value, choice_at(index)) != 0; index++)
        buffer_printf(&names, "%s%s", !index ? "" : choice_at(index + 1) ? ", " : " or ", choice_at(index));
    given->choice = index;
    const bool found = choice_at(index) || refuse(given, buffer_text(&names));
    free(names.text);
    return found;
}

bool setting_assign(const struct setting *setting, struct options *options, const char *value,
                    struct error *error) {
    struct assignment given = {.options = options, .setting = setting, .value = value, .error = error};
    return (!setting->choice_at || choose(&given)) && setting->take(&given);
}
