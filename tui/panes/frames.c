/* Pane 2: frame times in order and as a distribution, a list of frames, and why the selected one was slow. */
#include "core/analysis/gpu/gpu_activity.h"
#include "core/base/text.h"
#include "core/diagnose/causes/frame_causes.h"
#include "core/report/tables/tables.h"
#include "tui/panes/distribution.h"
#include "tui/panes/frame_breakdown.h"
#include "tui/panes/parts.h"
#include "tui/widgets/typed_table.h"

enum focus { FOCUS_LIST, FOCUS_BINS, FOCUS_CAUSES };
enum sort { BY_TIME, BY_NUMBER, BY_GPU };

enum { FEWEST_SHOWN = 8, FEWEST_LINES_FOR_BREAKDOWN = 8 };

/* What decides the list's rows. */
struct list_order {
    enum sort sort;
    bool reversed;
    struct span lengths; /* of the chosen bin; empty for all */
    enum step_kind kind; /* of that bin */
};

struct state {
    enum focus focus;
    struct list_order listing;
    struct cursor list, bins, causes;
    size_t listed_row;   /* where the list's cursor was left; a click moves it from there */
    size_t first, shown; /* the chart's frames; 0 shown for all */
    bool logarithmic, by_state;
    size_t anchor_plus_one; /* where a selection began */
};
PANE_STATE_FITS(struct state);

struct cache {
    bool listed;
    struct list_order listing;
    ARRAY(uint32_t) rows;
    size_t caused_plus_one, usual_plus_one;
    struct frame_causes causes;
    size_t bin_count;
    struct link bin;
    struct canvas chart;
    int chart_columns;
};

static int64_t gpu_busy_ns(const struct run *run, size_t frame) {
    return gpu_activity_busy_ns(run_activity(run), run_frames(run)->pid, frames_span(run_frames(run), frame));
}

static bool is_listed(const struct run *run, const struct list_order *listing, size_t frame) {
    const int64_t length_ns = frames_length_ns(run_frames(run), frame);
    if (frame < run_frame_stats(run)->first || frame >= run_frame_stats(run)->end) return false;
    if (listing->lengths.end_ns == LOADING_LENGTHS.end_ns) return frames_is_loading(run_frames(run), frame);
    if (span_length(listing->lengths))
        return (listing->kind == STEP_ANY || listing->kind == frames_kind(run_frames(run), frame)) &&
               length_ns >= listing->lengths.start_ns && length_ns < listing->lengths.end_ns &&
               frames_is_loading(run_frames(run), frame) == (run->phase == PHASE_LOADING);
    return run->phase == PHASE_ALL ||
           run->phase == (frames_is_loading(run_frames(run), frame) ? PHASE_LOADING : PHASE_RUNTIME);
}

static void list_frames(const struct run *run, const struct list_order *listing, struct cache *cache) {
    const struct frames *frames = run_frames(run);
    struct keyed *by_gpu = listing->sort == BY_GPU ? memory_alloc(frames->count, sizeof *by_gpu) : NULL;
    for (size_t i = 0; by_gpu && i < frames->count; i++)
        by_gpu[i] = (struct keyed){(uint64_t)gpu_busy_ns(run, i), i};
    if (by_gpu) sort_keyed(by_gpu, frames->count);
    struct keyed *rising = by_gpu || listing->sort == BY_NUMBER ? by_gpu : frames_by_length(frames);
    cache->rows.count = 0;
    for (size_t i = 0; i < frames->count; i++) {
        const size_t at = (listing->sort == BY_NUMBER) == listing->reversed ? frames->count - 1 - i : i;
        const size_t frame = rising ? rising[at].value : at;
        if (is_listed(run, listing, frame)) ARRAY_PUSH(cache->rows, (uint32_t)frame);
    }
    free(rising);
    cache->listed = true;
    cache->listing = *listing;
}

