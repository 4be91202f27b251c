/* Notices of what a Chrome trace lacks, or holds that could not be used. */
#include "core/diagnose/rules.h"

void notice_open_trace(const struct inquiry *inquiry) {
    if (inquiry->run->trace->capture.left_open)
        inquiry_notice(inquiry, "The list of events was never closed, so the run was interrupted or is "
                                "still going. Every whole event is shown; those still running are missing.");
}

void notice_overflowed_trace(const struct inquiry *inquiry) {
    if (!inquiry->run->trace->capture.overflowed) return;
    inquiry_notice(inquiry, "viztracer's buffer overflowed, so the earliest calls are missing. Record "
                            "with a larger one, or leave out short calls.");
    inquiry_add_fix(inquiry, memory_string("viztracer --tracer_entries 10000000 --min_duration 10us app.py"));
}

static void add_mend(struct buffer *list, size_t count, const char *noun, const char *fate) {
    if (count)
        buffer_printf(list, "%s%s %s", list->length ? "; " : "", units_counted(count, noun).text, fate);
}

void notice_mended_json(const struct inquiry *inquiry) {
    const struct capture *capture = &inquiry->run->trace->capture;
    struct buffer list = {0};
    add_mend(&list, capture->mends.texts, "text",
             "with bare quotes, backslashes or control characters read as written");
    add_mend(&list, capture->mends.values, "value", "left out as empty or not JSON, such as inf");
    add_mend(&list, capture->mends.commas, "stray comma", "skipped");
    if (list.length)
        inquiry_notice(inquiry,
                       "The file is not valid JSON, and was mended as it was read: %s. %sSaving it "
                       "again does not help: PyTorch writes names and values unchecked.",
                       list.text,
                       capture->losses.damaged_events || capture->losses.unknown_events
                           ? ""
                           : "No event was left out. ");
    free(list.text);
}
