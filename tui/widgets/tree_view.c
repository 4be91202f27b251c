#include "tui/widgets/tree_view.h"

#include <math.h>

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "tui/widgets/chart.h"

static const struct tree_node *node_at(const struct tree_view *view, uint32_t id) {
    return &view->tree.nodes.items[id];
}

static void list_rows(struct tree_view *view) {
    view->rows.count = 0;
    for (uint32_t id = tree_next(&view->tree, 0, true); id; id = tree_next(&view->tree, id, view->open[id]))
        ARRAY_PUSH(view->rows, id);
}

static size_t count_children(const struct tree_view *view, uint32_t id) {
    size_t count = 0;
    for (uint32_t child = node_at(view, id)->first_child; child; child = node_at(view, child)->next_sibling)
        count++;
    return count;
}

void tree_view_start(struct tree_view *view, size_t rows,
                     const char *(*name_of)(const void *context, uint32_t key)) {
    view->started = true;
    view->name_of = name_of;
    view->open = memory_zeroed(view->tree.nodes.count, sizeof *view->open);
    ARRAY(uint32_t) order = {0};
    bool is_heavy = true;
    for (uint32_t id = tree_next(&view->tree, 0, true); id; id = tree_next(&view->tree, id, is_heavy)) {
        const struct tree_node *node = node_at(view, id);
        is_heavy = node->total >= node_at(view, 0)->total / 100;
        if (is_heavy && node->first_child) ARRAY_PUSH(order, id);
    }
    ARRAY_SORT(order, id, *id);
    ARRAY_SORT(order, id, key_falling(node_at(view, *id)->total));
    view->open[0] = true;
    /* A node with one child tells nothing until it is open, so it is opened whatever room is left. */
    for (size_t i = 0, shown = count_children(view, 0); i < order.count; i++) {
        const uint32_t id = order.items[i];
        const size_t children = view->open[node_at(view, id)->parent] ? count_children(view, id) : 0;
        if (!children || (children > 1 && shown >= rows)) continue;
        view->open[id] = true;
        shown += children;
    }
    free(order.items);
    list_rows(view);
}

static bool is_under(const struct tree_view *view, uint32_t id, uint32_t ancestor) {
    while (id && id != ancestor) id = node_at(view, id)->parent;
    return id == ancestor;
}

/* Makes the place valid, opens the way to its node, and puts the cursor on it. */
static void settle(struct tree_view *view, struct tree_place *place) {
    if (view->cursor.row != view->marked_row && view->cursor.row < view->rows.count)
        place->node = view->rows.items[view->cursor.row];
    if (!place->node || place->node >= view->tree.nodes.count)
        *place = (struct tree_place){.node = node_at(view, 0)->first_child};
    if (place->zoomed >= view->tree.nodes.count || !is_under(view, place->node, place->zoomed))
        place->zoomed = 0;
    bool opened = false;
    for (uint32_t id = node_at(view, place->node)->parent; id; id = node_at(view, id)->parent) {
        opened |= !view->open[id];
        view->open[id] = true;
    }
    if (opened) list_rows(view);
    if (view->cursor.row >= view->rows.count || view->rows.items[view->cursor.row] != place->node)
        for (view->cursor.row = 0;
             view->cursor.row + 1 < view->rows.count && view->rows.items[view->cursor.row] != place->node;)
            view->cursor.row++;
    view->marked_row = view->cursor.row;
}

const struct tree_node *tree_view_selected(const struct tree_view *view, const struct tree_place *place) {
    return view->started && place->node && place->node < view->tree.nodes.count ? node_at(view, place->node)
                                                                                : NULL;
}

static bool find(const struct tree_view *view, struct tree_place *place, enum action action,
                 const char *search, const void *context) {
    uint32_t first = 0, last = 0, before = 0, after = 0;
    bool passed = false;
    for (uint32_t id = tree_next(&view->tree, 0, true); id && search && *search;
         id = tree_next(&view->tree, id, true)) {
        const bool matches = text_contains(view->name_of(context, node_at(view, id)->key), search),
                   is_current = id == place->node;
        if (matches && !first) first = id;
        if (matches) last = id;
        if (matches && !passed && !is_current) before = id;
        if (matches && !after && (passed || (is_current && action == ACT_FILTERED))) after = id;
        passed |= is_current;
    }
    if (first) place->node = action == ACT_PREVIOUS_MATCH ? (before ? before : last) : after ? after : first;
    return first != 0;
}

