/* Pane 5: sampled call stacks. This file answers keys and links. */
#include "tui/panes/stacks/stacks.h"

#include <string.h>

#include "core/base/text.h"
#include "tui/panes/parts.h"

PANE_STATE_FITS(struct stacks_state);

const char *const STACKS_MODE_NAMES[] = {"top-down", "bottom-up", "flat", "flame", "sample", "diff"};

static const char *key_name(const void *context, uint32_t key) {
    const struct stacks_pane *pane = context;
    return profile_label_of(pane->profile, &pane->cache->view, key).name;
}

static void forget_views(struct stacks_cache *cache) {
    tree_view_free(&cache->tree);
    stack_diff_free(&cache->diff);
    ARRAY_FREE(cache->rows);
    cache->viewed = cache->listed = false;
    cache->heaviest_key_plus_one = 0;
}

static void forget(void *memory) {
    struct stacks_cache *cache = memory;
    forget_views(cache);
    profile_free(&cache->own);
    stack_panel_free(&cache->panel);
}

static bool same_within(const struct stacks_within *a, const struct stacks_within *b) {
    return a->kind == b->kind && a->id == b->id && a->is_chain == b->is_chain &&
           a->span.start_ns == b->span.start_ns && a->span.end_ns == b->span.end_ns;
}

uint32_t stacks_thread_of(const struct trace *trace, const struct stacks_within *within) {
    const uint32_t track = within->kind == LINK_RANGE    ? trace_lane(trace, within->id)->track
                           : within->kind == LINK_STACKS ? within->id
                                                         : NO_ID;
    return track < trace->tracks.count && !trace->tracks.items[track].is_stream ? track : NO_ID;
}

static bool collect(struct profile *profile, const struct run *run, const struct stacks_within *within,
                    struct task *task) {
    struct scope span = {0};
    scope_add(&span, within->span);
    const bool is_all_in_scope =
        within->kind == LINK_NONE || (within->kind == LINK_STACKS && !span_length(within->span));
    const struct profile_filter filter = {
        within->is_chain ? STACKS_WAITS : run->source, is_all_in_scope ? run_scope(run) : &span,
        within->kind == LINK_ZONE ? within->id : NO_ID, stacks_thread_of(run->trace, within)};
    task_stage(task, "Collecting samples", 0, 1);
    const bool collected = profile_try_build(profile, run, &filter, task);
    scope_free(&span);
    return collected;
}

static void narrow(const struct view *view, const struct stacks_within *within) {
    struct stacks_cache *cache = view->cache;
    forget(cache);
    cache->narrowed = within->kind != LINK_NONE;
    if (cache->narrowed && !collect(&cache->own, view->run, within, view->task)) cache->narrowed = false;
    cache->within = cache->narrowed ? *within : (struct stacks_within){0};
}

static void list_rows(const struct stacks_pane *pane) {
    struct stacks_cache *cache = pane->cache;
    free(cache->rows.items);
    task_stage(pane->view->task, "Listing functions", 0, 1);
    cache->listed =
        profile_try_rows(&cache->rows, pane->profile, &cache->view, !pane->state->by_total, pane->view->task);
    size_t kept = 0;
    for (size_t i = 0; i < cache->rows.count; i++) {
        const struct profile_label label =
            profile_label_of(pane->profile, &cache->view, cache->rows.items[i].key);
        if (filter_accepts(pane->view->filter, label.name) || filter_accepts(pane->view->filter, label.file))
            cache->rows.items[kept++] = cache->rows.items[i];
    }
    cache->rows.count = kept;
    cache->by_total = pane->state->by_total;
    memcpy(cache->filter, pane->view->filter, PROMPT_BYTES);
}

static bool shows_tree(const struct stacks_state *state) {
    return state->mode != STACKS_FLAT && state->mode != STACKS_SAMPLE;
}

static bool shows_flame(const struct stacks_state *state) {
    return state->mode == STACKS_FLAME || state->mode == STACKS_DIFF;
}

/* A wait has no GPU time, which is the last of the weights. */
static unsigned weight_count(const struct profile *profile) {
    return profile->source == STACKS_WAITS ? WEIGHT_KINDS - 1 : WEIGHT_KINDS;
}

