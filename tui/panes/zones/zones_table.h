/* The Zones pane's table, and the strip below it that describes the selected zone. */
#pragma once

#include "core/analysis/zones/zone_detail.h"
#include "core/report/tables/zones.h"
#include "tui/panes/pane.h"

/* Zeroed: sorted as the command line says, on the first row. */
struct zones_table_state {
    bool started;
    enum zone_column sort;
    bool reversed;
    bool as_totals; /* though there are frames to share the sums out over; the trees follow it too */
    uint32_t zone; /* the selection, which follows its row through a filter or a phase; NO_ID for the cursor's
                      row */
    struct cursor cursor;
    size_t marked_row; /* where the cursor was left; a click moves it from there */
};

/* A zeroed cache is empty. */
struct zones_table_cache {
    bool listed;
    enum zone_column sort;
    bool reversed;
    char filter[PROMPT_BYTES];
    struct zone_list zones;
    int name_cells;
    struct zone_look look;
    uint32_t shaped_plus_one;
    struct zone_shape shape;
};

struct zones_table {
    const struct view *view;
    struct zones_table_state *state;
    struct zones_table_cache *cache;
};

/* Brings the rows and the selection up to date. Returns the selected zone, or NO_ID. */
uint32_t zones_table_settle(const struct zones_table *table);
/* The frames that sums are shared out over; 0 for totals. */
int64_t zones_table_frames(const struct zones_table *table);
void zones_table_draw(const struct zones_table *table, struct canvas canvas);
bool zones_table_act(const struct zones_table *table, enum action action);
void zones_table_list_place(const struct zones_table *table, struct place_words *words);

enum { ZONE_STRIP_LINES = 3 };

void zones_table_draw_strip(const struct zones_table *table, struct canvas canvas, uint32_t zone);
