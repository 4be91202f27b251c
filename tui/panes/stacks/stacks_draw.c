/* Paints the Stacks pane. */
#include "core/base/text.h"
#include "core/diagnose/words/names.h"
#include "tui/panes/parts.h"
#include "tui/panes/stacks/stacks.h"

/* The bar and the amount are of the first share: the total, or self where the list is sorted by that. */
enum { FIRST, BAR, SECOND, AMOUNT, FUNCTION, COLUMN_COUNT };

static struct figure amount_of(const struct stacks_pane *pane, int64_t weight) {
    return pane->cache->view.weight == WEIGHT_COUNT ? units_count((uint64_t)weight) : units_time(weight);
}

static void draw_weights(const struct stacks_pane *pane, struct canvas row, const struct table_layout *layout,
                         int64_t first, int64_t second) {
    const int64_t whole = pane->profile->totals[pane->cache->view.weight];
    table_draw_text(row, 0, layout, FIRST, PLAIN, units_share(ratio(first, whole)).text);
    table_draw_bar(row, 0, layout, BAR, STYLE(INK_BAR), ratio(first, whole));
    table_draw_text(row, 0, layout, SECOND, second ? PLAIN : QUIET, units_share(ratio(second, whole)).text);
    table_draw_text(row, 0, layout, AMOUNT, QUIET, amount_of(pane, first).text);
}

/* The place goes at the right edge, in the room that the name leaves. The user's own code is bold. */
static void draw_place(const struct stacks_pane *pane, struct canvas row, uint32_t key, int name_from,
                       int name_end) {
    const struct profile_label label = profile_label_of(pane->profile, &pane->cache->view, key);
    struct buffer place = {0};
    profile_add_place(&place, label.file, label.line);
    canvas_text_right(row, row.width - 1, 0, QUIET,
                      place_within(buffer_text(&place), row.width - name_end - 3));
    const bool is_match = *pane->view->filter && text_contains(label.name, pane->view->filter);
    if (!is_match && (label.function == NO_ID || !file_is_library(label.file)))
        canvas_restyle(row, name_from, 0, name_end - name_from,
                       BOLD(label.function == NO_ID ? INK_GOOD : INK_PLAIN));
    free(place.text);
}

static void draw_node(const struct outline *outline, struct canvas row, const struct tree_node *node,
                      int name_end) {
    const struct stacks_pane *pane = outline->context;
    draw_weights(pane, row, outline->layout, node->total, node->self);
    draw_place(pane, row, node->key, outline->layout->x[FUNCTION], name_end);
}

static void draw_flat(const struct stacks_pane *pane, struct canvas canvas,
                      const struct table_layout *layout) {
    struct cursor *cursor = &pane->state->flat;
    const struct profile_rows *rows = &pane->cache->rows;
    cursor_settle(cursor, rows->count, canvas.height);
    for (int y = 0; y < canvas.height && cursor->top + (size_t)y < rows->count; y++) {
        const struct profile_row *row = &rows->items[cursor->top + (size_t)y];
        const struct canvas line = canvas_part(canvas, 0, y, canvas.width, 1);
        const int x = layout->x[FUNCTION];
        draw_weights(pane, line, layout, pane->state->by_total ? row->total : row->self,
                     pane->state->by_total ? row->self : row->total);
        draw_place(pane, line, row->key, x,
                   canvas_fit(line, x, 0, layout->widths[FUNCTION], PLAIN,
                              profile_label_of(pane->profile, &pane->cache->view, row->key).name));
        cursor_mark(cursor, line, 0, cursor->top + (size_t)y, true);
    }
    if (!rows->count) canvas_text(canvas, 2, 0, QUIET, "No function matches the filter: c clears it.");
}