static struct profile_view view_wanted(const struct stacks_pane *pane) {
    const struct stacks_state *state = pane->state;
    const enum weight natural = profile_natural_weight(pane->profile);
    const bool of_waits = pane->profile->source == STACKS_WAITS;
    if (state->mode == STACKS_DIFF)
        return (struct profile_view){
            .weight = natural, .with_calls = true, .fold_library = state->fold_library, .focus = NO_ID};
    return (struct profile_view){
        .weight = natural == WEIGHT_COUNT
                      ? WEIGHT_COUNT
                      : (enum weight)((natural + state->weight_turns) % weight_count(pane->profile)),
        .by_line = state->by_line,
        /* In the flat list, self time should fall on the line that made the call; a wait has no lines. */
        .with_calls = of_waits || state->mode != STACKS_FLAT,
        .fold_library = state->fold_library,
        .bottom_up = state->mode == STACKS_BOTTOM_UP,
        .focus = state->focus_plus_one - 1,
    };
}

static void build_tree(const struct stacks_pane *pane) {
    enum { ROWS_OPEN = 20 };
    struct stacks_cache *cache = pane->cache;
    if (cache->is_diff) {
        if (!stacks_diff_build(pane)) forget_views(cache);
    } else if (profile_tree_build(&cache->tree.tree, pane->profile, &cache->view, pane->view->task)) {
        tree_view_start(&cache->tree, ROWS_OPEN, key_name);
    } else {
        tree_view_free(&cache->tree);
    }
}

/* Builds whatever the state asks for and the cache lacks. Check `given_up` before using the result. */
static struct stacks_pane begin(const struct view *view) {
    struct stacks_state *state = view->state;
    struct stacks_cache *cache = view->cache;
    if (state->generation != view->study->generation) state->tree = (struct tree_place){0};
    state->generation = view->study->generation;
    if (state->mode >= stacks_mode_count(view)) state->mode = STACKS_FLAME;
    if (!same_within(&cache->within, &state->within)) narrow(view, &state->within);
    cache->given_up = !same_within(&cache->within, &state->within);
    if (cache->given_up) return (struct stacks_pane){view, state, cache, &cache->own};
    const struct stacks_pane pane = {view, state, cache,
                                     cache->narrowed ? &cache->own : run_profile(view->run)};
    const struct profile_view wanted = view_wanted(&pane), *had = &cache->view;
    if (!cache->viewed || had->weight != wanted.weight || had->by_line != wanted.by_line ||
        had->with_calls != wanted.with_calls || had->fold_library != wanted.fold_library ||
        had->bottom_up != wanted.bottom_up || had->focus != wanted.focus ||
        cache->is_diff != (state->mode == STACKS_DIFF))
        forget_views(cache);
    cache->viewed = true;
    cache->view = wanted;
    cache->is_diff = state->mode == STACKS_DIFF;
    if (shows_tree(state) && !cache->tree.started) build_tree(&pane);
    if (state->mode == STACKS_FLAT &&
        (!cache->listed || cache->by_total != state->by_total || strcmp(cache->filter, view->filter) != 0))
        list_rows(&pane);
    cache->given_up =
        study_is_partial(view->study) ||
        (shows_tree(state) ? !cache->tree.started : state->mode == STACKS_FLAT && !cache->listed);
    if (!cache->given_up && state->sample >= pane.profile->samples.count) state->sample = 0;
    return pane;
}

uint32_t stacks_selected_key(const struct stacks_pane *pane) {
    const struct stacks_state *state = pane->state;
    if (state->mode == STACKS_FLAT)
        return state->flat.row < pane->cache->rows.count ? pane->cache->rows.items[state->flat.row].key
                                                         : NO_ID;
    const struct tree_node *node =
        shows_tree(state) ? tree_view_selected(&pane->cache->tree, &state->tree) : NULL;
    return !node ? NO_ID : state->mode == STACKS_DIFF ? stacks_diff_key(pane, node) : node->key;
}

/* By level: whether the label's function, or its line, is there or among the callers. The caller frees it. */
static bool *levels_through(const struct stacks *stacks, const struct profile_label *label) {
    bool *through = memory_alloc(stacks->levels.count, sizeof *through);
    for (uint32_t stack = 0; stack < stacks->levels.count; stack++) {
        const struct stack_site *site = stacks_site_of(stacks, stack);
        const uint32_t caller = stacks->levels.items[stack].caller;
        through[stack] = (site->function == label->function && (!label->line || site->line == label->line)) ||
                         (caller != NO_ID && through[caller]);
    }
    return through;
}

