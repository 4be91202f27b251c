#include "core/model/capture.h"

#include <string.h>

#include "core/base/text.h"
#include <time.h>

static void add_path(struct buffer *command, const char *path, const char *extension) {
    char *renamed = text_with_extension(path, extension);
    struct buffer clean = {0};
    buffer_add(&clean, *path == '-' ? "./" : "");
    text_add_clean(&clean, renamed);
    buffer_add(command, " ");
    buffer_add_shell_word(command, clean.text);
    free(clean.text);
    free(renamed);
}

static char *export_command(const char *start, const char *path) {
    struct buffer command = {0};
    buffer_printf(&command, "%s --force-overwrite true", start);
    /* Left to itself, nsys writes into the current folder. */
    if (strchr(path, '/')) {
        buffer_add(&command, " -o");
        add_path(&command, path, ".sqlite");
    }
    add_path(&command, path, text_ends_with(path, ".qdrep") ? ".qdrep" : ".nsys-rep");
    return command.text;
}

char *capture_export_command(const char *path) {
    return export_command(NSYS_EXPORT_COMMAND, path);
}

static bool exporter_lacks_json(const struct capture *capture) {
    return capture->exporter && strverscmp(capture->exporter, NSYS_FIRST_WITH_JSON) < 0;
}

/* A report that was seen may be a .qdrep, which the export's name does not tell. */
static const char *report_of(const struct capture *capture) {
    return capture->newer_report ? capture->newer_report : capture->file;
}

char *capture_reexport_command(const struct capture *capture) {
    /* The oldest exporters do not record their version. */
    const bool has_json = capture->exporter && !exporter_lacks_json(capture);
    return export_command(has_json ? NSYS_EXPORT_COMMAND : NSYS_PLAIN_EXPORT_COMMAND, report_of(capture));
}

char *capture_stacks_advice(const struct capture *capture) {
    if (!exporter_lacks_json(capture)) return memory_string("Export again with --include-json true.");
    return string_printf(
        "nsys %.40s cannot export them: export the same report with a newer nsys (" NSYS_FIRST_WITH_JSON
        " or later).",
        capture->exporter);
}

char *capture_stacks_command(const struct capture *capture) {
    /* The nsys on this user's PATH would refuse the flag, so the command must not be one that runs it. */
    return export_command(exporter_lacks_json(capture) ? "/path/to/newer/" NSYS_EXPORT_COMMAND
                                                       : NSYS_EXPORT_COMMAND,
                          report_of(capture));
}

bool capture_fail_without_stacks(const struct capture *capture, struct error *error) {
    char *advice = capture_stacks_advice(capture), *command = capture_stacks_command(capture);
    error_set(error, "%s: its Python samples were exported without their stacks. %s\n  %s", capture->file,
              advice, command);
    free(advice);
    free(command);
    return false;
}

const struct output *capture_output(const struct capture *capture, struct task *task) {
    static const struct output none = {.state = OUTPUT_READ};
    return capture->output.fetch ? capture->output.fetch(capture->output.context, task) : &none;
}

void capture_set_start(struct capture *capture, int64_t since_1970_ns) {
    struct tm parts;
    char text[32];
    capture->started_ns = since_1970_ns;
    if (gmtime_r(&(time_t){since_1970_ns / NS_PER_S}, &parts) && strftime(text, sizeof text, "%FT%T", &parts))
        capture->started = memory_string(text);
}

void losses_add(struct losses *sum, const struct losses *part) {
    sum->unfinished += part->unfinished;
    sum->not_positive += part->not_positive;
    sum->damaged_rows += part->damaged_rows;
    sum->unknown_names += part->unknown_names;
    sum->long_names += part->long_names;
    sum->stackless_samples += part->stackless_samples;
    sum->stackless_on_cuda += part->stackless_on_cuda;
    sum->broken_samples += part->broken_samples;
    sum->unlaunched_work += part->unlaunched_work;
    sum->plot_rows += part->plot_rows;
}

void capture_free(struct capture *capture) {
    char *const strings[] = {capture->file,           capture->unread_tables, capture->export_note,
                             capture->layout_note,    capture->export_file,   capture->newer_report,
                             capture->exporter,       capture->command,       capture->started,
                             capture->traced_modules, capture->summary_of};
    for (size_t i = 0; i < COUNT_OF(strings); i++) free(strings[i]);

    for (size_t i = 0; i < capture->diagnostics.count; i++) free(capture->diagnostics.items[i].text);
    free(capture->diagnostics.items);
    free(capture->rank_claims.items);
    if (capture->output.close) capture->output.close(capture->output.context);
    *capture = (struct capture){0};
}
