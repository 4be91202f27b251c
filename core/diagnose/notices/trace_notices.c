/* Notices of what a Chrome trace lacks, or holds that could not be used. */
#include "core/diagnose/rules.h"

static const struct capture *capture_of(const struct inquiry *inquiry) {
    return &inquiry->run->trace->capture;
}

void notice_open_trace(const struct inquiry *inquiry) {
    if (capture_of(inquiry)->left_open)
        inquiry_notice(
            inquiry,
            memory_string("The list of events was never closed, so the run was interrupted or is "
                          "still going. Every whole event is shown; those still running are missing."),
            NULL);
}

void notice_overflowed_trace(const struct inquiry *inquiry) {
    if (capture_of(inquiry)->overflowed)
        inquiry_notice(
            inquiry,
            memory_string("viztracer's buffer overflowed, so the earliest calls are missing. Record "
                          "with a larger one, or leave out short calls."),
            memory_string("viztracer --tracer_entries 10000000 --min_duration 10us app.py"));
}

static void add_mend(struct buffer *list, size_t count, const char *noun, const char *fate) {
    if (count)
        buffer_printf(list, "%s%s %s", list->length ? "; " : "", units_counted(count, noun).text, fate);
}

void notice_mended_json(const struct inquiry *inquiry) {
    const struct capture *capture = capture_of(inquiry);
    struct buffer list = {0};
    add_mend(&list, capture->mends.texts, "text",
             "with bare quotes, backslashes or control characters read as written");
    add_mend(&list, capture->mends.values, "value", "left out as empty or not JSON, such as inf");
    add_mend(&list, capture->mends.commas, "stray comma", "skipped");
    if (list.length)
        inquiry_notice(
            inquiry,
            string_printf("The file is not valid JSON, and was mended as it was read: %s. %sSaving it "
                          "again does not help: PyTorch writes names and values unchecked.",
                          list.text,
                          capture->losses.damaged_events || capture->losses.unknown_events
                              ? ""
                              : "No event was left out. "),
            NULL);
    free(list.text);
}

void notice_unknown_events(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, capture_of(inquiry)->losses.unknown_events, "event",
                 "skipped as of an unknown kind. Ranges, instants, counters and names are unaffected.");
}

void notice_damaged_events(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, capture_of(inquiry)->losses.damaged_events, "event",
                 "left out for a ts or dur that is missing or no usable time, so figures may be too low.");
}

void notice_stray_ends(const struct inquiry *inquiry) {
    inquiry_loss(inquiry, capture_of(inquiry)->losses.stray_ends, "range",
                 "left out for having an end but no beginning, which may be from before the recording.");
}
