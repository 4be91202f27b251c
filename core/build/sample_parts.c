#include "core/build/sample_parts.h"

#include <string.h>

#include "core/base/text.h"

/* The calls that are parts, on the way to one line. */
struct part_path {
    uint32_t calls[MOST_PART_DEPTH];
    uint32_t line; /* the last on that way that is the step's own, or a caller's */
    uint8_t count;
    bool in_library; /* its functions are no parts, until it calls the program back */
};

uint32_t sample_zone_add(struct draft *draft, char *name, struct inferred_zone inferred) {
    struct trace *trace = draft->trace;
    while (pool_find_text(&trace->zones, name) != NO_ID && !inferred_find(&trace->inferred, name)) {
        char *recorded = name;
        name = string_printf("%s (sampled)", recorded);
        free(recorded);
    }
    inferred_add(&trace->inferred, name, inferred);
    const uint32_t zone = pool_add_text(&trace->zones, name);
    free(name);
    if (!draft->zone_ids.items) return zone;
    ARRAY_PUSH(draft->zone_ids, zone);
    return (uint32_t)draft->zone_ids.count - 1;
}

static struct part_path path_into(const struct call_tree *tree, struct part_path path, uint32_t call) {
    const unsigned traits = call_tree_traits(tree, call);
    const bool is_import = tree->calls.items[call].is_import;
    const uint32_t outer = path.count ? path.calls[path.count - 1] : TREE_NOWHERE;
    if (path.count == MOST_PART_DEPTH || tree->calls.items[outer].is_import) return path;
    if (!is_import && (traits & CODE_WRAPPER || (traits & CODE_LIBRARY && path.in_library))) return path;
    if (tree->calls.items[outer].function != tree->calls.items[call].function)
        path.calls[path.count++] = call;
    path.in_library = traits & CODE_LIBRARY;
    return path;
}

static uint32_t *unnamed(size_t count) {
    uint32_t *names = memory_alloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++) names[i] = NO_ID;
    return names;
}

void sample_parts_begin(struct sample_parts *parts, uint32_t call) {
    const struct call_tree *tree = parts->tree;
    bool *holds_step = memory_zeroed(tree->calls.count, sizeof *holds_step);
    for (; call != NO_ID; call = call_tree_caller(tree, call)) holds_step[call] = true;
    parts->paths = memory_alloc(tree->lines.count, sizeof *parts->paths);
    for (uint32_t id = 0; id < tree->lines.count; id++) {
        const uint32_t own = tree->lines.items[id].call, from = tree->calls.items[own].from;
        parts->paths[id] = holds_step[own] ? (struct part_path){.line = id}
                           : from == NO_ID || parts->paths[from].line == TREE_NOWHERE
                               ? (struct part_path){.line = TREE_NOWHERE}
                               : path_into(tree, parts->paths[from], own);
    }
    parts->line_names = unnamed(tree->lines.count);
    parts->call_names = unnamed(tree->calls.count);
    free(holds_step);
}

/* "update()" for the program's own function, and "adam.step()" for a library's. A private module goes by its
 * package. */
static char *name_of_call(const struct call_tree *tree, uint32_t call) {
    if (tree->calls.items[call].is_import) return memory_string("import");
    const char *name = call_tree_name(tree, call), *file = call_tree_file(tree, call);
    if (!(call_tree_traits(tree, call) & CODE_LIBRARY)) return string_printf("%s()", name);
    struct path_part module = python_module_of(file);
    if (*module.text == '_' || (strlen(name) == (size_t)module.length && text_starts_with(module.text, name)))
        module = python_package_of(file);
    return string_printf("%.*s.%s()", module.length, module.text, name);
}

static uint32_t add_zone_at(const struct sample_parts *parts, char *name, uint32_t line) {
    const struct tree_line *at = &parts->tree->lines.items[line];
    return sample_zone_add(
        parts->draft, name,
        (struct inferred_zone){.file = memory_string(call_tree_file(parts->tree, at->call)),
                               .line = at->number});
}

static uint32_t call_name(const struct sample_parts *parts, uint32_t call) {
    const struct call_tree *tree = parts->tree;
    if (parts->call_names[call] != NO_ID) return parts->call_names[call];
    uint32_t from = tree->calls.items[call].from;
    while (from != parts->paths[from].line &&
           call_tree_traits(tree, tree->lines.items[from].call) & CODE_LIBRARY)
        from = tree->calls.items[tree->lines.items[from].call].from;
    return parts->call_names[call] = add_zone_at(parts, name_of_call(tree, call), from);
}

/* A line that calls no Python function has only its place for a name. */
static uint32_t line_name(const struct sample_parts *parts, uint32_t line) {
    const struct tree_line *at = &parts->tree->lines.items[line];
    if (parts->line_names[line] == NO_ID)
        parts->line_names[line] = add_zone_at(
            parts, string_printf("%s:%u", text_base_name(call_tree_file(parts->tree, at->call)), at->number),
            line);
    return parts->line_names[line];
}

/* Returns how many there are, outermost first. */
static size_t names_at(const struct sample_parts *parts, uint32_t line, uint32_t *names) {
    const struct part_path *path = &parts->paths[line];
    for (size_t depth = 0; depth < path->count; depth++) names[depth] = call_name(parts, path->calls[depth]);
    if (path->count || path->line == TREE_NOWHERE) return path->count;
    names[0] = line_name(parts, path->line);
    return 1;
}

/* The ranges that are open, as places in the batch. */
struct open_parts {
    size_t records[MOST_PART_DEPTH];
    size_t depth;
};

static void close_parts(struct batch *batch, struct open_parts *open, size_t depth, int64_t time_ns) {
    while (open->depth > depth) batch->records.items[open->records[--open->depth]].end_ns = time_ns;
}

void sample_parts_add(struct sample_parts *parts, struct span span, size_t *cursor) {
    const struct call_tree *tree = parts->tree;
    struct batch *batch = parts->batch;
    struct open_parts open = {0};
    while (*cursor < tree->count && tree->samples[*cursor].time_ns < span.start_ns) ++*cursor;
    const size_t first = *cursor;
    for (size_t i = first; i < tree->count && tree->samples[i].time_ns < span.end_ns; *cursor = ++i) {
        if (i > first && tree->samples[i].time_ns == tree->samples[i - 1].time_ns) continue;
        uint32_t names[MOST_PART_DEPTH];
        const size_t count = names_at(parts, tree->line_of[i], names);
        size_t kept = 0;
        while (kept < MIN(count, open.depth) && batch->records.items[open.records[kept]].name == names[kept])
            kept++;
        const int64_t edge_ns = i == first ? span.start_ns : call_tree_edge_ns(tree, i);
        close_parts(batch, &open, kept, edge_ns);
        for (; open.depth < count; open.depth++) {
            open.records[open.depth] = batch->records.count;
            batch_add(batch, tree->samples->thread, LANE_NESTED,
                      (struct record){edge_ns, span.end_ns, names[open.depth], NO_ID});
        }
    }
}

void sample_parts_free(struct sample_parts *parts) {
    free(parts->paths);
    free(parts->line_names);
    free(parts->call_names);
}
