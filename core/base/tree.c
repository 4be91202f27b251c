#include "core/base/tree.h"

#include "core/base/sort.h"

static void ensure_root(struct tree *tree) {
    if (!tree->nodes.count) ARRAY_PUSH(tree->nodes, (struct tree_node){.key = NO_ID});
}

uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t key) {
    ensure_root(tree);
    const uint32_t id = map_find_or_add(&tree->ids, map_pair(parent, key), (uint32_t)tree->nodes.count);
    if (id == tree->nodes.count)
        ARRAY_PUSH(
            tree->nodes,
            (struct tree_node){.key = key, .parent = parent, .depth = tree->nodes.items[parent].depth + 1});
    return id;
}

struct tie_break {
    const struct tree *tree;
    int (*compare_keys)(const void *context, uint32_t a, uint32_t b);
    const void *context;
};

static int compare_equals(const void *a, const void *b, void *context) {
    const struct tie_break *tie = context;
    const struct tree_node *left = &tie->tree->nodes.items[((const struct keyed *)a)->value],
                           *right = &tie->tree->nodes.items[((const struct keyed *)b)->value];
    return left->parent != right->parent ? ORDER(left->parent, right->parent)
                                         : tie->compare_keys(tie->context, left->key, right->key);
}

void tree_finish(struct tree *tree, int (*compare_keys)(const void *context, uint32_t a, uint32_t b),
                 const void *context) {
    ensure_root(tree);
    struct tree_node *nodes = tree->nodes.items;
    const size_t count = tree->nodes.count - 1;
    struct keyed *order = memory_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++) order[i] = (struct keyed){key_falling(nodes[i + 1].total), i + 1};
    sort_keyed(order, count);
    for (size_t from = 0, to = 0; compare_keys && from < count; from = to) {
        while (to < count && order[to].key == order[from].key) to++;
        sort_with(order + from, to - from, sizeof *order, compare_equals,
                  &(struct tie_break){tree, compare_keys, context});
    }
    for (size_t i = count; i > 0; i--) {
        struct tree_node *node = &nodes[order[i - 1].value];
        node->next_sibling = nodes[node->parent].first_child;
        nodes[node->parent].first_child = (uint32_t)order[i - 1].value;
        if (!node->parent) nodes[0].total += node->total;
    }
    free(order);
    map_free(&tree->ids);
}

uint32_t tree_next(const struct tree *tree, uint32_t node, bool descend) {
    const struct tree_node *nodes = tree->nodes.items;
    if (descend && nodes[node].first_child) return nodes[node].first_child;
    while (node && !nodes[node].next_sibling) node = nodes[node].parent;
    return nodes[node].next_sibling;
}

uint32_t tree_hot_end(const struct tree *tree, uint32_t node) {
    const struct tree_node *nodes = tree->nodes.items;
    /* The first step is always taken, so that the key leads on from a node that is hot itself. */
    for (bool first = true;
         nodes[node].first_child && (first || nodes[nodes[node].first_child].total >= nodes[node].self);
         first = false)
        node = nodes[node].first_child;
    return node;
}

void tree_free(struct tree *tree) {
    ARRAY_FREE(tree->nodes);
    map_free(&tree->ids);
}