/* Brings the list, the current frame and its causes into agreement. */
static void settle(const struct view *view) {
    struct state *state = view->state;
    struct cache *cache = view->cache;
    const struct run *run = view->run;
    const struct list_order *a = &state->listing, *b = &cache->listing;
    if (!cache->listed || a->sort != b->sort || a->reversed != b->reversed || a->kind != b->kind ||
        a->lengths.start_ns != b->lengths.start_ns || a->lengths.end_ns != b->lengths.end_ns)
        list_frames(run, a, cache);
    if (state->list.row != state->listed_row && state->list.row < cache->rows.count)
        *view->frame = cache->rows.items[state->list.row];
    if (*view->frame >= run_frames(run)->count)
        *view->frame = cache->rows.count ? cache->rows.items[0]
                                         : MIN(run_frame_stats(run)->first, run_frames(run)->count - 1);
    if (state->list.row >= cache->rows.count || cache->rows.items[state->list.row] != *view->frame)
        for (size_t row = 0; row < cache->rows.count; row++)
            if (cache->rows.items[row] == *view->frame) state->list.row = row;
    state->listed_row = state->list.row = MIN(state->list.row, cache->rows.count - (cache->rows.count > 0));
    if (cache->caused_plus_one != *view->frame + 1) causes_of_frame(run, *view->frame, &cache->causes);
    cache->caused_plus_one = *view->frame + 1;
    const enum step_kind kind = frames_kind(run_frames(run), *view->frame);
    if (!cache->usual_plus_one || frames_kind(run_frames(run), cache->usual_plus_one - 1) != kind)
        cache->usual_plus_one = frames_typical_of(run_frames(run), kind) + 1;
    if (state->anchor_plus_one > run_frames(run)->count) state->anchor_plus_one = 0;
}

/* The chart follows the current frame. */
static struct frame_chart chart_of(const struct view *view) {
    struct state *state = view->state;
    const size_t frame = *view->frame, first = MIN(run_frame_stats(view->run)->first, frame),
                 end = MAX(run_frame_stats(view->run)->end, frame + 1);
    const size_t shown = state->shown ? MIN(state->shown, end - first) : end - first;
    state->first = CLAMP(state->first, MAX(frame + 1, first + shown) - shown, MIN(frame, end - shown));
    struct frame_chart chart = {.first = state->first,
                                .end = state->first + shown,
                                .cursor = frame,
                                .logarithmic = state->logarithmic,
                                .by_state = state->by_state && frame_breakdown_is_known(view->run)};
    if (state->anchor_plus_one) {
        chart.selected_first = MIN(frame, state->anchor_plus_one - 1);
        chart.selected_end = MAX(frame + 1, state->anchor_plus_one);
    }
    return chart;
}

static void draw_chart(const struct view *view, struct canvas canvas) {
    struct cache *cache = view->cache;
    const struct frame_chart chart = chart_of(view);
    char *note =
        chart.selected_end
            ? string_printf("%zu-%zu selected: Enter",
                            frames_number(run_frames(view->run), chart.selected_first),
                            frames_number(run_frames(view->run), chart.selected_end - 1))
            : string_printf(run_frames_are_estimated(view->run) ? "%zu-%zu, estimated: only the mean holds"
                                                                : in_words(view->run, "frames %zu-%zu"),
                            frames_number(run_frames(view->run), chart.first),
                            frames_number(run_frames(view->run), chart.end - 1));
    canvas_title(canvas_take_top(&canvas, 1), 0,
                 chart.logarithmic ? in_words(view->run, "Frame time (log)")
                                   : in_words(view->run, "Frame time"),
                 note);
    free(note);
    cache->chart = canvas;
    cache->chart_columns = parts_draw_frame_chart(canvas, view->run, &chart);
}

static void draw_bins(const struct view *view, struct canvas canvas) {
    struct state *state = view->state;
    struct cache *cache = view->cache;
    canvas_title(canvas_take_top(&canvas, 1), 0, "Distribution",
                 state->focus == FOCUS_BINS ? "a: list" : "a: bins");
    if (cache->bin_count) cursor_settle(&state->bins, cache->bin_count, canvas.height);
    cache->bin = NO_LINK;
    cache->bin_count =
        distribution_draw_rows(canvas, view->run, state->logarithmic,
                               state->focus == FOCUS_BINS ? state->bins.row : SIZE_MAX, &cache->bin);
}

