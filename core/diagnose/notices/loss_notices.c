/* Notices of what the reader could not use. */
#include "core/base/limits.h"
#include "core/diagnose/rules.h"

static const struct losses *losses_of(const struct inquiry *inquiry) {
    return &inquiry->run->trace->capture.losses;
}

void inquiry_loss(const struct inquiry *inquiry, size_t count, const char *noun, const char *fate) {
    if (count) inquiry_notice(inquiry, string_printf("%s %s", units_counted(count, noun).text, fate), NULL);
}

void notice_damaged_rows(const struct inquiry *inquiry) {
    inquiry_loss(
        inquiry, losses_of(inquiry)->damaged_rows, "row",
        "left out for a time or type that is no usable number, so figures may be too low. Export the "
        "report again.");
}

void notice_unknown_names(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, losses_of(inquiry)->unknown_names, "name",
                 "missing from the string table, and shown by id. Export the report again.");
}

void notice_bad_samples(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, losses_of(inquiry)->broken_samples, "stack sample",
                 "left out as malformed, too deep, or naming an unknown string. The rest are unaffected.");
}

void notice_unfinished_ranges(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    const size_t count = losses_of(inquiry)->unfinished;
    size_t drawn = 0;
    for (size_t i = 0; i < trace->lanes.count; i++)
        if (kind_is(trace->lanes.items[i].kind, KIND_OPEN_ENDED)) drawn += trace->lanes.items[i].count;
    struct buffer fate = {0};
    buffer_add(&fate, "unfinished when the capture ended: ");
    if (drawn < count)
        buffer_printf(&fate, "in no statistic. The timeline draws %s of them, the first %d of a thread.",
                      units_count(drawn).text, LIMIT_UNFINISHED_LANES);
    else
        buffer_add(&fate, "drawn on the timeline, and in no statistic.");
    buffer_add(&fate, " Pop every range that is pushed, or record for longer.");
    inquiry_loss(inquiry, count, "range", fate.text);
    free(fate.text);
}

void notice_empty_ranges(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, losses_of(inquiry)->not_positive, "range",
                 "of zero or negative length: drawn as marks, and in no statistic.");
}

void notice_long_names(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, losses_of(inquiry)->long_names, "name",
                 "cut at the limit of 16,384 bytes; names that are equal up to there share a zone.");
}

void notice_missing_launches(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, losses_of(inquiry)->unlaunched_work, "GPU operation",
                 "without a recorded launching call: in the GPU's figures, but in no zone's GPU time.");
}

void notice_plot_rows(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, losses_of(inquiry)->plot_rows, "plot row", "skipped: plots are not zones.");
}

void notice_lost_kernels(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    const size_t lost = trace->capture.losses.lost_kernels;
    if (!lost) return;
    inquiry_report(
        inquiry,
        (struct finding){
            .link = {.kind = LINK_CAPTURE},
            .text = string_printf("%s %s no kernel in the file, so the GPU did more than is shown.",
                                  units_counted(lost, "launch").text, lost == 1 ? "has" : "have"),
            .advice = trace_can_record(trace, RECORD_LAST_KERNELS)
                          ? "Let the program exit by itself, or record with " NSYS_LAST_KERNELS "."
                          : "Give the profiler's schedule a warm-up step, and synchronise before it stops."});
}

void notice_overlong_kernels(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, inquiry->run->trace->capture.losses.overlong_kernels, "kernel",
                 "recorded as outlasting later work of the same stream, which cannot be: counted at the "
                 "kernel's usual length, or up to the next work.");
}
void notice_contradictions(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, run_graph(inquiry->run)->contradictions, "event",
                 "recorded as coming before their own cause, so replay leaves that cause out.");
}
