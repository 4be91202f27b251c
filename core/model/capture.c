#include "core/model/capture.h"

const char *capture_gpu_name(const struct capture *capture, uint32_t device) {
    for (size_t i = 0; i < capture->gpus.count; i++)
        if (capture->gpus.items[i].id == device) return capture->gpus.items[i].name;
    return NULL;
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
    char *const strings[] = {capture->file,    capture->export_note, capture->newer_report, capture->exporter,
                             capture->command, capture->started,     capture->host,         capture->cpu,
                             capture->cores,   capture->os,          capture->driver};
    for (size_t i = 0; i < COUNT_OF(strings); i++) free(strings[i]);
    for (size_t i = 0; i < capture->gpus.count; i++) free(capture->gpus.items[i].name);
    for (size_t i = 0; i < capture->diagnostics.count; i++) free(capture->diagnostics.items[i].text);
    for (size_t i = 0; i < capture->output.count; i++) free(capture->output.items[i].text);
    free(capture->gpus.items);
    free(capture->diagnostics.items);
    free(capture->output.items);
    *capture = (struct capture){0};
}