static void draw_list_title(const struct view *view, struct canvas line) {
    const struct span lengths = ((const struct state *)view->state)->listing.lengths;
    struct buffer title = {0};
    buffer_add(
        &title,
        units_counted(((const struct cache *)view->cache)->rows.count, in_words(view->run, "frame")).text);
    if (lengths.end_ns == LOADING_LENGTHS.end_ns)
        buffer_add(&title, in_words(view->run, " of loading"));
    else if (span_length(lengths))
        buffer_printf(&title, ", %s to %s", units_time(lengths.start_ns).text,
                      units_time(lengths.end_ns).text);
    canvas_title(line, 0, title.text, NULL);
    free(title.text);
}

static void draw_list(const struct view *view, struct canvas canvas) {
    static const char *const keys[] = {[BY_TIME] = "", [BY_NUMBER] = "frame", [BY_GPU] = "gpu_busy"};
    struct state *state = view->state;
    const struct cache *cache = view->cache;
    draw_list_title(view, canvas_take_top(&canvas, 1));
    struct typed_table list =
        typed_table_begin(&canvas, frame_row(view->run, 0), keys[state->listing.sort],
                          state->listing.reversed != (state->listing.sort == BY_NUMBER));
    cursor_settle(&state->list, cache->rows.count, canvas.height);
    for (int y = 0; y < canvas.height && state->list.top + (size_t)y < cache->rows.count; y++) {
        const size_t row = state->list.top + (size_t)y, frame = cache->rows.items[row];
        typed_table_draw_row(&list, canvas, y, frame_row(view->run, frame),
                             (struct row_look){PLAIN, parts_frame_style(view->run, frame), PLAIN});
        if (row != state->list.row || frame == *view->frame)
            cursor_mark(&state->list, canvas, y, row, state->focus == FOCUS_LIST);
    }
    table_layout_free(&list.layout);
    if (!cache->rows.count) canvas_text(canvas, 2, 0, QUIET, "None in this phase: press p.");
}

static void draw_causes(const struct view *view, struct canvas canvas) {
    enum { ZONE, EXTRA, BAR, SELF, USUAL, CALLS, THREAD, COLUMN_COUNT };
    static const struct column columns[] = {{"Slower than usual", COLUMN_NAME, 0},
                                            {"By", COLUMN_NUMBER, 0},
                                            {"", COLUMN_BAR, 4},
                                            {"Self", COLUMN_NUMBER, 1},
                                            {"Usual", COLUMN_NUMBER, 2},
                                            {"Calls", COLUMN_NUMBER, 5},
                                            {"Thread", COLUMN_NAME, 3}};
    struct state *state = view->state;
    const struct run *run = view->run;
    const struct frame_causes *causes = &((const struct cache *)view->cache)->causes;
    const int64_t length_ns = frames_length_ns(run_frames(run), *view->frame);
    int wanted[COLUMN_COUNT] = {17, 9, 1, 8, 8, 5, 14};
    for (size_t i = 0; i < causes->count; i++)
        wanted[ZONE] =
            MAX(wanted[ZONE], text_cells(known_short_name(run_zone_name(run, causes->items[i].zone))));
    /* The zone's name is the answer, so it comes before any column. */
    const int spare = canvas.width - wanted[ZONE] - wanted[EXTRA] - 5;
    if (spare < 44) wanted[THREAD] = wanted[CALLS] = 0;
    if (spare < 28) wanted[SELF] = wanted[USUAL] = 0;
    if (spare < 8) wanted[BAR] = 0;
    struct table_layout layout = table_lay_out(columns, wanted, COLUMN_COUNT, NO_COLUMN, canvas.width);
    char *title = string_printf(in_words(view->run, "Frame %zu: %s, %.1f× the median"),
                                frames_number(run_frames(run), *view->frame), units_time(length_ns).text,
                                ratio(length_ns, frames_usual_ns(run_frames(run), *view->frame)));
    canvas_title(canvas_take_top(&canvas, 1), 0, title, NULL);
    free(title);
    if (frame_breakdown_is_known(run) && canvas.height >= FEWEST_LINES_FOR_BREAKDOWN)
        frame_breakdown_draw_beside(&canvas, run, *view->frame,
                                    ((const struct cache *)view->cache)->usual_plus_one - 1);
    table_draw_head(canvas_take_top(&canvas, 1), 0, &layout, NO_COLUMN, false);
    cursor_settle(&state->causes, causes->count, canvas.height);
    for (int y = 0; y < canvas.height && state->causes.top + (size_t)y < causes->count; y++) {
        const struct frame_cause *cause = &causes->items[state->causes.top + (size_t)y];
        const struct style style = cause->extra_ns < causes->items[0].extra_ns / 10 ? QUIET : PLAIN;
        table_draw_text(canvas, y, &layout, ZONE, style, known_short_name(run_zone_name(run, cause->zone)));
        table_draw_text(canvas, y, &layout, EXTRA,
                        cause->extra_ns > run_frames(run)->median_ns / 2 ? BOLD(INK_BAD) : style,
                        units_time_change(cause->extra_ns).text);
        table_draw_bar(canvas, y, &layout, BAR, parts_frame_style(run, *view->frame),
                       ratio(cause->extra_ns, causes->items[0].extra_ns));
        table_draw_text(canvas, y, &layout, SELF, style, units_time(cause->self_ns).text);
        table_draw_text(canvas, y, &layout, USUAL, QUIET, units_time(cause->usual_ns).text);
        table_draw_text(canvas, y, &layout, CALLS, QUIET, units_count(cause->count).text);
        table_draw_text(canvas, y, &layout, THREAD, QUIET, run->trace->tracks.items[cause->track].name);
        if (state->focus == FOCUS_CAUSES)
            cursor_mark(&state->causes, canvas, y, state->causes.top + (size_t)y, true);
    }
    if (causes->are_unknown) {
        canvas_text(canvas, 2, 0, QUIET, "Not in the summary. Open its capture:");
        canvas_fit(canvas, 2, 1, canvas.width - 3, QUIET, run->trace->capture.summary_of);
    } else if (!causes->count) {
        canvas_text(canvas, 2, 0, QUIET, "No zone took longer than usual.");
    }
    table_layout_free(&layout);
}

