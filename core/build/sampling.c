#include "core/build/sampling.h"

#include "core/base/sort.h"
#include "core/build/late_samples.h"

/* One thread's samples from one source. */
static uint64_t series_of(const struct sample_record *sample) {
    return sample->thread << 2 | sample->source;
}

size_t sampling_series_length(const struct sample_list *list, size_t from) {
    size_t end = from + 1;
    while (end < list->count && series_of(&list->items[from]) == series_of(&list->items[end])) end++;
    return end - from;
}

static int64_t usual_interval_ns(const struct sample_record *samples, size_t count) {
    if (count < 2) return NS_PER_MS;
    int64_t *intervals = memory_alloc_bulk(count - 1, sizeof *intervals);
    for (size_t i = 0; i + 1 < count; i++) intervals[i] = samples[i + 1].time_ns - samples[i].time_ns;
    const int64_t median_ns = select_median(intervals, count - 1);
    free(intervals);
    return CLAMP(median_ns, 1, NS_PER_S);
}

/* A sample lasts until the next, unless the sampler paused; neighbours in one function become one range. */
static void add_python_lane(const struct sample_record *samples, size_t count, int64_t interval_ns,
                            struct trace *trace, struct builder *builder) {
    const struct stacks *stacks = &trace->stacks;
    struct batch batch = {0};
    struct map symbols = {0}; /* by function */
    uint32_t last_function = NO_ID;
    for (size_t i = 0; i < count; i++) {
        const int64_t start_ns = samples[i].time_ns;
        const bool followed = i + 1 < count && samples[i + 1].time_ns - start_ns <= 2 * interval_ns;
        const int64_t end_ns = followed ? samples[i + 1].time_ns : start_ns + interval_ns;
        if (samples[i].stack == NO_ID || end_ns == start_ns) continue;
        const uint32_t function = stacks_site_of(stacks, samples[i].stack)->function;
        struct record *last = batch.records.count ? &ARRAY_LAST(batch.records) : NULL;
        if (last && last_function == function && last->end_ns == start_ns) {
            last->end_ns = end_ns;
            continue;
        }
        uint32_t name = map_find(&symbols, function);
        if (name == NO_ID)
            name = map_find_or_add(&symbols, function,
                                   pool_add_text(&trace->symbols, stacks_function_name(stacks, function)));
        last_function = function;
        if (batch.records.count == BATCH_RECORDS) builder_take(builder, &batch, i);
        batch_add(&batch, samples[i].thread, LANE_PYTHON,
                  (struct record){start_ns, end_ns, name, (uint32_t)i});
    }
    builder_take(builder, &batch, count);
    batch_free(&batch);
    map_free(&symbols);
}

void sampling_add_lanes(struct sample_list *list, struct trace *trace, struct builder *builder) {
    sort_by_leading_time(list->items, list->count, sizeof *list->items);
    ARRAY_SORT(*list, item, series_of(item));
    late_samples_move(list, trace);

    for (size_t from = 0, count = 0, most = 0; from < list->count; from += count) {
        const struct sample_record *samples = &list->items[from];
        count = sampling_series_length(list, from);
        builder_note_track(builder, samples->thread, samples->time_ns);
        if (samples->source != STACKS_PYTHON) continue;
        const int64_t interval_ns = usual_interval_ns(samples, count);
        add_python_lane(samples, count, interval_ns, trace, builder);
        if (count > most) trace->stacks.python_interval_ns = interval_ns;
        most = MAX(most, count);
    }
}

static void find_calls(const struct trace *trace, const struct track *track, struct samples *samples) {
    const struct cuda_call *calls = trace->gpu.calls.items;
    size_t next = track->first_call, open = SIZE_MAX;
    for (size_t i = 0; i < samples->count; i++) {
        /* Of calls inside one another, the outermost. */
        for (; next < track->first_call + track->call_count && calls[next].start_ns <= samples->time_ns[i];
             next++)
            if (open == SIZE_MAX || calls[next].end_ns > calls[open].end_ns) open = next;
        if (open != SIZE_MAX && samples->time_ns[i] <= calls[open].end_ns)
            samples->items[i].call = (uint32_t)open;
    }
}

static size_t count_call_chains(const struct trace *trace) {
    size_t count = 0;
    for (uint32_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; lane->kind == LANE_OS && i < lane->count; i++)
            count += lane_call_chain(lane, i) != NO_ID;
    }
    return count;
}

void sampling_attach(const struct sample_list *list, const struct builder *builder, struct trace *trace) {
    trace->stacks.sample_counts[STACKS_WAITS] = count_call_chains(trace);
    for (size_t from = 0, count = 0; from < list->count; from += count) {
        const struct sample_record *records = &list->items[from];
        struct track *track = &trace->tracks.items[builder_track_of(builder, records->thread)];
        struct samples *samples = &track->samples[records->source];
        count = samples->count = sampling_series_length(list, from);
        samples->time_ns = memory_alloc_bulk(count, sizeof *samples->time_ns);
        samples->items = memory_alloc_bulk(count, sizeof *samples->items);
        for (size_t i = 0; i < count; i++) {
            samples->time_ns[i] = records[i].time_ns;
            samples->items[i] = (struct sample){records[i].stack, NO_ID, (enum sample_state)records[i].state};
        }
        if (records->source == STACKS_CUDA) find_calls(trace, track, samples);
        trace->stacks.sample_counts[records->source] += count;
        trace->work_span.end_ns = MAX(trace->work_span.end_ns, records[count - 1].time_ns);
        trace->events_span.end_ns = MAX(trace->events_span.end_ns, records[count - 1].time_ns);
    }
}
