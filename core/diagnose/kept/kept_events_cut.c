/* Packs the events around the kept steps. Labels and stacks are numbered as they are met, so that nothing
 * depends on the ids that loading gave them. */
#include "core/base/packed.h"
#include "core/diagnose/kept/kept_events.h"

struct cutter {
    const struct run *run;
    struct kept_events kept_events;
    struct map labels, functions, stacks; /* the kept events' numbers, by the trace's ids */
    struct buffer stack_text;
    ARRAY(uint32_t) unnumbered;
};

static const char *keep(struct cutter *cutter, struct buffer *text) {
    return arena_keep(&cutter->kept_events.arena, buffer_take(text));
}

static uint32_t label_number(struct cutter *cutter, const struct lane *lane, size_t index,
                             enum thread_state state) {
    const enum lane_kind kind = lane->kind == LANE_CROSSING ? LANE_NESTED : lane->kind;
    const uint32_t fresh = (uint32_t)cutter->kept_events.labels.count,
                   number = map_find_or_add(&cutter->labels,
                                            map_pair(kind * STATE_COUNT + state, lane->name[index]), fresh);
    if (number == fresh)
        ARRAY_PUSH(cutter->kept_events.labels,
                   (struct kept_events_label){kind, trace_label(cutter->run->trace, lane, index), state});
    return number;
}

static uint32_t function_number(struct cutter *cutter, uint32_t function) {
    const struct stacks *stacks = &cutter->run->trace->stacks;
    const uint32_t fresh = (uint32_t)cutter->kept_events.functions.count,
                   number = map_find_or_add(&cutter->functions, function, fresh);
    if (number == fresh)
        ARRAY_PUSH(cutter->kept_events.functions,
                   (struct kept_events_function){stacks_function_name(stacks, function),
                                                 stacks_function_file(stacks, function)});
    return number;
}

/* From 1; 0 for none. */
static uint32_t stack_number(struct cutter *cutter, uint32_t stack) {
    const struct stacks *stacks = &cutter->run->trace->stacks;
    for (; stack != NO_ID && map_find(&cutter->stacks, stack) == NO_ID;
         stack = stacks->levels.items[stack].caller)
        ARRAY_PUSH(cutter->unnumbered, stack);
    uint32_t caller = stack == NO_ID ? 0 : map_find(&cutter->stacks, stack);
    while (cutter->unnumbered.count) {
        const uint32_t level = cutter->unnumbered.items[--cutter->unnumbered.count],
                       number = map_find_or_add(&cutter->stacks, level, (uint32_t)cutter->stacks.count + 1);
        packed_add(&cutter->stack_text, number - caller);
        packed_add(&cutter->stack_text, function_number(cutter, stacks_site_of(stacks, level)->function));
        packed_add(&cutter->stack_text, stacks_site_of(stacks, level)->line);
        caller = number;
    }
    return caller;
}

/* Finds the events of a sorted list that overlap a scope. Set the first four members. */
struct overlap_walk {
    const struct scope *scope;
    const int64_t *start_ns, *end_ns;
    size_t count;
    size_t index, next, stretch;
};

static bool overlap_next(struct overlap_walk *walk) {
    for (; walk->stretch < scope_count(walk->scope); walk->stretch++) {
        const struct span stretch = scope_span(walk->scope, walk->stretch);
        walk->index = walk->next = search_ahead(walk->end_ns, walk->next, walk->count, stretch.start_ns + 1);
        if (walk->index == walk->count) break;
        if (walk->start_ns[walk->index] >= stretch.end_ns) continue;
        walk->next++;
        return true;
    }
    return false;
}

static const char *cut_ranges(struct cutter *cutter, const struct track *track, const struct scope *scope) {
    struct buffer text = {0};
    int64_t last_ns = 0;
    for (uint32_t at = 0; at < track->lane_count; at++) {
        const struct lane *lane = trace_lane(cutter->run->trace, track->first_lane + at);
        for (struct overlap_walk walk = {.scope = scope,
                                        .start_ns = lane->start_ns,
                                        .end_ns = lane->end_ns,
                                        .count = lane->count};
             kept_step_keeps_lane(lane) && overlap_next(&walk);) {
            if (!span_length(lane_span(lane, walk.index))) continue;
            packed_add_span(&text, &last_ns, lane_span(lane, walk.index));
            packed_add(&text, label_number(cutter, lane, walk.index, STATE_RUNNING));
        }
    }
    return keep(cutter, &text);
}

static const char *cut_waits(struct cutter *cutter, const struct waits *waits, const struct scope *scope) {
    struct buffer text = {0};
    int64_t last_ns = 0;
    for (struct overlap_walk walk = {.scope = scope,
                                    .start_ns = waits->start_ns,
                                    .end_ns = waits->end_ns,
                                    .count = waits->count};
         overlap_next(&walk);) {
        const struct range_ref call = trace_range_of(cutter->run->trace, waits->event[walk.index]);
        const struct lane *lane = trace_lane(cutter->run->trace, call.lane);
        packed_add_span(&text, &last_ns, waits_span(waits, walk.index));
        packed_add(&text, label_number(cutter, lane, call.index, waits->state[walk.index]));
        packed_add(&text, stack_number(cutter, lane_call_chain(lane, call.index)));
    }
    return keep(cutter, &text);
}

