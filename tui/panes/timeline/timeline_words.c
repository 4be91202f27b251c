/* The timeline's place as the words of a command line. */
#include "tui/panes/timeline/timeline.h"

static void list_track_flags(const struct timeline *timeline, struct place_words *words) {
    static const struct {
        const char *name;
        enum track_flag flag;
    } kinds[] = {
        {"fold", TRACK_FOLDED}, {"pin", TRACK_PINNED}, {"hide", TRACK_HIDDEN}, {"show", TRACK_VISITED}};
    for (size_t track = 0; track < timeline->trace->tracks.count; track++) {
        uint8_t *flags = &timeline->view->track_flags[track];
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            struct figure word;
            snprintf(word.text, sizeof word.text, "%s=%zu", kinds[i].name, track + 1);
            if (words_switch(words, word.text, *flags & kinds[i].flag)) *flags |= (uint8_t)kinds[i].flag;
        }
    }
    timeline->cache->listed &= !words->reading;
}

/* What timeline_fit() needs to give this very window again at this width, and the like of it at another. */
static struct span span_to_fit(const struct timeline *timeline) {
    const struct timeline_state *state = timeline->state;
    const struct span window = timeline_window(timeline);
    return span_length(state->to_fit)
               ? state->to_fit
               : (struct span){window.start_ns + state->step_ns, window.end_ns - state->step_ns - 1};
}

/* The range needs no word where it is the nearest to the moment. */
static void list_cursor(const struct timeline *timeline, struct place_words *words) {
    struct timeline_state *state = timeline->state;
    const size_t lane_plus_one =
        words_number(words, "lane", words->reading ? 0 : (uint32_t)(state->cursor.lane + 1),
                     timeline->trace->lanes.count + 1);
    if (!lane_plus_one) return;
    const uint32_t id = (uint32_t)lane_plus_one - 1;
    const struct lane *lane = trace_lane(timeline->trace, id);
    if (kind_is(lane->kind, KIND_UNDRAWN)) return;
    const size_t nearest = skyline_nearest(timeline->cache->skyline, id, state->focus_ns);
    const size_t index_plus_one = words_number(
        words, "range", words->reading || state->cursor.index == nearest ? 0 : state->cursor.index + 1,
        lane->count + 1);
    if (index_plus_one || nearest < lane->count)
        state->cursor = (struct range_ref){id, index_plus_one ? index_plus_one - 1 : nearest};
}

void timeline_list_place(const struct timeline *timeline, struct place_words *words) {
    struct timeline_state *state = timeline->state;
    const struct span view =
        words_span(words, "view", words->reading ? (struct span){0, 0} : span_to_fit(timeline));
    if (words->reading && span_length(view)) timeline_fit(timeline, view);
    state->focus_ns = words_time(words, state->focus_ns);
    list_cursor(timeline, words);
    list_track_flags(timeline, words);
    state->top = words_number(words, "top", state->top, WORDS_ANY);
    state->nvtx_colors = words_switch(words, "colours", state->nvtx_colors);
    state->opened = words_span(words, "mark", state->opened);
    state->lit.span = words_span(words, "path", state->lit.span);
    if (span_length(state->lit.span))
        state->lit.track =
            (uint32_t)words_number(words, "path-from", state->lit.track, timeline->trace->tracks.count);
}
