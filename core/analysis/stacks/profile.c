#include "core/analysis/stacks/profile.h"

#include <stdio.h>
#include <string.h>

#include "core/analysis/lender.h"
#include "core/analysis/run.h"
#include "core/analysis/stacks/profile_tables.h"
#include "core/analysis/stacks/profile_traced.h"
#include "core/analysis/stacks/profile_waits.h"
#include "core/analysis/waits/states.h"
#include "core/analysis/zones/zone_ranges.h"
#include "core/base/text.h"
#include "core/model/launches.h"

/* The times during which the zone is open on the track. */
static struct scope zone_scope(const struct run *run, uint32_t zone, const struct track *track) {
    struct spans spans = {0};
    for (struct zone_walk walk = {.trace = run->trace,
                                 .scope = run_scope(run),
                                 .zone = zone,
                                 .range = {track->first_lane, 0}};
         zone_walk_next(&walk) && walk.range.lane < track->first_lane + track->lane_count;)
        ARRAY_PUSH(spans, lane_span(walk.lane, walk.range.index));
    return scope_of_spans(spans);
}

/* The Python sampler takes the GIL, so a busy thread is in a brief wait whenever it is sampled. */
static enum thread_state state_at_sample(const struct run *run, uint32_t track, const struct samples *samples,
                                         size_t index) {
    const struct waits *waits = &run_states(run)->tracks[track];
    const enum thread_state state = waits_state_at(waits, samples->time_ns[index]);
    const bool is_for_sampler =
        samples == &run->trace->tracks.items[track].samples[STACKS_PYTHON] &&
        (state == STATE_THREAD_WAIT || state == STATE_GIL_WAIT) &&
        2 * span_length(waits_span(waits, waits_first_after(waits, samples->time_ns[index]))) <
            run->trace->stacks.python_interval_ns;
    return is_for_sampler ? STATE_RUNNING : state;
}

enum sample_state profile_state_of(const struct run *run, uint32_t track, const struct samples *samples,
                                   size_t index) {
    const enum thread_state state = state_at_sample(run, track, samples, index);
    /* Waits for the GPU and for other ranks usually spin, so there the state that the profiler gave the
     * sample is kept. */
    const bool may_run = state == STATE_RUNNING || state == STATE_GPU_WAIT || state == STATE_COMMUNICATION;
    return may_run ? samples->items[index].state : SAMPLE_BLOCKED;
}

struct profile_call profile_call_of(const struct profile *profile, size_t index) {
    if (profile->source == STACKS_WAITS) {
        const struct range_ref range = profile_range_of_call(profile, index);
        return (struct profile_call){
            .name = trace_name_of(profile->trace, range),
            .call_ns = profile->waits.items[profile->samples.items[index].index].in_scope_ns};
    }
    const uint32_t id = profile_sample(profile, index)->call;
    if (id == NO_ID) return (struct profile_call){.name = NO_ID};
    const struct cuda_call *call = &profile->trace->gpu.calls.items[id];
    return (struct profile_call){call->name, call->end_ns - call->start_ns, call->gpu_ns};
}

struct range_ref profile_range_of_call(const struct profile *profile, size_t index) {
    if (profile->source == STACKS_WAITS)
        return trace_range_of(profile->trace,
                              profile->waits.items[profile->samples.items[index].index].event);
    const uint32_t call = profile_sample(profile, index)->call;
    return call == NO_ID ? NO_RANGE : launch_range_of_call(profile->trace, call);
}

/* A thread that waits for the GIL or for a CPU has work to do, and is not idle. */
static bool is_held_up(const struct run *run, uint32_t track, const struct samples *samples, size_t index) {
    const enum thread_state state = state_at_sample(run, track, samples, index);
    return samples->items[index].state != SAMPLE_BLOCKED &&
           (state == STATE_GIL_WAIT || state == STATE_PREEMPTED);
}

enum keeps { KEEPS_ALL, KEEPS_BUSY, KEEPS_RUNNING };

static bool is_idle(const struct profile *profile, const struct run *run, uint32_t track, size_t index,
                    enum keeps keeps) {
    const struct stacks *stacks = &run->trace->stacks;
    const struct samples *samples = &run->trace->tracks.items[track].samples[profile->source];
    if (profile_state_of(run, track, samples, index) == SAMPLE_BLOCKED)
        return keeps == KEEPS_RUNNING || !is_held_up(run, track, samples, index);
    return profile_is_traced(profile) &&
           traced_function_waits(stacks, stacks_site_of(stacks, samples->items[index].stack)->function);
}

