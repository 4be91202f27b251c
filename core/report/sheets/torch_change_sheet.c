/* The operators, modules, collectives and memory of a comparison. */
#include "core/report/sheets/sheets.h"
#include "core/report/sheets/torch_sheet.h"
#include "core/report/tables/torch.h"

enum { USUAL_ROWS = 5 };

void sheet_add_torch_changes(struct sheet *sheet, const struct comparison *comparison,
                             const struct report_options *options) {
    static const char *const headings[TORCH_LIST_COUNT] = {"Operators that changed most",
                                                           "nn.Modules that changed most",
                                                           "Collectives that changed most", "Memory"};
    for (enum torch_list list = 0; list < TORCH_LIST_COUNT; list++) {
        struct torch_changes changes = torch_changes_make(comparison, list);
        const size_t count = report_rows(options, changes.rows.count, USUAL_ROWS);
        if (count)
            sheet_heading(sheet, "%s%s", headings[list],
                          comparison->per_frame && list != LIST_MEMORY
                              ? in_words(&comparison->runs[1], ", per frame")
                              : "");
        for (size_t i = 0; i < count; i++)
            sheet_add_row(sheet, TONE_PLAIN, NO_LINK, torch_change_row(&changes.rows.items[i], list));
        torch_changes_free(&changes);
    }
}