static bool leaf_holds(const struct trace *trace, const struct profile_leaf *leaf,
                       const struct profile_label *label, const bool *through) {
    if (label->function != NO_ID) return leaf->stack != NO_ID && through[leaf->stack];
    return leaf->call_name == NO_ID ? leaf->stack == NO_ID
                                    : trace_symbol(trace, leaf->call_name) == label->name;
}

const struct profile_leaf *stacks_heaviest_leaf(const struct stacks_pane *pane, uint32_t key) {
    struct stacks_cache *cache = pane->cache;
    if (cache->heaviest_key_plus_one == key + 1) return cache->heaviest;
    const struct trace *trace = pane->profile->trace;
    const struct profile_label label = profile_label_of(pane->profile, &cache->view, key);
    const enum weight weight = cache->view.weight;
    bool *through = levels_through(&trace->stacks, &label);
    const struct profile_leaf *best = NULL;
    for (size_t i = 0; i < pane->profile->leaves.count; i++) {
        const struct profile_leaf *leaf = &pane->profile->leaves.items[i];
        if ((!best || leaf->weights[weight] > best->weights[weight]) &&
            leaf_holds(trace, leaf, &label, through))
            best = leaf;
    }
    free(through);
    cache->heaviest_key_plus_one = key + 1;
    cache->heaviest = best;
    return best;
}

/* The first sample of the selected function's heaviest stack, or SIZE_MAX. */
static size_t typical_sample(const struct stacks_pane *pane) {
    const uint32_t key = stacks_selected_key(pane);
    const struct profile_leaf *leaf = key == NO_ID ? NULL : stacks_heaviest_leaf(pane, key);
    for (size_t i = 0; leaf && i < pane->profile->samples.count; i++) {
        if (profile_sample(pane->profile, i)->stack == leaf->stack &&
            profile_call_of(pane->profile, i).name == leaf->call_name)
            return i;
    }
    return SIZE_MAX;
}

static uint32_t selected_function(const struct stacks_pane *pane) {
    const uint32_t key = stacks_selected_key(pane);
    return key == NO_ID ? NO_ID : profile_label_of(pane->profile, &pane->cache->view, key).function;
}

static void show_sample(const struct stacks_pane *pane) {
    struct stacks_state *state = pane->state;
    const size_t sample = typical_sample(pane);
    const uint32_t function = selected_function(pane);
    if (sample == SIZE_MAX && state->mode == STACKS_DIFF)
        view_say(pane->view, "The run in view has no sample of it here. b goes to the other run.");
    else if (sample == SIZE_MAX)
        view_say(pane->view, "No sample falls in this function.");
    if (sample == SIZE_MAX) return;
    view_remember(pane->view);
    state->mode = STACKS_SAMPLE;
    state->sample = sample;
    state->stepped_plus_one = function + 1;
    state->levels = (struct cursor){
        .row = function == NO_ID ? 0
                                 : stack_find(&pane->profile->trace->stacks,
                                              profile_sample(pane->profile, sample)->stack, function)};
}

static void step_sample(const struct stacks_pane *pane, bool forwards) {
    struct stacks_state *state = pane->state;
    for (size_t i = state->sample + (forwards ? 1 : SIZE_MAX); i < pane->profile->samples.count;
         i += forwards ? 1 : SIZE_MAX) {
        const size_t place = state->stepped_plus_one ? stack_find(&pane->profile->trace->stacks,
                                                                  profile_sample(pane->profile, i)->stack,
                                                                  state->stepped_plus_one - 1)
                                                     : 0;
        if (place == SIZE_MAX) continue;
        state->sample = i;
        state->levels.row = place;
        return;
    }
    view_say(pane->view, "That is the %s such sample.", forwards ? "last" : "first");
}

static void change_source(const struct view *view) {
    struct stacks_state *state = view->state;
    const bool leaves_chain = state->within.is_chain && view->run->source != STACKS_WAITS;
    state->within.is_chain = false;
    if (leaves_chain) return;
    struct query query = query_copy(view->study->query);
    query.source = view->run->source;
    do query.source = (enum stack_source)((query.source + 1) % STACK_SOURCE_COUNT);
    while (!view->run->trace->stacks.sample_counts[query.source]);
    if (query.source == view->run->source) {
        view_say(view, "This capture has only %ss. Pane 7 says how to record others.",
                 profile_noun(query.source));
        query_free(&query);
        return;
    }
    state->focus_plus_one = state->stepped_plus_one = state->weight_turns = 0;
    view_apply(view, query);
}

