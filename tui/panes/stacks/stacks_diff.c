/* The Stacks pane's flame graph of two runs. A block is as wide as its weight in both together. */
#include <math.h>
#include <string.h>

#include "tui/panes/parts.h"
#include "tui/panes/stacks/stacks.h"

static const struct function_pair *function_of(const struct stacks_pane *pane, uint32_t key) {
    return &pane->cache->diff.functions.all.items[key];
}

/* Every file's top level has the same name, so it goes by its file. */
static const char *function_name(const void *context, uint32_t key) {
    const struct function_pair *function = function_of(context, key);
    return strcmp(function->name, "<module>") != 0 ? function->name : profile_short_file(function->file);
}

static struct figure amount_of(const struct stack_diff *diff, int64_t weight) {
    return diff->is_time ? units_time(weight) : units_count((uint64_t)weight);
}

static struct figure change_between(const struct stack_diff *diff, const int64_t weights[SIDES]) {
    const int64_t change = weights[1] - weights[0];
    struct figure out;
    snprintf(out.text, sizeof out.text, "%s%.30s",
             change > 0   ? "+"
             : change < 0 ? "-"
                          : "",
             amount_of(diff, llabs(change)).text);
    return out;
}

/* 0 also for a change that is too small for a verdict. */
static double strength_of(const struct stacks_pane *pane, uint32_t node) {
    const int64_t *total = pane->cache->diff.nodes.items[node].total;
    const bool is_small =
        fabs((double)(total[1] - total[0])) * 100 <= pane->view->study->threshold_percent * (double)total[0];
    return is_small ? 0 : stack_diff_strength(&pane->cache->diff, &pane->cache->tree.tree, node);
}

static uint16_t ink_of(double strength) {
    enum { SHADES = 3 };
    static const uint32_t reds[SHADES] = {0xd78787, 0xff5f5f, 0xd70000},
                          greens[SHADES] = {0x87af87, 0x5fd75f, 0x00ff00};
    const int shade = MIN((int)(fabs(strength) * SHADES), SHADES - 1);
    return strength == 0 ? INK_QUIET : theme_ink_for_argb((strength > 0 ? reds : greens)[shade]);
}

static struct flame_block block_of(const void *context, uint32_t node) {
    const struct stacks_pane *pane = context;
    const struct stack_diff *diff = &pane->cache->diff;
    const double strength = strength_of(pane, node);
    if (strength == 0) return (struct flame_block){ink_of(strength), "", {""}};
    return (struct flame_block){ink_of(strength), strength > 0 ? "+" : "-",
                                change_between(diff, diff->nodes.items[node].total)};
}

bool stacks_diff_build(const struct stacks_pane *pane) {
    struct stacks_cache *cache = pane->cache;
    const struct comparison *comparison = study_comparison(pane->view->study);
    if (study_is_partial(pane->view->study)) return false;
    const enum stack_source source = report_shared_stacks(comparison->runs, &(struct error){0});
    cache->diff.source = source;
    if (source == STACK_SOURCE_COUNT)
        tree_finish(&cache->tree.tree, NULL, NULL);
    else if (!stack_diff_build(&cache->diff, &cache->tree.tree, comparison, source, pane->state->fold_library,
                               pane->view->task))
        return false;
    tree_view_start(&cache->tree, 0, function_name);
    cache->tree.block_of = block_of;
    return true;
}

uint32_t stacks_diff_key(const struct stacks_pane *pane, const struct tree_node *node) {
    for (size_t side = 0; side < SIDES && pane->cache->diff.source == pane->profile->source; side++)
        if (pane->view->study->pair[side] == pane->view->side)
            return function_of(pane, node->key)->keys[side];
    return NO_ID;
}

