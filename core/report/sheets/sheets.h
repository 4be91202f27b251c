/* The pages that reports print and panes show. Each function appends to a sheet. `rows` is the most that a
 * table may have. */
#pragma once

#include "core/collection/collection.h"
#include "core/report/report.h"
#include "core/report/sheet.h"
#include "core/report/tables/tables.h"

/* run_sheet.c */
void sheet_add_run(struct sheet *sheet, const struct run *run, const struct report_options *options);

/* Which loop was used, and why. */
void sheet_add_marker(struct sheet *sheet, const struct run *run);
void sheet_add_step_kinds(struct sheet *sheet, const struct run *run);
void sheet_add_process_frames(struct sheet *sheet, const struct run *run);
/* Says how many of `count` rows a table of at most `most` left out, if any. */
void sheet_add_more(struct sheet *sheet, size_t count, size_t most, const char *noun);

/* summary_sheet.c */

/* Says that a summary file lacks something, and names its capture. False, adding nothing, for any other file.
 */
bool sheet_add_needs_capture(struct sheet *sheet, const struct run *run, const char *what);

/* finding_sheet.c */
enum finding_detail { HEADLINE_ONLY, WITH_FIGURES, WITH_ADVICE };

void sheet_add_findings(struct sheet *sheet, const struct run *run, const struct findings *findings,
                        const struct report_options *options);
/* The command that opens the viewer on a link, if the options have a reopener. */
void sheet_add_command(struct sheet *sheet, const struct report_options *options, struct link link);
/* One of them: its headline with its gain, and so much detail. A notice has its text for a headline. */
void sheet_add_finding(struct sheet *sheet, const struct run *run, const struct findings *findings,
                       size_t index, enum finding_detail detail);
void sheet_add_findings_heading(struct sheet *sheet, const struct findings *findings);
/* Its evidence must start with a heading. */
void sheet_add_evidence(struct sheet *sheet, const struct run *run, const struct finding *finding);

/* inferred_sheet.c. These add nothing for zones that the program recorded. */
void sheet_add_inferred_zone(struct sheet *sheet, const struct run *run, uint32_t zone);
void sheet_add_inferred_lines(struct sheet *sheet, const struct run *run, size_t rows);
/* Nothing unless the finding names one line, and its file is as it was recorded. */
void sheet_add_blamed_line(struct sheet *sheet, const struct run *run, const struct finding *finding);

/* zone_sheet.c */
void sheet_add_zone(struct sheet *sheet, const struct run *run, uint32_t zone);
void sheet_add_modules(struct sheet *sheet, const struct run *run, size_t rows);

/* wait_sheet.c */

#define OUTSIDE_ZONES "(outside any zone)"

bool sheet_has_breakdown(const struct run *run);
/* The bars of the loop's thread and of the lead GPU, where the capture has them, with shares or with times.
 */
void sheet_add_breakdowns(struct sheet *sheet, const struct run *run, bool as_shares);
/* The states that the capture cannot tell from running. */
void sheet_add_hidden_states(struct sheet *sheet, const struct run *run);
void sheet_add_zone_waits(struct sheet *sheet, const struct run *run, uint32_t zone);

/* what_if_sheet.c */
void sheet_add_prediction(struct sheet *sheet, const struct run *run, const struct prediction *prediction);

/* path_sheet.c */

/* Whether the critical path says where the time goes. Without steps or a GPU, all threads' zones say more. */
bool sheet_shows_path(const struct run *run);
struct link link_to_path_place(const struct run *run, const struct path_place *place);
void sheet_add_path(struct sheet *sheet, const struct run *run, size_t rows);
void sheet_add_thread_functions(struct sheet *sheet, const struct run *run, uint32_t track, size_t rows);

/* call_sheet.c */
void sheet_add_calls(struct sheet *sheet, const struct run *run, size_t rows);
void sheet_add_call(struct sheet *sheet, const struct run *run, enum lane_kind kind, uint32_t name);
void sheet_add_zone_calls(struct sheet *sheet, const struct run *run, uint32_t zone);
void sheet_add_thread_calls(struct sheet *sheet, const struct run *run, uint32_t track, size_t rows);

/* gpu_sheet.c */
void sheet_add_devices(struct sheet *sheet, const struct run *run);

void sheet_add_kernels(struct sheet *sheet, const struct run *run, size_t rows, enum zone_column sort,
                       const char *filter);
void sheet_add_copies(struct sheet *sheet, const struct run *run);
void sheet_add_idle(struct sheet *sheet, const struct run *run, size_t rows);
void sheet_add_cuda_calls(struct sheet *sheet, const struct run *run, size_t rows);
/* Over a zone's ranges, or the scope for NO_ID; the key ones, unless `all`. */
void sheet_add_counters(struct sheet *sheet, const struct run *run, uint32_t zone, bool all);
void sheet_add_gpu_verdict(struct sheet *sheet, const struct run *run);

/* gpu_detail_sheet.c */
void sheet_add_kernel(struct sheet *sheet, const struct run *run, uint32_t name, struct task *task);

void sheet_add_zone_gpu(struct sheet *sheet, const struct run *run, uint32_t zone);

/* gpu_change_sheet.c */
void sheet_add_zone_work_change(struct sheet *sheet, const struct comparison *comparison,
                                const struct change_row *zone);
void sheet_add_kernel_change(struct sheet *sheet, const struct comparison *comparison,
                             const struct change_row *kernel);

/* capture_sheet.c */
void sheet_add_capture(struct sheet *sheet, const struct run *run);
void sheet_add_output(struct sheet *sheet, const struct run *run);
void sheet_add_threads(struct sheet *sheet, const struct run *run, size_t rows);
void sheet_add_gil(struct sheet *sheet, const struct run *run);

/* job_sheet.c. The run only lends its words. */
void sheet_add_job(struct sheet *sheet, const struct run *run, const struct group *group,
                   const struct report_options *options);
/* "4 ranks on 2 hosts". */
void sheet_describe_job(struct buffer *text, const struct job *job);
/* The caller frees them. */
size_t *sheet_order_peers(const struct job *job, bool latest_first);
enum tone sheet_tone_of_peer(const struct job *job, size_t peer);
void sheet_add_peers(struct sheet *sheet, const struct run *run, const struct job *job,
                     const struct report_options *options);
void sheet_add_costs(struct sheet *sheet, const struct run *run, const struct job *job, size_t rows);
void sheet_add_collectives(struct sheet *sheet, const struct run *run, const struct job *job, size_t rows);
/* One zone on every rank. */
void sheet_add_cost(struct sheet *sheet, const struct run *run, const struct job *job,
                    const struct step_cost *like);
void sheet_add_series(struct sheet *sheet, const struct run *run, const struct group *group,
                      const struct report_options *options);
/* Which rank of two jobs is compared. */
void sheet_add_shown_rank(struct sheet *sheet, const struct collection *collection);
/* settings_sheet.c */
/* The files that were used, what of them was left out, and the zones' budgets. Nothing if there is no file.
 */
void sheet_add_settings(struct sheet *sheet, const struct study *study, const struct report_options *options);

/* compare_sheet.c */
enum tone sheet_tone_of_verdict(enum verdict verdict);
void sheet_add_comparison(struct sheet *sheet, const struct comparison *comparison,
                          const struct report_options *options);
/* Both runs' distributions of one zone, and its children's changes. */
void sheet_add_zone_change(struct sheet *sheet, const struct comparison *comparison,
                           const struct change_row *row);
