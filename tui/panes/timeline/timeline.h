/* What the files of the Timeline pane share. timeline.c answers keys and links; each of the others is named
 * below, with what it offers. */
#pragma once

#include "core/analysis/ancestry.h"
#include "tui/panes/pane.h"

struct timeline_state {
    bool started;
    int64_t start_ns, step_ns; /* of the first column, and of each */
    struct span to_fit;        /* if not empty, what the view should hold once its width is known */
    struct range_ref cursor;
    int64_t focus_ns;  /* the moment that moving up and down keeps to */
    size_t top;        /* how many lines have scrolled away */
    size_t seen_frame; /* the shared frame when this pane last looked, to notice another pane's choice */
    bool nvtx_colors;
    bool selecting;
    struct span anchor;
    struct span opened;             /* the stretch that a link led to, which the ruler marks */
    struct range_ref waiter, ender; /* the last jump from a wait, which the same key retraces */
    struct piece_of_time lit;       /* if not empty, the stretch whose critical path is lit */
};

enum row_kind {
    ROW_LANE,
    ROW_STATES,
    ROW_PROCESS,
    ROW_GAP, /* between two tracks */
    /* These are worked out for each view, from a lane. The cursor passes over them. */
    ROW_BUSY,      /* how busy a stream is */
    ROW_LAUNCHERS, /* one level of the ranges that launched its work */
    ROW_KERNEL,    /* its work of one name */
    ROW_STACK,     /* one level of a thread's Python stacks */
};

/* What the cursor moves through, whatever the view. */
struct timeline_row {
    enum row_kind kind;
    uint32_t track;
    uint32_t lane; /* NO_ID in any but a ROW_LANE */
};

/* A row as the present view shows it. A ROW_BUSY or ROW_KERNEL that is repeated is one taller chart. */
struct timeline_line {
    enum row_kind kind;
    uint32_t track, lane;
    uint32_t ancestry, level; /* of ROW_LAUNCHERS and ROW_STACK */
    uint32_t name;            /* of ROW_KERNEL */
    double share;             /* of ROW_KERNEL and ROW_BUSY: how much of the view it fills */
    int need;                 /* lines with a low one get room first, and those with 0 always */
    bool leads;               /* its track keeps its depth even if not all tracks fit */
    bool is_idle;             /* its track does nothing in this view */
    size_t left_out;          /* lanes like it that had no room, between it and the next line */
};

struct timeline_cache {
    const struct skyline *skyline; /* the run's, or `searched`; NULL until one is complete */
    struct skyline searched;
    bool listed;
    char search[PROMPT_BYTES];
    ARRAY(struct timeline_row) rows;
    ARRAY(struct timeline_line) lines;
    ARRAY(struct ancestry) ancestries;
    size_t idle_tracks; /* that have no line, since they do nothing in this view */
    size_t quiet_threads, hidden_threads;

    struct piece_of_time path_of;
    struct pieces path;
    struct canvas lanes; /* where the rows were last drawn, without the gutter */
    size_t fixed_lines;  /* the first lines, which are pinned and do not scroll */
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

/* timeline_layout.c */
/* Chooses the lines for the view, and scrolls to the cursor. There may be more than `height`. */
void timeline_lay_out(const struct timeline *timeline, int height);
/* The line that is drawn there, or NULL. */
const struct timeline_line *timeline_line_at(const struct timeline *timeline, int y);
void timeline_forget_layout(struct timeline_cache *cache);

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
/* Whether timeline_follow_wait() has somewhere to go. */
bool timeline_can_follow_wait(const struct timeline *timeline);
void timeline_follow_wait(const struct timeline *timeline);
/* Lights the path of the frame under the cursor; outside any frame, that of the cursor's range. */
void timeline_light_path(const struct timeline *timeline);
/* NULL if none is lit. */
const struct pieces *timeline_path(const struct timeline *timeline);

/* timeline_states.c */
/* What was drawn that needs explaining. */
struct timeline_legend {
    bool parts[STATE_COUNT];
    bool heights;
};

void timeline_draw_states(const struct timeline *timeline, struct canvas line, uint32_t track,
                          struct timeline_legend *legend);
void timeline_draw_legend(const struct timeline *timeline, struct canvas line,
                          const struct timeline_legend *legend);
/* Dims what a row of the track shows outside the critical path, if one is lit. */
void timeline_dim_off_path(const struct timeline *timeline, struct canvas line, uint32_t track);

/* timeline_blocks.c */
/* The least width in which a block has a name of any use. */
enum { TIMELINE_NAMED_CELLS = 5 };

/* What the lines of one track share, from the top down. */
struct timeline_painter {
    const struct timeline *timeline;
    struct timeline_legend *legend;
    bool *edges;         /* by column, and one more: a wide block of a line above starts or ends here */
    bool shows_launcher; /* a line above has the cursor's range, projected onto this stream */
    ARRAY(struct skyline_mix) mixes; /* of each column of this stream, once a line has needed them */
};

/* What fills so many columns of a lane, at a cost in proportion to them. The caller frees the parts. */
struct skyline_mix timeline_mix(const struct timeline *timeline, uint32_t lane, struct span span,
                                int columns);
/* Readies the painter for another track. Do so at the end too, and then free `edges`. */
void timeline_reset_painter(struct timeline_painter *painter);
void timeline_draw_lane(struct timeline_painter *painter, struct canvas line, uint32_t id);
void timeline_draw_ancestry(struct timeline_painter *painter, struct canvas line,
                            const struct timeline_line *of);
/* How much of each column a lane is busy: with anything, or with one name. */
void timeline_draw_busy(struct timeline_painter *painter, struct canvas line, const struct timeline_line *of);

/* timeline_words.c */
void timeline_list_place(const struct timeline *timeline, struct place_words *words);

/* timeline_draw.c */
void timeline_draw(const struct timeline *timeline, struct canvas canvas);

/* timeline_counters.c */
/* How many there are to draw. */
int timeline_count_counters(const struct timeline *timeline);
/* Draws as many as fit, and makes them taller where all do. */
void timeline_draw_counters(const struct timeline *timeline, struct canvas canvas, int gutter, int columns);

/* timeline_detail.c */
enum { TIMELINE_DETAIL_LINES = 3 };
void timeline_draw_detail(const struct timeline *timeline, struct canvas canvas);
/* The launches that count for the cursor's range or call: [first, end) of its thread's. */
void timeline_launches(const struct timeline *timeline, size_t *first, size_t *end);
