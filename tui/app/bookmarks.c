#include "tui/app/bookmarks.h"

#include <ctype.h>
#include <string.h>

static void add_pane_name(struct buffer *out, enum pane_id id) {
    for (const char *at = app_pane(id)->name; *at; at++)
        buffer_printf(out, "%c", tolower((unsigned char)*at));
}

/* By its name or its number. PANE_COUNT if there is none. */
static enum pane_id pane_named(const char *pane) {
    char *name = string_printf("%.*s", (int)strcspn(pane, ":"), pane);
    int64_t number = 0;
    enum pane_id id = 0;
    units_parse_count(name, &number);
    while (id < PANE_COUNT && strcasecmp(name, app_pane(id)->name) != 0 && number != id + 1) id++;
    /* That is what its tab says where the loop is not Kit's. */
    if (!strcasecmp(name, "steps")) id = PANE_FRAMES;
    free(name);
    return id;
}

bool bookmark_check(const struct options *options, struct error *error) {
    const char *pane = options->bookmark.pane;
    if (!pane || pane_named(pane) != PANE_COUNT) return true;
    struct buffer names = {0};
    for (enum pane_id id = 0; id < PANE_COUNT; id++) {
        buffer_add(&names, !id ? "" : id + 1 < PANE_COUNT ? ", " : " or ");
        add_pane_name(&names, id);
    }
    config_refuse(&options->config, "pane", pane, buffer_text(&names), error);
    free(names.text);
    return false;
}

/* The words of the app, and then the pane's own. */
static void list_place(struct app *app, struct place_words *words) {
    app_list_shown(app, words);
    const size_t count = app->study->run_count;
    const size_t run_plus_one =
        words_number(words, "run", app->side + 1 < count ? app->side + 1 : 0, count + 1);
    if (run_plus_one) app_change_side(app, run_plus_one - 1);
    const struct view view = app_view(app, app->pane);
    if (app_pane(app->pane)->list_place && app_pane_has_data(app, app->pane, NULL))
        app_pane(app->pane)->list_place(&view, words);
}

static void tell_of_leftovers(struct app *app, const struct place_words *words) {
    const struct run *run = app_run(app);
    const struct bookmark *left = &words->bookmark;
    const int64_t end_ns = MAX(run->trace->events_span.end_ns, run_duration_ns(run));
    struct buffer unread = {0};
    words_join(words, &unread);
    const bool is_outside =
        left->has_time && (left->at_ns > end_ns || left->at_ns < MIN(run->trace->events_span.start_ns, 0));
    app->missed_place = unread.length || left->select || is_outside;
    if (unread.length)
        app_say(app, "--pane: this pane has no %s.", unread.text);
    else if (left->select)
        app_say(app, "--select: this view has no %s.", short_name(left->select).text);
    else if (is_outside)
        app_say(app, "--at: that is outside the capture, which ends at %s.", units_time(end_ns).text);
    free(unread.text);
}

static void tell_of_settings(struct app *app, const struct config *config) {
    struct budget_checks checks = collection_check_budgets(app->options.collection);
    size_t over = 0;
    for (size_t i = 0; i < checks.count; i++) over += checks.items[i].status == BUDGET_OVER;
    budget_checks_free(&checks);
    if (pool_count(&config->notices))
        app_say(app, "Some settings were ignored. Pane %d says why.", PANE_CAPTURE + 1);
    else if (over)
        app_say(app, "%s exceeded. Pane %d lists them.", units_counted(over, "zone budget").text,
                PANE_CAPTURE + 1);
}

void bookmark_follow(struct app *app) {
    if (!app->options.given) return;
    const struct bookmark *bookmark = &app->options.given->bookmark;
    tell_of_settings(app, &app->options.given->config);
    const enum pane_id id = bookmark->pane                         ? pane_named(bookmark->pane)
                            : bookmark->has_time                   ? PANE_TIMELINE
                            : bookmark->select || bookmark->filter ? PANE_ZONES
                                                                   : PANE_COUNT;
    if (id == PANE_COUNT) return;
    const char *colon = bookmark->pane ? strchr(bookmark->pane, ':') : NULL;
    struct place_words words = words_parse(colon ? colon + 1 : "", *bookmark);
    app->pane = id;
    list_place(app, &words);
    if (bookmark->filter) snprintf(app->places[id].filter, PROMPT_BYTES, "%s", bookmark->filter);
    if (bookmark->has_time && run_frames(app_run(app))->count && app->frame == SIZE_MAX)
        app->frame = frames_nearest(run_frames(app_run(app)), bookmark->at_ns);
    tell_of_leftovers(app, &words);
    words_free(&words);
}

void bookmark_copy(struct app *from, struct app *to, enum pane_id id) {
    const enum pane_id shown = from->pane;
    struct place_words words = {0};
    from->pane = to->pane = id;
    list_place(from, &words);
    words.reading = true;
    list_place(to, &words);
    memcpy(to->places[id].filter, from->places[id].filter, PROMPT_BYTES);
    from->pane = shown;
    words_free(&words);
}

struct command bookmark_command(struct app *app, const char *program) {
    struct place_words words = {0};
    struct buffer pane = {0};
    list_place(app, &words);
    add_pane_name(&pane, app->pane);
    if (words.words.count) buffer_add(&pane, ":");
    words_join(&words, &pane);
    words.bookmark.pane = pane.text;
    if (*app->places[app->pane].filter) words.bookmark.filter = app->places[app->pane].filter;
    const struct command command = command_make(&(struct command_request){
        program, app->options.given, app->study, words.bookmark, app->dialog.has_saved});
    words_free(&words);
    free(pane.text);
    return command;
}

static char *command_for_run(const struct app *app, size_t run) {
    char *pane =
        string_printf("compare:before=%zu,after=%zu,pair",
                      app->options.collection->groups[0].trend.points.items[run].baseline + 1, run + 1);
    struct command command = command_make(
        &(struct command_request){"nvtop-report", app->options.given, app->study, {.pane = pane}, false});
    char *text = command_text(&command);
    command_free(&command);
    free(pane);
    return text;
}

/* Follows the link in a viewer that nobody sees. A report is read on other machines, so it calls the program
 * by its plain name. */
static char *command_for(void *context, struct link link) {
    struct app *app = context;
    const struct view view = app_view(app, app->pane);
    if (link.kind == LINK_RUN) return command_for_run(app, link.index);
    /* What would change the study is left to the reader. */
    if (link.kind == LINK_RANK || (view_job(&view) && link.kind == LINK_FINDING))
        link = (struct link){.kind = LINK_RANKS, .index = link.kind == LINK_FINDING ? link.index + 1 : 0};
    if (link.kind != LINK_MARKER && link.kind != LINK_PROCESS) app_follow(app, link);
    struct command command = bookmark_command(app, "nvtop-report");
    char *text = command_text(&command);
    command_free(&command);
    while (app_go_back(app)) continue;
    return text;
}

bool bookmark_write_report(FILE *out, struct study *study, const struct report_options *options,
                           struct error *error) {
    if (options->format == REPORT_SVG) return app_write_svg_report(out, study, options, error);
    if (options->format != REPORT_MARKDOWN || !options->given)
        return report_write(out, study, options, error);
    /* It starts without `given`, so that it does not go where --pane says. */
    struct report_options own = *options;
    struct app app;
    own.given = NULL;
    app_init(&app, study, study->task, &own);
    own.given = app.options.given = options->given;
    own.reopener = &(struct reopener){command_for, &app};
    const bool written = report_write(out, study, &own, error);
    app_free(&app);
    return written;
}
