/* The heat map: a line for each rank and a column for each step, darker where the others waited longer for
 * it. With more ranks than lines, the latest come first, and one line shows them all. */
#include <math.h>

#include "core/base/text.h"
#include "core/diagnose/causes/stragglers.h"
#include "core/diagnose/words/rank_words.h"
#include "core/report/sheets/sheets.h"
#include "tui/panes/ranks/ranks.h"

enum {
    RANKS_BY_NUMBER = 12,
    WIDEST_STEP = 4,
    HOST_CELLS = 10,
    FIGURE_CELLS = 9,
    SHARE_CELLS = 6,
    WIDE_SCREEN = 100
};
/* The darkest shade is the worst lateness, but at least this part of a step. */
static const double DARKEST_SHARE = 0.2;

/* Where things are across the screen. The figures end before these columns; 0 for none. */
struct map_layout {
    int rank_end, host_x, step_end, waits_end, last_end, cost_end, map_x, columns;
    double tallest_ns;
};

static const size_t *order_of(const struct view *view) {
    const struct job *job = view_ranks(view);
    struct ranks_state *state = view->state;
    struct ranks_cache *cache = view->cache;
    if (!state->is_placed) state->latest_first = job->peers.count > RANKS_BY_NUMBER;
    if (!cache->order || cache->latest_first != state->latest_first) {
        free(cache->order);
        cache->order = sheet_order_peers(job, state->latest_first);
        cache->latest_first = state->latest_first;
    }
    return cache->order;
}

static void go_to_peer(const struct view *view, size_t peer) {
    struct ranks_state *state = view->state;
    const size_t *order = order_of(view);
    for (state->cursor.row = 0; order[state->cursor.row] != peer;) state->cursor.row++;
}

/* The findings that stand above the map. */
static bool is_shown(const struct findings *findings, size_t index) {
    return !index || findings->items[index].about == ABOUT_RANKS;
}

/* The rank that the first of them names, or else the worst. */
static struct link first_place(const struct view *view) {
    const struct findings *findings = ranks_findings(view);
    const struct job *job = view_ranks(view);
    for (size_t i = 0; i < findings->count; i++)
        if (is_shown(findings, i) && findings->items[i].link.kind == LINK_RANK)
            return findings->items[i].link;
    return job->stragglers.count
               ? (struct link){.kind = LINK_RANK, .id = (uint32_t)job->lead, .index = SIZE_MAX}
               : NO_LINK;
}

/* In the step that the link names, or else in the rank's worst. */
static void place_cursor(const struct view *view, struct link link) {
    const struct job *job = view_ranks(view);
    struct ranks_state *state = view->state;
    if (link.kind != LINK_RANK || link.id >= job->peers.count) return;
    const float *late_ns = job->peers.items[link.id].late_ns;
    go_to_peer(view, link.id);
    for (size_t step = 0; late_ns && step < job->step_count; step++)
        if (late_ns[step] > late_ns[state->step]) state->step = step;
    if (link.index < job->step_count) state->step = link.index;
}

/* Returns the peer under the cursor. */
static size_t settle(const struct view *view) {
    const struct job *job = view_ranks(view);
    struct ranks_state *state = view->state;
    if (!state->is_placed) place_cursor(view, first_place(view));
    const size_t *order = order_of(view);
    state->is_placed = true;
    state->step = MIN(state->step, MAX(job->step_count, 1) - 1);
    state->cursor.row = MIN(state->cursor.row, job->peers.count - 1);
    return order[state->cursor.row];
}

