#include "core/settings/options.h"

#include <getopt.h>
#include <string.h>

#include "core/base/text.h"

enum flag {
    FORMAT = 256,
    MARKER,
    SPIKE_FACTOR,
    RAW_NAMES,
    PHASE,
    FRAMES,
    RANGE,
    PID,
    THREAD,
    SHOW_NOISE,
    HIDE,
    ONLY,
    SORT,
    TOP,
    STACKS,
    FAIL_ABOVE,
    ASCII,
    NO_COLOR,
    MOUSE,
    HELP,
    VERSION
};

static const struct {
    enum flag flag;
    const char *name, *value, *help;
} FLAGS[] = {
    {FORMAT, "format", "FORMAT", "print text, markdown, json, csv or folded, and exit"},
    {MARKER, "marker", "NAME", "the zone that is one frame: a whole name or a glob"},
    {SPIKE_FACTOR, "spike-factor", "N", "a frame over N times the median is loading (5)"},
    {RAW_NAMES, "raw-names", NULL, "keep PyTorch suffixes and counters in names"},
    {PHASE, "phase", "PHASE", "all, startup, loading, runtime or shutdown"},
    {FRAMES, "frames", "N[:M]", "only these frames, both ends included"},
    {RANGE, "range", "FROM:TO", "only this time, as in 1.5s:2500ms; twice for two runs"},
    {PID, "pid", "PID", "only this process"},
    {THREAD, "thread", "NAME|TID", "only this thread; repeats"},
    {SHOW_NOISE, "show-noise", NULL, "show idle, framework, scheduler and GIL zones"},
    {HIDE, "hide", "GLOB", "hide these zones or this Python module; repeats"},
    {ONLY, "only", "GLOB", "show only these zones or this module; repeats"},
    {SORT, "sort", "COLUMN", "sort zones by a column, such as self or per_frame (total)"},
    {TOP, "top", "N", "rows in each list; 0 for all (30 zones over 1 ms)"},
    {STACKS, "stacks", "SOURCE", "python, cuda or native"},
    {FAIL_ABOVE, "fail-above", "PERCENT", "exit 1 if AFTER is clearly slower, by more than this"},
    {ASCII, "ascii", NULL, "draw with ASCII only"},
    {NO_COLOR, "no-color", NULL, "draw without colour"},
    {MOUSE, "mouse", NULL, "click and scroll"},
    {HELP, "help", NULL, "show this help"},
    {VERSION, "version", NULL, "show the version"},
};

void options_write_help(FILE *out) {
    fputs("Usage: nvtop-report [OPTIONS] FILE            browse one run\n"
          "       nvtop-report [OPTIONS] BEFORE AFTER    compare two\n\n"
          "A file is an Nsight Systems export (.sqlite), a report (.nsys-rep) or a Tracy\n"
          "CSV. In a terminal this opens the viewer, where ? lists the keys. Otherwise it\n"
          "prints a text report.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        fprintf(out, "  --%s %-*s %s\n", FLAGS[i].name, 17 - (int)strlen(FLAGS[i].name),
                FLAGS[i].value ? FLAGS[i].value : "", FLAGS[i].help);
    fputs("\nExit status: 0 done, 1 --fail-above was exceeded, 2 any error.\n", out);
}

struct parsing {
    struct options *options;
    const char *flag, *value;
    size_t ranges, frame_spans;
    struct error *error;
};

static bool refuse(const struct parsing *parsing, const char *wanted) {
    return error_set(parsing->error, "--%s cannot be \"%.200s\". Give %s", parsing->flag, parsing->value,
                     wanted);
}

static const char *format_name_at(int index) {
    return report_format_name((enum report_format)index);
}

static const char *phase_name_at(int index) {
    return phase_name((enum phase)index);
}

static const char *column_name_at(int index) {
    return zone_column_key((enum zone_column)index);
}

static const char *source_name_at(int index) {
    return stack_source_name((enum stack_source)index);
}

/* The value's place among `count` names; `count` after an error that lists them. */
static int choose(const struct parsing *parsing, const char *(*name_at)(int), int count) {
    struct buffer names = {0};
    int index = 0;
    for (; index < count && strcmp(parsing->value, name_at(index)) != 0; index++)
        buffer_printf(&names, "%s%s", !index ? "" : index + 1 < count ? ", " : " or ", name_at(index));
    if (index == count) refuse(parsing, buffer_text(&names));
    free(names.text);
    return index;
}