static void draw(const struct view *view, struct canvas canvas) {
    settle(view);
    struct canvas top = canvas_take_top(&canvas, CLAMP(canvas.height / 2, 4, 18));
    draw_bins(view, canvas_take_right(&top, CLAMP(top.width / 3, 28, 50)));
    draw_chart(view, top);
    if (run_frames_in_scope(view->run) || view->run->phase == PHASE_ALL)
        draw_causes(view, canvas_take_right(&canvas, canvas.width * 11 / 20));
    draw_list(view, canvas);
}

static void zoom(const struct view *view, size_t shown) {
    struct state *state = view->state;
    const size_t all = run_frame_stats(view->run)->end - run_frame_stats(view->run)->first;
    state->shown = shown >= all ? 0 : MAX(shown, (size_t)FEWEST_SHOWN);
    state->first = *view->frame - MIN(*view->frame, state->shown / 2);
}

/* By a frame, or by a column where that holds several, landing on its slowest. */
static void step_in_chart(const struct view *view, bool forwards) {
    const struct frame_chart chart = chart_of(view);
    const int columns = MAX(((const struct cache *)view->cache)->chart_columns, 1);
    const size_t count = chart.end - chart.first, frame = *view->frame;
    const int column = (int)(((frame - chart.first + 1) * (size_t)columns - 1) / count) + (forwards ? 1 : -1);
    if (count > (size_t)columns && column >= 0 && column < columns)
        *view->frame = parts_frame_in_column(view->run, &chart, column, columns);
    else if (forwards ? frame + 1 < run_frame_stats(view->run)->end
                      : frame > run_frame_stats(view->run)->first)
        *view->frame = forwards ? frame + 1 : frame - 1;
}

static void click_chart(const struct view *view) {
    const struct cache *cache = view->cache;
    const struct frame_chart chart = chart_of(view);
    const int column = view->click_x - cache->chart.x - FRAME_CHART_MARGIN,
              y = view->click_y - cache->chart.y;
    if (column >= 0 && column < cache->chart_columns && y >= 0 && y < cache->chart.height)
        *view->frame = parts_frame_in_column(view->run, &chart, column, cache->chart_columns);
}

static void open(const struct view *view, struct link link) {
    struct state *state = view->state;
    const struct cache *cache = view->cache;
    state->focus = FOCUS_LIST;
    state->anchor_plus_one = 0;
    state->listing.lengths = link.kind == LINK_FRAME_LENGTHS ? link.span : (struct span){0, 0};
    state->listing.kind =
        link.kind == LINK_FRAME_LENGTHS && link.id < STEP_KIND_COUNT ? (enum step_kind)link.id : STEP_ANY;
    *view->frame = link.kind == LINK_FRAME ? link.index : SIZE_MAX;
    settle(view);
    /* A loading frame is not in the runtime's list, so the other loading frames are listed instead. */
    if (link.kind == LINK_FRAME && frames_is_loading(run_frames(view->run), link.index) &&
        !is_listed(view->run, &cache->listing, link.index))
        state->listing.lengths = LOADING_LENGTHS;
}