static void set_open(struct tree_view *view, uint32_t id, bool open) {
    view->open[id] = open;
    list_rows(view);
}

static bool act_on_outline(struct tree_view *view, struct tree_place *place, enum action action) {
    const struct tree_node *node = node_at(view, place->node);
    const bool is_open = node->first_child && view->open[place->node];
    if (action == ACT_FOLD || (action == ACT_LEFT && is_open) || (action == ACT_RIGHT && !is_open))
        set_open(view, place->node, !is_open);
    else if (action == ACT_LEFT && node->parent)
        place->node = node->parent;
    else if (action == ACT_RIGHT)
        place->node = node->first_child;
    else
        return cursor_move(&view->cursor, action, view->rows.count) || action == ACT_LEFT;
    return true;
}

static bool act_on_flame(const struct tree_view *view, struct tree_place *place, enum action action) {
    const struct tree_node *node = node_at(view, place->node);
    uint32_t to = 0;
    switch (action) {
    case ACT_UP: to = node->parent; break;
    case ACT_DOWN: to = node->first_child; break;
    case ACT_RIGHT: to = node->next_sibling; break;
    case ACT_FIRST: to = node_at(view, 0)->first_child; break;
    case ACT_LEFT:
        for (uint32_t id = node_at(view, node->parent)->first_child; id != place->node;
             id = node_at(view, id)->next_sibling)
            to = id;
        break;
    case ACT_ZOOM_IN:
    case ACT_FIT: place->zoomed = place->node; break;
    case ACT_ZOOM_OUT: place->zoomed = node_at(view, place->zoomed)->parent; break;
    case ACT_ZOOM_ALL: place->zoomed = 0; break;
    default: return false;
    }
    if (to && place->zoomed == place->node && action != ACT_DOWN) place->zoomed = to;
    if (to) place->node = to;
    return true;
}

bool tree_view_act(struct tree_view *view, struct tree_place *place, bool as_flame, enum action action,
                   const char *search, const void *context) {
    if (!view->started || !view->rows.count) return false;
    settle(view, place);
    bool handled = true;
    if (action == ACT_HOT_PATH)
        place->node = tree_hot_end(&view->tree, place->node);
    else if (action == ACT_FILTERED || action == ACT_NEXT_MATCH || action == ACT_PREVIOUS_MATCH)
        handled = find(view, place, action, search, context);
    else
        handled = as_flame ? act_on_flame(view, place, action) : act_on_outline(view, place, action);
    settle(view, place);
    return handled;
}

bool tree_view_offers(const struct tree_view *view, const struct tree_place *place, bool as_flame,
                      enum action action) {
    const struct tree_node *node = tree_view_selected(view, place);
    if (action == ACT_HOT_PATH) return node && node->first_child;
    if (action == ACT_FOLD) return node && node->first_child && !as_flame;
    if (action != ACT_ZOOM_IN) return true;
    return node && as_flame && (node->depth > 1 || node->total < node_at(view, 0)->total);
}

static bool is_match(const char *name, const char *search) {
    return search && *search && text_contains(name, search);
}

void tree_view_draw_outline(struct tree_view *view, struct tree_place *place, struct canvas canvas,
                            const struct outline *outline) {
    settle(view, place);
    view->cursor.top = place->top;
    cursor_settle(&view->cursor, view->rows.count, canvas.height);
    place->top = view->cursor.top;
    const size_t end = MIN(place->top + view->cursor.page, view->rows.count);
    const int x = outline->layout->x[outline->name_column],
              width = outline->layout->widths[outline->name_column];
    /* A deep tree is indented by less, and slides left so that the selected node's name has room. */
    int deepest = 1;
    for (size_t at = place->top; at < end; at++)
        deepest = MAX(deepest, (int)node_at(view, view->rows.items[at])->depth);
    const int step = 2 * deepest <= width / 3 ? 2 : 1,
              slide = MAX(((int)node_at(view, place->node)->depth - 1) * step - width / 3, 0);
    for (size_t at = place->top; at < end; at++) {
        const struct tree_node *node = node_at(view, view->rows.items[at]);
        const struct canvas row = canvas_part(canvas, 0, (int)(at - place->top), canvas.width, 1);
        const char *name = view->name_of(outline->context, node->key);
        const int indent = CLAMP(((int)node->depth - 1) * step - slide, 0, width / 2);
        if (node->first_child)
            canvas_put(row, x + indent, 0, STYLE(INK_ACCENT), view->open[view->rows.items[at]] ? L'▾' : L'▸');
        const int name_end = canvas_fit(row, x + indent + 2, 0, width - indent - 2,
                                        is_match(name, outline->search) ? FILLED(INK_MATCH) : PLAIN, name);
        outline->draw_row(outline, row, node, name_end);
        cursor_mark(&view->cursor, row, 0, at, true);
    }
}

