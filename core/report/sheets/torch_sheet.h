/* The pages of operators, modules, memory and collectives. Where the capture lacks one, it says what records
 * it. */
#pragma once

#include "core/diagnose/compare/compare.h"
#include "core/report/chosen_rows.h"
#include "core/report/report.h"

typedef void chosen_page(struct sheet *sheet, const struct run *run, struct row_choice choice);

/* torch_sheet.c */
chosen_page sheet_add_operators, sheet_add_module_tree, sheet_add_module_classes, sheet_add_memory,
    sheet_add_gpu_collectives;
/* A report's short lists, of those that the capture has. */
void sheet_add_torch_tables(struct sheet *sheet, const struct run *run, const struct report_options *options);

/* torch_change_sheet.c */
void sheet_add_torch_changes(struct sheet *sheet, const struct comparison *comparison,
                             const struct report_options *options);
