/* Which samples the Stacks pane shows, and how, as the words of a command line. */
#include "tui/panes/stacks/stacks.h"

static void list_range(const struct trace *trace, struct stacks_within *within, struct place_words *words) {
    const bool is_range = within->kind == LINK_RANGE;
    const size_t lane_plus_one =
        words_number(words, "lane", is_range ? within->id + 1 : 0, trace->lanes.count + 1);
    if (!lane_plus_one) return;
    const uint32_t id = (uint32_t)lane_plus_one - 1;
    const struct lane *lane = trace_lane(trace, id);
    const size_t index_plus_one =
        words_number(words, "range", is_range ? within->index + 1 : 0, lane->count + 1);
    if (index_plus_one)
        *within =
            (struct stacks_within){LINK_RANGE, id, index_plus_one - 1, lane_span(lane, index_plus_one - 1),
                                   words_switch(words, "chain", within->is_chain)};
}

static void list_within(const struct run *run, struct stacks_within *within, struct place_words *words) {
    const struct frames *frames = run_frames(run);
    const uint32_t zone =
        words_select(words, &run->trace->zones, within->kind == LINK_ZONE ? within->id : NO_ID);
    const size_t frame_plus_one =
        words_number(words, "frame", within->kind == LINK_FRAME ? within->index + 1 : 0, frames->count + 1);
    const struct span span = words_span(
        words, "during",
        within->kind == LINK_TIME || within->kind == LINK_STACKS ? within->span : (struct span){0, 0});
    const size_t track_plus_one =
        words_number(words, "track", within->kind == LINK_STACKS ? (uint32_t)(within->id + 1) : 0,
                     run->trace->tracks.count + 1);
    list_range(run->trace, within, words);
    if (!words->reading) return;
    if (zone != NO_ID) *within = (struct stacks_within){.kind = LINK_ZONE, .id = zone};
    if (span_length(span) || track_plus_one)
        *within =
            (struct stacks_within){.kind = LINK_STACKS, .id = (uint32_t)track_plus_one - 1, .span = span};
    if (frame_plus_one)
        *within = (struct stacks_within){
            .kind = LINK_FRAME, .index = frame_plus_one - 1, .span = frames_span(frames, frame_plus_one - 1)};
}

void stacks_list_choices(const struct view *view, struct place_words *words) {
    struct stacks_state *state = view->state;
    const size_t functions_end = view->run->trace->stacks.functions.count + 1;
    state->mode =
        (enum stacks_mode)words_choice(words, STACKS_MODE_NAMES, stacks_mode_count(view), state->mode);
    state->by_line = words_switch(words, "lines", state->by_line);
    state->fold_library = words_switch(words, "fold-libraries", state->fold_library);
    state->by_total = words_switch(words, "by-total", state->by_total);
    state->weight_turns = (uint8_t)words_number(words, "weight", state->weight_turns, WEIGHT_KINDS);
    state->focus_plus_one = (uint32_t)words_number(words, "focus", state->focus_plus_one, functions_end);
    state->stepped_plus_one =
        (uint32_t)words_number(words, "through", state->stepped_plus_one, functions_end);
    list_within(view->run, &state->within, words);
}
