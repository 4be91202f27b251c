/* Folded stacks, the input of flame graph tools. */
#include <inttypes.h>
#include <string.h>

#include "core/base/text.h"
#include "core/diagnose/compare/stack_diff.h"
#include "core/report/report.h"

static void add_level(struct buffer *path, const char *name) {
    const size_t from = path->length;
    text_add_clean(path, name);
    for (size_t i = from; i < path->length; i++)
        if (path->text[i] == ';') path->text[i] = ':';
}

void report_write_folded_path(FILE *out, const struct run *run, const struct path *path) {
    for (const struct path_place *place = path->places.items; place < ARRAY_END(path->places); place++) {
        struct buffer line = {0};
        char *label = path_place_label(run, place);
        if (place->loop_zone != NO_ID && strcmp(label, run_zone_name(run, place->loop_zone)) != 0) {
            add_level(&line, run_zone_name(run, place->loop_zone));
            buffer_add(&line, ";");
        }
        add_level(&line, label);
        fprintf(out, "%s %" PRId64 "\n", buffer_text(&line), place->ns);
        free(label);
        free(line.text);
    }
}

/* With `pairs`, which is by node, a line has the weights of two runs. */
static void write_tree(FILE *out, const struct tree *tree, const struct stack_weights *pairs,
                       void (*label)(const void *context, uint32_t key, struct buffer *name),
                       const void *context) {
    struct buffer path = {0}, name = {0};
    ARRAY(size_t) lengths = {0}; /* of the path at each depth */
    ARRAY_PUSH(lengths, 0);
    for (uint32_t id = tree_next(tree, 0, true); id && !ferror(out); id = tree_next(tree, id, true)) {
        const struct tree_node *node = &tree->nodes.items[id];
        lengths.count = node->depth;
        path.length = ARRAY_LAST(lengths);
        buffer_add(&path, node->depth > 1 ? ";" : "");
        buffer_clear(&name);
        label(context, node->key, &name);
        add_level(&path, buffer_text(&name));
        ARRAY_PUSH(lengths, path.length);
        if (node->self && pairs)
            fprintf(out, "%s %" PRId64 " %" PRId64 "\n", path.text, pairs[id].self[0], pairs[id].self[1]);
        else if (node->self)
            fprintf(out, "%s %" PRId64 "\n", path.text, node->self);
    }
    free(path.text);
    free(name.text);
    free(lengths.items);
}

void report_write_folded(FILE *out, const struct tree *tree,
                         void (*label)(const void *context, uint32_t key, struct buffer *name),
                         const void *context) {
    write_tree(out, tree, NULL, label, context);
}

static void add_function(struct buffer *out, const char *name, const char *file, uint32_t line) {
    buffer_add(out, name);
    if (!*file) return;
    buffer_add(out, " (");
    profile_add_place(out, file, line);
    buffer_add(out, ")");
}

struct label_source {
    const struct profile *profile;
    const struct profile_view *view;
};

static void label_function(const void *context, uint32_t key, struct buffer *name) {
    const struct label_source *label_source = context;
    const struct profile_label label = profile_label_of(label_source->profile, label_source->view, key);
    add_function(name, label.name, label.file, label.line);
}

void report_write_folded_profile(FILE *out, const struct profile *profile, const struct profile_view *view) {
    struct tree tree = {0};
    profile_tree_build(&tree, profile, view, &(struct task){0});
    report_write_folded(out, &tree, label_function, &(struct label_source){profile, view});
    tree_free(&tree);
}

static void label_pair(const void *context, uint32_t key, struct buffer *name) {
    const struct function_pair *pairs = context;
    add_function(name, pairs[key].name, pairs[key].file, 0);
}

static bool both_have(const struct run runs[SIDES], enum stack_source source) {
    return source < STACK_SOURCE_COUNT && runs[0].trace->stacks.sample_counts[source] &&
           runs[1].trace->stacks.sample_counts[source];
}

enum stack_source report_shared_stacks(const struct run runs[SIDES], struct error *error) {
    for (size_t side = 0; side < SIDES; side++) {
        const struct capture *capture = &runs[side].trace->capture;
        if (!capture->summary_of) continue;
        error_set(error, "%.400s: a summary does not hold whole stacks. Use its capture, %.1000s",
                  capture->file, capture->summary_of);
        return STACK_SOURCE_COUNT;
    }
    const enum stack_source wanted = runs[0].query->source;
    for (enum stack_source source = STACKS_PYTHON; source < STACK_SOURCE_COUNT; source++)
        if ((wanted == STACK_SOURCE_COUNT || wanted == source) && both_have(runs, source)) return source;
    const enum stack_source had = MIN(runs[0].source, runs[1].source);
    const size_t lacking = runs[0].source == had;
    error_set(error,
              "%s: it has no %ss to set against the other run's. Record both runs with the same options",
              runs[lacking].trace->capture.file, profile_noun(had));
    return STACK_SOURCE_COUNT;
}

bool report_write_folded_diff(FILE *out, const struct comparison *comparison, bool fold_library,
                              struct error *error) {
    const enum stack_source source = report_shared_stacks(comparison->runs, error);
    if (source == STACK_SOURCE_COUNT) return false;
    struct stack_diff diff;
    struct tree tree = {0};
    stack_diff_build(&diff, &tree, comparison, source, fold_library, &(struct task){0});
    write_tree(out, &tree, diff.nodes.items, label_pair, diff.functions.all.items);
    stack_diff_free(&diff);
    tree_free(&tree);
    return true;
}