static struct map_layout lay_out(const struct job *job, int width) {
    struct map_layout layout = {.rank_end =
                                    3 + MAX(4, text_cells(units_count(ARRAY_LAST(job->peers).number).text))};
    int x = layout.rank_end;
    if (job->host_count > 1) x = (layout.host_x = x + 2) + HOST_CELLS;
    if (width >= WIDE_SCREEN || !job_is_judged(job)) x = layout.step_end = x + FIGURE_CELLS + 1;
    if (job->matching != NOTHING_TO_MATCH) x = layout.waits_end = x + FIGURE_CELLS + 1;
    if (job_is_judged(job)) x = layout.last_end = x + SHARE_CELLS;
    if (job->place.cost && (width >= WIDE_SCREEN || !layout.host_x))
        x = layout.cost_end = x + FIGURE_CELLS + 2;
    layout.map_x = x + 2;
    layout.columns = job_is_judged(job)
                         ? (int)MIN((size_t)MAX(width - layout.map_x - 1, 0), WIDEST_STEP * job->step_count)
                         : 0;
    if ((size_t)layout.columns > job->step_count) layout.columns -= layout.columns % (int)job->step_count;
    layout.tallest_ns = DARKEST_SHARE * (double)job->step_ns;
    for (size_t step = 0; job->lost_ns && step < job->step_count; step++)
        layout.tallest_ns = MAX(layout.tallest_ns, (double)job->lost_ns[step]);
    return layout;
}

/* The items that one of so many columns stands for: at least one. */
static void items_in(size_t count, int column, int columns, size_t *from, size_t *to) {
    *from = count * (size_t)column / (size_t)columns;
    *to = MAX(count * (size_t)(column + 1) / (size_t)columns, *from + 1);
}

/* A column of several steps shows the worst of them. */
static size_t worst_in(const struct job *job, const float *late_ns, int column, int columns) {
    size_t from = 0, to = 0;
    items_in(job->step_count, column, columns, &from, &to);
    size_t worst = from;
    for (size_t step = from; step < to; step++)
        if (late_ns[step] > late_ns[worst]) worst = step;
    return worst;
}

static int column_of(const struct job *job, size_t step, int columns) {
    return job->step_count < (size_t)columns ? (int)(step * (size_t)columns / job->step_count)
                                             : (int)(((step + 1) * (size_t)columns - 1) / job->step_count);
}

static void draw_lateness(struct canvas line, int x, double share, bool is_late) {
    static const wchar_t heights[] = L"▂▄▆█";
    const int levels = COUNT_OF(heights) - 1, level = CLAMP((int)(share * levels), 0, levels - 1);
    canvas_put(line, x, 0, !is_late ? QUIET : STYLE(INK_BAD), is_late ? (uint32_t)heights[level] : L'·');
}

static void draw_steps(struct canvas line, const struct job *job, const struct map_layout *layout,
                       const float *late_ns) {
    for (int column = 0; column < layout->columns; column++) {
        const float worst_ns = late_ns[worst_in(job, late_ns, column, layout->columns)];
        draw_lateness(line, layout->map_x + column, sqrt((double)worst_ns / layout->tallest_ns),
                      worst_ns > (float)job->late_above_ns);
    }
}

static void draw_head(struct canvas line, const struct view *view, const struct map_layout *layout) {
    const struct job *job = view_ranks(view);
    const struct style style = BOLD(INK_QUIET);
    canvas_text_right(line, layout->rank_end, 0, style, "Rank");
    if (layout->host_x) canvas_text(line, layout->host_x, 0, style, "Host");
    if (layout->step_end)
        canvas_text_right(line, layout->step_end, 0, style,
                          job_has_steps(job) ? in_words(view->run, "Frame") : "Time");
    if (layout->waits_end) canvas_text_right(line, layout->waits_end, 0, style, "Waits");
    if (layout->last_end) canvas_text_right(line, layout->last_end, 0, style, "Last");
    if (layout->cost_end)
        canvas_text_right(line, layout->cost_end, 0, style,
                          name_within(job->place.cost->name, FIGURE_CELLS + 1).text);
    if (!layout->columns) return;
    const size_t step = ((const struct ranks_state *)view->state)->step;
    const int end = layout->map_x + layout->columns,
              x = layout->map_x + column_of(job, step, layout->columns);
    const struct figure first = units_count(job_step_number(job, 0)),
                        last = units_count(job_step_number(job, job->step_count - 1));
    char *title = string_printf(in_words(view->run, "frame %s"), first.text);
    if (!job_has_steps(job) || job->step_count == 1) {
        canvas_text(line, layout->map_x, 0, style, "Late");
    } else {
        if (x > layout->map_x + text_cells(title)) canvas_text(line, layout->map_x, 0, QUIET, title);
        if (x < end - text_cells(last.text) - 1) canvas_text_right(line, end, 0, QUIET, last.text);
        canvas_put(line, x, 0, BOLD(INK_ACCENT), L'▼');
    }
    free(title);
}