static void add_samples(struct profile *profile, const struct run *run, uint32_t track,
                        const struct scope *scope, enum keeps keeps) {
    const struct samples *samples = &run->trace->tracks.items[track].samples[profile->source];
    for (struct scope_walk walk = {.scope = scope, .times_ns = samples->time_ns, .end = samples->count};
         scope_walk_next(&walk);) {
        for (size_t i = walk.from; i < walk.to; i++) {
            if (keeps != KEEPS_ALL && is_idle(profile, run, track, i, keeps))
                profile->idle_hidden++;
            else
                ARRAY_PUSH(profile->samples, (struct sample_ref){samples->time_ns[i], track, (uint32_t)i});
        }
    }
}

/* Most threads wait nearly all the time, for work, and would drown the waits that hold the program up. */
static bool are_waits_wanted(const struct run *run, const struct profile_filter *filter, uint32_t track) {
    return track == run_lead_track(run) || track == filter->track || filter->zone != NO_ID ||
           pool_count(&run->query->threads);
}

static void select_track(struct profile *profile, const struct run *run, const struct profile_filter *filter,
                         uint32_t id, bool only_running) {
    const struct track *track = &run->trace->tracks.items[id];
    const bool of_waits = filter->source == STACKS_WAITS;
    if (of_waits ? only_running : !track->samples[filter->source].count && !profile_is_traced(profile))
        return;
    if (only_running && run_hides_track(run, id)) return;
    const bool may_idle = !track->thread.is_main && !run->query->shown[NOISE_IDLE];
    struct scope inside = filter->zone == NO_ID ? (struct scope){0} : zone_scope(run, filter->zone, track);
    const struct scope *scope = filter->zone == NO_ID ? filter->scope : &inside;
    if (profile_is_traced(profile)) profile_time_calls(profile, id, scope, only_running || may_idle);
    if (of_waits)
        profile_add_waits(profile, id, scope, may_idle && !are_waits_wanted(run, filter, id));
    else
        add_samples(profile, run, id, scope,
                    filter->source == STACKS_CUDA ? KEEPS_ALL
                    : only_running                ? KEEPS_RUNNING
                    : may_idle                    ? KEEPS_BUSY
                                                  : KEEPS_ALL);
    scope_free(&inside);
}

static bool is_leaf_only(const struct profile *profile, uint32_t stack) {
    return stacks_is_leaf_only(&profile->trace->stacks, profile->source, stack);
}

/* Most samples have no call, and are found by their stack alone: a million keys in a map would miss the
 * cache. */
struct leaf_places {
    uint32_t *plus_one_by_stack;
    struct map others;
};

static uint32_t place_leaf(struct profile *profile, struct leaf_places *places, uint32_t stack,
                           uint32_t call_name) {
    const uint32_t fresh = (uint32_t)profile->leaves.count;
    const bool is_plain = stack != NO_ID && call_name == NO_ID;
    if (is_plain && !places->plus_one_by_stack[stack]) places->plus_one_by_stack[stack] = fresh + 1;
    const uint32_t place = is_plain ? places->plus_one_by_stack[stack] - 1
                                    : map_find_or_add(&places->others, map_pair(stack, call_name), fresh);
    if (place >= fresh)
        ARRAY_PUSH(profile->leaves, (struct profile_leaf){.stack = stack, .call_name = call_name});
    return place;
}

/* Fills `leaf_of` (optional), by sample. */
static void weigh_samples(struct profile *profile, uint32_t *leaf_of, struct task *task) {
    struct leaf_places places = {.plus_one_by_stack =
                                     memory_zeroed(profile->trace->stacks.levels.count, sizeof(uint32_t))};
    uint32_t last_call = NO_ID;
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (i % TASK_SLICE_ITEMS == 0 && !task_advance(task, (double)i / (double)profile->samples.count))
            break;
        const struct sample *sample = profile_sample(profile, i);
        const struct profile_call call = profile_call_of(profile, i);
        const uint32_t place = place_leaf(profile, &places, sample->stack, call.name);
        if (leaf_of) leaf_of[i] = place;
        profile->leaves.items[place].seen++;
        profile->leaf_only += is_leaf_only(profile, sample->stack);
        /* Two backtraces inside one call must not weigh it twice. */
        const bool weighs = sample->call == NO_ID || sample->call != last_call;
        const int64_t weights[WEIGHT_KINDS] = {1, weighs ? call.call_ns : 0, weighs ? call.gpu_ns : 0};
        last_call = sample->call;
        for (size_t kind = 0; kind < WEIGHT_KINDS; kind++) {
            if (profile->totals[kind] > LIMIT_TOTAL_NS) continue;
            profile->leaves.items[place].weights[kind] += weights[kind];
            profile->totals[kind] += weights[kind];
        }
    }
    free(places.plus_one_by_stack);
    map_free(&places.others);
}