static void draw_title(const struct stacks_pane *pane, const struct comparison *comparison,
                       struct canvas line) {
    const struct stack_diff *diff = &pane->cache->diff;
    struct buffer title = {0};
    buffer_add(&title, "Both runs");
    if (diff->source != STACK_SOURCE_COUNT) {
        buffer_printf(&title, ": %ss", profile_noun(diff->source));
        buffer_add(&title, !comparison->per_frame ? ", in total"
                           : diff->is_time        ? in_words(&comparison->runs[1], ", per frame")
                                                  : in_words(&comparison->runs[1], ", over as many frames"));
    }
    if (pane->state->fold_library) buffer_add(&title, ", libraries folded");
    parts_draw_title(line, title.text, STACKS_MODE_NAMES, STACKS_MODE_COUNT, STACKS_DIFF);
    free(title.text);
}

static int draw_weights(const struct stack_diff *diff, struct canvas line, const char *name,
                        const int64_t weights[SIDES]) {
    return canvas_printf(line, 2, 0, PLAIN, "%-5s  before %9s  after %9s  change %10s", name,
                         amount_of(diff, weights[0]).text, amount_of(diff, weights[1]).text,
                         change_between(diff, weights).text);
}

static void draw_selected(const struct stacks_pane *pane, struct canvas about, const struct tree_node *node) {
    const struct stack_diff *diff = &pane->cache->diff;
    const uint32_t id = pane->state->tree.node;
    const struct stack_weights *weights = &diff->nodes.items[id];
    const struct function_pair *function = function_of(pane, node->key);
    canvas_title(canvas_take_top(&about, 1), 0, function->name, profile_short_file(function->file));
    const struct canvas line = canvas_take_top(&about, 1);
    const int x = draw_weights(diff, line, "total", weights->total) + 2;
    const int64_t before = weights->total[0], after = weights->total[1];
    const struct style style =
        strength_of(pane, id) == 0 ? QUIET : STYLE(after > before ? INK_BAD : INK_GOOD);
    if (before != after && stack_diff_strength(diff, &pane->cache->tree.tree, id) == 0)
        canvas_text(line, x, 0, style, "may be chance");
    else if (before && after)
        canvas_text(line, x, 0, style, value_figure(value_growth((double)before, (double)after)).text);
    else if (before != after)
        canvas_text(line, x, 0, style, after ? "new" : "gone");
    draw_weights(diff, about, "self", weights->self);
}

static void draw_legend(struct canvas line) {
    int x = canvas_text(line, 2, 0, FILLED(ink_of(1)), "+grew");
    x = canvas_text(line, x + 2, 0, FILLED(ink_of(-1)), "-shrank");
    x = canvas_text(line, x + 2, 0, FILLED(ink_of(0)), "no clear change");
    canvas_text(line, x + 2, 0, QUIET, "Width is before plus after.");
}

/* The reason names files, so it may take several lines. */
static void draw_refusal(const struct comparison *comparison, struct canvas canvas) {
    struct error error = {0};
    report_shared_stacks(comparison->runs, &error);
    struct sheet_view sheet = {0};
    sheet_text(&sheet.sheet, TONE_PLAIN, "%s", error.text);
    sheet_view_draw(&sheet, &(struct sheet_place){0}, canvas, "");
    sheet_view_free(&sheet);
}

void stacks_diff_draw(const struct stacks_pane *pane, struct canvas canvas) {
    const struct comparison *comparison = study_comparison(pane->view->study);
    draw_title(pane, comparison, canvas_take_top(&canvas, 1));
    if (pane->cache->diff.source == STACK_SOURCE_COUNT) {
        draw_refusal(comparison, canvas);
        return;
    }
    const struct canvas about = canvas_take_bottom(&canvas, 3), legend = canvas_take_bottom(&canvas, 1);
    tree_view_draw_flame(&pane->cache->tree, &pane->state->tree, canvas, pane->view->filter, pane);
    const struct tree_node *node = tree_view_selected(&pane->cache->tree, &pane->state->tree);
    if (!node) {
        canvas_text(canvas, 2, 1, QUIET, "No sample falls in this scope. p changes the phase.");
        return;
    }
    draw_legend(legend);
    draw_selected(pane, about, node);
}
