#include "core/model/capture.h"

#include <string.h>

#include "core/base/text.h"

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

char *capture_export_command(const char *path) {
    struct buffer command = {0};
    buffer_add(&command, NSYS_EXPORT_COMMAND " --force-overwrite true");
    /* Left to itself, nsys writes into the current folder. */
    if (strchr(path, '/')) {
        buffer_add(&command, " -o");
        add_path(&command, path, ".sqlite");
    }
    add_path(&command, path, text_ends_with(path, ".qdrep") ? ".qdrep" : ".nsys-rep");
    return command.text;
}

void losses_add(struct losses *sum, const struct losses *part) {
    sum->unfinished += part->unfinished;
    sum->not_positive += part->not_positive;
    sum->damaged_rows += part->damaged_rows;
    sum->unknown_names += part->unknown_names;
    sum->long_names += part->long_names;
    sum->stackless_samples += part->stackless_samples;
    sum->broken_samples += part->broken_samples;
    sum->unlaunched_work += part->unlaunched_work;
    sum->plot_rows += part->plot_rows;
}

void capture_free(struct capture *capture) {
    char *const strings[] = {capture->file,         capture->export_note, capture->export_file,
                             capture->newer_report, capture->exporter,    capture->command,
                             capture->started};
    for (size_t i = 0; i < COUNT_OF(strings); i++) free(strings[i]);

    for (size_t i = 0; i < capture->diagnostics.count; i++) free(capture->diagnostics.items[i].text);
    for (size_t i = 0; i < capture->output.count; i++) free(capture->output.items[i].text);

    free(capture->diagnostics.items);
    free(capture->output.items);
    *capture = (struct capture){0};
}
