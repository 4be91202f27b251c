/* Notices of what the reader could not use. */
#include <string.h>

#include "core/base/limits.h"
#include "core/diagnose/rules.h"

/* Those that are only a count: "3 rows FATE". */
static const struct loss {
    const char *code;
    size_t offset; /* of the count */
    const char *noun, *fate;
} LOSSES[] = {
    {"damaged-rows", offsetof(struct losses, damaged_rows), "row",
     "left out for a time or type that is no usable number, so figures may be too low. Export the "
     "report again."},
    {"unknown-names", offsetof(struct losses, unknown_names), "name",
     "missing from the string table, and shown by id. Export the report again."},
    {"bad-samples", offsetof(struct losses, broken_samples), "stack sample",
     "left out as malformed, too deep, or naming an unknown string. The rest are unaffected."},
    {"empty-ranges", offsetof(struct losses, not_positive), "range",
     "of zero or negative length: drawn as marks, and in no statistic."},
    {"long-names", offsetof(struct losses, long_names), "name",
     "cut at the limit of 16,384 bytes; names that are equal up to there share a zone."},
    {"missing-launches", offsetof(struct losses, unlaunched_work), "GPU operation",
     "without a recorded launching call: in the GPU's figures, but in no zone's GPU time."},
    {"plot-rows", offsetof(struct losses, plot_rows), "plot row", "skipped: plots are not zones."},
    {"overlong-kernels", offsetof(struct losses, overlong_kernels), "kernel",
     "recorded as outlasting later work of the same stream, which cannot be: counted at the "
     "kernel's usual length, or up to the next work."},
    {"unknown-events", offsetof(struct losses, unknown_events), "event",
     "skipped as of an unknown kind. Ranges, instants, counters and names are unaffected."},
    {"damaged-events", offsetof(struct losses, damaged_events), "event",
     "left out for a ts or dur that is missing or no usable time, so figures may be too low."},
    {"stray-ends", offsetof(struct losses, stray_ends), "range",
     "left out for having an end but no beginning, which may be from before the recording."},
};

void notice_loss(const struct inquiry *inquiry) {
    const struct loss *loss = LOSSES;
    while (strcmp(loss->code, inquiry->rule->code) != 0) loss++;
    const size_t count = *(const size_t *)((const char *)&inquiry->run->trace->capture.losses + loss->offset);
    if (count) inquiry_notice(inquiry, "%s %s", units_counted(count, loss->noun).text, loss->fate);
}

void notice_unfinished_ranges(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    const size_t count = trace->capture.losses.unfinished;
    if (!count) return;
    size_t drawn = 0;
    for (size_t i = 0; i < trace->lanes.count; i++)
        if (kind_is(trace->lanes.items[i].kind, KIND_OPEN_ENDED)) drawn += trace->lanes.items[i].count;
    char *fate =
        drawn < count
            ? string_printf("in no statistic. The timeline draws %s of them, the first %d of a thread.",
                            units_count(drawn).text, LIMIT_UNFINISHED_LANES)
            : memory_string("drawn on the timeline, and in no statistic.");
    inquiry_notice(inquiry, "%s unfinished when the capture ended: %s %s", units_counted(count, "range").text,
                   fate, inquiry->rule->advice);
    free(fate);
}

void notice_lost_kernels(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    const size_t lost = trace->capture.losses.lost_kernels;
    if (!lost) return;
    inquiry_notice(inquiry, "%s %s no kernel in the file, so the GPU did more than is shown.",
                   units_counted(lost, "launch").text, lost == 1 ? "has" : "have")
        ->advice = trace_can_record(trace, RECORD_LAST_KERNELS)
                       ? "Let the program exit by itself, or record with " NSYS_LAST_KERNELS "."
                       : "Give the profiler's schedule a warm-up step, and synchronise before it stops.";
}

void notice_contradictions(const struct inquiry *inquiry) {
    const size_t count = run_graph(inquiry->run)->contradictions;
    if (count)
        inquiry_notice(inquiry,
                       "%s recorded as coming before their own cause, so replay leaves that cause out.",
                       units_counted(count, "event").text);
}
