/* Findings, and the evidence for one. */
#include <string.h>

#include "core/base/shares.h"
#include "core/base/text.h"
#include "core/diagnose/words/words.h"
#include "core/report/sheets/sheets.h"

#define GAIN_NOTE ", and the most that a fix could gain"

/* A finding with only a fix has that for its advice too, but a fix is shown as code. */
static bool has_advice(const struct finding *finding) {
    return finding->advice && finding->advice != finding->fix;
}

static struct link link_of(const struct findings *findings, size_t index) {
    const struct finding *finding = &findings->items[index];
    return finding->evidence.count || finding->change.edits.count
               ? (struct link){.kind = LINK_FINDING, .index = index}
               : finding->link;
}

/* "152.0 → 8.51 ms a step" for the first finding. The gains of the others come on top of that one. */
static void add_gain(struct sheet *sheet, const struct run *run, const struct finding *finding,
                     bool is_first) {
    /* What a headline and its gain have between them on a screen of 80 columns. */
    enum { LINE_CELLS = 75 };
    const struct frame_stats *stats = run_frame_stats(run);
    const int64_t step_ns = run->frame_model == FRAME_MODEL_KIT && frame_stats_has_gaps(stats)
                                ? stats->period_ns
                                : stats->lengths.mean_ns;
    const char *each = run_frames_in_scope(run) ? a_frame(run) : " in all";
    const struct figure before = units_time(step_ns), after = units_time(step_ns - finding->saving_ns);
    const size_t digits = strcspn(before.text, " ");
    char *change = string_printf(
        "%.*s → %s%s", (int)(text_ends_with(after.text, before.text + digits) ? digits : strlen(before.text)),
        before.text, after.text, each);
    const double share =
        run->phase == PHASE_RUNTIME && !run->has_requests ? ratio(finding->saving_ns, step_ns) : 0;
    if (finding->saving_ns <= 0 || (finding->severity != SEVERITY_PROBLEM && !is_first))
        sheet_cell(sheet, "");
    else if (is_first && share >= VISIBLE_SHARE && share < 1 &&
             text_cells(finding->headline) + text_cells(change) <= LINE_CELLS)
        sheet_cell(sheet, change);
    else
        sheet_cellf(sheet, "%s%s", units_time_change(-finding->saving_ns).text, each);
    free(change);
}

static void add_headline(struct sheet *sheet, const struct run *run, const struct finding *finding,
                         struct link link, bool is_first) {
    sheet_bullet(sheet, finding->tone, link, finding->headline ? finding->headline : finding->text);
    if (finding->headline) add_gain(sheet, run, finding, is_first);
}

static void add_detail(struct sheet *sheet, const struct finding *finding, enum finding_detail detail) {
    if (detail >= WITH_FIGURES && finding->figures && *finding->figures)
        sheet_remark(sheet, TONE_PLAIN, finding->figures);
    if (detail >= WITH_ADVICE && has_advice(finding)) sheet_remark(sheet, TONE_GOOD, finding->advice);
}

void sheet_add_finding(struct sheet *sheet, const struct run *run, const struct findings *findings,
                       size_t index, enum finding_detail detail) {
    add_headline(sheet, run, &findings->items[index], link_of(findings, index), !index);
    add_detail(sheet, &findings->items[index], detail);
}

void sheet_add_command(struct sheet *sheet, const struct report_options *options, struct link link) {
    if (!options->reopener) return;
    char *command = options->reopener->command_for(options->reopener->context, link);
    sheet_code(sheet, command);
    free(command);
}

void sheet_add_findings(struct sheet *sheet, const struct run *run, const struct findings *findings,
                        const struct report_options *options) {
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (finding_adds_nothing(findings, i)) continue;
        sheet_add_finding(sheet, run, findings, i,
                          finding->severity == SEVERITY_PROBLEM || finding->bound ||
                                  (!i && finding->headline) ||
                                  (finding->saving_ns > 0 && finding->link.kind == LINK_KERNEL)
                              ? WITH_ADVICE
                              : WITH_FIGURES);
        if (finding->fix) sheet_code(sheet, finding->fix);
        if (finding->severity != SEVERITY_PROBLEM || !options->reopener) continue;
        /* Two blocks of code in a row would be taken for one. */
        if (finding->fix) sheet_text(sheet, TONE_PLAIN, "To see it:");
        sheet_add_command(sheet, options, link_of(findings, i));
    }
}

void sheet_add_findings_heading(struct sheet *sheet, const struct findings *findings) {
    bool has_gain = false;
    for (size_t i = 0; i < findings->count; i++)
        has_gain |=
            (!i || findings->items[i].severity == SEVERITY_PROBLEM) && findings->items[i].saving_ns > 0;
    sheet_heading(sheet, "Findings%s", has_gain ? GAIN_NOTE : "");
}

void sheet_add_evidence(struct sheet *sheet, const struct run *run, const struct finding *finding) {
    sheet_heading(sheet, "Finding%s", finding->saving_ns > 0 ? GAIN_NOTE : "");
    /* The pointer starts here, so that a second Enter reaches the end of the chain. */
    add_headline(sheet, run, finding, finding->link, true);
    add_detail(sheet, finding, WITH_ADVICE);
    if (finding->fix) sheet_code(sheet, finding->fix);
    sheet_add_blamed_line(sheet, run, finding);
    const struct clue *heading = finding->evidence.items;
    for (const struct clue *clue = heading; clue < ARRAY_END(finding->evidence); clue++) {
        if (clue->is_heading) heading = clue;
        if (clue->is_heading)
            sheet_heading(sheet, "%s", clue->what);
        else
            SHEET_ROW(sheet, TONE_PLAIN, clue->link, SHOWN("", 0, AS_NAME(clue->what)),
                      SHOWN(heading->figures[0].text, 0, value_borrowing(VALUE_PAIR, clue->figures[0].text)),
                      SHOWN(heading->figures[1].text, 0, value_borrowing(VALUE_PAIR, clue->figures[1].text)));
    }
}
