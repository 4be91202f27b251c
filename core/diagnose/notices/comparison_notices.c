/* Reasons to doubt a comparison. */
#include <ctype.h>
#include <string.h>

#include "core/analysis/gpu/gpu_activity.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/diagnose/compare/compare.h"
#include "core/diagnose/rules.h"
#include "core/diagnose/words/doubt_words.h"
#include "core/model/names.h"

/* Below this, a mean and its error are not to be trusted. */
enum { FEW_FRAMES = 30 };

static const struct trace *trace_on(const struct inquiry *inquiry, size_t side) {
    return inquiry->comparison->runs[side].trace;
}

static void warn_if_different(const struct inquiry *inquiry, const char *what, const char *before,
                              const char *after) {
    if (before && after && strcmp(before, after) != 0)
        inquiry_notice(inquiry, "The %s differs: %s before, %s after.", what, short_name(before).text,
                       short_name(after).text);
}

/* The device that did the work, or else the first. */
static const char *gpu_of(const struct run *run) {

    if (run_activity(run)->devices.count) return run_activity(run)->devices.items[0].device->name;
    return run->trace->devices.count ? run->trace->devices.items[0].name : NULL;
}

static bool named_as_ranks(const struct capture *a, const struct capture *b) {
    struct buffer patterns[SIDES] = {{0}};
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

static bool is_same_file(const struct capture *a, const struct capture *b) {
    return a->file_inode && a->file_inode == b->file_inode && a->file_device == b->file_device;
}

static bool is_same_recording(const struct trace *before, const struct trace *after) {
    const struct capture *a = &before->capture, *b = &after->capture;
    return is_same_file(a, b) ||
           (a->has_duration && a->started_ns && a->started_ns == b->started_ns &&
            a->duration_ns == b->duration_ns && before->range_count == after->range_count);
}

void doubt_same_file(const struct inquiry *inquiry) {
    const struct trace *before = trace_on(inquiry, 0), *after = trace_on(inquiry, 1);
    if (is_same_recording(before, after))
        inquiry_notice(inquiry, "This is the same %s twice.",
                       is_same_file(&before->capture, &after->capture) ? "file" : "recording");
}

void doubt_ranks(const struct inquiry *inquiry) {
    const struct capture *a = &trace_on(inquiry, 0)->capture, *b = &trace_on(inquiry, 1)->capture;
    const bool at_once = a->started_ns && b->started_ns && a->started_ns != b->started_ns &&
                         a->started_ns - b->started_ns < b->duration_ns / 2 &&
                         b->started_ns - a->started_ns < a->duration_ns / 2;
    if (!is_same_recording(trace_on(inquiry, 0), trace_on(inquiry, 1)) && (at_once || named_as_ranks(a, b)))
        inquiry_notice(inquiry, "These look like two ranks of one job, not a before and an after: %s.",
                       at_once ? "they ran at the same time" : "see their names");
}

void doubt_gpu(const struct inquiry *inquiry) {
    warn_if_different(inquiry, "GPU", gpu_of(&inquiry->comparison->runs[0]),
                      gpu_of(&inquiry->comparison->runs[1]));
}

void doubt_cpu(const struct inquiry *inquiry) {
    warn_if_different(inquiry, "CPU", trace_on(inquiry, 0)->host->cpu, trace_on(inquiry, 1)->host->cpu);
}

void doubt_command(const struct inquiry *inquiry) {
    warn_if_different(inquiry, "command", trace_on(inquiry, 0)->capture.command,
                      trace_on(inquiry, 1)->capture.command);
}

void doubt_process_count(const struct inquiry *inquiry) {
    const size_t before = trace_on(inquiry, 0)->processes.count,
                 after = trace_on(inquiry, 1)->processes.count;
    if (before && after)
        warn_if_different(inquiry, "number of processes", units_count(before).text, units_count(after).text);
}

void doubt_profiler(const struct inquiry *inquiry) {
    const char *profilers[] = {trace_on(inquiry, 0)->capture.format->profiler,
                               trace_on(inquiry, 1)->capture.format->profiler};
    const int order = strcmp(profilers[0], profilers[1]);
    if (order)
        inquiry_notice(inquiry, "One run was recorded by %s and the other by %s, and their overheads differ.",
                       profilers[order > 0], profilers[order < 0]);
}

/* Beside a run without frames a capture is taken whole, but a summary file keeps its phase. */
void doubt_phase(const struct inquiry *inquiry) {
    const struct run *runs = inquiry->comparison->runs, *narrower = &runs[runs[0].phase == PHASE_ALL];
    if (runs[0].phase != runs[1].phase)
        inquiry_notice(inquiry,
                       "%s covers only its %s phase, and the other run covers everything. Make "
                       "the summary with --phase all.",
                       short_name(text_base_name(narrower->trace->capture.file)).text,
                       in_words(narrower, phase_name(narrower->phase)));
}

void doubt_few_frames(const struct inquiry *inquiry) {
    const struct comparison *comparison = inquiry->comparison;
    const size_t before = run_frame_stats(&comparison->runs[0])->runtime,
                 after = run_frame_stats(&comparison->runs[1])->runtime;
    if (comparison->per_frame && comparison->has_change && MIN(before, after) < FEW_FRAMES)
        inquiry_notice(
            inquiry,
            in_words(&comparison->runs[1],
                     "There are few frames to judge by: %zu before, %zu after. Record at least %d."),
            before, after, FEW_FRAMES);
}

/* The sentence or another notice tells of the other doubts. */
void doubt_verdict(const struct inquiry *inquiry) {
    const struct comparison *comparison = inquiry->comparison;
    const struct doubt *doubt = &comparison->judgement.doubt;
    if (comparison->verdict == VERDICT_NOT_COMPARABLE || doubt->kind <= DOUBT_FLAWED ||
        doubt->kind >= DOUBT_FEW_STEPS)
        return;
    char *text = doubt_text(&comparison->runs[1], doubt, "the first run", "the second run",
                            comparison->threshold_percent);
    inquiry_notice(inquiry, "%c%s", toupper((unsigned char)*text), text + 1);
    free(text);
}
