/* The tables and trees of a profile. */
#include <string.h>

#include "core/analysis/stacks/profile.h"
#include "core/analysis/stacks/profile_tables.h"
#include "core/base/sort.h"

/* A leaf can be a thousand levels deep, so progress is reported more often than in a plain loop. */
enum { LEAVES_A_STEP = 4096 };

static bool goes_on(struct task *task, const struct profile *profile, size_t leaf) {
    return leaf % LEAVES_A_STEP || task_advance(task, (double)leaf / (double)profile->leaves.count);
}

static uint32_t stack_key_count(const struct profile *profile, const struct profile_view *view) {
    return (uint32_t)(view->by_line ? profile->trace->stacks.sites.count
                                    : profile->trace->stacks.functions.count);
}

struct profile_label profile_label_of(const struct profile *profile, const struct profile_view *view,
                                      uint32_t key) {
    const struct stacks *stacks = &profile->trace->stacks;
    const uint32_t first_call = stack_key_count(profile, view);
    const char *nowhere = profile->source == STACKS_WAITS ? "(no call chain)" : "(no function)";
    if (key >= first_call)
        return (struct profile_label){
            NO_ID, key == first_call ? nowhere : trace_symbol(profile->trace, key - first_call - 1), "", 0};
    const struct stack_site site = view->by_line ? stacks->sites.items[key] : (struct stack_site){key, 0};
    return (struct profile_label){site.function, stacks_function_name(stacks, site.function),
                                  stacks_function_file(stacks, site.function), site.line};
}

/* Turns leaves into paths of keys, innermost first. */
struct path_finder {
    const struct profile *profile;
    const struct profile_view *view;
    bool *is_library; /* by function, when folding */
    bool *is_wrapper; /* by function, when those are hidden */
    ARRAY(uint32_t) keys;
};

static struct path_finder path_finder_make(const struct profile *profile, const struct profile_view *view) {
    const struct stacks *stacks = &profile->trace->stacks;
    struct path_finder path_finder = {.profile = profile, .view = view};
    if (view->fold_library)
        path_finder.is_library = memory_alloc(stacks->functions.count, sizeof *path_finder.is_library);
    for (uint32_t id = 0; view->fold_library && id < stacks->functions.count; id++)
        path_finder.is_library[id] = file_is_library(stacks_function_file(stacks, id));
    if (profile->hides_wrappers)
        path_finder.is_wrapper = memory_alloc(stacks->functions.count, sizeof *path_finder.is_wrapper);
    for (uint32_t id = 0; profile->hides_wrappers && id < stacks->functions.count; id++)
        path_finder.is_wrapper[id] = profile_is_wrapper(stacks, id);
    return path_finder;
}

static void path_finder_free(struct path_finder *path_finder) {
    free(path_finder->is_library);
    free(path_finder->is_wrapper);
    free(path_finder->keys.items);
}

/* Whether the level is a wrapper, or a library's call to a library, which the view leaves out. */
static bool is_folded(const struct path_finder *path_finder, uint32_t stack) {
    if (!path_finder->is_library && !path_finder->is_wrapper) return false;
    const struct stacks *stacks = &path_finder->profile->trace->stacks;
    const uint32_t function = stacks_site_of(stacks, stack)->function,
                   caller = stacks->levels.items[stack].caller;
    if (function == path_finder->view->focus || caller == NO_ID) return false;
    return path_finder->is_library ? path_finder->is_library[function] &&
                                         path_finder->is_library[stacks_site_of(stacks, caller)->function]
                                   : path_finder->is_wrapper[function];
}

/* Leaves the path empty if the leaf is outside the focus. */
static void find_path(struct path_finder *path_finder, const struct profile_leaf *leaf) {
    const struct stacks *stacks = &path_finder->profile->trace->stacks;
    const struct profile_view *view = path_finder->view;
    const uint32_t first_call = stack_key_count(path_finder->profile, view);
    size_t focus_end = 0;
    path_finder->keys.count = 0;
    if (view->with_calls && leaf->call_name != NO_ID)
        ARRAY_PUSH(path_finder->keys, first_call + 1 + leaf->call_name);
    if (leaf->stack == NO_ID) ARRAY_PUSH(path_finder->keys, first_call);
    for (uint32_t stack = leaf->stack; stack != NO_ID; stack = stacks->levels.items[stack].caller) {
        if (is_folded(path_finder, stack)) continue;
        const uint32_t function = stacks_site_of(stacks, stack)->function;
        const bool focused = function == view->focus;
        /* Bottom-up shows the focus's callers, and top-down its callees. */
        if (focused && view->bottom_up && !focus_end) path_finder->keys.count = 0;
        ARRAY_PUSH(path_finder->keys, view->by_line ? stacks->levels.items[stack].site : function);
        if (focused) focus_end = path_finder->keys.count;
    }
    if (view->focus != NO_ID && (!focus_end || !view->bottom_up)) path_finder->keys.count = focus_end;
}

