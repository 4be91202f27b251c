/* Findings, and the evidence for one. */
#include "core/report/sheets/sheets.h"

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

void sheet_add_finding(struct sheet *sheet, const struct findings *findings, size_t index, bool with_advice) {
    const struct finding *finding = &findings->items[index];
    sheet_bullet(sheet, finding->tone, link_of(findings, index), finding->text);
    if (finding->severity == SEVERITY_PROBLEM && finding->saving_ns > 0)
        sheet_cell(sheet, units_time_change(-finding->saving_ns).text);
    if (with_advice && has_advice(finding)) sheet_remark(sheet, finding->advice);
}

void sheet_add_command(struct sheet *sheet, const struct report_options *options, struct link link) {
    if (!options->reopener) return;
    char *command = options->reopener->command_for(options->reopener->context, link);
    sheet_code(sheet, command);
    free(command);
}

void sheet_add_findings(struct sheet *sheet, const struct findings *findings,
                        const struct report_options *options) {
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        sheet_add_finding(sheet, findings, i,
                          finding->severity == SEVERITY_PROBLEM || finding->bound ||
                              (finding->saving_ns > 0 && finding->link.kind == LINK_KERNEL));
        if (finding->fix) sheet_code(sheet, finding->fix);
        if (finding->severity != SEVERITY_PROBLEM || !options->reopener) continue;
        /* Two blocks of code in a row would be taken for one. */
        if (finding->fix) sheet_text(sheet, TONE_PLAIN, "To see it:");
        sheet_add_command(sheet, options, link_of(findings, i));
    }
}

const char *sheet_saving_note(const struct run *run, const struct findings *findings) {
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].severity == SEVERITY_PROBLEM && findings->items[i].saving_ns > 0)
            return run_frames_in_scope(run) ? in_words(run, ", and the most that each could save a frame")
                                            : ", and the most that each could save";
    return "";
}

void sheet_add_evidence(struct sheet *sheet, const struct run *run, const struct finding *finding) {
    sheet_heading(sheet, "Finding");
    /* The pointer starts here, so that a second Enter reaches the end of the chain. */
    sheet_bullet(sheet, finding->tone, finding->link, finding->text);
    if (finding->saving_ns > 0)
        sheet_text(sheet, TONE_PLAIN, "Mending it could save up to %s%s.",
                   units_time(finding->saving_ns).text,
                   run_frames_in_scope(run) ? in_words(run, " a frame") : "");
    if (has_advice(finding)) sheet_text(sheet, TONE_PLAIN, "%s", finding->advice);
    if (finding->fix) sheet_code(sheet, finding->fix);
    for (size_t i = 0; i < finding->evidence.count; i++) {
        const struct clue *clue = &finding->evidence.items[i];
        if (clue->is_heading) {
            const struct column columns[] = {{"", COLUMN_NAME, 0},
                                             {clue->figures[0].text, COLUMN_NUMBER, 0},
                                             {clue->figures[1].text, COLUMN_NUMBER, 0}};
            sheet_heading(sheet, "%s", clue->what);
            sheet_table(sheet, columns, COUNT_OF(columns));
            continue;
        }
        sheet_row(sheet, TONE_PLAIN, clue->link);
        sheet_cell(sheet, clue->what);
        sheet_cell(sheet, clue->figures[0].text);
        sheet_cell(sheet, clue->figures[1].text);
    }
}
