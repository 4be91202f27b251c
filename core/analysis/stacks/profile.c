#include "core/analysis/stacks/profile.h"

#include <string.h>

#include "core/analysis/run.h"
#include "core/analysis/zones/zone_ranges.h"
#include "core/base/text.h"

/* The times during which the zone is open on the track. */
static struct scope zone_scope(const struct run *run, uint32_t zone, const struct track *track) {
    ARRAY(struct span) spans = {0};
    for (struct zone_walk walk = {.trace = run->trace,
                                 .scope = run_scope(run),
                                 .zone = zone,
                                 .range = {track->first_lane, 0}};
         zone_walk_next(&walk) && walk.range.lane < track->first_lane + track->lane_count;)
        ARRAY_PUSH(spans, lane_span(walk.lane, walk.range.index));
    sort_by_leading_time(spans.items, spans.count, sizeof *spans.items);
    struct scope scope = {0};
    for (size_t i = 0; i < spans.count; i++) scope_add(&scope, spans.items[i]);
    free(spans.items);
    return scope;
}

static void select_track(struct profile *profile, const struct run *run, const struct profile_filter *filter,
                         uint32_t id) {
    const struct track *track = &run->trace->tracks.items[id];
    const struct samples *samples = &track->samples[filter->source];
    if (!samples->count) return;
    const bool hides_blocked =
        filter->source == STACKS_PYTHON && !track->thread.is_main && !run->query->shown[NOISE_IDLE];
    struct scope inside = filter->zone == NO_ID ? (struct scope){0} : zone_scope(run, filter->zone, track);
    for (struct scope_walk walk = {.scope = filter->zone == NO_ID ? filter->scope : &inside,
                                  .times_ns = samples->time_ns,
                                  .end = samples->count};
         scope_walk_next(&walk);) {
        for (size_t i = walk.from; i < walk.to; i++) {
            if (hides_blocked && samples->items[i].state == STATE_BLOCKED)
                profile->idle_hidden++;
            else
                ARRAY_PUSH(profile->samples, (struct sample_ref){samples->time_ns[i], id, (uint32_t)i});
        }
    }
    scope_free(&inside);
}

static void weigh_samples(struct profile *profile) {
    struct map places = {0};
    uint32_t last_call = NO_ID;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = profile_sample(profile, i);
        const struct cuda_call *call =
            sample->call == NO_ID ? NULL : &profile->trace->gpu.calls.items[sample->call];
        const uint32_t call_name = call ? call->name : NO_ID;
        const uint32_t place =
            map_find_or_add(&places, map_pair(sample->stack, call_name), (uint32_t)profile->leaves.count);
        if (place >= profile->leaves.count)
            ARRAY_PUSH(profile->leaves,
                       (struct profile_leaf){.stack = sample->stack, .call_name = call_name});
        /* Two backtraces inside one call must not weigh it twice. */
        const bool weighs = call && sample->call != last_call;
        const int64_t weights[WEIGHT_KINDS] = {1, weighs ? call->end_ns - call->start_ns : 0,
                                               weighs ? call->gpu_ns : 0};
        last_call = sample->call;
        for (size_t kind = 0; kind < WEIGHT_KINDS; kind++) {
            if (profile->totals[kind] > LIMIT_TOTAL_NS) continue;
            profile->leaves.items[place].weights[kind] += weights[kind];
            profile->totals[kind] += weights[kind];
        }
    }
    map_free(&places);
}

void profile_build(struct profile *profile, const struct run *run, const struct profile_filter *filter) {
    *profile = (struct profile){.trace = run->trace, .source = filter->source};
    for (uint32_t id = 0; filter->source < STACK_SOURCE_COUNT && id < run->trace->tracks.count; id++)
        if (filter->track == NO_ID ? run_tracks(run)[id] : id == filter->track)
            select_track(profile, run, filter, id);
    sort_by_leading_time(profile->samples.items, profile->samples.count, sizeof(struct sample_ref));
    weigh_samples(profile);
}

void profile_free(struct profile *profile) {
    ARRAY_FREE(profile->samples);
    ARRAY_FREE(profile->leaves);
}

enum weight profile_natural_weight(const struct profile *profile) {
    return profile->totals[WEIGHT_CALL_TIME] ? WEIGHT_CALL_TIME : WEIGHT_COUNT;
}

const char *profile_noun(enum stack_source source) {
    return source == STACKS_PYTHON ? "Python sample"
           : source == STACKS_CUDA ? "CUDA backtrace"
                                   : "native sample";
}

const char *profile_recording_command(enum stack_source source) {
    if (source == STACKS_CUDA)
        return "nsys profile --trace=cuda,nvtx --cudabacktrace=all:1000 --python-backtrace=cuda python "
               "app.py";
    if (source == STACKS_NATIVE) return "nsys profile --trace=nvtx --sample=process-tree PROGRAM";
    return "nsys profile --trace=nvtx --python-sampling=true python app.py";
}