static void draw_table(const struct stacks_pane *pane, struct canvas canvas) {
    static const char *const amounts[] = {
        [WEIGHT_COUNT] = "Samples", [WEIGHT_CALL_TIME] = "In calls", [WEIGHT_GPU_TIME] = "On GPU"};
    const enum stacks_mode mode = pane->state->mode;
    const bool self_first = mode == STACKS_FLAT && !pane->state->by_total;
    const struct column columns[] = {
        {mode == STACKS_BOTTOM_UP ? "Share"
         : self_first             ? "Self"
                                  : "Total",
         COLUMN_NUMBER, 0},
        {"", COLUMN_BAR, 1},
        {self_first ? "Total" : "Self", COLUMN_NUMBER, 0},
        {amounts[pane->cache->view.weight], COLUMN_NUMBER, 2},
        {mode == STACKS_BOTTOM_UP ? "Function, and under it its callers" : "Function", COLUMN_NAME, 0}};
    const int wanted[COLUMN_COUNT] = {6, 1, mode == STACKS_BOTTOM_UP ? 0 : 6,
                                      canvas.width >= 90 || pane->cache->view.weight != WEIGHT_COUNT ? 8 : 0,
                                      canvas.width >= 90 ? canvas.width * 11 / 20 : canvas.width};
    struct table_layout layout = table_lay_out(columns, wanted, COLUMN_COUNT, NO_COLUMN, canvas.width);
    table_draw_head(canvas_take_top(&canvas, 1), 0, &layout, mode == STACKS_FLAT ? FIRST : NO_COLUMN, false);
    if (mode == STACKS_FLAT)
        draw_flat(pane, canvas, &layout);
    else
        tree_view_draw_outline(&pane->cache->tree, &pane->state->tree, canvas,
                               &(struct outline){&layout, FUNCTION, draw_node, pane, pane->view->filter});
    table_layout_free(&layout);
}

static void draw_flame(const struct stacks_pane *pane, struct canvas canvas) {
    const struct canvas about = canvas_take_bottom(&canvas, 2);
    tree_view_draw_flame(&pane->cache->tree, &pane->state->tree, canvas, pane->view->filter, pane);
    const struct tree_node *node = tree_view_selected(&pane->cache->tree, &pane->state->tree);
    if (!node) return;
    const struct profile_label label = profile_label_of(pane->profile, &pane->cache->view, node->key);
    const int64_t whole = pane->profile->totals[pane->cache->view.weight];
    struct buffer place = {0};
    profile_add_place(&place, label.file, label.line);
    canvas_title(about, 0, label.name, buffer_text(&place));
    canvas_printf(about, 2, 1, PLAIN, "total %s (%s), self %s", units_share(ratio(node->total, whole)).text,
                  amount_of(pane, node->total).text, units_share(ratio(node->self, whole)).text);
    free(place.text);
}

static void draw_sample(const struct stacks_pane *pane, struct canvas canvas) {
    const struct run *run = pane->view->run;
    const size_t index = pane->state->sample;
    const struct sample_ref *ref = &pane->profile->samples.items[index];
    const struct sample *sample = profile_sample(pane->profile, index);
    const struct profile_call call = profile_call_of(pane->profile, index);
    const struct track *track = &run->trace->tracks.items[ref->track];
    const bool is_wait = pane->profile->source == STACKS_WAITS;
    const struct range_ref around = trace_innermost_at(run->trace, ref->track, ref->time_ns, run_hidden(run));
    const size_t frame = frames_at(run_frames(run), ref->time_ns);
    const struct canvas head = canvas_take_top(&canvas, 2);
    int x = canvas_printf(head, 2, 0, BOLD(INK_PLAIN), "%s %s at %s", is_wait ? "Call" : "Sample",
                          units_count(index + 1).text, units_moment(ref->time_ns, NS_PER_MS / 10).text);
    x = canvas_printf(head, x, 0, PLAIN, ", %s", track->name);
    if (!is_wait)
        x = canvas_printf(head, x, 0, PLAIN, ", %s",
                          sample_state_name(profile_state_of(
                              run, ref->track, &track->samples[pane->profile->source], ref->index)));
    if (frame < run_frames(run)->count)
        canvas_printf(head, x, 0, PLAIN, in_words(run, ", frame %zu"), frames_number(run_frames(run), frame));
    x = 2;
    if (is_wait)
        x = canvas_printf(head, x, 1, QUIET, "%s   ", units_time(call.call_ns).text);
    else if (call.name != NO_ID)
        x = canvas_printf(head, x, 1, QUIET, "call %s, GPU %s   ", units_time(call.call_ns).text,
                          units_time(call.gpu_ns).text);
    if (stacks_is_leaf_only(&run->trace->stacks, pane->profile->source, sample->stack))
        x = canvas_text(head, x, 1, QUIET, "callers not recorded   ");
    if (around.lane != NO_ID)
        canvas_printf(
            head, x, 1, QUIET, "inside %s",
            short_name(trace_label(run->trace, trace_lane(run->trace, around.lane), around.index)).text);
    stack_panel_draw(
        &pane->cache->panel, canvas,
        &(struct stack_shown){pane->profile, sample->stack, call.name, &pane->state->levels, true, NO_ID});
}