static int compare_keys(const void *context, uint32_t a, uint32_t b) {
    const struct path_finder *path_finder = context;
    const struct profile_label left = profile_label_of(path_finder->profile, path_finder->view, a),
                               right = profile_label_of(path_finder->profile, path_finder->view, b);
    const int by_name = strcmp(left.name, right.name),
              by_file = by_name ? by_name : strcmp(left.file, right.file);
    return by_file ? by_file : ORDER(left.line, right.line);
}

static int compare_by_total(const void *left, const void *right, void *path_finder) {
    const struct profile_row *a = left, *b = right;
    if (a->total != b->total) return ORDER(b->total, a->total);
    return a->depth != b->depth ? ORDER(a->depth, b->depth) : compare_keys(path_finder, a->key, b->key);
}

static int compare_by_self(const void *left, const void *right, void *path_finder) {
    const struct profile_row *a = left, *b = right;
    return a->self != b->self ? ORDER(b->self, a->self) : compare_by_total(left, right, path_finder);
}

/* Self can count every sample where the innermost function alone settles the row. Under a focus, or in a
 * folded library, the callers settle it, and only whole stacks have those. */
static int64_t self_count_of(const struct path_finder *path_finder, const struct profile_leaf *leaf) {
    if (leaf->stack == NO_ID) return leaf->seen;
    const uint32_t function = stacks_site_of(&path_finder->profile->trace->stacks, leaf->stack)->function,
                   focus = path_finder->view->focus;
    const bool needs_callers =
        focus != NO_ID ? function != focus : path_finder->is_library && path_finder->is_library[function];
    return needs_callers ? leaf->weights[WEIGHT_COUNT] : leaf->seen;
}

/* A short traced call has time, though no sample fell in it. */
static bool has_weight(const struct profile_leaf *leaf, enum weight weight) {
    return leaf->weights[WEIGHT_COUNT] || leaf->weights[weight];
}

struct visit {
    uint32_t row_plus_one, leaf_plus_one;
};

/* `visits` is by key. */
static void add_to_rows(struct profile_rows *rows, struct visit *visits, struct path_finder *path_finder,
                        uint32_t id) {
    const struct profile_leaf *leaf = &path_finder->profile->leaves.items[id];
    const enum weight weight = path_finder->view->weight;
    const int64_t self_count = self_count_of(path_finder, leaf);
    if (!self_count && !has_weight(leaf, weight)) return;
    find_path(path_finder, leaf);
    for (size_t i = 0; i < path_finder->keys.count; i++) {
        const uint32_t key = path_finder->keys.items[i];
        struct visit *visit = &visits[key];
        if (!visit->row_plus_one)
            visit->row_plus_one =
                (uint32_t)ARRAY_PUSH(*rows, (struct profile_row){.key = key, .depth = NO_ID}) + 1;
        struct profile_row *row = &rows->items[visit->row_plus_one - 1];
        /* A sample without its callers would pass for a root. */
        if (has_weight(leaf, weight)) row->depth = MIN(row->depth, (uint32_t)(path_finder->keys.count - i));
        if (!i) {
            row->self += weight == WEIGHT_COUNT ? self_count : leaf->weights[weight];
            row->self_count += self_count;
        }
        if (visit->leaf_plus_one == id + 1) continue;
        visit->leaf_plus_one = id + 1;
        row->total += leaf->weights[weight];
        row->total_count += leaf->weights[WEIGHT_COUNT];
    }
}

bool profile_try_rows(struct profile_rows *rows, const struct profile *profile,
                      const struct profile_view *view, bool by_self, struct task *task) {
    *rows = (struct profile_rows){0};
    if (!profile->leaves.count) return !task->cancelled;
    ARRAY_RESERVE(*rows, 1);
    struct path_finder path_finder = path_finder_make(profile, view);
    struct visit *visits = memory_zeroed(
        stack_key_count(profile, view) + 1 + pool_count(&profile->trace->symbols), sizeof *visits);
    for (uint32_t id = 0; id < profile->leaves.count && goes_on(task, profile, id); id++)
        add_to_rows(rows, visits, &path_finder, id);
    if (task->cancelled) rows->count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        struct profile_row *row = &rows->items[i];
        row->total = MAX(row->total, row->self);
        row->total_count = MAX(row->total_count, row->self_count);
    }
    sort_with(rows->items, rows->count, sizeof *rows->items, by_self ? compare_by_self : compare_by_total,
              &path_finder);
    free(visits);
    path_finder_free(&path_finder);
    return !task->cancelled;
}

