/* Reads the options, perhaps records, loads the files, and then runs the viewer or prints a report. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "core/base/cores.h"
#include "core/base/text.h"
#include "core/collection/load.h"
#include "core/command/gate.h"
#include "core/command/options.h"
#include "core/command/record/record.h"
#include "tui/app/bookmarks.h"
#include "tui/app/keymap.h"
#include "tui/term/signals.h"
#include "tui/viewer.h"

struct program {
    struct options options;
    struct recording recording;
    struct task task;
    struct collection collection;
    struct study study;
    struct viewer viewer;
    struct error error;
};

/* Written before the work begins, because nothing can be allocated when it is needed. */
static char out_of_memory_message[1024] = "nvtop-report: out of memory\n";

void memory_exhausted(void) {
    static atomic_flag told = ATOMIC_FLAG_INIT;
    /* A second thread that runs out waits for the first to finish the program. */
    while (atomic_flag_test_and_set(&told)) pause();
    signals_rescue_terminal();
    fputs(out_of_memory_message, stderr);
    _exit(STATUS_ERROR);
}

static void prepare_for_exhaustion(const char *file) {
    struct buffer name = {0};
    text_add_fitted(&name, file, 150);
    snprintf(out_of_memory_message, sizeof out_of_memory_message,
             "nvtop-report: %s: out of memory. It needs about 37 bytes a range, and 57 under ulimit -v: "
             "raise the limit, "
             "or export a part with nsys export --times\n",
             buffer_text(&name));
    free(name.text);
}

/* Only a line break that we wrote, before an indented command, is kept; the rest is cleaned like any text. */
static enum status fail(const struct error *error) {
    struct buffer message = {0};
    for (const char *at = error->text; *at;) {
        const char *next = strstr(at, "\n  ");
        char *line = string_printf("%.*s", (int)(next ? (size_t)(next - at) : strlen(at)), at);
        text_add_clean(&message, line);
        buffer_add(&message, "\n");
        at += strlen(line) + (next != NULL);
        free(line);
    }
    fprintf(stderr, "nvtop-report: %s", buffer_text(&message));
    free(message.text);
    return STATUS_ERROR;
}

static enum status finish_output(struct error *error) {
    if (fflush(stdout) == 0 && !ferror(stdout) && fclose(stdout) == 0) return STATUS_DONE;
    const int cause = errno;
    /* A reader such as head has seen enough, and needs no telling. The write that failed may be long past,
     * and its errno with it, so the pipe is asked too. */
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (cause == EPIPE || (poll(&output, 1, 0) > 0 && output.revents & POLLERR)) return STATUS_ERROR;
    error_set(error, "standard output: %s, so the report is incomplete", strerror(cause));
    return fail(error);
}

static bool watch_signals(void *context, const char *stage, double fraction) {
    (void)context, (void)stage, (void)fraction;
    return !signals_received();
}

static void note_opening(void *context, const char *file) {
    struct viewer *viewer = context;
    if (viewer->loading) viewer->loading = file;
    prepare_for_exhaustion(file);
}

static bool load(struct program *program) {
    const struct trace_cache trace_cache = {
        .keys = keymap_names(), .task = &program->task, .opening = note_opening, .context = &program->viewer};
    program->viewer.loading = program->options.files[0];
    prepare_for_exhaustion(program->options.files[0]);
    return options_open(&program->options, &program->collection, &program->study, trace_cache,
                        &program->error);
}

static bool watch_viewer(void *context, const char *stage, double fraction) {
    return viewer_watch(&((struct program *)context)->viewer, stage, fraction);
}

/* A slice of one capture says nothing of a comparison or a job. */
static void show_preview(void *context, const char *slice) {
    struct program *program = context;
    const struct options *options = &program->options;
    if (options->file_count == 1 && !strcmp(program->viewer.loading, options->files[0]))
        viewer_preview(&program->viewer, slice, options, &program->task);
}