static bool can_be_weighed(const struct run *run) {
    return run->source == STACKS_CUDA || run->source == STACKS_WAITS;
}

/* The diff is of whole scopes, by function, so it has no use for these. */
static bool is_for_one_run(enum action action) {
    return action == ACT_BY_LINE || action == ACT_WEIGHT || action == ACT_FOCUS || action == ACT_FRAME_CHOSEN;
}

/* The actions that change which tree is shown. */
static bool reshape(const struct stacks_pane *pane, enum action action) {
    struct stacks_state *state = pane->state;
    if (state->mode == STACKS_DIFF && is_for_one_run(action)) return false;
    switch (action) {
    case ACT_VIEW:
        state->mode = (enum stacks_mode)((state->mode + 1) % stacks_mode_count(pane->view));
        state->stepped_plus_one = 0;
        break;
    case ACT_BY_LINE: state->by_line = !state->by_line; break;
    case ACT_FOLD_LIBRARY: state->fold_library = !state->fold_library; break;
    case ACT_WEIGHT:
        if (can_be_weighed(pane->view->run))
            state->weight_turns = (uint8_t)((state->weight_turns + 1) % weight_count(pane->profile));
        else if (profile_is_traced(pane->profile))
            view_say(pane->view, "Traced calls are always weighed by their time.");
        else
            view_say(pane->view,
                     "Only backtraces on CUDA calls and waits can be weighed; samples are counted.");
        break;
    case ACT_FOCUS: {
        const uint32_t function = selected_function(pane);
        if (function != NO_ID) view_remember(pane->view);
        state->focus_plus_one = function + 1 == state->focus_plus_one ? 0 : function + 1;
        break;
    }
    case ACT_CLEAR:
        state->within = (struct stacks_within){0};
        state->focus_plus_one = state->stepped_plus_one = 0;
        break;
    case ACT_FRAME_CHOSEN:
        state->within =
            (struct stacks_within){.kind = LINK_FRAME,
                                   .index = *pane->view->frame,
                                   .span = frames_span(run_frames(pane->view->run), *pane->view->frame)};
        break;
    default: return false;
    }
    state->tree = (struct tree_place){0};
    state->flat = (struct cursor){0};
    return true;
}

static bool act(const struct view *view, enum action action) {
    struct stacks_state *state = view->state;
    struct stacks_cache *cache = view->cache;
    /* After a cancelled build, a key that leads elsewhere must not wait for that build again. */
    const struct stacks_pane pane =
        cache->given_up ? (struct stacks_pane){view, state, cache, &cache->own} : begin(view);
    if (!(cache->given_up && action == ACT_FOCUS) && reshape(&pane, action)) return true;
    if (action == ACT_SOURCE) {
        change_source(view);
        return true;
    }
    if (cache->given_up || (!pane.profile->samples.count && state->mode != STACKS_DIFF)) return false;
    if (state->mode == STACKS_SAMPLE) {
        if (action == ACT_LEFT || action == ACT_RIGHT) step_sample(&pane, action == ACT_RIGHT);
        return action == ACT_LEFT || action == ACT_RIGHT ||
               cursor_move(&state->levels, action,
                           stack_depth(&view->run->trace->stacks,
                                       profile_sample(pane.profile, state->sample)->stack));
    }
    if (action == ACT_OPEN) show_sample(&pane);
    if (action == ACT_SORT || action == ACT_REVERSE) state->by_total = !state->by_total;
    if (action == ACT_OPEN || action == ACT_SORT || action == ACT_REVERSE) return true;
    if (state->mode == STACKS_FLAT)
        return cursor_move(&state->flat, match_as_move(action), pane.cache->rows.count) ||
               action == ACT_FILTERED;
    return tree_view_act(&pane.cache->tree, &state->tree, shows_flame(state), action, view->filter, &pane);
}

