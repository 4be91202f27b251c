/* Paints what is a matter of degree on the timeline: threads' states, how busy a lane is, and what is off the
 * critical path. */
#include "core/base/text.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/states.h"

/* The first is for next to nothing, so that a lane which mostly idles looks empty. */
static const struct {
    double below;
    uint32_t glyph;
} SHADES[] = {{0.1, L'·'}, {0.35, L'░'}, {0.65, L'▒'}, {0.9, L'▓'}, {1, L'█'}};

uint32_t timeline_shade_at(const struct timeline *timeline, uint32_t lane, int x) {
    const double busy =
        ratio(skyline_busy_ns(&timeline->cache->skyline, lane, timeline_column_span(timeline, x)),
              timeline->state->step_ns);
    size_t shade = 0;
    while (shade + 1 < COUNT_OF(SHADES) && busy >= SHADES[shade].below) shade++;
    return SHADES[shade].glyph;
}

void timeline_draw_states(const struct timeline *timeline, struct canvas line, uint32_t track,
                          struct timeline_legend *legend) {
    const struct waits *waits = &run_states(timeline->run)->tracks[track];
    const struct span life = timeline_life_of(timeline->trace, &timeline->trace->tracks.items[track]);
    for (int x = 0; x < line.width; x++) {
        const struct span column = span_clip(timeline_column_span(timeline, x), life);
        if (span_length(column) <= 0) continue;
        const struct breakdown breakdown = waits_breakdown(waits, column);
        const enum thread_state state = breakdown_largest(&breakdown);
        canvas_text(line, x, 0, STYLE(state_ink(state)), state_glyph(state));
        legend->parts[state] = true;
    }
    timeline_dim_off_path(timeline, line, track);
}

void timeline_draw_legend(const struct timeline *timeline, struct canvas line,
                          const struct timeline_legend *legend) {
    static const char shades_label[] = " idle to busy";
    int x = 0;
    for (enum thread_state state = STATE_RUNNING; state < STATE_COUNT; state++) {
        if (!legend->parts[state]) continue;
        x = canvas_text(line, x + 2, 0, STYLE(state_ink(state)), state_glyph(state));
        x = canvas_printf(line, x, 0, QUIET, " %s",
                          state == STATE_RUNNING && !timeline_sees_rest(timeline)
                              ? "running, or a wait not recorded"
                              : STATE_NAMES[state].label);
    }
    const int from = line.width - 1 - text_cells(shades_label) - (int)COUNT_OF(SHADES);
    if (!legend->shades || from < x + 2) return;
    for (size_t i = 0; i < COUNT_OF(SHADES); i++) canvas_put(line, from + (int)i, 0, PLAIN, SHADES[i].glyph);
    canvas_text(line, from + (int)COUNT_OF(SHADES), 0, QUIET, shades_label);
}

void timeline_dim_off_path(const struct timeline *timeline, struct canvas line, uint32_t track) {
    const struct pieces *path = timeline_path(timeline);
    if (!path) return;
    int x = 0;
    for (size_t i = 0; i < path->count; i++) {
        if (path->items[i].track != track) continue;
        const struct span span = path->items[i].span;
        canvas_restyle(line, x, 0, timeline_column_at(timeline, span.start_ns) - x, QUIET);
        x = MAX(x, timeline_column_at(timeline, span.end_ns - 1) + 1);
    }
    canvas_restyle(line, x, 0, line.width - x, QUIET);
}
