/* CPU samples: COMPOSITE_EVENTS says when and where, SAMPLING_CALLCHAINS has a row for each level. */
#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/read/nsys/export.h"
#include "core/read/nsys/scan.h"

struct native_event {
    int64_t id, time_ns;
    uint64_t thread;
};

struct native_level {
    int64_t id, depth, symbol, module;
};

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

static enum scan_verdict convert_level(const void *unused, size_t worker, sqlite3_value **values,
                                       void *item) {
    (void)unused, (void)worker;
    struct native_level *level = item;
    level->symbol = value_or(values[2], -1);
    level->module = value_or(values[3], -1);
    return value_integer(values[0], &level->id) && value_integer(values[1], &level->depth) ? SCAN_KEEP
                                                                                           : SCAN_DAMAGED;
}

static int compare_depth(const void *a, const void *b, void *unused) {
    (void)unused;
    return ORDER(((const struct native_level *)a)->depth, ((const struct native_level *)b)->depth);
}

/* NO_ID if the file does not define the symbol. */
static uint32_t function_of(struct export *export, struct map *known, const struct native_level *level) {
    const bool cacheable = (uint64_t)level->symbol < NO_ID && (uint64_t)level->module < NO_ID;
    const uint64_t key = map_pair((uint32_t)level->symbol, (uint32_t)level->module);
    uint32_t function = cacheable ? map_find(known, key) : NO_ID;
    if (function != NO_ID) return function;
    const char *symbol = string_table_find(&export->strings, level->symbol),
               *module = string_table_find(&export->strings, level->module);
    if (!symbol) return NO_ID;
    /* Bare addresses differ from sample to sample; as one function they at least show the library's share. */
    function =
        stacks_add_function(&export->trace->stacks, text_starts_with(symbol, "0x") ? "[no symbol]" : symbol,
                            module ? module : "");
    return cacheable ? map_find_or_add(known, key, function) : function;
}

static void add_sample(struct export *export, struct map *known, const struct native_event *event,
                       struct native_level *levels, size_t depth) {
    uint32_t stack = NO_ID;
    bool usable = depth <= LIMIT_STACK_DEPTH, sorted = true;
    for (size_t i = 1; i < depth; i++) sorted &= levels[i - 1].depth <= levels[i].depth;
    if (usable && !sorted) sort_with(levels, depth, sizeof *levels, compare_depth, NULL);
    for (size_t i = depth; usable && i > 0; i--) {
        const uint32_t function = function_of(export, known, &levels[i - 1]);
        usable = function != NO_ID;
        if (usable) stack = stacks_add_level(&export->trace->stacks, stack, function, 0);
    }
    if (usable)
        ARRAY_PUSH(export->draft->samples, (struct sample_record){event->time_ns, event->thread, stack,
                                                                  STACKS_NATIVE, STATE_RUNNING});
    else
        export->trace->capture.losses.broken_samples++;
}

bool read_native_samples(struct export *export) {
    if (!database_has(&export->db, "SAMPLING_CALLCHAINS")) return true;
    struct scan_items event_rows = {.table = "COMPOSITE_EVENTS",
                                    .columns = "!id,!start,globalTid,cpuCycles",
                                    .size = sizeof(struct native_event),
                                    .convert = convert_event,
                                    .context = &export->clock};
    struct scan_items level_rows = {.table = "SAMPLING_CALLCHAINS",
                                    .columns = "!id,!stackDepth,!symbol,module",
                                    .size = sizeof(struct native_level),
                                    .convert = convert_level};
    const bool ok = scan_collect(&export->db, &event_rows) && scan_collect(&export->db, &level_rows);
    struct native_event *events = event_rows.items;
    struct native_level *levels = level_rows.items;
    struct map known = {0};
    sort_by_leading_time(events, event_rows.count, sizeof *events);
    sort_by_leading_time(levels, level_rows.count, sizeof *levels);
    for (size_t i = 0, at = 0; ok && levels && i < event_rows.count; i++) {
        while (at < level_rows.count && levels[at].id < events[i].id) at++;
        const size_t first = at;
        while (at < level_rows.count && levels[at].id == events[i].id) at++;
        add_sample(export, &known, &events[i], levels + first, at - first);
    }
    export->trace->capture.losses.damaged_rows += event_rows.damaged + level_rows.damaged;
    map_free(&known);
    free(events);
    free(levels);
    return ok;
}
