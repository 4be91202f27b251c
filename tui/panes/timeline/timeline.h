/* What the files of the Timeline pane share: timeline_rows.c decides the rows, timeline_move.c moves the view
 * and the cursor, timeline_waits.c follows waits, timeline_draw.c, timeline_states.c and timeline_detail.c
 * paint, and timeline.c answers keys and links. */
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
    struct span opened;             /* the stretch that a link led to, which the ruler marks */
    struct range_ref waiter, ender; /* the last jump from a wait, which the same key retraces */
    struct piece_of_time lit;       /* if not empty, the stretch whose critical path is lit */
};

enum row_kind { ROW_LANE, ROW_STATES, ROW_PROCESS };

struct timeline_row {
    enum row_kind kind;
    uint32_t track;
    uint32_t lane; /* NO_ID in any but a ROW_LANE */
};

struct timeline_cache {
    struct skyline skyline;
    bool indexed, listed;
    char search[PROMPT_BYTES];
    ARRAY(struct timeline_row) rows;
    size_t pinned_rows; /* the first rows, which do not scroll */
    size_t quiet_threads, hidden_threads;
    bool has_legend; /* some row is of states, or is shaded */
    struct piece_of_time path_of;
    struct pieces path;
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
/* From a thread's first event to its last. Outside that, the absence of a wait does not mean that it ran. */
struct span timeline_life_of(const struct trace *trace, const struct track *track);
/* Whether the capture can tell a thread at rest from one that runs. */
bool timeline_sees_rest(const struct timeline *timeline);
/* Makes sure that a track's rows are listed, if it is among those chosen. */
void timeline_visit_track(const struct timeline *timeline, uint32_t track);
/* The row of a lane, or the number of rows. */
size_t timeline_row_of(const struct timeline *timeline, uint32_t lane);

/* timeline_move.c */
/* Clamped to one column outside the view on either side. */
int timeline_column_at(const struct timeline *timeline, int64_t time_ns);
struct span timeline_column_span(const struct timeline *timeline, int x);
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

/* timeline_waits.c */
/* The state that a call or range stands for, if it is a wait; otherwise STATE_RUNNING. */
enum thread_state timeline_part_of(const struct timeline *timeline, struct range_ref range);
/* "asleep", "waiting for the GIL". */
const char *timeline_part_phrase(enum thread_state state);
void timeline_follow_wait(const struct timeline *timeline);
/* Lights the path of the frame under the cursor; outside any frame, that of the cursor's range. */
void timeline_light_path(const struct timeline *timeline);
/* NULL if none is lit. */
const struct pieces *timeline_path(const struct timeline *timeline);

/* timeline_states.c */
/* What was drawn that needs explaining. */
struct timeline_legend {
    bool parts[STATE_COUNT];
    bool shades;
};

/* Whether the lane's cells show how busy it is, where its ranges are narrower than they. */
static inline bool timeline_shades(const struct lane *lane) {
    return kind_is(lane->kind, KIND_GPU_WORK | KIND_API_CALL);
}

uint32_t timeline_shade_at(const struct timeline *timeline, uint32_t lane, int x);
void timeline_draw_states(const struct timeline *timeline, struct canvas line, uint32_t track,
                          struct timeline_legend *legend);
void timeline_draw_legend(const struct timeline *timeline, struct canvas line,
                          const struct timeline_legend *legend);
/* Dims what a row of the track shows outside the critical path, if one is lit. */
void timeline_dim_off_path(const struct timeline *timeline, struct canvas line, uint32_t track);

/* timeline_words.c */
void timeline_list_place(const struct timeline *timeline, struct place_words *words);

/* timeline_draw.c */
void timeline_draw(const struct timeline *timeline, struct canvas canvas);

/* timeline_counters.c */
/* Takes its lines from the bottom of the canvas. */
void timeline_draw_counters(const struct timeline *timeline, struct canvas *canvas, int gutter, int columns);

/* timeline_detail.c */
enum { TIMELINE_DETAIL_LINES = 3 };
void timeline_draw_detail(const struct timeline *timeline, struct canvas canvas);
/* The launches that count for the cursor's range or call: [first, end) of its thread's. */
void timeline_launches(const struct timeline *timeline, size_t *first, size_t *end);
