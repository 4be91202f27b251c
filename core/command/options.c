#include "core/command/options.h"

#include <getopt.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/command/settings.h"

/* getopt knows a setting by its place in the table, counted from here. */
enum { FIRST_FLAG = 256 };

void options_write_help(FILE *out) {
    fputs("Usage: nvtop-report [OPTIONS] FILE            browse one run\n"
          "       nvtop-report [OPTIONS] BEFORE AFTER    compare two runs, or two jobs\n"
          "       nvtop-report [OPTIONS] FOLDER|FILE...  the ranks of a job, or a series\n\n"
          "A file is an Nsight Systems export (.sqlite), a report (.nsys-rep), a Chrome\n"
          "trace (.json or .gz, as from torch.profiler), a Tracy capture or CSV, or a\n"
          "summary. In a terminal this opens the viewer, where ? lists the keys. Otherwise\n"
          "it prints a text report.\n\n",
          out);
    for (size_t i = 0; SETTINGS[i].name; i++)
        fprintf(out, "  --%s %-*s %s\n", SETTINGS[i].name, 17 - (int)strlen(SETTINGS[i].name),
                SETTINGS[i].value ? SETTINGS[i].value : "", SETTINGS[i].help);
    fputs("\nOptions are also read from " PROJECT_CONFIG_NAME ", here or in a folder above, and\n"
          "from ~/.config/nvtop-report/config.ini, as in: hide = Rtx*\n"
          "Exit status: 0 done, 1 --fail-above or a budget was exceeded, 2 any error.\n",
          out);
}

static bool refuse_unknown(const char *word, struct error *error) {
    char *name = string_printf("%.*s", (int)MIN(strcspn(word, "="), 200), word);
    const char *bare = name + strspn(name, "-");
    const char *nearest = setting_nearest(bare, 0)->name;
    if (text_starts_with(name, "--") && !strcmp(bare, nearest))
        error_set(error, "%s takes no value", name);
    else if (text_distance(bare, nearest) <= 2 && strlen(bare) > 2)
        error_set(error, "unknown option %s. Did you mean --%s?", name, nearest);
    else
        error_set(error, "unknown option %s. See --help; put -- before a file name that starts with a dash",
                  name);
    free(name);
    return false;
}

static bool check_together(const struct options *options, struct error *error) {
    const size_t file_count = options->file_count;
    if (!file_count)
        return error_set(error, "no file given. Try: nvtop-report profile.sqlite, or see --help");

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
    optind = 0;
    /* "-" keeps the arguments in order, so that `at` is the word that getopt is about to read. */
    for (int at = 1, found = 0; (found = getopt_long(argc, argv, "-:h", flags, NULL)) != -1; at = optind) {
        if (found == '?') return refuse_unknown(argv[at], error);
        if (found == ':') return error_set(error, "%.200s needs a value. See --help", argv[at]);
        if (found == 1)
            options->files[options->file_count++] = optarg;
        else if (found == 'h')
            options->action = SHOW_HELP;
        else if (!take_flag(options, &SETTINGS[found - FIRST_FLAG], optarg ? optarg : "", error))
            return false;
    }
    while (optind < argc) options->files[options->file_count++] = argv[optind++];
    return true;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error) {
    *options = (struct options){.files = memory_alloc((size_t)argc, sizeof(char *)),
                                .query = QUERY_DEFAULT,
                                .program = argv[0],
                                .report = {.sort = ZONE_TOTAL,
                                           .top = TOP_DEFAULT,
                                           .settings_files = &options->config.paths,
                                           .settings_notices = &options->config.notices,
                                           .given = options}};
    ARRAY(struct option) flags = {0};
    for (int i = 0; SETTINGS[i].name; i++)
        ARRAY_PUSH(flags,
                   (struct option){SETTINGS[i].name, SETTINGS[i].value ? required_argument : no_argument,
                                   NULL, FIRST_FLAG + i});
    ARRAY_PUSH(flags, (struct option){0});
    const bool ok = take_arguments(options, argc, argv, flags.items, error);
    free(flags.items);
    return ok && (options->action != RUN_PROGRAM || check_together(options, error));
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
    if (!collection_open(collection, &opening, error)) return false;
    if (!collection_has_verdict(collection) && !collection->groups[0].omissions.count &&
        config_choice_of(&options->config, "fail-above"))
        options->has_gate = false;
    return true;
}

void options_free(struct options *options) {
    what_ifs_free(&options->what_ifs);
    query_free(&options->query);
    free(options->files);
    free(options->flags.items);
    pool_free(&options->unhidden);
    pool_free(&options->unset);
    config_free(&options->config);
}
