/* Kernels, copies, idle gaps and CUDA calls. */
#include "core/analysis/gpu/gpu_figures.h"
#include "core/report/tables/tables.h"

enum { OF_VARIANTS = COLUMN_OWN_FLAGS };

static const struct work_figures *work(const struct row *row) {
    return (const struct work_figures *)row->context + row->id;
}

static const char *work_name(const struct row *row) {
    return trace_symbol(row->run->trace, work(row)->name);
}

static const struct idle_gap *gap(const struct row *row) {
    return &run_gpu(row->run)->gaps[row->id];
}

static const struct call_figures *call(const struct row *row) {
    return &run_gpu(row->run)->calls.names.items[row->id];
}

static const struct call_site *main_site(const struct row *row) {
    return &run_gpu(row->run)->calls.sites.items[call(row)->site];
}

static struct value zone_or(const struct row *row, uint32_t zone, const char *otherwise) {
    return zone == NO_ID ? (struct value){.text = otherwise} : value_text_of(run_zone_name(row->run, zone));
}

/* clang-format off */
GETTER(get_name, value_text_of(work_name(row)))
GETTER(get_kind, value_text_of(work_kind_name(work(row)->kind, work_name(row))))
GETTER(get_short_name, value_text_of(trace_symbol(row->run->trace, work(row)->short_name)))
GETTER(get_family, value_text_of(family_name(work(row)->family)))
GETTER(get_known_family, value_text_of(work(row)->family == FAMILY_OTHER ? NULL : family_name(work(row)->family)))
GETTER(get_pageable, value_real_if(work(row)->pageable_ns > 0, ratio(work(row)->pageable_ns, work(row)->stats.total_ns)))
GETTER(get_count, value_of(work(row)->stats.count))
GETTER(get_total, value_of(work(row)->stats.total_ns))
GETTER(get_mean, value_of(mean_of(work(row)->stats.total_ns, work(row)->stats.count)))
GETTER(get_median, value_of(work(row)->stats.median_ns))
GETTER(get_min, value_of(work(row)->stats.min_ns))
GETTER(get_max, value_of(work(row)->stats.max_ns))
GETTER(get_share, value_ratio(work(row)->stats.total_ns, run_gpu(row->run)->kernels_ns))
GETTER(get_bar, value_ratio(work(row)->stats.total_ns, run_gpu(row->run)->kernels.items[0].stats.total_ns))
GETTER(get_bytes, value_real_if(true, work(row)->bytes))
GETTER(get_any_bytes, value_real_if(work(row)->bytes > 0, work(row)->bytes))
GETTER(get_bandwidth,
       value_real_if(work(row)->bytes > 0, work(row)->bytes * ratio(NS_PER_S, work(row)->stats.total_ns)))

static const struct column_def KERNEL_COLUMNS[] = {
    {"name", VALUE_NAME, get_name, 1, .title = "Kernel"},
    {"kind", VALUE_WORD, .get = get_kind},
    {"short_name", VALUE_NAME, get_short_name, .flags = OF_VARIANTS},
    {"family", VALUE_WORD, get_family, .flags = OF_VARIANTS},
    {NULL, VALUE_WORD, get_known_family, 2, "Family", .drop = 4},
    {"count", VALUE_COUNT, get_count, 6, "Count", .drop = 1},
    {"total", VALUE_TIME, get_total, 3, .title = "Total"},
    {NULL, VALUE_SHARE, get_share, 4, .title = "Share"},
    {NULL, VALUE_BAR, get_bar, 5, .drop = 5},
    {"mean", VALUE_TIME, get_mean, 7, "Mean", .drop = 2},
    {"median", VALUE_TIME, get_median, 8, "Median", .drop = 6},
    {"min", VALUE_TIME, get_min, 9, "Min", .drop = 7},
    {"max", VALUE_TIME, get_max, 10, "Max", .drop = 3},
};

static const struct column_def COPY_COLUMNS[] = {
    {"name", VALUE_NAME, get_name, 1, .title = "Direction"},
    {"kind", VALUE_WORD, .get = get_kind},
    {"count", VALUE_COUNT, get_count, 3, "Count", .drop = 1},
    {"total", VALUE_TIME, get_total, 2, .title = "Total"},
    {"mean", VALUE_TIME, .get = get_mean},
    {"median", VALUE_TIME, .get = get_median},
    {"min", VALUE_TIME, .get = get_min},
    {"max", VALUE_TIME, .get = get_max},
    {"bytes", VALUE_BYTES, .get = get_bytes},
    {NULL, VALUE_BYTES, get_any_bytes, 4, .title = "Bytes"},
    {NULL, VALUE_BANDWIDTH, get_bandwidth, 5, .title = "Bandwidth"},
    {NULL, VALUE_SHARE, get_pageable, 6, "Pageable", .drop = 2},
};

GETTER(get_gap_device, value_of(run_activity(row->run)->devices.items[gap(row)->device].device->id))
GETTER(get_gap_start, value_of(gap(row)->span.start_ns))
GETTER(get_gap_length, value_of(span_length(gap(row)->span)))
GETTER(get_gap_zone,
       zone_or(row, run_idle_zones(row->run)[row->id], row->run->trace->range_count ? "(no zone)" : NULL))

static const struct column_def GAP_COLUMNS[] = {
    {"device", VALUE_ID, get_gap_device, 3, "GPU", .drop = 1},
    {"start", VALUE_FINE_MOMENT, get_gap_start, 2, .title = "At"},
    {"", VALUE_TIME, get_gap_length, 1, .title = "Longest gaps"},
    {"zone", VALUE_NAME, get_gap_zone, 4, .title = "The CPU was in"},
};

GETTER(get_call_name, value_text_of(trace_symbol(row->run->trace, call(row)->name)))
GETTER(get_call_count, value_of(call(row)->count))
GETTER(get_call_total, value_of(call(row)->total_ns))
GETTER(get_call_max, value_of(call(row)->longest_ns))
GETTER(get_call_zone, zone_or(row, main_site(row)->zone, NULL))
GETTER(get_call_zone_share, value_real_if(main_site(row)->zone != NO_ID, ratio(main_site(row)->total_ns, call(row)->total_ns)))

static const struct column_def CALL_COLUMNS[] = {
    {"name", VALUE_NAME, get_call_name, 1, .title = "Call"},
    {"count", VALUE_COUNT, get_call_count, 3, "Count", .drop = 1},
    {"total", VALUE_TIME, get_call_total, 2, .title = "Total"},
    {"max", VALUE_TIME, get_call_max, 4, .title = "Longest"},
    {NULL, VALUE_NAME, get_call_zone, 5, "Most time in", .drop = 2},
    {NULL, VALUE_SHARE, get_call_zone_share, 6, "Share", .drop = 3},
};
/* clang-format on */

struct table kernel_table(const struct run *run) {
    return TABLE_OF(KERNEL_COLUMNS, .run = run, .context = run_gpu(run)->kernels.items);
}

struct table short_kernel_table(const struct run *run) {
    return TABLE_OF(KERNEL_COLUMNS, .run = run, .context = run_short_kernels(run)->items,
                    .without = OF_VARIANTS);
}

struct table copy_table(const struct run *run) {
    return TABLE_OF(COPY_COLUMNS, .run = run, .context = run_gpu(run)->copies.items);
}

struct table idle_gap_table(const struct run *run) {
    return TABLE_OF(GAP_COLUMNS, .run = run);
}

struct table cuda_call_table(const struct run *run) {
    return TABLE_OF(CALL_COLUMNS, .run = run);
}
