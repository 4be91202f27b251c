#include "tui/panes/frame_breakdown.h"

#include "core/analysis/waits/frame_waits.h"
#include "tui/widgets/split_bar.h"

/* A state that takes less of a frame than this is not named. */
enum { NAMED_ONE_IN = 50 };

bool frame_breakdown_is_known(const struct run *run) {
    return run_states(run)->shows_any_wait && run_lead_track(run) != NO_ID;
}

static void fill_segments(struct sheet_cell segments[STATE_COUNT], const struct breakdown *breakdown,
                          int64_t whole_ns) {
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        segments[state] =
            (struct sheet_cell){.fraction = ratio(breakdown->ns[state], whole_ns), .look = state};
}

unsigned frame_breakdown_draw_column(struct canvas plot, int x, double fraction, const struct run *run,
                                     size_t frame) {
    const struct breakdown breakdown = frame_waits_breakdown(run, frame);
    const int64_t length_ns = frames_length_ns(run_frames(run), frame);
    struct sheet_cell segments[STATE_COUNT];
    unsigned parts = 0;
    fill_segments(segments, &breakdown, length_ns);
    split_bar_column(plot, x, fraction, segments, STATE_COUNT);
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (breakdown.ns[state] > length_ns / NAMED_ONE_IN) parts |= 1U << state;
    return parts;
}

static int draw_key(struct canvas line, int x, enum thread_state state) {
    split_bar_cell(line, x, 0, state);
    return canvas_text(line, x + 2, 0, PLAIN, STATE_NAMES[state].doing);
}

void frame_breakdown_draw_legend(struct canvas line, unsigned parts) {
    int x = 2;
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        if (parts >> state & 1) x = draw_key(line, x, state) + 2;
}

static void draw_bar(struct canvas line, const char *label, const struct breakdown *breakdown,
                     int64_t whole_ns) {
    enum { BAR_X = 8 };
    struct sheet_cell segments[STATE_COUNT];
    fill_segments(segments, breakdown, whole_ns);
    canvas_text(line, 2, 0, QUIET, label);
    split_bar_draw(canvas_part(line, BAR_X, 0, line.width - BAR_X - 1, 1), segments, STATE_COUNT);
}

void frame_breakdown_draw_beside(struct canvas *canvas, const struct run *run, size_t frame, size_t usual) {
    enum { FIGURE_END = 33, LINES_A_STATE = 3, ROOMY_LINES = 14 };
    const struct breakdown own = frame_waits_breakdown(run, frame), other = frame_waits_breakdown(run, usual);
    const int64_t whole_ns =
        MAX(frames_length_ns(run_frames(run), frame), frames_length_ns(run_frames(run), usual));
    const int most_states = canvas->height / LINES_A_STATE;
    const bool roomy = canvas->height >= ROOMY_LINES;
    draw_bar(canvas_take_top(canvas, 1), "This", &own, whole_ns);
    draw_bar(canvas_take_top(canvas, 1), "Usual", &other, whole_ns);
    struct breakdown unnamed;
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        unnamed.ns[state] = MAX(own.ns[state], other.ns[state]);
    for (int named = 0; named < most_states; named++) {
        const enum thread_state state = breakdown_largest(&unnamed);
        if (unnamed.ns[state] <= whole_ns / NAMED_ONE_IN) break;
        unnamed.ns[state] = 0;
        const struct canvas line = canvas_take_top(canvas, 1);
        draw_key(line, 2, state);
        canvas_text_right(line, FIGURE_END, 0, PLAIN, units_time(own.ns[state]).text);
        canvas_printf(line, FIGURE_END + 1, 0, QUIET, line.width < 50 ? "(%s)" : " usual %s",
                      other.ns[state] ? units_time(other.ns[state]).text : "none");
    }
    canvas_take_top(canvas, roomy);
}
