/* The one table of keys. Dispatch, the key bar and the help are all made from it. */
#pragma once

#include "tui/panes/pane.h"

struct binding {
    int keys[4];
    enum action action;
    unsigned panes;    /* a bit for each pane in which it applies */
    const char *shown; /* the keys as people read them; NULL where another row speaks for this one */
    const char *bar;   /* its word in the key bar, or NULL */
    const char *help;
};

#define EVERY_PANE ((1U << PANE_COUNT) - 1)

/* In the order of the key bar. */
const struct binding *keymap_bindings(size_t *count);
enum action keymap_action(enum pane_id pane, int key);
struct key_names keymap_names(void);
void keymap_add_help(struct sheet *sheet, const struct run *run, enum pane_id pane, const char *pane_name);