static bool is_marked(const struct ranks_state *state, size_t peer) {
    for (size_t i = 0; i < state->marked_count; i++)
        if (state->marked[i] == peer) return true;
    return false;
}

static void draw_peer(struct canvas line, const struct view *view, const struct map_layout *layout,
                      size_t index) {
    const struct job *job = view_ranks(view);
    const struct peer *peer = &job->peers.items[index];
    const struct style style = theme_for_tone(sheet_tone_of_peer(job, index));
    const int64_t steps = (int64_t)peer->rank->steps.count;
    const struct step_cost *cost =
        layout->cost_end ? rank_find_cost(peer->rank, job->place.cost->kind, job->place.cost->name) : NULL;
    if (is_marked(view->state, index)) canvas_put(line, 1, 0, BOLD(INK_ACCENT), L'◆');
    canvas_text_right(line, layout->rank_end, 0, style, units_count(peer->number).text);
    if (layout->host_x && peer->host) canvas_fit(line, layout->host_x, 0, HOST_CELLS, QUIET, peer->host);
    if (layout->step_end)
        canvas_text_right(line, layout->step_end, 0, PLAIN,
                          units_time(mean_of(peer->total.length_ns, steps)).text);
    if (layout->waits_end)
        canvas_text_right(line, layout->waits_end, 0, PLAIN,
                          units_time(mean_of(peer->total.waited_ns, steps)).text);
    if (cost) canvas_text_right(line, layout->cost_end, 0, style, units_time(cost->mean_ns).text);
    if (!job_is_judged(job))
        canvas_fit(line, layout->map_x, 0, line.width - layout->map_x - 1, QUIET, text_base_name(peer->file));
    if (peer->is_apart) canvas_text(line, layout->map_x, 0, QUIET, "matches no other rank");
    if (!peer->late_ns) return;
    canvas_text_right(line, layout->last_end, 0, style,
                      units_share(ratio((int64_t)peer->last_steps, (int64_t)job->step_count)).text);
    draw_steps(line, job, layout, peer->late_ns);
}

/* Two lines that stand for all the ranks: by step, and by rank. */
static void draw_all(struct canvas lines, const struct view *view, const struct map_layout *layout) {
    const struct job *job = view_ranks(view);
    const int columns = (int)MIN((size_t)(lines.width - layout->map_x - 1), job->peers.count);
    int64_t most_ns = 1;
    canvas_text(lines, 3, 0, QUIET, in_words(view->run, "any rank, by frame"));
    draw_steps(canvas_take_top(&lines, 1), job, layout, job->lost_ns);
    canvas_printf(lines, 3, 0, QUIET, "ranks %u to %u", job->peers.items[0].number,
                  ARRAY_LAST(job->peers).number);
    for (size_t i = 0; i < job->peers.count; i++) most_ns = MAX(most_ns, job->peers.items[i].late_total_ns);
    for (int column = 0; column < columns; column++) {
        size_t from = 0, to = 0;
        int64_t late_ns = 0;
        for (items_in(job->peers.count, column, columns, &from, &to); from < to; from++)
            late_ns = MAX(late_ns, job->peers.items[from].late_total_ns);
        draw_lateness(lines, layout->map_x + column, ratio(late_ns, most_ns), late_ns > 0);
    }
}

static void draw_legend(struct canvas line, const struct view *view) {
    if (!job_is_judged(view_ranks(view))) return;
    int x = canvas_text(line, 2, 0, QUIET, "Waits: time in communication   Last: how often it came last   ");
    for (int level = 0; level < 4; level++) draw_lateness(line, x++, level / 4.0, true);
    canvas_text(line, x, 0, QUIET, " how late");
}

