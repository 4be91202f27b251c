/* The terminal. This folder is the only place that sees curses. */
#pragma once

#include "tui/widgets/action.h"
#include "tui/widgets/grid.h"

struct term {
    void *screen;
    int colors;                /* 0 for none */
    short pairs[INK_COUNT][2]; /* by ink and fill; 0 until first used */
    short pair_count;
    bool mouse;
};

struct event {
    enum { EVENT_NONE, EVENT_KEY, EVENT_CLICK, EVENT_RESIZE, EVENT_GONE } kind;
    int key, x, y;
};

/* Sets the locale's character type, and only that. True if it is UTF-8. */
bool term_choose_locale(void);
/* False, with nothing changed, where there is no terminal that can address its cursor. */
bool term_open(struct term *term, bool color, bool mouse);
void term_close(struct term *term);
/* After Ctrl-Z: hands the terminal back, stops, and returns true once continued. The screen is then back,
 * unless signals_received(), after which only term_close() may be called. */
bool term_suspend_if_asked(const struct term *term);
void term_size(int *width, int *height);
/* Sends only what differs from the screen. */
void term_show(struct term *term, const struct grid *grid);
/* Waiting uses no processor time, and ends on a signal. */
struct event term_read(bool wait);
