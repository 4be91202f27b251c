/* What a pane is, and what it may ask of the program around it. A pane never includes another: it names what
 * is selected with a link, and the program decides which pane opens that. */
#pragma once

#include <stdio.h>

#include "core/report/report.h"
#include "tui/panes/place_words.h"
#include "tui/widgets/prompt.h"

enum pane_id {
    PANE_OVERVIEW,
    PANE_FRAMES,
    PANE_ZONES,
    PANE_TIMELINE,
    PANE_STACKS,
    PANE_GPU,
    PANE_CAPTURE,
    PANE_COMPARE,
    PANE_RANKS,
    PANE_COUNT
};

enum { PANE_STATE_BYTES = 256 };

/* What the user has done to a thread on the timeline. */
enum track_flag {
    TRACK_FOLDED = 1,
    TRACK_PINNED = 2,
    TRACK_HIDDEN = 4,
    TRACK_VISITED = 8, /* a link led to it, so it is shown even if it is noise */
};

struct app;

/* A pane's arguments. Make no use of `run` or `cache` after view_apply() or view_follow(). */
struct view {
    struct app *app;
    const struct collection *collection;
    const struct study *study;
    const struct run *run;
    size_t side; /* which of the study's runs that is */
    struct task *task;
    const struct report_options *options;
    /* Cursor, zoom and the like: plain data, zeroed at first, which Esc restores by copying. */
    void *state;
    /* What the pane has worked out. It is forgotten and zeroed whenever the run or the query changes. */
    void *cache;
    char *filter;  /* PROMPT_BYTES, restored with the state */
    bool typing;   /* the filter is being edited */
    size_t *frame; /* the current frame, shared by all panes; SIZE_MAX until there is one */
    uint8_t *track_flags;
    int click_x, click_y; /* for ACT_CLICK, on the screen */
};

/* Only `name`, `draw`, `act` and `write` are required. */
struct pane {
    const char *name;
    size_t cache_size;
    /* If the run has nothing for this pane, says why and how to record it, and returns true. */
    bool (*explain)(const struct view *view, struct sheet *sheet);
    /* Whether it shows many captures just now, and not the run in view. */
    bool (*shows_all)(const struct view *view);
    void (*draw)(const struct view *view, struct canvas canvas);
    /* False leaves the action to the program. */
    bool (*act)(const struct view *view, enum action action);
    /* Whether the key bar should offer an action just now. */
    bool (*offers)(const struct view *view, enum action action);
    struct link (*selected)(const struct view *view);
    /* The name of the selected function, where the selection is one; else NULL. */
    const char *(*selected_function)(const struct view *view);
    /* What the whole page is about. It stands in for a selection that has no name. */
    struct link (*subject)(const struct view *view);
    void (*open)(const struct view *view, struct link link);
    /* Writes the state as words, or reads it from them. Without this the pane reopens at its top. */
    void (*list_place)(const struct view *view, struct place_words *words);
    /* Rewrites the ids in the state, which are those of `from`, for the view's run. */
    void (*change_run)(const struct view *view, const struct run *from);
    /* Writes what the pane shows. The type is a file extension: fixed, or by the view, or else "txt". */
    void (*write)(const struct view *view, FILE *out);
    const char *file_type;
    const char *(*file_type_of)(const struct view *view);
    void (*forget)(void *cache);
};

extern const struct pane overview_pane, frames_pane, zones_pane, timeline_pane, stacks_pane, gpu_pane,
    capture_pane, compare_pane, ranks_pane;

/* The job that the run in view is part of, or NULL; and its ranks, or else the run's own, of which there may
 * be none. */
const struct group *view_job(const struct view *view);
const struct job *view_ranks(const struct view *view);
/* Notes the present place, so that Esc returns to it. */
void view_remember(const struct view *view);
bool view_can_go_back(const struct view *view);
/* The same, and then opens the link in the pane that it belongs to. */
void view_follow(const struct view *view, struct link link);
/* The same for some peers of the job, side by side in the timeline, at a step of the job. */
void view_follow_ranks(const struct view *view, const size_t *peers, size_t count, size_t step);
/* The same, and then makes this the scope of every pane. */
void view_limit(const struct view *view, struct limit limit);
/* Takes ownership of the query. If it does not fit, the user is told and nothing changes. */
bool view_apply(const struct view *view, struct query query);
/* One line in place of the key bar, until the next key. */
PRINTF_LIKE(2) void view_say(const struct view *view, const char *format, ...);

#define PANE_STATE_FITS(type)                                                                                \
    _Static_assert(sizeof(type) <= PANE_STATE_BYTES, "the pane's state is too large")