static void draw_detail(struct canvas line, const struct view *view, size_t index) {
    const struct job *job = view_ranks(view);
    const struct peer *peer = &job->peers.items[index];
    const size_t step = ((const struct ranks_state *)view->state)->step;
    struct buffer text = {0};
    buffer_printf(&text, "Rank %u", peer->number);
    if (peer->late_ns && job_has_steps(job))
        buffer_printf(&text, in_words(view->run, ", frame %zu"), job_step_number(job, step));
    if (peer_is_late(job, peer, step)) {
        const struct lag_place place = job_find_place(job, &(struct peer_step){index, step}, 1);
        buffer_printf(&text, ": %s late%s", units_time(llroundf(peer->late_ns[step])).text,
                      place.cost ? "; " : "");
        if (place.cost) lag_add_clause(&text, &place);
    } else if (peer->late_ns) {
        const struct step own = peer->rank->steps.items[peer_step(job, peer, step)];
        buffer_printf(&text, ": not late; it waited for %s of %s", units_time(own.waited_ns).text,
                      units_time(own.length_ns).text);
    } else {
        buffer_printf(&text, ": %s", peer->file);
    }
    canvas_fit(line, 2, 0, line.width - 3, PLAIN, text.text);
    free(text.text);
}

/* The first finding, and what should make the reader doubt it. Returns the lines that they took. */
static int draw_findings(struct canvas canvas, const struct view *view) {
    struct sheet_view *head = &((struct ranks_cache *)view->cache)->head;
    const struct findings *findings = ranks_findings(view), *notices = ranks_notices(view);
    for (size_t i = 0; !head->filled && i < findings->count; i++)
        if (is_shown(findings, i))
            sheet_add_finding(&head->sheet, view->run, findings, i, i ? HEADLINE_ONLY : WITH_ADVICE);
    for (size_t i = 0; !head->filled && i < notices->count; i++)
        if (notices->items[i].about != ABOUT_CAPTURE)
            sheet_add_finding(&head->sheet, view->run, notices, i, HEADLINE_ONLY);
    for (size_t i = 0; !head->filled && i < head->sheet.entries.count; i++)
        head->sheet.entries.items[i].link = NO_LINK;
    head->filled = true;
    sheet_view_draw(head, &(struct sheet_place){0}, canvas, NULL);
    return MIN((int)head->line_count, canvas.height);
}

void ranks_map_draw(const struct view *view, struct canvas canvas) {
    enum { FIXED_LINES = 5 };
    const struct job *job = view_ranks(view);
    struct ranks_state *state = view->state;
    const size_t current = settle(view), *order = order_of(view), count = job->peers.count;
    const struct map_layout layout = lay_out(job, canvas.width);
    const int room =
        MAX(canvas.height / 3, canvas.height - FIXED_LINES - (int)MIN(count, (size_t)canvas.height));
    canvas_take_top(&canvas, draw_findings(canvas_part(canvas, 0, 0, canvas.width, room), view) + 1);
    draw_head(canvas_take_top(&canvas, 1), view, &layout);
    const bool overflows = count + 1 > (size_t)canvas.height;
    if (overflows && job_is_judged(job)) draw_all(canvas_take_top(&canvas, 2), view, &layout);
    const int rows = (int)MIN(count, (size_t)MAX(canvas.height - 1, 1));
    cursor_settle(&state->cursor, count, rows);
    for (int y = 0; y < rows; y++) {
        const size_t row = state->cursor.top + (size_t)y;
        draw_peer(canvas_part(canvas, 0, y, canvas.width, 1), view, &layout, order[row]);
        cursor_mark(&state->cursor, canvas_part(canvas, 0, 0, layout.map_x - 1, rows), y, row, true);
    }
    draw_detail(canvas_part(canvas, 0, MIN(rows + 1, canvas.height - 1), canvas.width, 1), view, current);
    if (rows + 3 < canvas.height) draw_legend(canvas_take_bottom(&canvas, 1), view);
    ((struct ranks_cache *)view->cache)->columns = layout.columns;
}