bool profile_is_library(const char *file) {
    static const char *const parts[] = {"site-packages", "dist-packages", "/lib/python",
                                        "/lib64/python", "\\Lib\\",       "<frozen ",
                                        "/usr/lib",      "/lib/x86_64",   "/lib/aarch64"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(file, parts[i])) return true;
    return *file == '[' || text_starts_with(file, "/lib64/");
}

void profile_add_place(struct buffer *out, const char *file, uint32_t line) {
    const char *name = text_base_name(file), *from = name;
    if (name > file && text_ends_with(name, ".py") &&
        (profile_is_library(file) || text_starts_with(name, "__"))) {
        for (from = name - 1; from > file && from[-1] != '/' && from[-1] != '\\';) from--;
        if (text_starts_with(from, "python") || text_starts_with(from + strcspn(from, "-/"), "-packages"))
            from = name;
    }
    buffer_add(out, from);
    if (line) buffer_printf(out, ":%u", line);
}

static uint32_t stack_key_count(const struct profile *profile, const struct profile_view *view) {
    return (uint32_t)(view->by_line ? profile->trace->stacks.sites.count
                                    : profile->trace->stacks.functions.count);
}

struct profile_label profile_label_of(const struct profile *profile, const struct profile_view *view,
                                      uint32_t key) {
    const struct stacks *stacks = &profile->trace->stacks;
    const uint32_t first_call = stack_key_count(profile, view);
    if (key >= first_call)
        return (struct profile_label){
            NO_ID, key == first_call ? "(no function)" : trace_symbol(profile->trace, key - first_call - 1),
            "", 0};
    const struct stack_site site = view->by_line ? stacks->sites.items[key] : (struct stack_site){key, 0};
    return (struct profile_label){site.function, stacks_function_name(stacks, site.function),
                                  stacks_function_file(stacks, site.function), site.line};
}

/* Turns leaves into paths of keys, innermost first. */
struct path_finder {
    const struct profile *profile;
    const struct profile_view *view;
    bool *is_library; /* by function, when folding */
    ARRAY(uint32_t) keys;
};

static struct path_finder path_finder_make(const struct profile *profile, const struct profile_view *view) {
    const struct stacks *stacks = &profile->trace->stacks;
    struct path_finder path_finder = {.profile = profile, .view = view};
    if (view->fold_library)
        path_finder.is_library = memory_alloc(stacks->functions.count, sizeof *path_finder.is_library);
    for (uint32_t id = 0; view->fold_library && id < stacks->functions.count; id++)
        path_finder.is_library[id] = profile_is_library(stacks_function_file(stacks, id));
    return path_finder;
}

static void path_finder_free(struct path_finder *path_finder) {
    free(path_finder->is_library);
    free(path_finder->keys.items);
}

/* Leaves the path empty if the leaf is outside the focus. */
static void find_path(struct path_finder *path_finder, const struct profile_leaf *leaf) {
    const struct stacks *stacks = &path_finder->profile->trace->stacks;
    const struct profile_view *view = path_finder->view;
    const uint32_t first_call = stack_key_count(path_finder->profile, view);
    size_t focus_end = 0;
    path_finder->keys.count = 0;
    if (view->with_calls && leaf->call_name != NO_ID)
        ARRAY_PUSH(path_finder->keys, first_call + 1 + leaf->call_name);
    if (leaf->stack == NO_ID) ARRAY_PUSH(path_finder->keys, first_call);
    for (uint32_t stack = leaf->stack; stack != NO_ID; stack = stacks->levels.items[stack].caller) {
        const uint32_t function = stacks_site_of(stacks, stack)->function,
                       caller = stacks->levels.items[stack].caller;
        const bool focused = function == view->focus;
        if (path_finder->is_library && !focused && path_finder->is_library[function] && caller != NO_ID &&
            path_finder->is_library[stacks_site_of(stacks, caller)->function])
            continue;
        /* Bottom-up shows the focus's callers, and top-down its callees. */
        if (focused && view->bottom_up && !focus_end) path_finder->keys.count = 0;
        ARRAY_PUSH(path_finder->keys, view->by_line ? stacks->levels.items[stack].site : function);
        if (focused) focus_end = path_finder->keys.count;
    }
    if (view->focus != NO_ID && (!focus_end || !view->bottom_up)) path_finder->keys.count = focus_end;
}

