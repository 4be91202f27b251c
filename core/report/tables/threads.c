/* The threads' use of the GIL, and the ranges of a lane. */
#include "core/analysis/zones/python.h"
#include "core/report/tables/tables.h"

static const struct track *thread(const struct row *row) {
    return &row->run->trace->tracks.items[row->id];
}

static struct gil_use gil(const struct row *row) {
    return run_gil_use(row->run)[row->id];
}

static const struct lane *lane_of(const struct row *row) {
    return row->context;
}

static const struct track *owner(const struct row *row) {
    return trace_track_of(row->run->trace, lane_of(row));
}

/* clang-format off */
GETTER(get_thread, value_text_of(thread(row)->name))
GETTER(get_tid, value_of(thread(row)->thread.tid))
GETTER(get_holding, value_of(gil(row).holding_ns))
GETTER(get_holding_share, value_ratio(gil(row).holding_ns, run_scope_ns(row->run)))
GETTER(get_waiting, value_of(gil(row).waiting_ns))
GETTER(get_waiting_share, value_ratio(gil(row).waiting_ns, run_scope_ns(row->run)))

static const struct column_def GIL_COLUMNS[] = {
    {"thread", VALUE_NAME, get_thread, 1, .title = "Thread"},
    {"tid", VALUE_ID, get_tid, 2, "Tid", .drop = 1},
    {"holding", VALUE_TIME, get_holding, 3, .title = "Holding"},
    {NULL, VALUE_SHARE, get_holding_share, 4, .drop = 2},
    {"waiting", VALUE_TIME, get_waiting, 5, .title = "Waiting"},
    {NULL, VALUE_SHARE, get_waiting_share, 6, .drop = 2},
};

GETTER(get_label, value_text_of(trace_label(row->run->trace, lane_of(row), row->id)))
GETTER(get_owner, value_text_of(owner(row)->name))
GETTER(get_pid, value_of(owner(row)->process->pid))
GETTER(get_owner_id, value_of(owner(row)->is_stream ? owner(row)->stream.id : owner(row)->thread.tid))
GETTER(get_kind, value_text_of(KINDS[lane_of(row)->kind].name))
GETTER(get_depth, value_of(lane_of(row)->depth))
GETTER(get_start, value_of(lane_of(row)->start_ns[row->id]))
GETTER(get_length,
       value_if(!kind_is(lane_of(row)->kind, KIND_OPEN_ENDED), span_length(lane_span(lane_of(row), row->id))))

static const struct column_def RANGE_COLUMNS[] = {
    {"name", VALUE_NAME, get_label, .csv_place = 1},
    {"thread", VALUE_NAME, get_owner, .csv_place = 2},
    {"pid", VALUE_ID, get_pid, .csv_place = 3},
    {"tid", VALUE_ID, get_owner_id, .csv_place = 4},
    {"kind", VALUE_WORD, get_kind, .csv_place = 5},
    {"depth", VALUE_COUNT, get_depth, .csv_place = 6},
    {"start", VALUE_MOMENT, get_start, .csv_place = 7},
    {"", VALUE_TIME, get_length, .csv_place = 8},
};
/* clang-format on */

struct table gil_table(const struct run *run) {
    return TABLE_OF(GIL_COLUMNS, .run = run);
}

struct table range_table(const struct run *run, const struct lane *lane) {
    return TABLE_OF(RANGE_COLUMNS, .run = run, .context = lane);
}
