/* The lines under the timeline that describe the cursor's range. */
#include "core/analysis/zones/zone_stats.h"
#include "core/base/shares.h"
#include "core/base/text.h"
#include "core/model/launches.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/states.h"

void timeline_launches(const struct timeline *timeline, size_t *first, size_t *end) {
    const struct range_ref cursor = timeline->state->cursor;
    const struct lane *lane = cursor.lane == NO_ID ? NULL : trace_lane(timeline->trace, cursor.lane);
    *first = *end = 0;
    if (!lane || (!kind_is(lane->kind, KIND_ANNOTATION | KIND_NESTS) && lane->kind != LANE_CALLS)) return;
    const struct launched *launched = &trace_track_of(timeline->trace, lane)->launched;
    const struct span span = lane_span(lane, cursor.index);
    *first = search_at_least(launched->time_ns, 0, launched->count, span.start_ns);
    *end = search_at_least(launched->time_ns, *first, launched->count,
                           lane->kind == LANE_CALLS ? span.start_ns + 1 : span.end_ns);
}

static void add_labelled(struct buffer *line, const char *label, const char *value) {
    if (value && *value) buffer_printf(line, "   %s %s", label, value);
}

static void describe_work(const struct timeline *timeline, const struct lane *lane, size_t index,
                          struct buffer *about) {
    const struct gpu *gpu = &timeline->trace->gpu;
    const struct gpu_operation *operation = trace_operation_at(timeline->trace, lane, index);
    const int64_t bytes = gpu->work.bytes[lane->row[index]];
    const uint32_t id = launch_call_of(timeline->trace, timeline->state->cursor);
    const struct cuda_call *call = id == NO_ID ? NULL : &gpu->calls.items[id];
    if (call)
        buffer_printf(about, "by %s", trace_symbol(timeline->trace, call->name));
    else
        buffer_add(about, "its launch was not recorded");
    if (call && call->zone != NO_ID)
        buffer_printf(about, " in %s", trace_zone_name(timeline->trace, call->zone));
    if (call && call->start_ns <= lane->start_ns[index])
        buffer_printf(about, ", %s earlier", units_time(lane->start_ns[index] - call->start_ns).text);
    add_labelled(about, "grid", gpu_shape_text(operation->grid).text);
    add_labelled(about, "block", gpu_shape_text(operation->block).text);
    add_labelled(about, "size", bytes ? units_bytes((double)bytes).text : NULL);
    if (operation->full_name != operation->variant)
        buffer_printf(about, "   %s", trace_symbol(timeline->trace, operation->full_name));
}

static void add_callers(const struct stacks *stacks, uint32_t stack, struct buffer *about) {
    enum { MOST_CALLERS = 12 };
    stack = profile_own_level(stacks, stack);
    for (int depth = 0; stack != NO_ID && depth < MOST_CALLERS;
         stack = stacks->levels.items[stack].caller, depth++)
        buffer_printf(about, "%s%s", depth ? " < " : ", from ",
                      stacks_function_name(stacks, stacks_site_of(stacks, stack)->function));
}

static uint32_t zone_of_call(const struct timeline *timeline, const struct lane *lane, size_t index) {
    const struct trace *trace = timeline->trace;
    if (lane->kind == LANE_CALLS) return trace->gpu.calls.items[lane->row[index]].zone;
    const struct range_ref around =
        trace_innermost_at(trace, lane->track, lane->start_ns[index], run_hidden(timeline->run));
    return trace_name_of(trace, around);
}

static void describe_samples(const struct timeline *timeline, const struct lane *lane, size_t index,
                             struct buffer *about) {
    const struct stacks *stacks = &timeline->trace->stacks;
    const struct sample *sample =
        &trace_track_of(timeline->trace, lane)->samples[STACKS_PYTHON].items[lane->row[index]];
    profile_add_place(about, stacks_function_file(stacks, stacks_site_of(stacks, sample->stack)->function),
                      stacks_site_of(stacks, sample->stack)->line);
    if (!timeline_sees_rest(timeline)) buffer_printf(about, ", sampled %s", sample_state_name(sample->state));
    add_callers(stacks, stacks->levels.items[sample->stack].caller, about);
}

