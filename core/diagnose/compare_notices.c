/* Reasons to doubt a comparison. */
#include <string.h>

#include "core/analysis/compare/compare.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/model/names.h"

enum { FEW_FRAMES = 30 };

static void warn(struct comparison *comparison, const char *code, char *text) {
    findings_add(&comparison->notices, code, TONE_WARNING, (struct link){.kind = LINK_CAPTURE}, text);
}

static void warn_if_different(struct comparison *comparison, const char *code, const char *what,
                              const char *before, const char *after) {
    if (before && after && strcmp(before, after) != 0)
        warn(comparison, code,
             string_printf("The %s differs: %s before, %s after.", what, short_name(before).text,
                           short_name(after).text));
}

/* The device that did the work, or else the first. */
static const char *gpu_of(const struct run *run) {

    if (run->activity.devices.count) return run->activity.devices.items[0].device->name;
    return run->trace->devices.count ? run->trace->devices.items[0].name : NULL;
}

static bool named_as_ranks(const struct capture *a, const struct capture *b) {
    struct buffer patterns[MAX_RUNS] = {{0}};
    const bool alike = text_contains(text_base_name(a->file), "rank") &&
                       name_pattern(a->file, &patterns[0]) && name_pattern(b->file, &patterns[1]) &&
                       !strcmp(buffer_text(&patterns[0]), buffer_text(&patterns[1]));
    free(patterns[0].text);
    free(patterns[1].text);
    const char *rank_a = strcasestr(text_base_name(a->file), "rank"),
               *rank_b = strcasestr(text_base_name(b->file), "rank");
    return alike && rank_a && rank_b &&
           strtol(rank_a + strcspn(rank_a, "0123456789"), NULL, 10) !=
               strtol(rank_b + strcspn(rank_b, "0123456789"), NULL, 10);
}

static void warn_of_relation(struct comparison *comparison, const struct trace *before,
                             const struct trace *after) {
    const struct capture *a = &before->capture, *b = &after->capture;
    const bool same_file =
        a->file_inode && a->file_inode == b->file_inode && a->file_device == b->file_device;
    const bool same_recording = a->has_duration && a->started_ns && a->started_ns == b->started_ns &&
                                a->duration_ns == b->duration_ns && before->range_count == after->range_count;
    const bool at_once = a->started_ns && b->started_ns && a->started_ns != b->started_ns &&
                         a->started_ns - b->started_ns < b->duration_ns / 2 &&
                         b->started_ns - a->started_ns < a->duration_ns / 2;
    if (same_file || same_recording)
        warn(comparison, "same-file",
             string_printf("This is the same %s twice.", same_file ? "file" : "recording"));
    else if (at_once || named_as_ranks(a, b))
        warn(comparison, "ranks-of-one-job",
             string_printf("These look like two ranks of one job, not a before and an after: %s.",
                           at_once ? "they ran at the same time" : "see their names"));
}

void comparison_add_notices(struct comparison *comparison, const struct run runs[MAX_RUNS]) {
    const struct trace *before = runs[0].trace, *after = runs[1].trace;
    warn_of_relation(comparison, before, after);
    warn_if_different(comparison, "gpu-differs", "GPU", gpu_of(&runs[0]), gpu_of(&runs[1]));
    warn_if_different(comparison, "cpu-differs", "CPU", before->host->cpu, after->host->cpu);
    warn_if_different(comparison, "command-differs", "command", before->capture.command,
                      after->capture.command);
    if (before->processes.count && after->processes.count)
        warn_if_different(comparison, "process-count-differs", "number of processes",
                          units_count(before->processes.count).text,
                          units_count(after->processes.count).text);
    const char *profilers[] = {before->capture.format->profiler, after->capture.format->profiler};
    const int order = strcmp(profilers[0], profilers[1]);
    if (order)
        warn(comparison, "profiler-differs",
             string_printf("One run was recorded by %s and the other by %s, and their overheads differ.",
                           profilers[order > 0], profilers[order < 0]));
    if (comparison->per_frame && comparison->has_change &&
        MIN(runs[0].frame_stats.runtime, runs[1].frame_stats.runtime) < FEW_FRAMES)
        warn(comparison, "few-frames",
             string_printf("There are few frames to judge by: %zu before, %zu after. Record at least %d.",
                           runs[0].frame_stats.runtime, runs[1].frame_stats.runtime, FEW_FRAMES));
}
