/* What changed between two runs: zones, kernels and functions. */
#include <math.h>

#include "core/base/text.h"
#include "core/report/tables/tables.h"

/* One figure in both runs, and its change. */
struct times {
    struct value before, after, delta;
};

static struct times times_if(bool known, const double ns[SIDES]) {
    return (struct times){known_if(known, AS_TIME(llround(ns[0]))), known_if(known, AS_TIME(llround(ns[1]))),
                          known_if(known, AS_CHANGE(llround(change_of(ns))))};
}

static struct value from_to(struct value before, struct value after) {
    return value_taking(VALUE_PAIR,
                        string_printf("%s → %s", value_figure(before).text, value_figure(after).text));
}

static struct value label_of(const struct change_row *change) {
    const char *note = change->file ? change->file : change->between_frames ? "between frames" : NULL;
    return note ? value_taking(VALUE_NAME, string_printf("%s (%s)", change->name, note))
                : AS_NAME(change->name);
}

/* clang-format off */
struct row change_list_row(const struct change_list *list, const struct change_row *change) {
    const struct comparison *whole = list->comparison;
    const struct stats *before = &change->totals[0], *after = &change->totals[1];
    const bool of_zones = list->rows == &whole->zones, of_kernels = list->rows == &whole->kernels,
               has_calls = of_zones || of_kernels,
               by_self = whole->has_self && (list->order == &whole->causes || list->order == &whole->offsets);
    const double each_ns[SIDES] = {ratio(before->total_ns, before->count), ratio(after->total_ns, after->count)};
    const struct times time = times_if(true, change->time_ns), self = times_if(whole->has_self, change->self_ns),
                       each = times_if(has_calls && before->count && after->count, each_ns),
                       gpu = times_if(run_has_gpu_work(&whole->runs[0]) && run_has_gpu_work(&whole->runs[1]),
                                      change->gpu_ns);
    return ROW(
        SHOWN(of_zones ? "Zone" : of_kernels ? "Kernel" : "Function", 0, label_of(change)),
        KEYED("name", AS_NAME(change->name), .csv_place = 1),
        KEYED(has_calls ? NULL : "file", AS_NAME(has_calls ? NULL : text_base_name(change->file))),
        KEYED(NULL, AS_WORD(list->csv_kind), .csv_key = "change", .csv_place = 2),
        KEYED(NULL, AS_WORD(whole->per_frame ? "per-frame" : "total"), .csv_key = "basis", .csv_place = 3),
        KEYED("before", time.before, .csv_place = 4),
        KEYED("after", time.after, .csv_place = 5),
        SHOWN("Before", 1, dash_unless(change->ids[0] != NO_ID, time.before)),
        SHOWN("After", 1, dash_unless(change->ids[1] != NO_ID, time.after)),
        SHOWN("Change", 0, time.delta, .key = "delta", .csv_place = 6),
        SHOWN("", 4, value_growth(change->time_ns[0], change->time_ns[1])),
        KEYED("before_total", AS_TIME(before->total_ns), .csv_place = 8),
        KEYED("after_total", AS_TIME(after->total_ns), .csv_place = 9),
        KEYED("delta_total", AS_CHANGE(after->total_ns - before->total_ns)),
        KEYED("before_self", self.before),
        KEYED("after_self", self.after),
        SHOWN(of_kernels ? NULL : "Self", 2, self.delta, .key = "delta_self", .csv_key = "self_delta", .csv_place = 7),
        KEYED(has_calls ? "before_per_call" : NULL, each.before),
        KEYED(has_calls ? "after_per_call" : NULL, each.after),
        SHOWN(whole->per_frame ? NULL : "Per call", 3, each.delta, .key = has_calls ? "delta_per_call" : NULL),
        KEYED(of_zones ? "before_gpu" : NULL, gpu.before),
        KEYED(of_zones ? "after_gpu" : NULL, gpu.after),
        KEYED(of_zones ? "delta_gpu" : NULL, gpu.delta),
        SHOWN("GPU", 5, known_if(of_zones && change->gpu_ns[0] > 0 && change->gpu_ns[1] > 0, gpu.delta)),
        KEYED(has_calls ? "before_count" : NULL, AS_COUNT(before->count), .csv_place = 10),
        KEYED(has_calls ? "after_count" : NULL, AS_COUNT(after->count), .csv_place = 11),
        KEYED(has_calls ? "how" : NULL, AS_WORD(change_how(change, by_self))),
        SHOWN("Calls", 6, known_if(has_calls, from_to(AS_COUNT(before->count), AS_COUNT(after->count)))),
        SHOWN("Totals", 7, known_if(has_calls && whole->per_frame,
                                    from_to(AS_TIME(before->total_ns), AS_TIME(after->total_ns)))));
}
/* clang-format on */

struct change_list change_list_at(const struct comparison *comparison, size_t index) {
    const struct change_rows *zones = &comparison->zones;
    const struct change_list lists[CHANGE_LISTS] = {
        {comparison, zones, &comparison->regressions, "regressions", "regression", "Regressions"},
        {comparison, zones, &comparison->improvements, "improvements", "improvement", "Improvements"},
        {comparison, zones, &comparison->added, "new", "new", "New zones"},
        {comparison, zones, &comparison->removed, "removed", "removed", "Removed zones"},
        {comparison, zones, &comparison->causes, "contributors", NULL, NULL},
        {comparison, zones, &comparison->offsets, "offsets", NULL, NULL},
        {comparison, &comparison->kernels, &comparison->kernel_changes, "kernels", "kernel", "GPU work"},
        {comparison, &comparison->functions, &comparison->grown_functions, "functions", NULL,
         "Python functions that grew"},
        {comparison, &comparison->functions, &comparison->shrunk_functions, "functions_improved", NULL,
         "Python functions that shrank"},
    };
    return lists[index];
}
