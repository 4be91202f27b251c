/* What the files of the Ranks pane share. */
#pragma once

#include "tui/panes/parts.h"

enum { MOST_MARKED = MOST_RANKS_SHOWN - 1 };

enum ranks_mode { RANKS_MAP, RANKS_ZONES, RANKS_COMMUNICATION, RANKS_FINDINGS, RANKS_MODE_COUNT };

struct ranks_state {
    bool is_placed; /* the cursor has been put on the worst rank and step */
    bool latest_first;
    enum ranks_mode mode;
    struct cursor cursor; /* among the peers, in the order shown */
    size_t step;
    size_t marked[MOST_MARKED], marked_count;
    struct link page; /* a finding's evidence or a zone that is open; else LINK_NONE */
    struct sheet_place place;
};
PANE_STATE_FITS(struct ranks_state);

struct ranks_cache {
    size_t *order;
    int columns; /* of the map, as last drawn */
    bool latest_first;
    struct sheet_view page, head;
    enum ranks_mode mode;
    struct link page_link;
};

/* Those on the job, or on the run whose ranks they are. */
const struct findings *ranks_findings(const struct view *view);
const struct findings *ranks_notices(const struct view *view);

/* ranks_map.c: the ranks by the steps. */
void ranks_map_draw(const struct view *view, struct canvas canvas);
bool ranks_map_act(const struct view *view, enum action action);
struct link ranks_map_selected(const struct view *view);
void ranks_map_list_place(const struct view *view, struct place_words *words);