/* Lets one thread's whole stacks stand for all its samples. `samples` are its leaves, by rising leaf. */
static void scale_thread(struct profile *profile, const struct keyed *samples, size_t count) {
    struct profile_leaf *leaves = profile->leaves.items;
    uint64_t whole = 0, passed = 0, given = 0;
    for (size_t i = 0; i < count; i++) whole += !is_leaf_only(profile, leaves[samples[i].value].stack);
    for (size_t i = 0; whole && i < count; i++) {
        struct profile_leaf *leaf = &leaves[samples[i].value];
        passed += !is_leaf_only(profile, leaf->stack);
        /* Rounding the running sum keeps the thread's count exact, and each stack's right to within one. */
        const uint64_t due = (passed * count + whole / 2) / whole;
        leaf->weights[WEIGHT_COUNT] += (int64_t)(due - given) - 1;
        given = due;
    }
}

/* Thread by thread, since one thread's stacks say nothing of where another was. */
static void scale_whole_stacks(struct profile *profile, const uint32_t *leaf_of, struct task *task) {
    const size_t count = profile->samples.count;
    struct keyed *order = memory_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct keyed){map_pair(profile->samples.items[i].track, leaf_of[i]), leaf_of[i]};
    sort_keyed(order, count);
    for (size_t from = 0, to = 0; from < count && task_continues(task); from = to) {
        while (to < count && order[to].key >> 32 == order[from].key >> 32) to++;
        scale_thread(profile, order + from, to - from);
    }
    free(order);
}

static bool build(struct profile *profile, const struct run *run, const struct profile_filter *filter,
                  bool only_running, struct task *task) {
    const struct profile empty = {.trace = run->trace, .source = filter->source};
    *profile = empty;
    /* Sampled stacks keep them: reports have always listed them, and scripts may look for them. */
    for (uint32_t id = 0; profile_is_traced(profile) && !run->query->shown[NOISE_PYTORCH] &&
                          id < run->trace->stacks.functions.count;
         id++)
        profile->hides_wrappers |= profile_is_wrapper(&run->trace->stacks, id);
    for (uint32_t id = 0; filter->source < STACK_SOURCE_COUNT && id < run->trace->tracks.count; id++)
        if (filter->track == NO_ID ? run_tracks(run)[id] : id == filter->track)
            select_track(profile, run, filter, id, only_running);
    sort_by_leading_time(profile->samples.items, profile->samples.count, sizeof(struct sample_ref));
    uint32_t *leaf_of =
        filter->source == STACKS_NATIVE ? memory_zeroed(profile->samples.count, sizeof *leaf_of) : NULL;
    weigh_samples(profile, leaf_of, task);
    profile_take_times(profile);
    if (leaf_of && profile->leaf_only && !task->cancelled) scale_whole_stacks(profile, leaf_of, task);
    free(leaf_of);
    if (!task->cancelled) return true;
    profile_free(profile);
    *profile = empty;
    return false;
}

bool profile_try_build(struct profile *profile, const struct run *run, const struct profile_filter *filter,
                       struct task *task) {
    const struct profile_tables *lent = lent_result(run, ANALYSIS_PROFILE_TABLES);
    if (!lent) return build(profile, run, filter, false, task);
    *profile = (struct profile){.source = filter->source};
    for (size_t i = 0; filter->zone == NO_ID && i < lent->tables.count; i++) {
        const struct profile_table *table = &lent->tables.items[i];
        if (table->profile.source != filter->source || table->track != filter->track) continue;
        *profile = table->profile;
        profile->table = table;
    }
    profile->trace = run->trace;
    return true;
}

static struct profile_filter filter_of_run(const struct run *run) {
    return (struct profile_filter){
        .source = run->source, .scope = run_scope(run), .zone = NO_ID, .track = NO_ID};
}

void profile_build_running(struct profile *profile, const struct run *run) {
    const struct profile_filter filter = filter_of_run(run);
    build(profile, run, &filter, true, &(struct task){0});
}

void profile_build(struct profile *profile, const struct run *run, const struct profile_filter *filter) {
    profile_try_build(profile, run, filter, &(struct task){0});
}

void profile_free(struct profile *profile) {
    ARRAY_FREE(profile->samples);
    ARRAY_FREE(profile->waits);
    ARRAY_FREE(profile->leaves);
}

