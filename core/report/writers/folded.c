/* Folded stacks, the input of flame graph tools. */
#include <inttypes.h>
#include <string.h>

#include "core/base/text.h"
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

void report_write_folded(FILE *out, const struct tree *tree,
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
        if (node->self) fprintf(out, "%s %" PRId64 "\n", path.text, node->self);
    }
    free(path.text);
    free(name.text);
    free(lengths.items);
}

struct label_source {
    const struct profile *profile;
    const struct profile_view *view;
};

static void label_function(const void *context, uint32_t key, struct buffer *name) {
    const struct label_source *label_source = context;
    const struct profile_label label = profile_label_of(label_source->profile, label_source->view, key);
    buffer_add(name, label.name);
    if (!*label.file) return;
    buffer_add(name, " (");
    profile_add_place(name, label.file, label.line);
    buffer_add(name, ")");
}

void report_write_folded_profile(FILE *out, const struct profile *profile, const struct profile_view *view) {
    struct tree tree = {0};
    profile_tree_build(&tree, profile, view, &(struct task){0});
    report_write_folded(out, &tree, label_function, &(struct label_source){profile, view});
    tree_free(&tree);
}