static enum status browse(struct program *program) {
    program->task.watch = watch_viewer;
    program->task.preview = show_preview;
    program->task.context = program;
    const bool loaded = load(program), cancelled = program->task.cancelled;
    if (loaded) {
        struct app app;
        app_init(&app, &program->study, &program->task, &program->options.report);
        viewer_run(&program->viewer, &app);
        app_free(&app);
    }
    viewer_close(&program->viewer);
    signals_release();
    return loaded || cancelled ? STATUS_DONE : fail(&program->error);
}

static void tell(const char *text) {
    struct buffer clean = {0};
    text_add_clean(&clean, text);
    fprintf(stderr, "nvtop-report: %s\n", buffer_text(&clean));
    free(clean.text);
}

/* What follows a report on stderr: the budgets that are not met, and the settings' notices if its format has
 * no place for them. */
static void tell_the_rest(const struct options *options, const struct gate *gate) {
    const enum report_format format = options->report.format;
    const bool has_notices = format == REPORT_TEXT || format == REPORT_MARKDOWN || format == REPORT_JSON;
    for (uint32_t id = 0; !has_notices && id < pool_count(&options->config.notices); id++)
        tell(pool_text(&options->config.notices, id));
    for (size_t i = 0; i < gate->complaints.count; i++) tell(gate->complaints.items[i]);
}

static enum status print(struct program *program) {
    program->task.watch = watch_signals;
    const bool loaded = load(program);
    signals_release();
    if (!loaded) return fail(&program->error);
    struct gate gate = gate_judge(&program->options);
    if (gate.reason) tell(gate.reason);
    enum status status =
        bookmark_write_report(stdout, &program->study, &program->options.report, &program->error)
            ? finish_output(&program->error)
            : fail(&program->error);
    if (status == STATUS_DONE) {
        tell_the_rest(&program->options, &gate);
        status = gate.status;
    }
    gate_free(&gate);
    return status;
}

/* NVTOP_REPORT_THREADS overrides the count. */
static size_t count_threads(void) {
    const char *chosen = getenv("NVTOP_REPORT_THREADS");
    int64_t count = 0;
    return chosen && units_parse_count(chosen, &count) && count > 0 ? (size_t)count : cores_available();
}

static enum status print_plan(struct program *program) {
    char *command = plan_text(&program->recording.plan, true);
    puts(command);
    free(command);
    return finish_output(&program->error);
}

static bool record(struct program *program) {
    const bool recorded = recording_make(&program->recording, &program->options, tell, &program->error);
    if (!recorded) fail(&program->error);
    if (program->recording.signal) raise(program->recording.signal);
    return recorded;
}

static enum status run(struct program *program) {
    struct options *options = &program->options;
    if (options->action == SHOW_HELP) options_write_help(stdout);
    if (options->action == SHOW_VERSION) puts("nvtop-report " NVTOP_REPORT_VERSION);
    if (options->action != RUN_PROGRAM) return finish_output(&program->error);
    if (options->record.is_given && !record(program)) return STATUS_ERROR;
    if (options->record.is_dry) return print_plan(program);
    const char *no_color = getenv("NO_COLOR");
    program->task.threads = count_threads();
    load_configure();
    signals_catch();
    const bool browses =
        !options->prints && viewer_open(&program->viewer, options->report.ascii,
                                        !options->no_color && !(no_color && *no_color), options->mouse);
    return browses ? browse(program) : print(program);
}

int main(int argc, char **argv) {
    /* A full disk and a closed pipe become write errors, so that both end with our own status. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const bool utf8 = term_choose_locale();
    struct program *program = memory_zeroed(1, sizeof *program);
    const bool parsed = options_parse(&program->options, argc, argv, &program->error) &&
                        config_load(&program->options, &program->error) &&
                        bookmark_check(&program->options, &program->error);
    /* A picture is UTF-8 wherever it is made. */
    program->options.report.ascii |= !utf8 && program->options.report.format != REPORT_SVG;
    const enum status status = parsed ? run(program) : fail(&program->error);
    collection_free(&program->collection);
    options_free(&program->options);
    recording_free(&program->recording);
    free(program);
    return (int)status;
}
