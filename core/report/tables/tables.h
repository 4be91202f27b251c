/* The tables that more than one format or pane shows, other than the zones' and the budgets'. A row borrows
 * the names of what it is made from. */
#pragma once

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/ranks/spreads.h"
#include "core/analysis/stacks/profile_tables.h"
#include "core/analysis/tally.h"
#include "core/diagnose/causes/frame_causes.h"
#include "core/diagnose/compare/compare.h"
#include "core/diagnose/compare/trend.h"
#include "core/report/tables/row.h"

/* frames.c */
struct row frame_row(const struct run *run, size_t frame);
struct row hitch_row(const struct run *run, size_t frame, const struct frame_causes *causes);
struct row step_kind_row(const struct run *run, enum step_kind kind);
/* Tracy's totals have figures for the frames, but not the single frames. */
struct row frame_stats_row(const struct frame_stats *stats, enum frame_model model, bool has_single_frames,
                           bool are_estimated);
/* What people see of those figures, for one of run_ranks(). */
struct row process_row(const struct run *run, const struct rank *process);

/* A percentile of the steps in scope; -1 if the run has none. */
int64_t frame_percentile_ns(const struct run *run, enum statistic statistic);

/* gpu.c */
struct row device_row(const struct run *run, size_t device);
/* Kernels by their short names are not variants. */
struct row kernel_row(const struct run *run, const struct work_figures *work, bool is_variant);
struct row copy_row(const struct run *run, const struct work_figures *work);
struct row idle_gap_row(const struct run *run, size_t gap);
struct row cuda_call_row(const struct run *run, const struct call_figures *call);
struct row counter_row(const struct counter *counter, struct counter_total total);

/* cpu.c */
struct row api_call_row(const struct run *run, const struct tally *call);
/* A caller, a callee or a thread, and its part of a whole. */
struct row share_row(const char *title, struct value name, const char *count_title, const struct tally *part,
                     int64_t whole_ns);
struct row function_row(const struct run *run, const struct function_list *list, size_t index);
/* Whether the track is in scope and has held the GIL or waited for it. */
bool has_gil_row(const struct run *run, uint32_t track);
struct row gil_row(const struct run *run, uint32_t track);

/* changes.c */

/* One of a comparison's lists. `order` holds places in `rows`. */
struct change_list {
    const struct comparison *comparison;
    const struct change_rows *rows;
    const struct row_list *order;
    const char *key, *csv_kind, *title; /* the last two are NULL where CSV or the sheet leaves it out */
};

enum { CHANGE_LISTS = 9 };

struct change_list change_list_at(const struct comparison *comparison, size_t index);
struct row change_list_row(const struct change_list *list, const struct change_row *change);

/* ranks.c. The run only lends its words. */
struct row peer_row(const struct run *run, const struct job *job, size_t index);
struct row spread_row(const struct spread *spread, const char *title);
struct row trend_row(const struct trend *trend, size_t index);