static void draw_side(const struct stacks_pane *pane, struct canvas canvas) {
    const uint32_t key = stacks_selected_key(pane);
    const struct profile_leaf *leaf = key == NO_ID ? NULL : stacks_heaviest_leaf(pane, key);
    if (!leaf) return;
    const enum weight weight = pane->cache->view.weight;
    const bool has_callers =
        !stacks_is_leaf_only(&pane->profile->trace->stacks, pane->profile->source, leaf->stack);
    canvas_title(
        canvas_take_top(&canvas, 1), 0, has_callers ? "Its heaviest stack" : "Sampled without its callers",
        units_share(ratio(has_callers ? leaf->weights[weight] : leaf->seen, pane->profile->totals[weight]))
            .text);
    struct cursor cursor = {0};
    stack_panel_draw(
        &pane->cache->panel, canvas,
        &(struct stack_shown){pane->profile, leaf->stack, leaf->call_name, &cursor, false,
                              profile_label_of(pane->profile, &pane->cache->view, key).function});
}

static void draw_title(const struct stacks_pane *pane, struct canvas line) {
    const struct stacks_state *state = pane->state;
    const struct stacks_within *within = &state->within;
    const struct trace *trace = pane->profile->trace;
    struct buffer title = {0};
    if (pane->profile->source == STACKS_WAITS)
        buffer_printf(&title, "Waits: %s in ", units_time(pane->profile->totals[WEIGHT_CALL_TIME]).text);
    buffer_add(&title, profile_size_text(pane->profile).text);
    if (within->kind == LINK_FRAME)
        buffer_printf(&title, in_words(pane->view->run, " in frame %zu"),
                      frames_number(run_frames(pane->view->run), within->index));
    if (within->kind == LINK_ZONE)
        buffer_printf(&title, " in %s", short_name(trace_zone_name(trace, within->id)).text);
    if (within->kind == LINK_RANGE && !within->is_chain)
        buffer_printf(&title, " in one %s",
                      short_name(trace_label(trace, trace_lane(trace, within->id), within->index)).text);
    if ((within->kind == LINK_TIME || within->kind == LINK_STACKS) && span_length(within->span))
        buffer_printf(&title, " in %s at %s", units_time(span_length(within->span)).text,
                      units_moment(within->span.start_ns, NS_PER_MS).text);
    if (within->kind == LINK_STACKS && stacks_thread_of(trace, within) != NO_ID)
        buffer_printf(&title, " on %s", trace->tracks.items[within->id].name);
    if (state->focus_plus_one)
        buffer_printf(&title, ", focus %s", stacks_function_name(&trace->stacks, state->focus_plus_one - 1));
    if (within->kind != LINK_NONE && !within->is_chain) buffer_add(&title, " (c: all)");
    if (state->fold_library) buffer_add(&title, ", libraries folded");
    if (pane->profile->leaf_only)
        buffer_printf(&title, ", %s with callers",
                      units_count(pane->profile->samples.count - pane->profile->leaf_only).text);
    if (pane->profile->idle_hidden && profile_is_traced(pane->profile))
        buffer_add(&title, ", idle hidden");
    else if (pane->profile->idle_hidden)
        buffer_printf(&title,
                      pane->profile->source == STACKS_WAITS ? ", %s on other threads: x" : ", %s idle hidden",
                      units_count(pane->profile->idle_hidden).text);
    parts_draw_title(line, title.text, STACKS_MODE_NAMES, stacks_mode_count(pane->view), state->mode);
    free(title.text);
}

void stacks_draw(const struct stacks_pane *pane, struct canvas canvas) {
    enum { WIDE = 130 };
    const enum stacks_mode mode = pane->state->mode;
    draw_title(pane, canvas_take_top(&canvas, 1));
    if (mode == STACKS_SAMPLE ? !pane->profile->samples.count : !pane->profile->leaves.count) {
        canvas_text(canvas, 2, 1, QUIET,
                    pane->state->within.kind != LINK_NONE
                        ? "No sample falls inside it. Esc goes back; c shows all; r changes the source."
                        : "No sample falls in this scope. p changes the phase; x shows idle threads.");
    } else if (mode == STACKS_SAMPLE) {
        draw_sample(pane, canvas);
    } else if (mode == STACKS_FLAME) {
        draw_flame(pane, canvas);
    } else {
        const struct canvas side =
            canvas_take_right(&canvas, canvas.width >= WIDE ? canvas.width * 2 / 5 : 0);
        draw_table(pane, canvas);
        if (side.width) draw_side(pane, side);
    }
}