static void describe_thread_range(const struct timeline *timeline, const struct lane *lane, size_t index,
                                  const struct range_detail *detail, struct buffer *about) {
    const struct track *track = trace_track_of(timeline->trace, lane);
    size_t first = 0, end = 0;
    timeline_launches(timeline, &first, &end);
    /* First, where a narrow screen does not cut it off. */
    if (detail->file_changed) buffer_add(about, "The file has changed: open it again for details.   ");
    buffer_add(about, track->name);
    if (lane->kind != LANE_NESTED)
        buffer_printf(about, ", %s", lane->kind == LANE_MARKS ? "a mark" : KINDS[lane->kind].name);
    if (kind_is(lane->kind, KIND_API_CALL)) {
        const uint32_t zone = zone_of_call(timeline, lane, index);
        buffer_add(about, " call");
        if (zone != NO_ID) buffer_printf(about, " in %s", trace_zone_name(timeline->trace, zone));
        add_callers(&timeline->trace->stacks, lane_call_chain(lane, index), about);
    }
    if (lane->kind == LANE_TRACED && lane->stack) {
        const struct stacks *stacks = &timeline->trace->stacks;
        const struct stack_site *site = stacks_site_of(stacks, lane->stack[index]);
        buffer_add(about, " in ");
        profile_add_place(about, stacks_function_file(stacks, site->function), site->line);
    }
    if (first < end)
        buffer_printf(about, "   GPU %s in %s",
                      units_time(track->launched.sum_ns[end] - track->launched.sum_ns[first]).text,
                      units_counted(end - first, "launch").text);
    add_labelled(about, "inputs", detail->shapes);
    add_labelled(about, "domain", detail->domain);
    add_labelled(about, "category", detail->category);
    add_labelled(about, "payload", detail->payload);
    add_labelled(about, "source", detail->source);
}

static void describe_times(const struct timeline *timeline, struct range_ref range, struct buffer *times) {
    const struct run *run = timeline->run;
    const struct lane *lane = trace_lane(timeline->trace, range.lane);
    const struct span span = lane_span(lane, range.index);
    if (kind_is(lane->kind, KIND_OPEN_ENDED))
        buffer_add(times, "unfinished, so in no statistic   ");
    else if (lane->kind != LANE_MARKS)
        buffer_add(times, units_time(span_length(span)).text);
    if (lane_is_measured(lane)) {
        const int64_t median_ns = run_zones(run)[lane->name[range.index]].median_ns;
        const double times_median = ratio(span_length(span), median_ns);
        if (median_ns) buffer_printf(times, ", %.*f× its median", times_median < 9.95, times_median);
        add_labelled(times, "self", units_time(skyline_self_ns(timeline->cache->skyline, range)).text);
    }
}

static void describe_moment(const struct timeline *timeline, struct range_ref range, struct buffer *times) {
    const struct run *run = timeline->run;
    const struct lane *lane = trace_lane(timeline->trace, range.lane);
    const struct span span = lane_span(lane, range.index);
    const size_t frame = frames_at(run_frames(run), span.start_ns);
    const int64_t resolution_ns = MIN(timeline->state->step_ns, MAX(span_length(span) / 10, 1));
    buffer_printf(times, "%sat %s",
                  kind_is(lane->kind, KIND_OPEN_ENDED) || lane->kind == LANE_MARKS ? "" : "   ",
                  units_moment(span.start_ns, resolution_ns).text);
    if (frame < run_frames(run)->count)
        buffer_printf(times, in_words(run, "   frame %zu"), frames_number(run_frames(run), frame));
}

/* A wait says what it is for; a range that holds waits, what most of them are for. Returns the column after
 * it. */
