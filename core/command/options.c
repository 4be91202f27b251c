#include "core/command/options.h"

#include <getopt.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/command/settings.h"

/* getopt knows a setting by its place in the table, counted from here. */
enum { FIRST_FLAG = 256 };

static void write_flags(FILE *out, unsigned records) {
    for (const struct setting *setting = SETTINGS; setting->name; setting++)
        if ((setting->traits & SETTING_RECORDS) == records)
            fprintf(out, "  --%s %-*s %s\n", setting->name, 17 - (int)strlen(setting->name),
                    setting->value ? setting->value : "", setting->help);
}

void options_write_help(FILE *out) {
    fputs("Usage: nvtop-report [OPTIONS] FILE            browse one run\n"
          "       nvtop-report [OPTIONS] BEFORE AFTER    compare two runs, or two jobs\n"
          "       nvtop-report [OPTIONS] FOLDER|FILE...  the ranks of a job, or a series\n"
          "       nvtop-report record [OPTIONS] -- COMMAND...   record it, and open that\n\n"
          "A file is an Nsight Systems export (.sqlite), a report (.nsys-rep), a Chrome\n"
          "trace (.json or .gz, as from torch.profiler), a Tracy capture or CSV, or a\n"
          "summary. In a terminal this opens the viewer, where ? lists the keys. Otherwise\n"
          "it prints a text report.\n\n",
          out);
    write_flags(out, 0);
    fputs("\nrecord runs the command under nsys. It also takes:\n", out);
    write_flags(out, SETTING_RECORDS);
    fputs("\nOptions are also read from " PROJECT_CONFIG_NAME ", here or in a folder above, and\n"
          "from ~/.config/nvtop-report/config.ini, as in: hide = Rtx*\n"
          "Exit status: 0 done, 1 --fail-above or a budget was exceeded, 2 any error.\n",
          out);
}

static bool refuse_unknown(const struct options *options, const char *word, struct error *error) {
    char *name = string_printf("%.*s", (int)MIN(strcspn(word, "="), 200), word);
    const char *bare = name + strspn(name, "-");
    const struct setting *setting = setting_nearest(bare, 0);
    const char *nearest = setting->name;
    if (!options->record.is_given && setting->traits & SETTING_RECORDS && !strcmp(bare, nearest))
        error_set(error, "%s is for recording, as in: nvtop-report record %s … -- COMMAND", name, name);
    else if (text_starts_with(name, "--") && !strcmp(bare, nearest))
        error_set(error, "%s takes no value", name);
    else if (text_distance(bare, nearest) <= 2 && strlen(bare) > 2)
        error_set(error, "unknown option %s. Did you mean --%s?", name, nearest);
    else if (options->record.is_given)
        error_set(
            error,
            "unknown option %s. See --help; give a flag of nsys as --nsys=FLAG, and the program's after --",
            name);
    else
        error_set(error, "unknown option %s. See --help; put -- before a file name that starts with a dash",
                  name);
    free(name);
    return false;
}

static bool check_together(const struct options *options, struct error *error) {
    const struct record_request *record = &options->record;
    const size_t file_count = record->is_given ? (record->baseline ? SIDES : 1) : options->file_count;
    if (record->is_given && !record->command.count)
        return error_set(error, "record needs a command, as in: nvtop-report record -- python train.py");
    if (record->is_given && options->has_gate && !record->baseline)
        return error_set(error, "--fail-above compares two runs. Name the earlier one with --against");
    if (!file_count)
        return error_set(error, "no file given. Open a capture, record a program, or see --help:\n"
                                "  nvtop-report profile.sqlite\n  nvtop-report record -- python train.py");

    if (options->query.marker && options->query.no_marker)
        return error_set(error, "--marker and --no-marker contradict each other. Give one of them");
    if (options->ranges_given && options->frames_given)
        return error_set(error, "--frames and --range both choose the scope. Give one of them");
    if (options->ranges_given > MIN(file_count, (size_t)SIDES))
        return error_set(error, "--range is given %zu times. Give it once, or once for each of two files",
                         options->ranges_given);
    struct stat status;
    if (options->has_gate && file_count < SIDES &&
        (stat(options->files[0], &status) != 0 || !S_ISDIR(status.st_mode)))
        return error_set(error, "--fail-above compares two runs. Give two files: BEFORE AFTER");
    return true;
}

static bool take_flag(struct options *options, const struct setting *setting, const char *value,
                      struct error *error) {
    ARRAY_PUSH(options->flags, (struct choice){.setting = setting, .value = value, .holds = true});
    return setting_assign(setting, options, value, error);
}

