/* Paints threads' states and the legend, and dims what is off the critical path. */
#include "core/base/text.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/states.h"

void timeline_draw_states(const struct timeline *timeline, struct canvas line, uint32_t track,
                          struct timeline_legend *legend) {
    const struct waits *waits = &run_states(timeline->run)->tracks[track];
    const struct span life = timeline_life_of(timeline->trace, &timeline->trace->tracks.items[track]);
    /* Where waits are not recorded, a helper thread that is off its CPU is most likely at rest. */
    const bool may_rest =
        !run_states(timeline->run)->sees_thread_waits && track != run_lead_track(timeline->run);
    for (int x = 0; x < line.width; x++) {
        const struct span column = span_clip(timeline_column_span(timeline, x), life);
        if (span_length(column) <= 0) continue;
        const struct breakdown breakdown = waits_breakdown(waits, column);
        const enum thread_state state = breakdown_largest(&breakdown);
        if (may_rest && state == STATE_PREEMPTED) continue;
        canvas_text(line, x, 0, STYLE(state_ink(state)), state_glyph(state));
        legend->parts[state] = true;
    }
    timeline_dim_off_path(timeline, line, track);
}

/* Returns the column after them. */
static int draw_state_names(const struct timeline *timeline, struct canvas line,
                            const struct timeline_legend *legend, bool in_full) {
    int x = 0;
    for (enum thread_state state = STATE_RUNNING; state < STATE_COUNT; state++) {
        if (!legend->parts[state]) continue;
        x = canvas_text(line, x + 2, 0, STYLE(state_ink(state)), state_glyph(state));
        x = canvas_printf(line, x, 0, QUIET, " %s",
                          state == STATE_RUNNING && !timeline_sees_rest(timeline)
                              ? "running, or a wait not recorded"
                          : in_full ? STATE_NAMES[state].doing
                                    : STATE_NAMES[state].label);
    }
    return x;
}

void timeline_draw_legend(const struct timeline *timeline, struct canvas line,
                          const struct timeline_legend *legend) {
    static const char heights[] = "▁▃▅█ how busy";
    const bool in_full =
        draw_state_names(timeline, canvas_part(line, 0, 0, line.width, 0), legend, true) < line.width;
    const int x = draw_state_names(timeline, line, legend, in_full) + 2;
    if (legend->heights && x + text_cells(heights) <= line.width) canvas_text(line, x, 0, QUIET, heights);
}

static void dim(struct canvas lines, int from, int to) {
    for (int y = 0; y < lines.height; y++) canvas_restyle(lines, from, y, to - from, QUIET);
}

void timeline_dim_off_path(const struct timeline *timeline, struct canvas line, uint32_t track) {
    const struct pieces *path = timeline_path(timeline);
    if (!path) return;
    int x = 0;
    for (size_t i = 0; i < path->count; i++) {
        if (path->items[i].track != track) continue;
        const struct span span = path->items[i].span;
        dim(line, x, timeline_column_at(timeline, span.start_ns));
        x = MAX(x, timeline_column_at(timeline, span.end_ns - 1) + 1);
    }
    dim(line, x, line.width);
}