enum weight profile_natural_weight(const struct profile *profile) {
    return profile->totals[WEIGHT_CALL_TIME] ? WEIGHT_CALL_TIME : WEIGHT_COUNT;
}

const char *profile_noun(enum stack_source source) {
    return source == STACKS_PYTHON  ? "Python sample"
           : source == STACKS_CUDA  ? "CUDA backtrace"
           : source == STACKS_WAITS ? "OS call"
                                    : "native sample";
}

struct figure profile_size_text(const struct profile *profile) {
    if (!profile_is_traced(profile))
        return units_counted(profile->samples.count, profile_noun(profile->source));
    struct figure out;
    snprintf(out.text, sizeof out.text, "%.20s of Python calls",
             units_time(profile->totals[WEIGHT_CALL_TIME]).text);
    return out;
}

struct nsys_words profile_recording_command(const struct trace *trace, enum stack_source source) {
    static const struct {
        unsigned needed, useful;
        const char *program;
    } ways[STACK_SOURCE_COUNT] = {
        [STACKS_PYTHON] = {RECORD_PYTHON_SAMPLES, RECORD_NVTX, "python app.py"},
        [STACKS_CUDA] = {RECORD_CUDA | RECORD_CUDA_BACKTRACES, RECORD_NVTX, "python app.py"},
        [STACKS_NATIVE] = {RECORD_NATIVE_SAMPLES, RECORD_NVTX | RECORD_EVERY_STACK, "PROGRAM"},
        [STACKS_WAITS] = {RECORD_OS_CALLS | RECORD_NATIVE_SAMPLES, RECORD_NVTX, "PROGRAM"}};
    /* The next capture should lose nothing that this one has. */
    const unsigned kept = (trace->stacks.sample_counts[STACKS_PYTHON] ? RECORD_PYTHON_SAMPLES : 0) |
                          (trace_count_events(trace, LANE_CALLS) ? RECORD_CUDA : 0) |
                          (trace_count_events(trace, LANE_OS) ? RECORD_OS_CALLS : 0);
    const unsigned things = trace_recordable(trace, ways[source].needed | ways[source].useful | kept);
    return ways[source].needed & ~things ? (struct nsys_words){""}
                                         : nsys_command(things, ways[source].program);
}

/* C++'s library is compiled into the program. A template's name may begin with the type that it returns. */
static bool is_standard_template(const char *name) {
    const char *own = name + strcspn(name, "(<");
    while (own > name && own[-1] != ' ') own--;
    return text_starts_with(own, "std::") || text_starts_with(own, "__gnu_cxx::");
}

uint32_t profile_own_level(const struct stacks *stacks, uint32_t stack) {
    for (uint32_t level = stack; level != NO_ID; level = stacks->levels.items[level].caller)
        if (!file_is_library(stacks_function_file(stacks, stacks_site_of(stacks, level)->function)) &&
            !is_standard_template(stacks_function_name(stacks, stacks_site_of(stacks, level)->function)))
            return level;
    return stack;
}

const char *profile_short_file(const char *file) {
    const char *name = text_base_name(file), *from = name;
    if (name > file && text_ends_with(name, ".py") &&
        (file_is_library(file) || text_starts_with(name, "__"))) {
        for (from = name - 1; from > file && from[-1] != '/' && from[-1] != '\\';) from--;
        if (text_starts_with(from, "python") || text_starts_with(from + strcspn(from, "-/"), "-packages"))
            from = name;
    }
    return from;
}

void profile_add_place(struct buffer *out, const char *file, uint32_t line) {
    buffer_add(out, profile_short_file(file));
    if (line) buffer_printf(out, ":%u", line);
}

char *profile_place_text(const char *file, uint32_t line) {
    return string_printf(line ? "%s:%u" : "%s", profile_short_file(file), line);
}

static void *make_profile(const struct run *run, struct task *task) {
    struct profile *profile = memory_alloc(1, sizeof *profile);
    const struct profile_filter filter = filter_of_run(run);
    profile_try_build(profile, run, &filter, task);
    return profile;
}

static void release_profile(void *profile) {
    profile_free(profile);
}

const struct analysis profile_analysis = {.stage = "Collecting samples",
                                          .inputs = QUERY_SOURCE | QUERY_NOISE,
                                          .needs =
                                              NEEDS(TRACKS) | NEEDS(EXTENT) | NEEDS(STATES) | NEEDS(FRAMES),
                                          .make = make_profile,
                                          .release = release_profile};