static bool take_arguments(struct options *options, int argc, char **argv, const struct option *flags,
                           struct error *error) {
    /* "-" keeps the arguments in order, so that `at` is the word that getopt is about to read. "+" also stops
     * at the command. */
    const char *letters = options->record.is_given ? "+:ho:" : "-:h";
    optind = 0;
    for (int at = 1, found = 0; (found = getopt_long(argc, argv, letters, flags, NULL)) != -1; at = optind) {
        if (found == '?') return refuse_unknown(options, argv[at], error);
        if (found == ':') return error_set(error, "%.200s needs a value. See --help", argv[at]);
        if (found == 1)
            options->files[options->file_count++] = optarg;
        else if (found == 'h')
            options->action = SHOW_HELP;
        else if (!take_flag(options, found == 'o' ? setting_named("output") : &SETTINGS[found - FIRST_FLAG],
                            optarg ? optarg : "", error))
            return false;
    }
    while (optind < argc && options->record.is_given) ARRAY_PUSH(options->record.command, argv[optind++]);
    while (optind < argc) options->files[options->file_count++] = argv[optind++];
    return true;
}

/* A file or folder that is named "record" still opens, unless "--" follows. */
static bool asks_to_record(int argc, char **argv) {
    if (argc < 2 || strcmp(argv[1], "record") != 0) return false;
    for (int i = 2; i < argc; i++)
        if (!strcmp(argv[i], "--")) return true;
    struct stat status;
    return stat(argv[1], &status) != 0;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error) {
    *options = (struct options){.files = memory_alloc((size_t)argc, sizeof(char *)),
                                .query = QUERY_DEFAULT,
                                .record.is_given = asks_to_record(argc, argv),
                                .program = argv[0],
                                .report = {.sort = ZONE_TOTAL,
                                           .top = TOP_DEFAULT,
                                           .settings_files = &options->config.paths,
                                           .settings_notices = &options->config.notices,
                                           .given = options}};
    ARRAY(struct option) flags = {0};
    for (int i = 0; SETTINGS[i].name; i++)
        if (options->record.is_given || !(SETTINGS[i].traits & SETTING_RECORDS))
            ARRAY_PUSH(flags,
                       (struct option){SETTINGS[i].name, SETTINGS[i].value ? required_argument : no_argument,
                                       NULL, FIRST_FLAG + i});
    ARRAY_PUSH(flags, (struct option){0});
    const int skipped = options->record.is_given;
    const bool ok = take_arguments(options, argc - skipped, argv + skipped, flags.items, error);
    free(flags.items);
    /* Only the flag asks for them: a settings file that chooses stacks leaves CSV as it is. */
    options->report.lists_samples = options->query.source != STACK_SOURCE_COUNT;
    return ok && (options->action != RUN_PROGRAM || check_together(options, error));
}

/* The format may come from a settings file, so this waits until those are read. */
static bool check_format(const struct options *options, struct error *error) {
    static const char *const not_for_samples[] = {"what-if", "sort", "top", "hide", "only", "filter"};
    const struct report_options *report = &options->report;
    for (const struct choice *flag = options->flags.items; flag < ARRAY_END(options->flags); flag++) {
        const char *name = flag->setting->name;
        if (!strcmp(name, "size") && report->format != REPORT_SVG)
            return error_set(error, "--size is the size of a picture. Give --format svg too");
        for (size_t i = 0;
             report->format == REPORT_CSV && report->lists_samples && i < COUNT_OF(not_for_samples); i++)
            if (!strcmp(name, not_for_samples[i]))
                return error_set(error,
                                 "--format csv with --stacks lists every sample in scope, so it takes no "
                                 "--%s. Leave one of them out",
                                 name);
    }
    return true;
}

static bool fit(void *options, struct study *study, struct error *error) {
    return config_apply(study, options, error);
}

bool options_open(struct options *options, struct collection *collection, struct study *study,
                  struct trace_cache trace_cache, struct error *error) {
    trace_cache.raw_names = options->raw_names;
    trace_cache.threshold_percent = options->has_gate ? options->fail_above_percent : USUAL_THRESHOLD_PERCENT;
    *collection = (struct collection){.study = study,
                                      .trace_cache = trace_cache,
                                      .grouping = options->grouping,
                                      .budgets = &options->config.budgets};
    options->report.collection = collection;
    const struct opening opening = {options->files, options->file_count, &options->query,
                                    options->config.choices.count ? fit : NULL, options};
    if (!check_format(options, error) || !collection_open(collection, &opening, error)) return false;
    if (!collection_has_verdict(collection) && !collection->groups[0].omissions.count &&
        config_choice_of(&options->config, "fail-above"))
        options->has_gate = false;
    return true;
}

void options_free(struct options *options) {
    what_ifs_free(&options->what_ifs);
    query_free(&options->query);
    free(options->files);
    free(options->record.command.items);
    free(options->record.nsys_flags.items);
    free(options->flags.items);
    pool_free(&options->unhidden);
    pool_free(&options->unset);
    config_free(&options->config);
}
