/* Findings, and the evidence for one. */
#include "core/report/sheets/sheets.h"

void sheet_add_findings(struct sheet *sheet, const struct findings *findings, bool with_fixes) {
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        sheet_bullet(sheet, finding->tone,
                     finding->evidence.count ? (struct link){.kind = LINK_FINDING, .index = i}
                                             : finding->link,
                     finding->text);
        if (with_fixes && finding->fix) sheet_code(sheet, finding->fix);
    }
}

void sheet_add_evidence(struct sheet *sheet, const struct run *run, const struct finding *finding) {
    sheet_heading(sheet, "Finding");
    sheet_bullet(sheet, finding->tone, finding->link, finding->text);
    if (finding->saving_ns > 0)
        sheet_text(sheet, TONE_PLAIN, "Mending it could save up to %s%s.",
                   units_time(finding->saving_ns).text,
                   run_frames_in_scope(run) ? in_words(run, " a frame") : "");
    if (finding->advice) sheet_text(sheet, TONE_PLAIN, "%s", finding->advice);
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
