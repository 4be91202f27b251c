#include "core/collection/trace_cache.h"

#include <string.h>

#include "core/collection/load.h"

struct cached_trace {
    struct trace trace;
    size_t holders;
};

static void give_back(struct trace_cache *trace_cache, struct held_traces *held_traces) {
    for (size_t i = 0; i < held_traces->count; i++) held_traces->items[i]->holders--;
    size_t kept = 0;
    for (size_t i = 0; i < trace_cache->items.count; i++) {
        struct cached_trace *item = trace_cache->items.items[i];
        if (item->holders) {
            trace_cache->items.items[kept++] = item;
            continue;
        }
        trace_free(&item->trace);
        free(item);
    }
    trace_cache->items.count = kept;
    if (!kept) ARRAY_FREE(trace_cache->items);
    free(held_traces->items);
    free(held_traces->traces);
    *held_traces = (struct held_traces){0};
}

static struct cached_trace *add_empty(struct trace_cache *trace_cache) {
    ARRAY_PUSH(trace_cache->items, memory_zeroed(1, sizeof(struct cached_trace)));
    return ARRAY_LAST(trace_cache->items);
}

static struct held_traces room_to_hold(size_t room) {
    return (struct held_traces){memory_alloc(room, sizeof(struct cached_trace *)),
                                memory_alloc(room, sizeof(struct trace)), 0};
}

static void lend(struct held_traces *held_traces, struct cached_trace *item) {
    item->holders++;
    held_traces->items[held_traces->count] = item;
    held_traces->traces[held_traces->count++] = item->trace;
}

static bool lend_file(struct trace_cache *trace_cache, const char *file, struct held_traces *held_traces,
                      struct error *error) {
    for (size_t i = 0; i < trace_cache->items.count; i++) {
        if (strcmp(trace_cache->items.items[i]->trace.capture.file, file) != 0) continue;
        lend(held_traces, trace_cache->items.items[i]);
        return true;
    }
    struct cached_trace *item = add_empty(trace_cache);
    struct error cause = {0};
    if (trace_cache->opening) trace_cache->opening(trace_cache->context, file);
    task_stage(trace_cache->task, "Opening", 0, 0);
    if (!load_file(file, trace_cache->raw_names, &item->trace, trace_cache->task, &cause))
        return error_set(error, "%.400s: %.1600s", file, cause.text);
    lend(held_traces, item);
    return true;
}

/* Takes ownership of the newly held traces, even if it fails. */
static bool replace(struct trace_cache *trace_cache, struct held_traces fresh, const struct query *query,
                    struct study *study, struct held_traces *held_traces, struct error *error) {
    struct study made;
    study_init(&made, fresh.traces, fresh.count, trace_cache->task, trace_cache->keys);
    made.threshold_percent = trace_cache->threshold_percent;
    if (trace_cache->task->cancelled ||
        !(trace_cache->fit ? trace_cache->fit(trace_cache->fitter, &made, error)
                           : study_apply(&made, query, error))) {
        trace_cache_close(trace_cache, &made, &fresh);
        return false;
    }
    study_move(study, &made);
    give_back(trace_cache, held_traces);
    *held_traces = fresh;
    return true;
}

bool trace_cache_open(struct trace_cache *trace_cache, const char *const *files, size_t count,
                      const struct query *query, struct study *study, struct held_traces *held_traces,
                      struct error *error) {
    struct held_traces fresh = room_to_hold(count);
    for (size_t i = 0; i < count; i++) {
        if (lend_file(trace_cache, files[i], &fresh, error)) continue;
        give_back(trace_cache, &fresh);
        return false;
    }
    return replace(trace_cache, fresh, query, study, held_traces, error);
}

bool trace_cache_open_trace(struct trace_cache *trace_cache, struct trace *trace, const struct query *query,
                            struct study *study, struct held_traces *held_traces, struct error *error) {
    struct held_traces fresh = room_to_hold(1);
    struct cached_trace *item = add_empty(trace_cache);
    item->trace = *trace;
    *trace = (struct trace){0};
    lend(&fresh, item);
    return replace(trace_cache, fresh, query, study, held_traces, error);
}

void trace_cache_close(struct trace_cache *trace_cache, struct study *study,
                       struct held_traces *held_traces) {
    study_free(study);
    give_back(trace_cache, held_traces);
}
