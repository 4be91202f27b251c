#include "core/diagnose/compare/stack_diff.h"

#include <math.h>
#include <string.h>

#include "core/base/limits.h"

/* What one of a profile's weights is on the comparison's basis. */
static double scale_of(const struct stack_diff *diff, const struct comparison *comparison, size_t side,
                       enum weight weight) {
    const struct run *run = &comparison->runs[side];
    const double unit = !diff->is_time           ? comparison_units(comparison, &comparison->runs[1])
                        : weight == WEIGHT_COUNT ? (double)run->trace->stacks.python_interval_ns
                                                 : 1;
    return unit / comparison_units(comparison, run);
}

static void add_tree(struct stack_diff *diff, struct tree *merged, size_t side, const struct tree *own,
                     double scale) {
    uint32_t *merged_ids = memory_zeroed(own->nodes.count, sizeof *merged_ids);
    int64_t passed = 0, given = 0;
    for (uint32_t id = tree_next(own, 0, true); id; id = tree_next(own, id, true)) {
        const struct tree_node *node = &own->nodes.items[id];
        const uint32_t to = merged_ids[id] = tree_child(
            merged, merged_ids[node->parent], function_pairs_find(&diff->functions, side, node->key));
        ARRAY_EXTEND(diff->nodes, merged->nodes.count);
        /* Rounding the running sum keeps many light stacks from all rounding to nothing. */
        passed += node->self;
        const int64_t due = llround(MIN((double)passed * scale, (double)LIMIT_TOTAL_NS));
        diff->nodes.items[to].self[side] += due - given;
        given = due;
        merged->nodes.items[to].count += node->count;
    }
    free(merged_ids);
}

/* Children come after their parent. */
static void add_up(struct stack_diff *diff, struct tree *tree) {
    for (size_t id = diff->nodes.count - 1; id; id--) {
        struct tree_node *node = &tree->nodes.items[id];
        struct stack_weights *weights = &diff->nodes.items[id];
        for (size_t side = 0; side < SIDES; side++) {
            weights->total[side] += weights->self[side];
            diff->nodes.items[node->parent].total[side] += weights->total[side];
            node->self += weights->self[side];
            node->total += weights->total[side];
        }
    }
}

static int compare_functions(const void *context, uint32_t a, uint32_t b) {
    const struct function_pair *pairs = context;
    const int by_name = strcmp(pairs[a].name, pairs[b].name);
    return by_name ? by_name : strcmp(pairs[a].file, pairs[b].file);
}

static void merge(struct stack_diff *diff, struct tree *tree, const struct comparison *comparison,
                  const struct profile profiles[SIDES], const struct profile_view views[SIDES],
                  struct task *task) {
    ARRAY_EXTEND(diff->nodes, 1);
    for (size_t side = 0; side < SIDES && !task->cancelled; side++) {
        struct tree own = {0};
        if (profile_tree_build(&own, &profiles[side], &views[side], task))
            add_tree(diff, tree, side, &own, scale_of(diff, comparison, side, views[side].weight));
        tree_free(&own);
    }
    add_up(diff, tree);
    tree_finish(tree, compare_functions, diff->functions.all.items);
}

bool stack_diff_build(struct stack_diff *diff, struct tree *tree, const struct comparison *comparison,
                      enum stack_source source, bool fold_library, struct task *task) {
    *diff = (struct stack_diff){.source = source, .is_time = source == STACKS_PYTHON};
    struct profile profiles[SIDES];
    struct profile_view views[SIDES];
    struct profile_rows rows[SIDES];
    task_stage(task, "Collecting samples", 0, 1);
    for (size_t side = 0; side < SIDES; side++) {
        const struct run *run = &comparison->runs[side];
        profile_try_build(&profiles[side], run,
                          &(struct profile_filter){source, run_scope(run), NO_ID, NO_ID}, task);
        diff->is_time |= profile_natural_weight(&profiles[side]) != WEIGHT_COUNT;
    }
    for (size_t side = 0; side < SIDES; side++) {
        const bool is_counted =
            source == STACKS_PYTHON ? !profile_is_traced(&profiles[side]) : !diff->is_time;
        diff->is_sampled |= is_counted;
        views[side] = (struct profile_view){.weight = is_counted ? WEIGHT_COUNT : WEIGHT_CALL_TIME,
                                            .with_calls = true,
                                            .fold_library = fold_library,
                                            .focus = NO_ID};
        profile_try_rows(&rows[side], &profiles[side], &views[side], false, task);
    }
    function_pairs_build(&diff->functions, profiles, rows);
    merge(diff, tree, comparison, profiles, views, task);
    for (size_t side = 0; side < SIDES; side++) {
        free(rows[side].items);
        profile_free(&profiles[side]);
    }
    return !task->cancelled;
}

double stack_diff_strength(const struct stack_diff *diff, const struct tree *tree, uint32_t node) {
    const int64_t *total = diff->nodes.items[node].total;
    const double amounts[SIDES] = {(double)total[0], (double)total[1]};
    if (diff->is_sampled && !samples_show_change(amounts, tree->nodes.items[node].count)) return 0;
    return ratio(total[1] - total[0], MAX(total[0], total[1]));
}

void stack_diff_free(struct stack_diff *diff) {
    function_pairs_free(&diff->functions);
    ARRAY_FREE(diff->nodes);
}
