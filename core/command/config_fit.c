/* Leaves out of the query whatever a file chose that these captures cannot take. */
#include <string.h>

#include "core/base/text.h"
#include "core/command/settings.h"

static bool is_at_risk(const struct choice *choice) {
    return choice->holds && choice->setting->traits & SETTING_MAY_MISFIT;
}

/* On success the options have the query that was tried. */
static bool try_without_misfits(struct study *study, struct options *options, struct error *error) {
    struct options trial = {.query = query_copy(&options->config.of_flags)};
    for (size_t i = 0; i < options->config.choices.count; i++) {
        const struct choice *choice = &options->config.choices.items[i];
        if (choice->holds && !choice->misfit) setting_assign(choice->setting, &trial, choice->value, error);
    }
    memcpy(trial.query.shown, options->query.shown, sizeof trial.query.shown);
    const bool fits = study_apply(study, &trial.query, error);
    if (fits) {
        query_free(&options->query);
        options->query = query_copy(&trial.query);
    }
    options_free(&trial);
    return fits;
}

/* The study's error names a capture, and goes on to advise about flags. Only what is between is wanted. */
static void add_notice(struct config *config, const struct study *study, const struct choice *choice,
                       const char *cause) {
    for (size_t i = 0; i < study->run_count; i++) {
        const char *file = study->runs[i].trace->capture.file;
        if (text_starts_with(cause, file) && text_starts_with(cause + strlen(file), ": "))
            cause += strlen(file) + 2;
    }
    const char *end = strstr(cause, ". ");
    char *notice =
        string_printf("Ignored %s = %s, as %.*s (%s:%zu).", choice->setting->name, choice->value,
                      (int)(end ? (size_t)(end - cause) : strlen(cause)), cause, choice->path, choice->line);
    pool_add_text(&config->notices, notice);
    free(notice);
}

/* Starts with none of them, and takes each that fits. The table has the marker before what depends on it. */
static bool find_misfits(struct study *study, struct options *options, struct error *error) {
    struct choices *choices = &options->config.choices;
    for (size_t i = 0; i < choices->count; i++) choices->items[i].misfit = is_at_risk(&choices->items[i]);
    bool applied = try_without_misfits(study, options, error);
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        for (size_t i = 0; i < choices->count && !study->task->cancelled; i++) {
            struct choice *choice = &choices->items[i];
            struct error cause = {0};
            if (choice->setting != setting || !is_at_risk(choice)) continue;
            choice->misfit = false;
            if (try_without_misfits(study, options, &cause)) {
                applied = true;
                continue;
            }
            choice->misfit = true;
            add_notice(&options->config, study, choice, cause.text);
        }
    }
    return applied && !study->task->cancelled;
}

bool config_apply(struct study *study, struct options *options, struct error *error) {
    const struct choices *choices = &options->config.choices;

    if (study_apply(study, &options->query, error)) return true;
    for (size_t i = 0; i < choices->count && !study->task->cancelled; i++)
        if (is_at_risk(&choices->items[i])) return find_misfits(study, options, error);
    return false;
}
