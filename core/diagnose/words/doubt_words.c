#include "core/diagnose/words/doubt_words.h"

enum { FILE_CELLS = 48 };

static void add_flaw(struct buffer *text, enum flaw flaw) {
    static const char *const flaws[FLAW_COUNT] = {
        [FLAW_STALE] = " is the export of another recording than the report beside it. Open the report.",
        [FLAW_LEFT_OPEN] = " lacks its end, so its run was interrupted. Record it again.",
        [FLAW_DAMAGED] = " has damaged events, which no figure counts. Export or record it again.",
        [FLAW_LOST_KERNELS] = " has lost kernels, which no figure counts. Record it again."};
    buffer_add(text, flaws[flaw]);
}

static void add_fault(struct buffer *text, const struct run *run, const struct doubt *doubt,
                      double threshold_percent) {
    const int64_t *figures = doubt->figures;
    const char *step = in_words(run, "frame");
    switch (doubt->kind) {
    case DOUBT_NONE: break;
    case DOUBT_FLAWED: add_flaw(text, (enum flaw)figures[0]); break;
    case DOUBT_RANK_DOUBLED:
        buffer_add(text, " is there twice, as if from two jobs. Keep each job in a folder of its own.");
        break;
    case DOUBT_RANK_MISSING:
        buffer_printf(text, " is missing: it has %s of %s. Record all of them.",
                      units_count((uint64_t)figures[1]).text, units_count((uint64_t)figures[0]).text);
        break;
    case DOUBT_RANK_APART:
        buffer_add(text, " shares no collective with the others, as if from another job. Keep each job in a "
                         "folder of its own.");
        break;
    case DOUBT_CUT_SHORT:
        buffer_printf(text,
                      " stops after %s, not %s: it crashed or was cut short. If that is meant, choose %ss "
                      "that all have with --frames.",
                      units_counted((uint64_t)figures[1], step).text, units_count((uint64_t)figures[0]).text,
                      step);
        break;
    case DOUBT_OTHER_LOOP:
        buffer_printf(text, " does not have the baseline's loop. Name the zone that is one %s with --marker.",
                      step);
        break;
    case DOUBT_OTHER_WORK:
        if (doubt->figures[0])
            buffer_printf(text, " may have done other work: a large zone or kernel ran %s times, not %s.",
                          units_count((uint64_t)doubt->figures[1]).text,
                          units_count((uint64_t)doubt->figures[0]).text);
        else
            buffer_add(text,
                       " may have done other work: it has no zone of any size in common with the baseline.");
        buffer_add(text, " If a zone is one step in both, name it with --marker.");
        break;
    case DOUBT_UNCOUNTED:
        buffer_add(text, " has no steps or ranges to show that it did all of the baseline's work. Put a "
                         "range around one step.");
        break;
    case DOUBT_WORK_AFTER_GREW:
        buffer_printf(text,
                      " goes on for %s after its last whole %s, up from %s: it hangs, or other work grew. To "
                      "judge only the loop, give --phase runtime.",
                      units_time(figures[1]).text, run->marker.name ? step : "range",
                      units_time(figures[0]).text);
        break;
    case DOUBT_LOOP_ENDS_EARLY:
        buffer_printf(text,
                      " works for %s after a loop of only %s. Name the real %s with --marker, or judge only "
                      "this loop with --phase runtime.",
                      units_time(figures[1]).text, units_time(figures[0]).text, step);
        break;
    case DOUBT_FEW_STEPS:
        buffer_printf(text, " has only %s, too few to tell a change from noise. Record more.",
                      units_counted((uint64_t)figures[doubt->side], step).text);
        break;
    case DOUBT_NOISE:
        buffer_printf(text,
                      " changed by %+.1f %%, give or take %.1f %%: too uncertain to judge at %g %%. Record "
                      "more %ss or on a quieter machine, or raise the threshold.",
                      (double)figures[0] / 1000, CLEAR_ERRORS * (double)figures[1] / 1000, threshold_percent,
                      step);
        break;
    }
}

char *doubt_text(const struct run *run, const struct doubt *doubt, const char *before, const char *after,
                 double threshold_percent) {
    struct buffer text = {0};
    if (doubt->number != NO_ID && doubt->pid == NO_ID) buffer_printf(&text, "Rank %u of ", doubt->number);
    if (doubt->number != NO_ID && doubt->pid != NO_ID && doubt->kind == DOUBT_RANK_MISSING)
        buffer_add(&text, "A process of ");
    else if (doubt->number != NO_ID && doubt->pid != NO_ID)
        buffer_printf(&text, "Process %u of ", doubt->pid);
    buffer_add(&text, name_within(doubt->side ? after : before, FILE_CELLS).text);
    add_fault(&text, run, doubt, threshold_percent);
    return text.text;
}

char *doubt_text_of_point(const struct run *run, const struct trend *trend, size_t point) {
    const struct trend_point *own = &trend->points.items[point];
    const char *name = trend_name(trend, point), *baseline = trend_name(trend, own->baseline);
    return own->refusal
               ? string_printf("%s has no verdict against %s. %s", name_within(name, FILE_CELLS).text,
                               name_within(baseline, FILE_CELLS).text, own->refusal)
               : doubt_text(run, &own->doubt, baseline, name, trend->criteria.threshold_percent);
}