static int draw_waiting(const struct timeline *timeline, struct canvas line, int x, struct range_ref range) {
    const struct lane *lane = trace_lane(timeline->trace, range.lane);
    const struct span span = lane_span(lane, range.index);
    enum thread_state state = timeline_part_of(timeline, range);
    if (state != STATE_RUNNING)
        return canvas_printf(line, x, 0, STYLE(state_ink(state)), "   %s %s", state_glyph(state),
                             STATE_NAMES[state].doing);
    struct breakdown breakdown = waits_breakdown(&run_states(timeline->run)->tracks[lane->track], span);
    breakdown.ns[STATE_RUNNING] = 0;
    state = breakdown_largest(&breakdown);
    const double share = ratio(breakdown.ns[state], span_length(span));
    if (share < PROBLEM_SHARE || kind_is(lane->kind, KIND_OPEN_ENDED)) return x;
    return canvas_printf(line, x, 0, STYLE(state_ink(state)), "   %s %s %s", state_glyph(state),
                         units_share(share).text, STATE_NAMES[state].doing);
}

static char *describe_state(const struct timeline *timeline) {
    const struct timeline_cache *cache = timeline->cache;
    if (timeline->state->selecting)
        return string_printf("%s selected: Enter",
                             units_time(span_length(timeline_selection(timeline))).text);
    if (timeline_path(timeline))
        return string_printf("critical path of %s lit: L",
                             units_time(span_length(timeline->state->lit.span)).text);
    if (span_length(span_clip(timeline->state->opened, timeline_window(timeline))))
        return string_printf("%s marked on the ruler", units_time(span_length(timeline->state->opened)).text);
    if (cache->hidden_threads)
        return string_printf("%s hidden: c", units_counted(cache->hidden_threads, "thread").text);
    if (cache->idle_tracks) return string_printf("%zu more with no events in view", cache->idle_tracks);
    return cache->quiet_threads
               ? string_printf("%s hidden as noise: x", units_counted(cache->quiet_threads, "thread").text)
               : NULL;
}

void timeline_draw_detail(const struct timeline *timeline, struct canvas canvas) {
    const struct range_ref range = timeline->state->cursor;
    if (range.lane == NO_ID) return;
    const struct trace *trace = timeline->trace;
    const struct lane *lane = trace_lane(trace, range.lane);
    struct range_detail detail;
    struct buffer times = {0}, moment = {0}, about = {0};
    trace_fetch_detail(trace, range, &detail);
    const char *name =
        detail.raw_name && *detail.raw_name ? detail.raw_name : trace_label(trace, lane, range.index);
    describe_times(timeline, range, &times);
    describe_moment(timeline, range, &moment);
    if (lane->kind == LANE_GPU)
        describe_work(timeline, lane, range.index, &about);
    else if (lane->kind == LANE_PYTHON)
        describe_samples(timeline, lane, range.index, &about);
    else
        describe_thread_range(timeline, lane, range.index, &detail, &about);
    char *note = describe_state(timeline);
    canvas_title(canvas, 0, name, note);
    const struct canvas line = canvas_part(canvas, 2, 1, canvas.width - 2, 1);
    const int x = draw_waiting(timeline, line, canvas_text(line, 0, 0, PLAIN, buffer_text(&times)), range);
    /* The rulers tell the moment too, so it gives way on a narrow screen. */
    if (x + text_cells(buffer_text(&moment)) <= line.width)
        canvas_text(line, x, 0, PLAIN, buffer_text(&moment));
    canvas_text(canvas, 2, 2, detail.file_changed ? STYLE(INK_WARNING) : QUIET, buffer_text(&about));
    if (text_cells(buffer_text(&about)) > canvas.width - 2)
        canvas_put(canvas, canvas.width - 1, 2, QUIET, L'…');
    free(note);
    free(times.text);
    free(moment.text);
    free(about.text);
    range_detail_free(&detail);
}