static bool offers(const struct view *view, enum action action) {
    const struct stacks_state *state = view->state;
    if (state->mode == STACKS_DIFF && is_for_one_run(action)) return false;
    const struct stacks_cache *cache = view->cache;
    if (cache->given_up) return action == ACT_VIEW;
    const struct stacks_pane pane = begin(view);
    const bool has_lines = pane.profile->source == STACKS_PYTHON || pane.profile->source == STACKS_CUDA;
    size_t sources = 0;
    for (size_t source = 0; source < STACK_SOURCE_COUNT; source++)
        sources += view->run->trace->stacks.sample_counts[source] > 0;
    switch (action) {
    case ACT_SOURCE: return sources > 1;
    case ACT_WEIGHT: return can_be_weighed(view->run) && state->mode != STACKS_SAMPLE;
    case ACT_SORT: return state->mode == STACKS_FLAT && cache->rows.count;
    case ACT_RIGHT: return state->mode == STACKS_SAMPLE && pane.profile->samples.count > 1;
    case ACT_ZOOM_IN:
    case ACT_FOLD:
    case ACT_HOT_PATH:
        return shows_tree(state) && tree_view_offers(&cache->tree, &state->tree, shows_flame(state), action);
    case ACT_OPEN:
        /* A traced call can be too short for any sample to fall in it. */
        return state->mode == STACKS_SAMPLE ||
               (state->mode != STACKS_DIFF && !profile_is_traced(pane.profile)) ||
               typical_sample(&pane) != SIZE_MAX;
    case ACT_FOCUS: return state->focus_plus_one || selected_function(&pane) != NO_ID;
    case ACT_BY_LINE: return state->mode != STACKS_SAMPLE && has_lines && stacks_selected_key(&pane) != NO_ID;
    case ACT_FOLD_LIBRARY:
    case ACT_FILTER: return state->mode != STACKS_SAMPLE;
    default: return true;
    }
}

static void draw(const struct view *view, struct canvas canvas) {
    const struct stacks_pane pane = begin(view);
    if (pane.cache->given_up)
        canvas_text(canvas, 2, 1, QUIET, "Cancelled. Any key starts it again.");
    else if (pane.state->mode == STACKS_DIFF)
        stacks_diff_draw(&pane, canvas);
    else
        stacks_draw(&pane, canvas);
}

static const char *name_selected_function(const struct view *view) {
    const struct stacks_cache *cache = view->cache;
    if (cache->given_up) return NULL;
    const struct stacks_pane pane = begin(view);
    const uint32_t key = cache->given_up ? NO_ID : stacks_selected_key(&pane);
    return key == NO_ID ? NULL : profile_label_of(pane.profile, &cache->view, key).name;
}

/* A sample stands for the range around it, or for its moment if there is none. */
static struct link selected(const struct view *view) {
    const struct stacks_cache *cache = view->cache;
    if (cache->given_up) return NO_LINK;
    const struct stacks_pane pane = begin(view);
    if (cache->given_up) return NO_LINK;
    const size_t index = pane.state->mode == STACKS_SAMPLE ? pane.state->sample : typical_sample(&pane);
    if (index >= pane.profile->samples.count) return NO_LINK;
    const struct sample_ref *ref = &pane.profile->samples.items[index];
    const struct range_ref call = profile_range_of_call(pane.profile, index);
    const struct range_ref range =
        call.lane != NO_ID
            ? call
            : trace_innermost_at(view->run->trace, ref->track, ref->time_ns, run_hidden(view->run));
    if (range.lane != NO_ID) return (struct link){.kind = LINK_RANGE, .id = range.lane, .index = range.index};
    return (struct link){.kind = LINK_TIME,
                         .id = ref->track,
                         .span = {ref->time_ns - 5 * NS_PER_MS, ref->time_ns + 5 * NS_PER_MS}};
}

/* A span that holds the whole scope narrows nothing, and must not bring back what the scope leaves out. */
static struct span narrower_than_scope(const struct run *run, struct span span) {
    const struct span hull = scope_hull(run_scope(run), run->trace->events_span);
    return span.start_ns <= hull.start_ns && span.end_ns >= hull.end_ns ? (struct span){0, 0} : span;
}

