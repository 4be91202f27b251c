/* A weighted tree as an outline that folds, or as a flame graph. Both share one selection. */
#pragma once

#include "core/base/tree.h"
#include "core/base/units.h"
#include "tui/widgets/table.h"

/* Where the reader is. Zeroed: at the top. */
struct tree_place {
    uint32_t node;
    uint32_t zoomed; /* the flame graph's root */
    size_t top;
};

/* How a node looks in the flame graph. The note is left out where there is no room for it. */
struct flame_block {
    uint16_t ink;
    const char *mark; /* before the name */
    struct figure note;
};

/* A zeroed view is empty. Fill and finish `tree`, then call tree_view_start(). */
struct tree_view {
    struct tree tree;
    bool started;
    bool *open; /* by node */
    ARRAY(uint32_t) rows;
    struct cursor cursor;
    size_t marked_row; /* where the cursor was left; a click moves it from there */
    const char *(*name_of)(const void *context, uint32_t key);
    /* Optional. Without it a block has the colour of its name, and its share as the note. */
    struct flame_block (*block_of)(const void *context, uint32_t node);
};

/* Opens the heaviest nodes until about `rows` show. */
void tree_view_start(struct tree_view *view, size_t rows,
                     const char *(*name_of)(const void *context, uint32_t key));
/* Moves, folds, follows the hot path, zooms and goes to matches. False for other actions, and if nothing
 * matches. */
bool tree_view_act(struct tree_view *view, struct tree_place *place, bool as_flame, enum action action,
                   const char *search, const void *context);
/* NULL if the tree is empty. */
const struct tree_node *tree_view_selected(const struct tree_view *view, const struct tree_place *place);

/* Draws the names in column `name_column`; `draw_row` adds the rest of a line, given where its name ended. */
struct outline {
    const struct table_layout *layout;
    size_t name_column;
    void (*draw_row)(const struct outline *outline, struct canvas row, const struct tree_node *node,
                     int name_end);
    const void *context;
    const char *search;
};

void tree_view_draw_outline(struct tree_view *view, struct tree_place *place, struct canvas canvas,
                            const struct outline *outline);
void tree_view_draw_flame(struct tree_view *view, struct tree_place *place, struct canvas canvas,
                          const char *search, const void *context);
void tree_view_free(struct tree_view *view);

/* Whether folding, zooming or the hot path would do something here; true for any other action. */
bool tree_view_offers(const struct tree_view *view, const struct tree_place *place, bool as_flame,
                      enum action action);
