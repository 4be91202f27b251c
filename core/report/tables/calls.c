/* Calls into any API, by name. */
#include "core/analysis/waits/waiting.h"
#include "core/report/tables/tables.h"

static const struct api_call *call(const struct row *row) {
    return &run_calls(row->run)->items[row->id];
}

/* clang-format off */
GETTER(get_api, value_text_of(KINDS[call(row)->kind].api))
GETTER(get_api_title, value_text_of(KINDS[call(row)->kind].name))
GETTER(get_name, value_text_of(trace_symbol(row->run->trace, call(row)->name)))
GETTER(get_count, value_of(call(row)->count))
GETTER(get_total, value_of(call(row)->total_ns))
GETTER(get_max, value_of(call(row)->longest_ns))

static const struct column_def CALL_COLUMNS[] = {
    {"api", VALUE_WORD, .get = get_api},
    {NULL, VALUE_WORD, get_api_title, 2, "API", .drop = 2},
    {"name", VALUE_NAME, get_name, 1, .title = "Call"},
    {"count", VALUE_COUNT, get_count, 4, "Count", .drop = 1},
    {"total", VALUE_TIME, get_total, 3, .title = "Total"},
    {"max", VALUE_TIME, get_max, 5, "Longest", .drop = 3},
};
/* clang-format on */

struct table api_call_table(const struct run *run) {
    return TABLE_OF(CALL_COLUMNS, .run = run);
}
