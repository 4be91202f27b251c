/* The pages that reports print and panes show. Each function appends to a sheet. `rows` is the most that a
 * table may have. */
#pragma once

#include "core/report/report.h"
#include "core/report/sheet.h"
#include "core/report/tables/tables.h"

/* run_sheet.c */
void sheet_add_run(struct sheet *sheet, const struct run *run, const struct report_options *options);

/* Which loop was used, and why. */
void sheet_add_marker(struct sheet *sheet, const struct run *run);
void sheet_add_process_frames(struct sheet *sheet, const struct run *run);
/* Says how many rows a table left out, if any. */
void sheet_add_more(struct sheet *sheet, size_t left_out, const char *noun);

/* finding_sheet.c */
void sheet_add_findings(struct sheet *sheet, const struct findings *findings, bool with_fixes);
/* Its evidence must start with a heading. */
void sheet_add_evidence(struct sheet *sheet, const struct run *run, const struct finding *finding);

/* zone_sheet.c */
void sheet_add_zone(struct sheet *sheet, const struct run *run, uint32_t zone);
void sheet_add_modules(struct sheet *sheet, const struct run *run, size_t rows);

/* gpu_sheet.c */
void sheet_add_devices(struct sheet *sheet, const struct run *run);
void sheet_add_kernels(struct sheet *sheet, const struct run *run, size_t rows, enum zone_column sort,
                       const char *filter);
void sheet_add_copies(struct sheet *sheet, const struct run *run);
void sheet_add_idle(struct sheet *sheet, const struct run *run, size_t rows);
void sheet_add_cuda_calls(struct sheet *sheet, const struct run *run, size_t rows);
void sheet_add_kernel(struct sheet *sheet, const struct run *run, uint32_t name, struct job *job);

/* capture_sheet.c */
void sheet_add_capture(struct sheet *sheet, const struct run *run);
void sheet_add_output(struct sheet *sheet, const struct run *run);
void sheet_add_threads(struct sheet *sheet, const struct run *run, size_t rows);
void sheet_add_gil(struct sheet *sheet, const struct run *run);

/* compare_sheet.c */
void sheet_add_comparison(struct sheet *sheet, const struct comparison *comparison,
                          const struct report_options *options);
/* Both runs' distributions of one zone, and its children's changes. */
void sheet_add_zone_change(struct sheet *sheet, const struct comparison *comparison,
                           const struct change_row *row);
