/* CPU samples: COMPOSITE_EVENTS says when and where, SAMPLING_CALLCHAINS has a row for each frame. */
#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/read/nsys/export.h"
#include "core/read/nsys/scan.h"

struct native_event {
    int64_t id, time_ns;
    uint64_t thread;
};

struct native_frame {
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

static enum scan_verdict convert_frame(const void *unused, size_t worker, sqlite3_value **values,
                                       void *item) {
    (void)unused, (void)worker;
    struct native_frame *frame = item;
    frame->symbol = value_or(values[2], -1);
    frame->module = value_or(values[3], -1);
    return value_integer(values[0], &frame->id) && value_integer(values[1], &frame->depth) ? SCAN_KEEP
                                                                                           : SCAN_DAMAGED;
}

static int compare_depth(const void *a, const void *b, void *unused) {
    (void)unused;
    return ORDER(((const struct native_frame *)a)->depth, ((const struct native_frame *)b)->depth);
}

/* NO_ID if the file does not define the symbol. */
static uint32_t function_of(struct export *export, struct map *known, const struct native_frame *frame) {
    const bool cacheable = (uint64_t)frame->symbol < NO_ID && (uint64_t)frame->module < NO_ID;
    const uint64_t key = map_pair((uint32_t)frame->symbol, (uint32_t)frame->module);
    uint32_t function = cacheable ? map_find(known, key) : NO_ID;
    if (function != NO_ID) return function;
    const char *symbol = string_table_find(&export->strings, frame->symbol),
               *module = string_table_find(&export->strings, frame->module);
    if (!symbol) return NO_ID;
    /* Bare addresses differ from sample to sample; as one function they at least show the library's share. */
    function =
        stacks_add_function(&export->trace->stacks, text_starts_with(symbol, "0x") ? "[no symbol]" : symbol,
                            module ? module : "");
    return cacheable ? map_find_or_add(known, key, function) : function;
}

static void add_sample(struct export *export, struct map *known, const struct native_event *event,
                       struct native_frame *frames, size_t depth) {
    uint32_t stack = NO_ID;
    bool usable = depth <= LIMIT_STACK_FRAMES, sorted = true;
    for (size_t i = 1; i < depth; i++) sorted &= frames[i - 1].depth <= frames[i].depth;
    if (usable && !sorted) sort_with(frames, depth, sizeof *frames, compare_depth, NULL);
    for (size_t i = depth; usable && i > 0; i--) {
        const uint32_t function = function_of(export, known, &frames[i - 1]);
        usable = function != NO_ID;
        if (usable) stack = stacks_add_frame(&export->trace->stacks, stack, function, 0);
    }
    if (usable)
        ARRAY_PUSH(export->samples, (struct sample_record){event->time_ns, event->thread, stack,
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
    struct scan_items frame_rows = {.table = "SAMPLING_CALLCHAINS",
                                    .columns = "!id,!stackDepth,!symbol,module",
                                    .size = sizeof(struct native_frame),
                                    .convert = convert_frame};
    const bool ok = scan_collect(&export->db, &event_rows) && scan_collect(&export->db, &frame_rows);
    struct native_event *events = event_rows.items;
    struct native_frame *frames = frame_rows.items;
    struct map known = {0};
    sort_by_leading_time(events, event_rows.count, sizeof *events);
    sort_by_leading_time(frames, frame_rows.count, sizeof *frames);
    for (size_t i = 0, at = 0; ok && frames && i < event_rows.count; i++) {
        while (at < frame_rows.count && frames[at].id < events[i].id) at++;
        const size_t first = at;
        while (at < frame_rows.count && frames[at].id == events[i].id) at++;
        add_sample(export, &known, &events[i], frames + first, at - first);
    }
    export->trace->capture.losses.damaged_rows += event_rows.damaged + frame_rows.damaged;
    map_free(&known);
    free(events);
    free(frames);
    return ok;
}
