#include "core/base/tree.h"

#include "core/base/sort.h"

/* A tree of millions of nodes is paced by memory: its pages are taken in bulk, and it is read ahead. */
enum { NODES_PREPARED = 1 << 14, NODES_READ_AHEAD = 64 };

static void ensure_root(struct tree *tree) {
    if (!tree->nodes.count) ARRAY_PUSH(tree->nodes, (struct tree_node){.key = NO_ID});
}

uint32_t tree_new_child(struct tree *tree, uint32_t parent, uint32_t key) {
    ensure_root(tree);
    const struct tree_node node = {
        .key = key, .parent = parent, .depth = tree->nodes.items[parent].depth + 1};
    const size_t id = ARRAY_PUSH(tree->nodes, node);
    if (id % NODES_PREPARED == 0)
        MEMORY_PREPARE(tree->nodes.items, id, MIN(id + NODES_PREPARED, tree->nodes.capacity));
    return (uint32_t)id;
}

uint32_t tree_child(struct tree *tree, uint32_t parent, uint32_t key) {
    ensure_root(tree);
    const uint32_t id = map_find_or_add(&tree->ids, map_pair(parent, key), (uint32_t)tree->nodes.count);
    return id == tree->nodes.count ? tree_new_child(tree, parent, key) : id;
}

struct sibling_order {
    struct tree_node *nodes;
    int (*compare_keys)(const void *context, uint32_t a, uint32_t b);
    const void *context;
    ARRAY(struct keyed) siblings; /* falling totals, and nodes */
};

static int compare_siblings(const void *left, const void *right, void *context) {
    const struct sibling_order *order = context;
    const struct keyed *a = left, *b = right;
    if (a->key != b->key) return ORDER(a->key, b->key);
    const int by_key = order->compare_keys ? order->compare_keys(order->context, order->nodes[a->value].key,
                                                                 order->nodes[b->value].key)
                                           : 0;
    return by_key ? by_key : ORDER(a->value, b->value);
}

static void link_first(struct tree_node *nodes, uint32_t id) {
    nodes[id].next_sibling = nodes[nodes[id].parent].first_child;
    nodes[nodes[id].parent].first_child = id;
}

static void sort_children(struct sibling_order *order, struct tree_node *parent) {
    struct tree_node *nodes = order->nodes;
    if (!parent->first_child || !nodes[parent->first_child].next_sibling) return;
    order->siblings.count = 0;
    for (uint32_t id = parent->first_child; id; id = nodes[id].next_sibling)
        ARRAY_PUSH(order->siblings, (struct keyed){key_falling(nodes[id].total), id});
    sort_with(order->siblings.items, order->siblings.count, sizeof(struct keyed), compare_siblings, order);
    parent->first_child = 0;
    for (size_t i = order->siblings.count; i > 0; i--)
        link_first(nodes, (uint32_t)order->siblings.items[i - 1].value);
}

static void add_up(struct tree_node *nodes, struct tree_node *node) {
    node->total += node->self;
    if (!node->parent) return;
    nodes[node->parent].total += node->total;
    nodes[node->parent].count += node->count;
}

static bool finish(struct tree *tree, struct sibling_order order, bool adds_up, struct task *task) {
    ensure_root(tree);
    map_free(&tree->ids);
    struct tree_node *nodes = order.nodes = tree->nodes.items;
    const size_t count = tree->nodes.count;
    /* Children come after their parent, so going backwards each node has all of its own when it is reached.
     */
    for (size_t done = 0; done < count; done++) {
        if (done % TASK_SLICE_ITEMS == 0 && !task_advance(task, (double)done / (double)count)) break;
        const uint32_t id = (uint32_t)(count - 1 - done);
        __builtin_prefetch(&nodes[id - MIN(id, NODES_READ_AHEAD)]);
        sort_children(&order, &nodes[id]);
        if (id && adds_up) add_up(nodes, &nodes[id]);
        if (id) link_first(nodes, id);
        if (id && !nodes[id].parent) nodes[0].total += nodes[id].total;
    }
    free(order.siblings.items);
    return !task->cancelled;
}

void tree_finish(struct tree *tree, int (*compare_keys)(const void *context, uint32_t a, uint32_t b),
                 const void *context) {
    finish(tree, (struct sibling_order){.compare_keys = compare_keys, .context = context}, false,
           &(struct task){0});
}

bool tree_add_up_and_finish(struct tree *tree,
                            int (*compare_keys)(const void *context, uint32_t a, uint32_t b),
                            const void *context, struct task *task) {
    return finish(tree, (struct sibling_order){.compare_keys = compare_keys, .context = context}, true, task);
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
