/* A view that is a page of typed rows, which the user sorts and filters. */
#pragma once

#include "core/report/sheets/torch_sheet.h"
#include "tui/panes/pane.h"

/* A part of a pane's state. */
struct chosen_state {
    uint32_t sort;
    bool is_reversed;
    struct sheet_place place;
};

/* A part of its cache. */
struct chosen_cache {
    struct sheet_view sheet;
    chosen_page *fill;
    uint32_t sort;
    bool is_reversed;
    char filter[PROMPT_BYTES];
};

struct chosen_view {
    const struct view *view;
    chosen_page *fill;
    struct chosen_state *state;
    struct chosen_cache *cache;
};

/* The page as it is now chosen. */
struct sheet_view *chosen_sheet(struct chosen_view chosen);
/* Whether there are rows to sort. */
bool chosen_has_rows(struct chosen_view chosen);
bool chosen_act(struct chosen_view chosen, enum action action);
void chosen_list_place(struct chosen_view chosen, struct place_words *words);
