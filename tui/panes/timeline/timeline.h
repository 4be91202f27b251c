/* What the files of the Timeline pane share: timeline_rows.c decides the rows, timeline_move.c moves the view
 * and the cursor, timeline_draw.c and timeline_detail.c paint, and timeline.c answers keys and links. */
#pragma once

#include "core/analysis/skyline.h"
#include "tui/panes/pane.h"

struct timeline_state {
    bool started;
    int64_t start_ns, step_ns; /* of the first column, and of each */
    struct span to_fit;        /* if not empty, what the view should hold once its width is known */
    struct range_ref cursor;
    int64_t focus_ns;  /* the moment that moving up and down keeps to */
    size_t top;        /* the first row of those that scroll */
    size_t seen_frame; /* the shared frame when this pane last looked, to notice another pane's choice */
    bool nvtx_colors;
    bool selecting;
    struct span anchor;
    struct span opened; /* the stretch that a link led to, which the ruler marks */
};

/* A lane, or with lane NO_ID the heading of the track's process. */
struct timeline_row {
    uint32_t track, lane;
};

struct timeline_cache {
    struct skyline skyline;
    bool indexed, listed;
    char search[PROMPT_BYTES];
    ARRAY(struct timeline_row) rows;
    size_t pinned_rows; /* the first rows, which do not scroll */
    size_t quiet_threads, hidden_threads;
    struct canvas lanes; /* where the rows were last drawn, without the gutter */
    size_t fixed_rows;   /* how many of the pinned rows had room there */
};

struct timeline {
    const struct view *view;
    const struct run *run;
    const struct trace *trace;
    struct timeline_state *state;
    struct timeline_cache *cache;
};

/* timeline_rows.c */
/* Builds the index and the rows if they are out of date. False if the user gave up on that. */
bool timeline_prepare(const struct timeline *timeline);
bool timeline_wants_track(const struct timeline *timeline, uint32_t track);
/* The row of a lane, or the number of rows. */
size_t timeline_row_of(const struct timeline *timeline, uint32_t lane);

/* timeline_move.c */
struct span timeline_window(const struct timeline *timeline);
struct span timeline_cursor_span(const struct timeline *timeline);
struct span timeline_selection(const struct timeline *timeline);
/* Applies a pending fit at this width, keeps the view near the run, and the cursor on a range that is shown.
 */
void timeline_settle(const struct timeline *timeline, int columns);
void timeline_fit(const struct timeline *timeline, struct span span);
void timeline_zoom(const struct timeline *timeline, bool in);
void timeline_pan(const struct timeline *timeline, bool forwards);
/* Puts the cursor on a range, and pans to it if it is out of view. */
void timeline_select(const struct timeline *timeline, struct range_ref range);
/* The same for a range anywhere: unfolds its thread, and zooms so that it can be read in its surroundings. */
void timeline_reveal(const struct timeline *timeline, struct range_ref range);
/* Selects what best covers the span on a track (NO_ID: the first), and fits the span. */
void timeline_show_span(const struct timeline *timeline, uint32_t track, struct span span);
bool timeline_move(const struct timeline *timeline, enum action action);
bool timeline_find(const struct timeline *timeline, enum action action);
void timeline_click(const struct timeline *timeline, int x, int y);

/* timeline_draw.c */
void timeline_draw(const struct timeline *timeline, struct canvas canvas);

/* timeline_detail.c */
enum { TIMELINE_DETAIL_LINES = 3 };
void timeline_draw_detail(const struct timeline *timeline, struct canvas canvas);
/* The launches that count for the cursor's range or call: [first, end) of its thread's. */
void timeline_launches(const struct timeline *timeline, size_t *first, size_t *end);