static void list_listing(struct list_order *listing, struct place_words *words) {
    static const char *const sorts[] = {
        [BY_TIME] = "by-time", [BY_NUMBER] = "by-number", [BY_GPU] = "by-gpu"};
    listing->sort = (enum sort)words_choice(words, sorts, COUNT_OF(sorts), listing->sort);
    listing->reversed = words_switch(words, "reversed", listing->reversed);
    const bool of_loading = words_switch(words, "loading", listing->lengths.end_ns == LOADING_LENGTHS.end_ns);
    listing->lengths = of_loading ? LOADING_LENGTHS : words_span(words, "lengths", listing->lengths);
    listing->kind = (enum step_kind)words_number(
        words, "kind", span_length(listing->lengths) ? listing->kind : STEP_ANY, STEP_KIND_COUNT);
}

static void list_place(const struct view *view, struct place_words *words) {
    static const char *const parts[] = {
        [FOCUS_LIST] = "list", [FOCUS_BINS] = "bins", [FOCUS_CAUSES] = "causes"};
    struct state *state = view->state;
    const struct frames *frames = run_frames(view->run);
    state->focus = (enum focus)words_choice(words, parts, COUNT_OF(parts), state->focus);
    list_listing(&state->listing, words);
    settle(view);
    const int64_t start_ns = frames->start_ns[*view->frame], at_ns = words_time(words, start_ns);
    if (at_ns != start_ns) *view->frame = frames_nearest(frames, at_ns);
    settle(view);
    state->list.top = words_number(words, "top", state->list.top, frames->count);
    size_t *row = state->focus == FOCUS_BINS ? &state->bins.row : &state->causes.row;
    if (state->focus != FOCUS_LIST) *row = words_number(words, "row", *row, WORDS_ANY);
    state->shown = words_number(words, "shown", state->shown, WORDS_ANY);
    if (state->shown) state->first = words_number(words, "after", state->first, frames->count);
    state->logarithmic = words_switch(words, "log", state->logarithmic);
    state->by_state = words_switch(words, "states", state->by_state);
}

/* A summary file has no ranges, and its timeline says where they are. */
static struct link link_to_event(struct range_ref range) {
    return (struct link){
        .kind = range.lane == NO_ID ? LINK_TIME : LINK_RANGE, .id = range.lane, .index = range.index};
}

static bool enter(const struct view *view) {
    struct state *state = view->state;
    const struct cache *cache = view->cache;
    if (state->anchor_plus_one) {
        const struct frame_chart chart = chart_of(view);
        state->anchor_plus_one = 0;
        view_limit(view, (struct limit){.kind = LIMIT_FRAMES,
                                        .first_frame = chart.selected_first,
                                        .last_frame = chart.selected_end - 1});
    } else if (state->focus == FOCUS_LIST && cache->causes.count) {
        view_remember(view);
        state->focus = FOCUS_CAUSES;
        state->causes.row = (size_t)(causes_chief(view->run, &cache->causes) - cache->causes.items);
    } else if (state->focus == FOCUS_LIST) {
        const struct range_ref range = frames_range(run_frames(view->run), view->run->trace, *view->frame);
        view_follow(view, link_to_event(range));
    } else {
        return false;
    }
    return true;
}