static int compare_keys(const void *context, uint32_t a, uint32_t b) {
    const struct path_finder *path_finder = context;
    const struct profile_label left = profile_label_of(path_finder->profile, path_finder->view, a),
                               right = profile_label_of(path_finder->profile, path_finder->view, b);
    const int by_name = strcmp(left.name, right.name),
              by_file = by_name ? by_name : strcmp(left.file, right.file);
    return by_file ? by_file : ORDER(left.line, right.line);
}

static int compare_by_total(const void *left, const void *right, void *path_finder) {
    const struct profile_row *a = left, *b = right;
    if (a->total != b->total) return ORDER(b->total, a->total);
    return a->depth != b->depth ? ORDER(a->depth, b->depth) : compare_keys(path_finder, a->key, b->key);
}

static int compare_by_self(const void *left, const void *right, void *path_finder) {
    const struct profile_row *a = left, *b = right;
    return a->self != b->self ? ORDER(b->self, a->self) : compare_by_total(left, right, path_finder);
}

struct profile_rows profile_rows_make(const struct profile *profile, const struct profile_view *view,
                                      bool by_self) {
    struct profile_rows table = {0};
    if (!profile->leaves.count) return table;
    ARRAY_RESERVE(table, 1);
    struct path_finder path_finder = path_finder_make(profile, view);
    struct visit {
        uint32_t row_plus_one, leaf_plus_one;
    } *visits = memory_zeroed(stack_key_count(profile, view) + 1 + pool_count(&profile->trace->symbols),
                              sizeof *visits);
    for (uint32_t id = 0; id < profile->leaves.count; id++) {
        const struct profile_leaf *leaf = &profile->leaves.items[id];
        find_path(&path_finder, leaf);
        for (size_t i = 0; i < path_finder.keys.count; i++) {
            struct visit *visit = &visits[path_finder.keys.items[i]];
            if (!visit->row_plus_one)
                visit->row_plus_one =
                    (uint32_t)ARRAY_PUSH(
                        table, (struct profile_row){.key = path_finder.keys.items[i], .depth = NO_ID}) +
                    1;
            struct profile_row *row = &table.items[visit->row_plus_one - 1];
            row->depth = MIN(row->depth, (uint32_t)(path_finder.keys.count - i));
            row->self += i ? 0 : leaf->weights[view->weight];
            row->self_count += i ? 0 : leaf->weights[WEIGHT_COUNT];
            if (visit->leaf_plus_one == id + 1) continue;
            visit->leaf_plus_one = id + 1;
            row->total += leaf->weights[view->weight];
            row->total_count += leaf->weights[WEIGHT_COUNT];
        }
    }
    sort_with(table.items, table.count, sizeof(struct profile_row),
              by_self ? compare_by_self : compare_by_total, &path_finder);
    free(visits);
    path_finder_free(&path_finder);
    return table;
}

void profile_tree_build(struct tree *tree, const struct profile *profile, const struct profile_view *view) {
    struct path_finder path_finder = path_finder_make(profile, view);
    for (const struct profile_leaf *leaf = profile->leaves.items;
         leaf && leaf < profile->leaves.items + profile->leaves.count; leaf++) {
        find_path(&path_finder, leaf);
        uint32_t id = 0;
        for (size_t i = 0; i < path_finder.keys.count; i++) {
            id = tree_child(tree, id,
                            path_finder.keys.items[view->bottom_up ? i : path_finder.keys.count - 1 - i]);
            struct tree_node *node = &tree->nodes.items[id];
            node->total += leaf->weights[view->weight];
            node->count += leaf->weights[WEIGHT_COUNT];
            if (i + 1 == path_finder.keys.count) node->self += leaf->weights[view->weight];
        }
    }
    tree_finish(tree, compare_keys, &path_finder);
    path_finder_free(&path_finder);
}

uint32_t profile_hottest_line(const struct profile *profile, uint32_t function) {
    const struct profile_view view = {.by_line = true, .focus = NO_ID};
    struct profile_rows table = profile_rows_make(profile, &view, false);
    uint32_t line = 0;
    for (size_t i = 0; i < table.count && !line; i++) {
        const struct profile_label label = profile_label_of(profile, &view, table.items[i].key);
        if (label.function == function) line = label.line;
    }
    free(table.items);
    return line;
}

static void *make_profile(const struct run *run, struct job *job) {
    (void)job;
    struct profile *profile = memory_alloc(1, sizeof *profile);
    profile_build(profile, run,
                  &(struct profile_filter){
                      .source = run->source, .scope = run_scope(run), .zone = NO_ID, .track = NO_ID});
    return profile;
}

static void release_profile(void *profile) {
    profile_free(profile);
}

const struct analysis profile_analysis = {.inputs = QUERY_SOURCE | QUERY_NOISE,
                                          .needs = NEEDS(TRACKS) | NEEDS(EXTENT),
                                          .make = make_profile,
                                          .release = release_profile};