static struct flame_block block_of(const struct tree_view *view, uint32_t id, const char *name,
                                   const void *context) {
    if (view->block_of) return view->block_of(context, id);
    return (struct flame_block){theme_ink_for_name(name), "",
                                units_share(ratio(node_at(view, id)->total, node_at(view, 0)->total))};
}

/* Most blocks of a flame graph are too narrow for their names, so spare lines list those under the cursor. */
static void draw_children(const struct tree_view *view, uint32_t parent, struct canvas canvas,
                          const void *context) {
    enum { LEAST_LINES = 4, NOTE_END = 11 };
    uint32_t id = node_at(view, parent)->first_child;
    /* An only child says nothing new. */
    for (; id && !node_at(view, id)->next_sibling; id = node_at(view, id)->first_child) parent = id;
    if (!id || canvas.height < LEAST_LINES) return;
    canvas_fit(canvas, canvas_text(canvas, 2, 1, QUIET, "Inside "), 1, canvas.width - 10, QUIET,
               view->name_of(context, node_at(view, parent)->key));
    for (int y = 2; id && y + 1 < canvas.height; y++, id = node_at(view, id)->next_sibling) {
        const char *name = view->name_of(context, node_at(view, id)->key);
        const struct flame_block block = block_of(view, id, name, context);
        canvas_text_right(canvas, NOTE_END, y, PLAIN, block.note.text);
        canvas_put(canvas, NOTE_END + 1, y, STYLE(block.ink), L'█');
        canvas_fit(canvas, NOTE_END + 3, y, canvas.width - NOTE_END - 4, PLAIN, name);
    }
}

void tree_view_draw_flame(struct tree_view *view, struct tree_place *place, struct canvas canvas,
                          const char *search, const void *context) {
    settle(view, place);
    if (!place->node) return;
    const struct tree_node *root = node_at(view, place->zoomed);
    const int room = canvas.width - 2, first_depth = MAX((int)root->depth, 1);
    const int top_depth = MAX(first_depth, (int)node_at(view, place->node)->depth - canvas.height * 2 / 3);
    const double cells_per_unit = ratio(room, root->total);
    ARRAY(int64_t) next_at = {0}; /* by depth: where the next node starts */
    int used = 0;
    for (uint32_t id = place->zoomed ? place->zoomed : root->first_child; id;) {
        const struct tree_node *node = node_at(view, id);
        ARRAY_EXTEND(next_at, (size_t)node->depth + 2);
        const int64_t start = next_at.items[node->depth + 1] = next_at.items[node->depth];
        next_at.items[node->depth] += node->total;
        const int from = (int)lround(MIN((double)start * cells_per_unit, room)),
                  to = (int)lround(MIN((double)(start + node->total) * cells_per_unit, room));
        const int y = (int)node->depth - top_depth;
        const char *name = view->name_of(context, node->key);
        if (to > from && y >= 0) {
            const struct flame_block block = block_of(view, id, name, context);
            const int needed =
                text_cells(block.mark) + text_cells(name) + MAX(text_cells(block.note.text) + 2, 9);
            char *label =
                string_printf(to - from >= needed ? "%s%s %s" : "%s%s", block.mark, name, block.note.text);
            chart_block(canvas, 1 + from, y, to - from,
                        FILLED(id == place->node        ? INK_SELECTED
                               : is_match(name, search) ? INK_MATCH
                                                        : block.ink),
                        true, label);
            free(label);
            used = MAX(used, y + 1);
        }
        if (id == place->node) canvas_put(canvas, 1 + MIN(from, room - 1), y, FILLED(INK_SELECTED), L'▶');
        id = tree_next(&view->tree, id, to > from && y + 1 < canvas.height);
        if (place->zoomed && node_at(view, id)->depth <= root->depth) break;
    }
    free(next_at.items);
    draw_children(view, place->node, canvas_part(canvas, 0, used, canvas.width, canvas.height - used),
                  context);
}

void tree_view_free(struct tree_view *view) {
    tree_free(&view->tree);
    free(view->open);
    free(view->rows.items);
    *view = (struct tree_view){0};
}
