/* The viewer without a terminal: keys go in, and a grid comes out. app.c keeps the panes and the way back,
 * app_keys.c answers keys, app_draw.c paints the frame around a pane, app_key_bar.c offers keys,
 * app_pickers.c fills the pickers, app_many.c moves between many captures, app_what_if.c predicts, and
 * app_write.c saves a pane. */
#pragma once

#include "tui/app/dialog.h"
#include "tui/panes/pane.h"
#include "tui/widgets/picker.h"

enum { SMALLEST_WIDTH = 60, SMALLEST_HEIGHT = 15 };

/* Everything of a pane that Esc restores. */
struct view_place {
    char filter[PROMPT_BYTES];
    _Alignas(max_align_t) unsigned char state[PANE_STATE_BYTES];
};

/* One step of the way back. */
struct way_back {
    struct view_place place, opened_place;
    size_t side, frame;
    enum pane_id pane;
    enum pane_id opened; /* the pane that the step led to, which gets its own place back too */
    bool changed_scope;  /* the step that follows set the scope, so going back restores these too */
    enum phase phase;
    struct limits limits; /* owned */
};

enum app_mode {
    MODE_BROWSING,
    MODE_FILTER,
    MODE_GO_TO,
    MODE_HELP,
    MODE_WHAT_IF,
    MODE_MARKER,
    MODE_THREADS,
    MODE_NOISE,
    MODE_DIALOG
};

struct screen_format {
    int width, height;
    bool ascii, color;
};

struct app {
    struct study *study;
    struct task *task;
    struct report_options options;
    enum pane_id pane;
    size_t side, frame;
    struct view_place places[PANE_COUNT];
    void *caches[PANE_COUNT];
    size_t job_side;             /* which of two jobs is in view */
    uint64_t tried_generation;   /* the last query under which many captures were read again */
    uint8_t *track_flags[SIDES]; /* by run, then track */
    ARRAY(struct way_back) steps;
    enum app_mode mode;
    char typed[PROMPT_BYTES];     /* where to go */
    struct view_place unfiltered; /* as it was before the filter was edited */
    struct picker picker;
    struct sheet_view overlay; /* the help, or the answer to the what-ifs */
    struct sheet_place overlay_place;
    struct what_ifs what_ifs;
    struct dialog dialog;
    char *message;

    const char *folder;           /* for new files; NULL for the working directory */
    struct figure whole_progress; /* in a preview: how far the whole capture is */
    struct screen_format screen;  /* as last drawn */
    bool missed_place;            /* the options name a place that there is not, as the first message says */
    bool quit;
};

/* The study has had its first query. It and the task stay the caller's. */
void app_init(struct app *app, struct study *study, struct task *task, const struct report_options *options);
void app_free(struct app *app);
/* Draw after every key and click: the next one acts on what was drawn. */
void app_draw(struct app *app, struct canvas screen);
void app_press(struct app *app, int key);
/* `grid` is what was last drawn. */
void app_click(struct app *app, const struct grid *grid, int x, int y);

/* The view that the options name, as a picture. Fails, having written nothing, if there is no such view. */
bool app_write_svg_report(FILE *out, struct study *study, const struct report_options *options,
                          struct error *error);

/* The screen while a file loads, and the line that shows any other long work. */
void app_draw_loading(struct canvas screen, const char *file, const char *stage, double fraction);
void app_draw_progress(struct canvas screen, const char *stage, double fraction);

/* Shared by the app's own files. */
static inline const struct run *app_run(const struct app *app) {
    return &app->study->runs[app->side];
}

const struct pane *app_pane(enum pane_id id);
struct view app_view(struct app *app, enum pane_id id);
/* Whether the pane has anything to show. If not, and `why` is given, the reason is added to it. */
bool app_pane_has_data(struct app *app, enum pane_id id, struct sheet *why);
PRINTF_LIKE(2) void app_say(struct app *app, const char *format, ...);
bool app_apply(struct app *app, struct query query);
/* Forgets whatever was cut short when the user last gave up, so that it is made again. */
void app_forget_cancelled(struct app *app);
void app_forget_caches(struct app *app);
/* After the study has become other runs: forgets the way back, and the places in the other panes. */
void app_begin_anew(struct app *app, size_t side);
/* What the pane in view has selected, and the name of the zone that a link leads to, or NULL. */
struct link app_selection(struct app *app);
const char *app_zone_of(struct app *app, struct link link);
/* Whether a zone, a thread or a sample is hidden as noise. */
bool app_hides_any(const struct app *app);
/* The keys that would do something just now, as many as fit. */
void app_draw_key_bar(struct app *app, struct canvas line);
/* Returns the column of the next. */
int app_draw_key(struct canvas line, int x, const char *keys, const char *word, int key);
void app_choose_process(struct app *app, uint32_t pid);
/* Brings the rank into view, and turns the link into one to its frame, or to nothing. False if it cannot. */
bool app_show_rank(struct app *app, struct link *link);
void app_follow_run(struct app *app, struct link link);
/* The words that say which of many captures are in view. */
void app_list_shown(struct app *app, struct place_words *words);
/* Reads many captures again if the pane shows them all, and the query has changed. */
void app_refresh_collection(struct app *app);
/* Whether the pane is among the tabs. */
bool app_has_tab(struct app *app, enum pane_id id);
/* What the top line calls the run in view. The caller frees it. */
char *app_run_title(struct app *app);
void app_open(struct app *app, enum pane_id id, struct link link);
bool app_can_follow(const struct app *app, struct link link);
void app_follow(struct app *app, struct link link);
bool app_go_back(struct app *app);
void app_change_side(struct app *app, size_t side);
void app_open_picker(struct app *app, enum app_mode mode);
void app_press_in_picker(struct app *app, int key, enum action action);
void app_write_data(struct app *app);
void app_write_picture(struct app *app);

void app_ask_what_if(struct app *app, struct link selection);
bool app_can_ask_what_if(struct app *app, struct link selection);
void app_show_what_ifs(struct app *app);
void app_press_in_what_if(struct app *app, enum action action);