static const char *cut_samples(struct cutter *cutter, const struct samples *samples,
                               const struct scope *scope) {
    struct buffer text = {0};
    int64_t last_ns = 0;
    for (struct scope_walk walk = {.scope = scope, .times_ns = samples->time_ns, .end = samples->count};
         scope_walk_next(&walk);) {
        for (size_t i = walk.from; i < walk.to; last_ns = samples->time_ns[i++]) {
            packed_add(&text, samples->time_ns[i] - last_ns);
            packed_add(&text, stack_number(cutter, samples->items[i].stack));
        }
    }
    return keep(cutter, &text);
}

static void cut_track(struct cutter *cutter, uint32_t id, const struct scope *scope) {
    const struct track *track = &cutter->run->trace->tracks.items[id];
    struct kept_events_track cut = {.track = id, .ranges = cut_ranges(cutter, track, scope)};
    cut.waits = cut_waits(cutter, &run_states(cutter->run)->tracks[id], scope);
    bool has_events = *cut.ranges || *cut.waits;
    for (size_t i = 0; i < KEPT_EVENTS_SOURCES; i++) {
        cut.samples[i] = cut_samples(cutter, &track->samples[KEPT_EVENTS_SOURCE_OF[i]], scope);
        has_events |= *cut.samples[i] != '\0';
    }
    if (has_events) ARRAY_PUSH(cutter->kept_events.tracks, cut);
}

static struct scope scope_around(const struct run *run, const struct kept_step_list *kept_steps,
                                 bool of_others) {
    struct spans windows = {0};
    for (size_t i = 0; i < kept_steps->count; i++)
        ARRAY_PUSH(windows, kept_step_window(run, kept_steps->items[i].frame, of_others));
    /* The ranges that are open as the middle frame begins tell which zones hold the loop. */
    if (kept_steps->count && !of_others) {
        const int64_t middle_ns = run_frames(run)->start_ns[run_frames(run)->count / 2];
        ARRAY_PUSH(windows, (struct span){middle_ns, middle_ns + 1});
    }
    for (size_t i = 0; i < windows.count; i++)
        windows.items[i] = span_clip(windows.items[i], (struct span){-LIMIT_TIME_NS, LIMIT_TIME_NS});
    return scope_of_spans(windows);
}

static const char *pack_kept_steps(struct cutter *cutter, const struct kept_step_list *kept_steps) {
    struct buffer text = {0};
    for (size_t i = 0, last = 0; i < kept_steps->count; last = kept_steps->items[i++].frame + 1) {
        packed_add(&text, (int64_t)(kept_steps->items[i].frame + 1 - last));
        packed_add(&text, kept_steps->items[i].track);
        packed_add(&text, kept_steps->items[i].is_spread);
    }
    return keep(cutter, &text);
}

static const char *pack_stretches(struct cutter *cutter, const struct scope *scope) {
    struct buffer text = {0};
    int64_t last_ns = 0;
    for (size_t i = 0; i < scope_count(scope); i++) packed_add_span(&text, &last_ns, scope_span(scope, i));
    return keep(cutter, &text);
}

static void *cut_kept_events(const struct run *run, struct task *task) {
    (void)task;
    struct cutter cutter = {.run = run};
    const struct kept_step_list kept_steps = kept_steps_choose(run);
    struct scope own = scope_around(run, &kept_steps, false), others = scope_around(run, &kept_steps, true);
    for (uint32_t id = 0; kept_steps.count && id < run->trace->tracks.count; id++)
        cut_track(&cutter, id, kept_step_track_is_other(run, id) ? &others : &own);
    cutter.kept_events.kept_steps = pack_kept_steps(&cutter, &kept_steps);
    cutter.kept_events.stretches = pack_stretches(&cutter, &others);
    cutter.kept_events.stacks = keep(&cutter, &cutter.stack_text);
    map_free(&cutter.labels);
    map_free(&cutter.functions);
    map_free(&cutter.stacks);
    scope_free(&own);
    scope_free(&others);
    free(cutter.unnumbered.items);
    free(kept_steps.items);
    return memory_copy(&cutter.kept_events, 1, sizeof cutter.kept_events);
}

static void release_kept_events(void *result) {
    struct kept_events *kept_events = result;
    free(kept_events->labels.items);
    free(kept_events->functions.items);
    free(kept_events->tracks.items);
    arena_free(&kept_events->arena);
}

const struct analysis kept_events_analysis = {.needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                       NEEDS(NOISE) | NEEDS(STATES),
                                              .make = cut_kept_events,
                                              .release = release_kept_events};