/* By a column, where one holds several steps. */
static void move_step(const struct view *view, bool forwards) {
    const struct job *job = view_ranks(view);
    struct ranks_state *state = view->state;
    const float *late_ns = job->peers.items[settle(view)].late_ns;
    const int columns = (int)MIN((size_t)((const struct ranks_cache *)view->cache)->columns, job->step_count);
    if (!columns) return;
    const int column = column_of(job, state->step, columns) + (forwards ? 1 : -1);
    if (column >= 0 && column < columns)
        state->step = worst_in(job, late_ns ? late_ns : job->lost_ns, column, columns);
}

static void go_to_late(const struct view *view, bool forwards) {
    const struct job *job = view_ranks(view);
    struct ranks_state *state = view->state;
    if (!job->lost_steps) {
        view_say(view, "No rank was late.");
        return;
    }
    do state->step = (state->step + (forwards ? 1 : job->step_count - 1)) % job->step_count;
    while (job->lost_ns[state->step] <= (float)job->late_above_ns);
    for (size_t i = 0; i < job->peers.count; i++)
        if (job->peers.items[i].late_ns &&
            job->peers.items[i].late_ns[state->step] >= job->lost_ns[state->step])
            go_to_peer(view, i);
}

static void toggle_mark(const struct view *view, size_t peer) {
    struct ranks_state *state = view->state;
    size_t kept = 0;
    for (size_t i = 0; i < state->marked_count; i++)
        if (state->marked[i] != peer && state->marked[i] < view_ranks(view)->peers.count)
            state->marked[kept++] = state->marked[i];
    if (kept == MOST_MARKED)
        view_say(view, "At most %d ranks can be marked.", MOST_MARKED);
    else if (kept == state->marked_count)
        state->marked[kept++] = peer;
    state->marked_count = kept;
}

static void open_timeline(const struct view *view, size_t current) {
    const struct job *job = view_ranks(view);
    const struct ranks_state *state = view->state;
    size_t peers[MOST_MARKED + 1] = {current}, count = 1;
    for (size_t i = 0; i < state->marked_count; i++)
        if (state->marked[i] != current && state->marked[i] < job->peers.count)
            peers[count++] = state->marked[i];
    if (count == 1 && job->lead != job->usual) peers[count++] = current == job->lead ? job->usual : job->lead;
    view_follow_ranks(view, peers, count, state->step);
}

bool ranks_map_act(const struct view *view, enum action action) {
    struct ranks_state *state = view->state;
    const size_t current = settle(view);
    switch (action) {
    case ACT_LEFT:
    case ACT_RIGHT: move_step(view, action == ACT_RIGHT); return true;
    case ACT_NEXT_MATCH:
    case ACT_PREVIOUS_MATCH: go_to_late(view, action == ACT_NEXT_MATCH); return true;
    case ACT_SELECT: toggle_mark(view, current); return true;
    case ACT_TIMELINE: open_timeline(view, current); return true;
    case ACT_CLEAR: state->marked_count = 0; return true;
    case ACT_SORT:
        state->latest_first = !state->latest_first;
        go_to_peer(view, current);
        return true;
    default: return cursor_move(&state->cursor, action, view_ranks(view)->peers.count);
    }
}

struct link ranks_map_selected(const struct view *view) {
    const struct job *job = view_ranks(view);
    const size_t peer = settle(view);
    return (struct link){.kind = LINK_RANK,
                         .id = (uint32_t)peer,
                         .index = job_is_judged(job) && job_has_steps(job)
                                      ? ((const struct ranks_state *)view->state)->step
                                      : SIZE_MAX};
}

void ranks_map_list_place(const struct view *view, struct place_words *words) {
    const struct job *job = view_ranks(view);
    struct ranks_state *state = view->state;
    /* Like --frames, the word counts from 1, whatever the program calls its steps. */
    const size_t current = settle(view), first = peer_frame(job, &job->peers.items[job->reference], 0) + 1;
    const bool usual_order = job->peers.count > RANKS_BY_NUMBER;
    state->latest_first = words_switch(words, usual_order ? "by-number" : "latest-first",
                                       state->latest_first != usual_order) != usual_order;
    go_to_peer(view, words_peer(words, "on", job, current));
    state->step =
        MAX(words_index(words, "step", first + state->step, first + job->step_count), first) - first;
    state->cursor.top = words_number(words, "top", state->cursor.top, job->peers.count);
}
