/* CPU samples: COMPOSITE_EVENTS says when and where, SAMPLING_CALLCHAINS has a row for each level. */
#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/read/nsys/callchains.h"
#include "core/read/nsys/own_processes.h"
#include "core/read/nsys/scan.h"

/* With a backtrace every second sample, half are leaf-only; less a margin for chance. Failures to unwind,
 * which also leave one function, are far rarer. */
static const double LEAST_THINNED_SHARE = 0.45;

static enum scan_verdict convert_event(const void *clock, size_t worker, sqlite3_value **values, void *item) {
    (void)worker;
    struct native_event *event = item;
    /* Without cycles it is a backtrace taken at a context switch, which would skew the periodic ones. */
    if (value_or(values[3], 1) == 0) return SCAN_SKIP;
    event->thread = export_thread(values[2]);
    return value_integer(values[0], &event->id) && export_time(clock, values[1], &event->time_ns)
               ? SCAN_KEEP
               : SCAN_DAMAGED;
}

static void add_sample(struct export *export, struct map *known, const struct native_event *event,
                       struct native_level *levels, size_t depth) {
    uint32_t stack = NO_ID;
    if (callchain_add(export, known, levels, depth, &stack))
        ARRAY_PUSH(export->draft->samples, (struct sample_record){event->time_ns, event->thread, stack,
                                                                  STACKS_NATIVE, SAMPLE_RUNNING});
    else
        export->trace->capture.losses.broken_samples++;
}

/* Both arrays are sorted by id. An empty `own` lets all processes count. */
static void add_samples(struct export *export, const struct scan_items *event_rows,
                        const struct scan_items *level_rows, const struct map *own) {
    const struct native_event *events = event_rows->items;
    struct native_level *levels = level_rows->items;
    struct stacks *stacks = &export->trace->stacks;
    struct map known = {0}, others = {0};
    for (size_t i = 0, at = 0; levels && i < event_rows->count; i++) {
        if (i % TASK_SLICE_ITEMS == 0 && !task_continues(export->db.task)) break;
        while (at < level_rows->count && levels[at].id < events[i].id) at++;
        const size_t first = at;
        while (at < level_rows->count && levels[at].id == events[i].id) at++;
        const uint32_t pid = key_pid(events[i].thread);
        if (!own->count || map_find(own, pid) != NO_ID) {
            add_sample(export, &known, &events[i], levels + first, at - first);
        } else {
            stacks->other_samples++;
            map_find_or_add(&others, pid, 0);
        }
    }
    stacks->other_processes = others.count;
    map_free(&others);
    map_free(&known);
}

static void take_ratio(void *samples_per_backtrace, sqlite3_value **values) {
    if (text_ends_with(value_text(values[0]), ":SAMPLES_PER_BACKTRACE"))
        *(int64_t *)samples_per_backtrace = sqlite3_value_int64(values[1]);
}

/* Where every sample was unwound, a stack of one function is a failure that depends on the function. Leaving
 * those out of the trees would hide it, so they are not leaf-only. */
static bool count_leaf_only(const struct export *export) {
    struct stacks *stacks = &export->trace->stacks;
    const struct sample_list *samples = &export->draft->samples;
    int64_t samples_per_backtrace = 0; /* unknown */
    if (!database_rows(&export->db, "META_DATA_CAPTURE", "name,value", NULL, take_ratio,
                       &samples_per_backtrace))
        return false;
    size_t all = 0, lone = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample_record *sample = &samples->items[i];
        if (sample->source != STACKS_NATIVE) continue;
        all++;
        lone += sample->stack == NO_ID || stacks->levels.items[sample->stack].caller == NO_ID;
    }
    const bool is_thinned = samples_per_backtrace > 0 ? samples_per_backtrace > 1 || lone == all
                                                      : (double)lone >= LEAST_THINNED_SHARE * (double)all;
    stacks->leaf_only_samples = is_thinned ? lone : 0;
    return true;
}

bool read_native_samples(struct export *export) {
    if (!database_has(&export->db, "SAMPLING_CALLCHAINS")) return true;
    struct scan_items event_rows = {.table = "COMPOSITE_EVENTS",
                                    .columns = "!id,!start,globalTid,cpuCycles",
                                    .size = sizeof(struct native_event),
                                    .convert = convert_event,
                                    .context = &export->clock};
    struct scan_items level_rows = {0};
    bool ok = scan_collect(&export->db, &event_rows);
    struct map own = {0};
    sort_by_leading_time(event_rows.items, event_rows.count, event_rows.size);
    ok = ok && own_processes_find(export, event_rows.items, event_rows.count, &own) &&
         callchains_collect(export, "SAMPLING_CALLCHAINS", &level_rows);
    if (ok) add_samples(export, &event_rows, &level_rows, &own);
    export->trace->capture.losses.damaged_rows += event_rows.damaged;
    map_free(&own);
    free(event_rows.items);
    free(level_rows.items);
    return ok && !export->db.task->cancelled && count_leaf_only(export);
}