static bool act(const struct view *view, enum action action) {
    struct state *state = view->state;
    const struct cache *cache = view->cache;
    settle(view);
    const struct frame_chart chart = chart_of(view);
    switch (action) {
    case ACT_LEFT:
    case ACT_RIGHT: step_in_chart(view, action == ACT_RIGHT); return true;
    case ACT_CLICK: click_chart(view); return true;
    case ACT_FRAME_CHOSEN: return true;
    case ACT_ZOOM_IN: zoom(view, (chart.end - chart.first) / 2); return true;
    case ACT_ZOOM_OUT: zoom(view, (chart.end - chart.first) * 2); return true;
    case ACT_ZOOM_ALL: state->shown = 0; return true;
    case ACT_FIT:
        zoom(view, chart.selected_end ? chart.selected_end - chart.selected_first
                                      : (size_t)MAX(cache->chart_columns / 3, 1));
        if (chart.selected_end) state->first = chart.selected_first;
        return true;
    case ACT_LOG_SCALE: state->logarithmic = !state->logarithmic; return true;
    case ACT_COLORS:
        if (frame_breakdown_is_known(view->run))
            state->by_state = !state->by_state;
        else if (!trace_can_record(view->run->trace, RECORD_OS_CALLS))
            view_say(view, "This capture shows no waits.");
        else
            view_say(view, "This capture shows no waits. Record them with " NSYS_OS_CALLS ".");
        return true;
    case ACT_VIEW: state->focus = state->focus == FOCUS_BINS ? FOCUS_LIST : FOCUS_BINS; return true;
    case ACT_SORT:
        state->listing.sort = (enum sort)((state->listing.sort + 1) % (run_has_gpu_work(view->run) ? 3 : 2));
        return true;
    case ACT_REVERSE: state->listing.reversed = !state->listing.reversed; return true;
    case ACT_SELECT:
        /* A selection is a stretch of the run, so the list goes into that order. */
        state->anchor_plus_one = state->anchor_plus_one ? 0 : *view->frame + 1;
        state->focus = FOCUS_LIST;
        if (state->anchor_plus_one) state->listing = (struct list_order){.sort = BY_NUMBER};
        return true;
    case ACT_OPEN: return enter(view);
    case ACT_BACK:
    case ACT_CLEAR: {
        const bool was_selecting = state->anchor_plus_one != 0;
        state->anchor_plus_one = 0;
        if (action == ACT_CLEAR) state->listing.lengths = (struct span){0, 0};
        return was_selecting;
    }
    default: break;
    }
    if (state->focus == FOCUS_BINS) return cursor_move(&state->bins, action, cache->bin_count);
    if (state->focus == FOCUS_CAUSES) return cursor_move(&state->causes, action, cache->causes.count);
    if (!cursor_move(&state->list, action, cache->rows.count)) return false;
    if (cache->rows.count) *view->frame = cache->rows.items[state->list.row];
    return true;
}

static bool offers(const struct view *view, enum action action) {
    const struct frame_stats *stats = run_frame_stats(view->run);
    if (action == ACT_ZOOM_IN) return stats->end - stats->first > FEWEST_SHOWN;
    if (action == ACT_FIT) return ((const struct state *)view->state)->anchor_plus_one != 0;
    return action != ACT_COLORS || frame_breakdown_is_known(view->run);
}

static struct link selected(const struct view *view) {
    const struct state *state = view->state;
    const struct cache *cache = view->cache;
    settle(view);
    if (state->focus == FOCUS_BINS) return cache->bin.kind == LINK_FRAME_LENGTHS ? cache->bin : NO_LINK;
    if (state->focus == FOCUS_LIST || state->causes.row >= cache->causes.count)
        return (struct link){.kind = LINK_FRAME, .index = *view->frame};
    return link_to_event(cache->causes.items[state->causes.row].range);
}

static bool explain(const struct view *view, struct sheet *sheet) {
    if (run_frames(view->run)->count) return false;
    if (parts_explain_totals(view, sheet, "single frames")) return true;
    sheet_heading(sheet, "%s", in_words(view->run, "No frames"));
    if (!parts_explain_no_ranges(view, sheet)) parts_add_notice(view, sheet, "no-frames");
    return true;
}

static void write_frames(const struct view *view, FILE *out) {
    const struct cache *cache = view->cache;
    settle(view);
    report_write_frames_csv(out, view->run, cache->rows.items, cache->rows.count);
}

static void forget(void *cache) {
    free(((struct cache *)cache)->rows.items);
}

const struct pane frames_pane = {.name = "Frames",
                                 .cache_size = sizeof(struct cache),
                                 .explain = explain,
                                 .draw = draw,
                                 .act = act,
                                 .offers = offers,
                                 .selected = selected,
                                 .open = open,
                                 .list_place = list_place,
                                 .write = write_frames,
                                 .file_type = "csv",
                                 .forget = forget};