static void open(const struct view *view, struct link link) {
    struct stacks_state *state = view->state;
    if (link.kind == LINK_STACKS) link.span = narrower_than_scope(view->run, link.span);
    const bool narrows = link.kind == LINK_FRAME || link.kind == LINK_ZONE || link.kind == LINK_RANGE ||
                         link.kind == LINK_TIME ||
                         (link.kind == LINK_STACKS && (link.id != NO_ID || span_length(link.span)));
    if (link.kind == LINK_FRAME) link.span = frames_span(run_frames(view->run), link.index);
    if (link.kind == LINK_RANGE) link.span = lane_span(trace_lane(view->run->trace, link.id), link.index);
    *state = (struct stacks_state){.mode = link.kind == LINK_STACKS                ? STACKS_FLAT
                                           : state->mode == STACKS_SAMPLE          ? STACKS_TOP_DOWN
                                           : state->mode == STACKS_DIFF && narrows ? STACKS_FLAME
                                                                                   : state->mode,
                                   .by_line = state->by_line,
                                   .fold_library = state->fold_library};
    const bool is_chain = link.kind == LINK_RANGE &&
                          lane_call_chain(trace_lane(view->run->trace, link.id), link.index) != NO_ID;
    if (narrows) state->within = (struct stacks_within){link.kind, link.id, link.index, link.span, is_chain};
    if (is_chain) state->mode = STACKS_SAMPLE;
    *view->filter = '\0';
}

static void list_place(const struct view *view, struct place_words *words) {
    struct stacks_state *state = view->state;
    stacks_list_choices(view, words);
    const struct stacks_pane pane = begin(view);
    if (pane.cache->given_up) return;
    if (shows_tree(state)) {
        words_tree(words, &pane.cache->tree, &state->tree);
        return;
    }
    if (state->mode == STACKS_SAMPLE)
        state->sample = words_number(words, "sample", state->sample, pane.profile->samples.count);
    words_cursor(words, state->mode == STACKS_FLAT ? &state->flat : &state->levels);
}

static void change_run(const struct view *view, const struct run *from) {
    (void)from;
    struct stacks_state *state = view->state;
    /* The diff is the same from either side. */
    const struct tree_place place = state->mode == STACKS_DIFF ? state->tree : (struct tree_place){0};
    open(view, NO_LINK);
    state->tree = place;
    state->generation = view->study->generation;
}

static bool explain(const struct view *view, struct sheet *sheet) {
    if (view->run->source != STACK_SOURCE_COUNT) return parts_explain_summary(view, sheet, "whole stacks");
    sheet_heading(sheet, "No stacks");
    if (parts_add_notice(view, sheet, "python-json-missing") ||
        parts_add_recipe(sheet, view->run->trace->capture.format->stacks))
        return true;
    static const char *const uses[] = {
        "Python, a thousand times a second:", "The Python line behind each CUDA call:",
        "Native code, on the threads that Python cannot see:", "The native stack behind each long wait:"};
    sheet_text(sheet, TONE_PLAIN, "This capture has no sampled call stacks. Nsight Systems records these:");
    for (enum stack_source source = STACKS_PYTHON; source < STACK_SOURCE_COUNT; source++) {
        const struct nsys_words command = profile_recording_command(view->run->trace, source);
        if (!*command.text) continue;
        sheet_text(sheet, TONE_QUIET, "%s", uses[source]);
        sheet_code(sheet, command.text);
    }
    return true;
}

/* From a profile of its own, which cannot be cancelled: part of a file would pass for the whole. */
static void write_stacks(const struct view *view, FILE *out) {
    struct stacks_state *state = view->state;
    struct error error = {0};
    if (state->mode == STACKS_DIFF &&
        report_write_folded_diff(out, study_comparison(view->study), state->fold_library, &error))
        return;
    struct profile profile;
    collect(&profile, view->run, &state->within, &(struct task){0});
    struct profile_view downwards = view_wanted(&(struct stacks_pane){view, state, view->cache, &profile});
    downwards.bottom_up = false;
    report_write_folded_profile(out, &profile, &downwards);
    profile_free(&profile);
}

const struct pane stacks_pane = {.name = "Stacks",
                                 .cache_size = sizeof(struct stacks_cache),
                                 .explain = explain,
                                 .draw = draw,
                                 .act = act,
                                 .offers = offers,
                                 .selected = selected,
                                 .selected_function = name_selected_function,
                                 .open = open,
                                 .list_place = list_place,
                                 .change_run = change_run,
                                 .write = write_stacks,
                                 .file_type = "folded",
                                 .forget = forget};