/* Cuts a copy of the value at its colon. `*second` is NULL if there is none. */
static char *split(const char *value, const char **second) {
    char *first = memory_string(value), *colon = strchr(first, ':');
    if (colon) *colon = '\0';
    *second = colon ? colon + 1 : NULL;
    return first;
}

static bool take_frames(struct parsing *parsing) {
    const char *second = NULL;
    char *first = split(parsing->value, &second);
    int64_t from = 0, to = INT64_MAX;
    const bool ok = units_parse_count(first, &from) &&
                    ((second && !*second) || units_parse_count(second ? second : first, &to)) && from >= 1 &&
                    to >= from;
    free(first);
    if (!ok) return refuse(parsing, "a frame or a rising pair, counted from 1, as in 31 or 100:200");
    for (size_t i = 0; i < MAX_RUNS; i++)
        parsing->options->query.limits[i] = (struct limit){
            .kind = LIMIT_FRAMES, .first_frame = (size_t)from - 1, .last_frame = (size_t)to - 1};
    parsing->frame_spans++;
    return true;
}

static bool take_range(struct parsing *parsing) {
    const char *second = NULL;
    char *first = split(parsing->value, &second);
    struct span span = {0, LIMIT_TIME_NS};
    const bool ok = second && (*first || *second) && (!*first || units_parse_time(first, &span.start_ns)) &&
                    (!*second || units_parse_time(second, &span.end_ns)) && span.start_ns < span.end_ns;
    free(first);
    if (!ok) return refuse(parsing, "two rising times with units (ns, us, ms, s or min), as in 1.5s:2500ms");
    for (size_t i = parsing->ranges++; i < MAX_RUNS; i++)
        parsing->options->query.limits[i] = (struct limit){.kind = LIMIT_TIME, .span = span};
    return true;
}

static bool take_number(struct parsing *parsing, enum flag flag) {
    struct options *options = parsing->options;
    int64_t count = 0;
    if (flag == SPIKE_FACTOR)
        return (units_parse_number(parsing->value, &options->query.spike_factor) &&
                options->query.spike_factor >= 1) ||
               refuse(parsing, "a number of at least 1");
    if (flag == FAIL_ABOVE) {
        char *number = string_printf(
            "%.*s", (int)strlen(parsing->value) - text_ends_with(parsing->value, "%"), parsing->value);
        options->has_gate =
            units_parse_number(number, &options->fail_above_percent) && options->fail_above_percent >= 0;
        free(number);
        return options->has_gate || refuse(parsing, "a percentage, as in 5");
    }
    if (!units_parse_count(parsing->value, &count) || count > INT32_MAX)
        return refuse(parsing, flag == PID ? "a process id" : "a number of rows, or 0 for all");
    if (flag == PID)
        options->query.pid = (uint32_t)count;
    else
        options->report.top = (size_t)count;
    return true;
}

static bool take_pattern(struct parsing *parsing, enum flag flag) {
    struct query *query = &parsing->options->query;
    if (!*parsing->value) return refuse(parsing, "a name or a glob");
    if (flag == MARKER)
        query_set_marker(query, parsing->value);
    else
        pool_add_text(flag == THREAD ? &query->threads
                      : flag == HIDE ? &query->hide
                                     : &query->only,
                      parsing->value);
    return true;
}