struct profile_rows profile_rows_make(const struct profile *profile, const struct profile_view *view,
                                      bool by_self) {
    struct profile_rows rows = {0};
    if (!profile->table) profile_try_rows(&rows, profile, view, by_self, &(struct task){0});
    for (size_t i = 0; profile->table && i < profile->table->rows[view->weight].count; i++)
        ARRAY_PUSH(rows, profile->table->rows[view->weight].items[i].row);
    return rows;
}

/* Stacks share their callers, and so do the nodes of a top-down tree: each level is placed only once. */
struct descent {
    struct tree *tree;
    struct path_finder *path_finder;
    uint32_t *node_plus_one; /* by level; the root stands for those above the focus */
    bool levels_are_nodes;   /* no two levels share a node, so none has to be looked up */
    ARRAY(uint32_t) unplaced;
};

static uint32_t place_level(const struct descent *descent, uint32_t parent, uint32_t stack) {
    const struct profile_view *view = descent->path_finder->view;
    const struct stacks *stacks = &descent->path_finder->profile->trace->stacks;
    const uint32_t function = stacks_site_of(stacks, stack)->function,
                   key = view->by_line ? stacks->levels.items[stack].site : function;
    if (descent->levels_are_nodes) return tree_new_child(descent->tree, parent, key);
    const bool is_above_focus = !parent && view->focus != NO_ID && function != view->focus;
    return is_above_focus || is_folded(descent->path_finder, stack) ? parent
                                                                    : tree_child(descent->tree, parent, key);
}

/* The node at which the leaf's path ends, or the root if it is outside the focus. */
static uint32_t place_downwards(struct descent *descent, const struct profile_leaf *leaf) {
    const struct profile *profile = descent->path_finder->profile;
    const struct profile_view *view = descent->path_finder->view;
    const uint32_t first_call = stack_key_count(profile, view);
    uint32_t stack = leaf->stack;
    for (; stack != NO_ID && !descent->node_plus_one[stack];
         stack = profile->trace->stacks.levels.items[stack].caller)
        ARRAY_PUSH(descent->unplaced, stack);
    uint32_t node = stack == NO_ID ? 0 : descent->node_plus_one[stack] - 1;
    while (descent->unplaced.count) {
        stack = descent->unplaced.items[--descent->unplaced.count];
        node = place_level(descent, node, stack);
        descent->node_plus_one[stack] = node + 1;
    }
    if (leaf->stack == NO_ID && view->focus == NO_ID) node = tree_child(descent->tree, 0, first_call);
    return node && view->with_calls && leaf->call_name != NO_ID
               ? tree_child(descent->tree, node, first_call + 1 + leaf->call_name)
               : node;
}

static uint32_t place_upwards(struct tree *tree, struct path_finder *path_finder,
                              const struct profile_leaf *leaf) {
    find_path(path_finder, leaf);
    uint32_t node = 0;
    for (size_t i = 0; i < path_finder->keys.count; i++)
        node = tree_child(tree, node, path_finder->keys.items[i]);
    return node;
}

bool profile_tree_build(struct tree *tree, const struct profile *profile, const struct profile_view *view,
                        struct task *task) {
    static const char stage[] = "Building the call tree";
    const double placing_share = 0.7; /* of the time, roughly; sorting takes the rest */
    struct path_finder path_finder = path_finder_make(profile, view);
    struct descent descent = {
        .tree = tree,
        .path_finder = &path_finder,
        .node_plus_one = memory_zeroed(profile->trace->stacks.levels.count, sizeof *descent.node_plus_one),
        /* Native stacks have no lines. */
        .levels_are_nodes =
            !view->fold_library && view->focus == NO_ID &&
            (view->by_line || profile->source == STACKS_NATIVE || profile->source == STACKS_WAITS)};
    task_stage(task, stage, 0, placing_share);
    for (size_t id = 0; id < profile->leaves.count && goes_on(task, profile, id); id++) {
        const struct profile_leaf *leaf = &profile->leaves.items[id];
        if (!has_weight(leaf, view->weight)) continue;
        const uint32_t node =
            view->bottom_up ? place_upwards(tree, &path_finder, leaf) : place_downwards(&descent, leaf);
        if (!node) continue;
        tree->nodes.items[node].self += leaf->weights[view->weight];
        tree->nodes.items[node].count += leaf->weights[WEIGHT_COUNT];
    }
    free(descent.node_plus_one);
    free(descent.unplaced.items);
    task_stage(task, stage, placing_share, 1);
    const bool finished = tree_add_up_and_finish(tree, compare_keys, &path_finder, task);
    path_finder_free(&path_finder);
    return finished;
}

bool profile_is_wrapper(const struct stacks *stacks, uint32_t function) {
    return known_name_find(CALL_WRAPPERS, stacks_function_name(stacks, function)) &&
           file_is_library(stacks_function_file(stacks, function));
}
