#include "core/command/record/record.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/units.h"
#include "core/command/record/capture_file.h"
#include "core/command/record/supervisor.h"

#define USUAL_PATIENCE_NS (10 * NS_PER_S)
enum { KILLED_BY = 128 };

/* When nsys ends a program, the status tells of that signal; a launcher turns it into one of its own. */
static bool has_failed(const struct supervision *run) {
    const struct plan *plan = run->plan;
    const bool is_on_time = plan->ends_after_ns && run->took_ns >= plan->ends_after_ns;
    const bool was_ended =
        plan->ends_early &&
        (run->status == KILLED_BY + SIGTERM || run->status == KILLED_BY + SIGKILL || plan->is_job) &&
        (is_on_time || !plan->ends_after_ns);
    return run->status && !run->signal && !run->was_stuck && !was_ended;
}

static void describe_failure(const struct supervision *run, bool has_capture, struct buffer *text) {
    buffer_printf(text, "%s failed with status %d", has_capture ? "the program" : "the program or nsys",
                  run->status);
    if (run->status > KILLED_BY && run->status < KILLED_BY + SIGRTMIN)
        buffer_printf(text, " (%s)", strsignal(run->status - KILLED_BY));
    buffer_add(text, has_capture ? ". Its capture is kept: nvtop-report " : ", and nothing was recorded");
    if (has_capture) buffer_add_shell_word(text, run->plan->capture);
    if (run->relay.lines[RELAY_LINES - 1]) buffer_add(text, "\n  The last lines were:");
    for (size_t i = 0; i < RELAY_LINES; i++)
        if (run->relay.lines[i]) buffer_printf(text, "\n    %s", run->relay.lines[i]);
}

/* A report that nsys was killed over may lack its end, while the raw capture is whole. */
static bool describe_remains(const struct supervision *run, struct buffer *text) {
    const char *raw = run->relay.raw_capture;
    if (!raw || !run->status || access(raw, F_OK) != 0) return false;
    chmod(raw, S_IRUSR | S_IWUSR);
    buffer_add(text, "nsys did not finish its report. What it recorded is kept, and Nsight Systems can "
                     "import it:\n  QdstrmImporter -i ");
    buffer_add_shell_word(text, raw);
    return true;
}

static bool judge(const struct supervision *run, const struct record_request *request, struct error *error) {
    const bool has_capture = capture_settle(run->plan->capture, run->plan->is_job) > 0;
    struct buffer text = {0};
    if (has_failed(run)) {
        describe_failure(run, has_capture, &text);
    } else if (run->was_stuck && has_capture && !describe_remains(run, &text)) {
        buffer_add(&text, "nsys hung, so it is not known whether the program succeeded. Its capture is kept: "
                          "nvtop-report ");
        buffer_add_shell_word(&text, run->plan->capture);
    } else if (!has_capture && !describe_remains(run, &text)) {
        buffer_add(&text, "nothing was recorded");
        if (request->skip_ns && !run->was_stuck)
            buffer_printf(&text, ": the program ended within the %s of --skip. Skip less",
                          units_time(request->skip_ns).text);
        else if (!run->signal)
            buffer_add(&text, ". See what nsys said above");
    }
    const bool ok = !text.length || error_set(error, "%s", text.text);
    free(text.text);
    return ok;
}

static void announce(const struct plan *plan, bool is_dry, void (*say)(const char *text)) {
    /* The last note tells how the recording goes, and a dry run makes none. */
    for (size_t i = 0; i + is_dry < plan->notes.count; i++) say(plan->notes.items[i]);
    char *command = plan_text(plan, false);
    if (!is_dry) say(command);
    free(command);
}

bool recording_make(struct recording *recording, struct options *options, void (*say)(const char *text),
                    struct error *error) {
    const struct record_request *request = &options->record;
    const struct plan *plan = &recording->plan;
    if (request->baseline && access(request->baseline, R_OK) != 0)
        return error_set(error, "%.400s: %s. Give --against an earlier capture, or record one with -o",
                         request->baseline, strerror(errno));
    if (!plan_make(&recording->plan, request, error) ||
        (!request->is_dry && !capture_create(plan->capture, plan->is_job, error)))
        return false;
    announce(plan, request->is_dry, say);
    if (request->is_dry) return true;
    struct supervision run = {.plan = plan,
                              .output = options->prints ? STDERR_FILENO : STDOUT_FILENO,
                              .patience_ns = request->patience_ns ? request->patience_ns : USUAL_PATIENCE_NS,
                              .say = say};
    const bool is_started = supervise(&run, error);
    if (!is_started) capture_settle(plan->capture, plan->is_job);
    const bool ok = is_started && judge(&run, request, error);
    relay_free(&run.relay);
    recording->signal = run.signal == SIGINT ? 0 : run.signal;
    if (!ok) return false;
    char *saved = string_printf("The capture is %s", plan->capture);
    say(saved);
    free(saved);
    if (request->baseline) options->files[options->file_count++] = request->baseline;
    options->files[options->file_count++] = plan->capture;
    return true;
}

void recording_free(struct recording *recording) {
    plan_free(&recording->plan);
}