static bool take_flag(struct parsing *parsing, enum flag flag) {
    struct options *options = parsing->options;
    switch (flag) {
    case FORMAT:
        options->format_given = true;
        options->report.format = (enum report_format)choose(parsing, format_name_at, REPORT_FORMAT_COUNT);
        return options->report.format != REPORT_FORMAT_COUNT;
    case PHASE:
        options->query.phase = (enum phase)choose(parsing, phase_name_at, PHASE_COUNT);
        return options->query.phase != PHASE_COUNT;
    case SORT:
        options->report.sort = (enum zone_column)choose(parsing, column_name_at, ZONE_COLUMN_COUNT);
        return options->report.sort != ZONE_COLUMN_COUNT;
    case STACKS:
        options->query.source = (enum stack_source)choose(parsing, source_name_at, STACK_SOURCE_COUNT);
        return options->query.source != STACK_SOURCE_COUNT;
    case FRAMES: return take_frames(parsing);
    case RANGE: return take_range(parsing);
    case SPIKE_FACTOR:
    case FAIL_ABOVE:
    case PID:
    case TOP: return take_number(parsing, flag);
    case MARKER:
    case THREAD:
    case HIDE:
    case ONLY: return take_pattern(parsing, flag);
    case SHOW_NOISE: memset(options->query.shown, true, NOISE_YOURS); break;
    case RAW_NAMES: options->raw_names = true; break;
    case ASCII: options->report.ascii = true; break;
    case NO_COLOR: options->no_color = true; break;
    case MOUSE: options->mouse = true; break;
    case HELP: options->task = SHOW_HELP; break;
    case VERSION: options->task = SHOW_VERSION; break;
    }
    return true;
}

static bool refuse_unknown(const char *word, struct error *error) {
    char *name = string_printf("%.*s", (int)MIN(strcspn(word, "="), 200), word);
    size_t nearest = 0;
    const char *bare = name + strspn(name, "-");
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        if (text_distance(bare, FLAGS[i].name) < text_distance(bare, FLAGS[nearest].name)) nearest = i;
    if (text_starts_with(name, "--") && !strcmp(bare, FLAGS[nearest].name))
        error_set(error, "%s takes no value", name);
    else if (text_distance(bare, FLAGS[nearest].name) <= 2 && strlen(bare) > 2)
        error_set(error, "unknown option %s. Did you mean --%s?", name, FLAGS[nearest].name);
    else
        error_set(error, "unknown option %s. See --help; put -- before a file name that starts with a dash",
                  name);
    free(name);
    return false;
}

static bool check_together(const struct parsing *parsing, size_t file_count) {
    struct error *error = parsing->error;
    if (!file_count)
        return error_set(error, "no file given. Try: nvtop-report profile.sqlite, or see --help");
    if (file_count > MAX_RUNS)
        return error_set(error,
                         "%zu files given. Give one to browse it, or two to compare them; files of several "
                         "ranks are opened one at a time",
                         file_count);
    if (parsing->ranges && parsing->frame_spans)
        return error_set(error, "--frames and --range both choose the scope. Give one of them");
    if (parsing->ranges > file_count)
        return error_set(error, "--range is given %zu times. Give it once, or once for each of two files",
                         parsing->ranges);
    if (parsing->options->has_gate && file_count < MAX_RUNS)
        return error_set(error, "--fail-above compares two runs. Give two files: BEFORE AFTER");
    return true;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error) {
    *options = (struct options){.query = QUERY_DEFAULT, .report = {.sort = ZONE_TOTAL, .top = TOP_DEFAULT}};
    struct option table[COUNT_OF(FLAGS) + 1] = {{0}};
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        table[i] = (struct option){FLAGS[i].name, FLAGS[i].value ? required_argument : no_argument, NULL,
                                   (int)FLAGS[i].flag};
    struct parsing parsing = {.options = options, .error = error};
    size_t file_count = 0;
    optind = 0;
    /* "-" keeps the arguments in order, so that `at` is the word that getopt is about to read. */
    for (int at = 1, found = 0; (found = getopt_long(argc, argv, "-:h", table, NULL)) != -1; at = optind) {
        if (found == '?') return refuse_unknown(argv[at], error);
        if (found == ':') return error_set(error, "%.200s needs a value. See --help", argv[at]);
        if (found == 1) {
            if (file_count++ < MAX_RUNS) options->files[file_count - 1] = optarg;
            continue;
        }
        const enum flag flag = found == 'h' ? HELP : (enum flag)found;
        parsing.flag = FLAGS[flag - FORMAT].name;
        parsing.value = optarg ? optarg : "";
        if (!take_flag(&parsing, flag)) return false;
    }
    for (; optind < argc; optind++)
        if (file_count++ < MAX_RUNS) options->files[file_count - 1] = argv[optind];
    options->file_count = file_count;
    return options->task != RUN_PROGRAM || check_together(&parsing, file_count);
}

void options_free(struct options *options) {
    query_free(&options->query);
}
