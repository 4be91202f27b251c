/* The tables, other than the zones'. Each says what its row ids are, and borrows what it is given. */
#pragma once

#include "core/analysis/ranks/spreads.h"
#include "core/analysis/stacks/profile.h"
#include "core/analysis/stacks/profile_tables.h"
#include "core/diagnose/compare/compare.h"
#include "core/diagnose/compare/trend.h"
#include "core/report/tables/table.h"

/* frames.c */

/* Ids are frames. */
struct table frame_table(const struct run *run);
struct table hitch_table(const struct run *run);
enum frame_column { FRAME_NUMBER, FRAME_KIND, FRAME_START, FRAME_LENGTH, FRAME_GPU };
/* One row, of any id. */
struct table frame_stats_table(const struct run *run);
/* Ids are places in the frames' processes. */
struct table process_table(const struct run *run);
/* One row, with id 0; not for people. */
struct table rank_frames_table(const struct rank *rank);
/* The percentile after this one (NULL: the first) among the columns of those two, or NULL. */
const struct column_def *next_percentile(const struct column_def *column);

/* gpu.c. Ids are places in the summary's list of that name. */

struct table kernel_table(const struct run *run);
/* Ids are places in run_short_kernels(). */
struct table short_kernel_table(const struct run *run);
struct table copy_table(const struct run *run);
struct table idle_gap_table(const struct run *run);
struct table cuda_call_table(const struct run *run);

/* calls.c. Ids are places in run_calls(). */

struct table api_call_table(const struct run *run);

/* threads.c */

/* Ids are tracks. */
struct table gil_table(const struct run *run);
/* Ids are the lane's ranges. */
struct table range_table(const struct run *run, const struct lane *lane);

/* functions.c */

struct table function_table(const struct run *run, const struct function_list *list);

/* changes.c */

/* One of a comparison's lists. Ids are places in `rows`. */
struct change_list {
    const struct comparison *comparison;
    const struct change_rows *rows;
    const struct row_list *order;
    const char *key, *csv_kind, *title; /* the last two are NULL where CSV or the sheet leaves it out */
};

enum { CHANGE_LISTS = 8 };

struct change_list change_list_at(const struct comparison *comparison, size_t index);
struct table change_table(const struct change_list *list);

/* ranks.c. Ids are places in the peers, the spreads and the points. The run only lends its words. */

struct table peer_table(const struct run *run, const struct job *ranks);
struct table spread_table(const struct spreads *spreads, const char *title);
struct table trend_table(const struct trend *runs);
