/* What the threads did: calls into any API, sampled functions, and their use of the GIL. */
#include "core/analysis/zones/python.h"
#include "core/report/tables/tables.h"

bool has_gil_row(const struct run *run, uint32_t track) {
    return run_tracks(run)[track] &&
           (run_gil_use(run)[track].holding_ns || run_gil_use(run)[track].waiting_ns);
}

/* clang-format off */
struct row api_call_row(const struct run *run, const struct tally *call) {
    return ROW(KEYED("api", AS_WORD(KINDS[call->kind].api)),
               SHOWN("Call", 0, AS_NAME(trace_symbol(run->trace, call->id)), .key = "name"),
               SHOWN("API", 2, AS_WORD(KINDS[call->kind].name)),
               SHOWN("Total", 0, AS_TIME(call->total_ns), .key = "total"),
               SHOWN("Count", 1, AS_COUNT(call->count), .key = "count"),
               SHOWN("Longest", 3, AS_TIME(call->longest_ns), .key = "max"));
}

struct row share_row(const char *title, struct value name, const char *count_title, const struct tally *part,
                     int64_t whole_ns) {
    return ROW(SHOWN(title, 0, name),
               SHOWN(count_title, 1, AS_COUNT(part->count)),
               SHOWN("Total", 0, AS_TIME(part->total_ns)),
               SHOWN("Share", 0, AS_SHARE(part->total_ns, whole_ns)),
               SHOWN("", 2, AS_BAR(part->total_ns, whole_ns)));
}

struct row function_row(const struct run *run, const struct function_list *list, size_t index) {
    const struct profile *profile = run_profile(run);
    const struct profile_row *function = &list->rows.items[index];
    const struct profile_label label = profile_label_of(profile, &list->view, function->key);
    const bool is_traced = profile_is_traced(profile), is_timed = list->view.weight == WEIGHT_CALL_TIME;
    return ROW(SHOWN("Self", 0, AS_SHARE(function->self, profile->totals[list->view.weight])),
               SHOWN("Total", 0, AS_SHARE(function->total, profile->totals[list->view.weight])),
               SHOWN("Samples", 0, known_if(!is_traced, AS_COUNT(function->total_count))),
               SHOWN("In calls", 0, known_if(is_traced && is_timed, AS_TIME(function->total))),
               SHOWN("Function", 0, AS_NAME(label.name), .key = "function"),
               SHOWN("File", 0, value_taking(VALUE_NAME, profile_place_text(label.file, 0))),
               KEYED("file", known_if(*label.file, AS_NAME(label.file))),
               KEYED("self", AS_COUNT(function->self_count)),
               KEYED("total", AS_COUNT(function->total_count)),
               KEYED("self_call", known_if(is_timed, AS_TIME(function->self))),
               KEYED("total_call", known_if(is_timed, AS_TIME(function->total))));
}

struct row gil_row(const struct run *run, uint32_t track) {
    const struct gil_use use = run_gil_use(run)[track];
    return ROW(SHOWN("Thread", 0, AS_NAME(run->trace->tracks.items[track].name), .key = "thread"),
               SHOWN("Tid", 1, AS_ID(run->trace->tracks.items[track].thread.tid), .key = "tid"),
               SHOWN("Holding", 0, AS_TIME(use.holding_ns), .key = "holding"),
               SHOWN("", 2, AS_SHARE(use.holding_ns, run_scope_ns(run))),
               SHOWN("Waiting", 0, AS_TIME(use.waiting_ns), .key = "waiting"),
               SHOWN("", 2, AS_SHARE(use.waiting_ns, run_scope_ns(run))));
}
/* clang-format on */
