/* Pieces that more than one pane draws. */
#pragma once

#include "tui/panes/pane.h"

/* The first to the last event, and never empty. */
struct span parts_whole_run(const struct run *run);
/* The run from end to end, shaded by phase. What is out of scope is dimmed; `window` (optional) is marked. */
void parts_draw_phases(struct canvas line, const struct run *run, const struct span *window);
struct style parts_frame_style(const struct run *run, size_t frame);

/* Frames [first, end) in order. A column that stands for several shows the slowest. */
struct frame_chart {
    size_t first, end;
    size_t cursor;                       /* SIZE_MAX for none */
    size_t selected_first, selected_end; /* equal for none */
    bool logarithmic;
    bool by_state; /* the bars are stacked, under a legend */
};

enum { FRAME_CHART_MARGIN = 10 };

/* The canvas's last line is the axis. Returns the number of columns. */
int parts_draw_frame_chart(struct canvas canvas, const struct run *run, const struct frame_chart *chart);
/* The slowest frame of one of those columns. */
size_t parts_frame_in_column(const struct run *run, const struct frame_chart *chart, int column, int columns);

/* A title line that names the pane's views. */
void parts_draw_title(struct canvas line, const char *title, const char *const *names, size_t count,
                      size_t current);
/* Writes a sheet as a text report would. */
void parts_write_sheet(const struct view *view, const struct sheet_view *sheet, FILE *out);
/* Why a summary file cannot fill a pane. False for any other file. */
bool parts_explain_summary(const struct view *view, struct sheet *sheet, const char *what);
/* The same for a Tracy summary. */
bool parts_explain_totals(const struct view *view, struct sheet *sheet, const char *what);
/* Adds the run's notice with this code, if it has one, with its fix. */
bool parts_add_notice(const struct view *view, struct sheet *sheet, const char *code);
/* The same for whichever notice says why there are no ranges. */
bool parts_explain_no_ranges(const struct view *view, struct sheet *sheet);
/* False, adding nothing, if the format has no recipe of its own. */
bool parts_add_recipe(struct sheet *sheet, struct recipe recipe);
