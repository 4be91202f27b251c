#include "core/analysis/frames/sampled_loop.h"

#include "core/base/text.h"
#include "core/model/python_code.h"

/* The main thread that was sampled first, which started all the others; or NULL. */
static const struct track *first_main_thread(const struct marker_request *request) {
    const struct track *first = NULL;
    for (const struct track *track = request->trace->tracks.items; track < ARRAY_END(request->trace->tracks);
         track++)
        if (track->thread.is_main && track->samples[STACKS_PYTHON].count && request_wants(request, track) &&
            (!first || *track->samples[STACKS_PYTHON].time_ns < *first->samples[STACKS_PYTHON].time_ns))
            first = track;
    return first;
}

struct steps {
    uint32_t zone;
    int64_t total_ns;
};

static struct steps steps_on(const struct trace *trace, const struct track *track, const bool *is_step) {
    struct steps steps = {NO_ID, 0};
    for (uint32_t id = track->first_lane; id < track->first_lane + track->lane_count; id++) {
        const struct lane *lane = trace_lane(trace, id);
        for (size_t i = 0; lane_is_measured(lane) && i < lane->count; i++)
            if (is_step[lane->name[i]])
                steps = (struct steps){lane->name[i], steps.total_ns + span_length(lane_span(lane, i))};
    }
    return steps;
}

/* Another thread's loop is the program's only where the main thread waits for it. Else it is a helper's. */
static uint32_t choose_zone(const struct marker_request *request, const bool *is_step) {
    const struct trace *trace = request->trace;
    const struct track *first = first_main_thread(request);
    struct steps best = first ? steps_on(trace, first, is_step) : (struct steps){NO_ID, 0};
    if (first && (best.zone != NO_ID || !python_mostly_waits(&trace->stacks, &first->samples[STACKS_PYTHON])))
        return best.zone;
    for (const struct track *track = trace->tracks.items; track < ARRAY_END(trace->tracks); track++) {
        if (!request_wants(request, track)) continue;
        const struct steps steps = steps_on(trace, track, is_step);
        if (steps.total_ns > best.total_ns &&
            !python_mostly_waits(&trace->stacks, &track->samples[STACKS_PYTHON]))
            best = steps;
    }
    return best.zone;
}

struct marker loop_of_samples(const struct marker_request *request) {
    const struct trace *trace = request->trace;
    struct marker marker = {0};
    if (!trace->inferred.range_count) return marker;
    bool *is_step = memory_alloc(pool_count(&trace->zones), sizeof *is_step);
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        is_step[zone] = trace_inferred(trace, zone) && trace_inferred(trace, zone)->is_step;
    const uint32_t zone = choose_zone(request, is_step);
    free(is_step);
    if (zone == NO_ID) return marker;
    const struct inferred_zone *loop = trace_inferred(trace, zone);
    ARRAY_PUSH(marker.zones, zone);
    marker.name = memory_string(trace_zone_name(trace, zone));
    marker.source = MARKER_SAMPLES;
    marker.reason = string_printf("the lines from %s:%u on repeat in the Python samples",
                                  text_base_name(loop->file), loop->line);
    return marker;
}

size_t marker_estimated_steps(const struct trace *trace, const struct marker *marker) {
    const struct inferred_zone *loop = marker->name ? inferred_find(&trace->inferred, marker->name) : NULL;
    return loop ? loop->estimated : 0;
}
