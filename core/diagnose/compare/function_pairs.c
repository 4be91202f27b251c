#include "core/diagnose/compare/function_pairs.h"

#include <math.h>
#include <string.h>

#include "core/base/text.h"

static const struct profile_view BY_FUNCTION = {.focus = NO_ID};

const char *function_pairs_file_name(const char *file) {
    const char *name = text_base_name(file);
    return text_starts_with(name, "__") ? profile_short_file(file) : name;
}

/* The file of the heaviest entry point in the user's own code, or NULL. */
static const char *main_file_of(const struct profile *profile, const struct profile_rows *rows) {
    const bool is_native = profile->source == STACKS_NATIVE || profile->source == STACKS_WAITS;
    const struct profile_row *best = NULL;
    for (const struct profile_row *row = rows->items; row < ARRAY_END(*rows); row++) {
        const struct profile_label label = profile_label_of(profile, &BY_FUNCTION, row->key);
        if (strcmp(label.name, is_native ? "main" : "<module>") != 0 || file_is_library(label.file)) continue;
        if (!best || row->total > best->total || (row->total == best->total && row->depth < best->depth))
            best = row;
    }
    return best ? profile_label_of(profile, &BY_FUNCTION, best->key).file : NULL;
}

struct pairing {
    struct function_pairs *pairs;
    const char *main_files[SIDES]; /* both or neither */
    struct pool identities;        /* in the order of the pairs */
};

/* `file_name` is NULL for the main program. The caller frees the text. */
static char *identity_of(const char *name, const char *file_name) {
    return file_name ? string_printf("%s\n%s", name, file_name) : string_printf("%s\n\n", name);
}

static void add_function(struct pairing *pairing, size_t side, uint32_t key,
                         const struct profile_label *label, const char *file_name) {
    struct function_pairs *pairs = pairing->pairs;
    char *identity = identity_of(label->name, file_name);
    const uint32_t id = pool_add_text(&pairing->identities, identity);
    free(identity);
    if (id == pairs->all.count) ARRAY_PUSH(pairs->all, (struct function_pair){.keys = {NO_ID, NO_ID}});
    map_find_or_add(&pairs->ids, map_pair((uint32_t)side, key), id);
    struct function_pair *pair = &pairs->all.items[id];
    if (pair->keys[side] != NO_ID) return;
    pair->keys[side] = key;
    pair->name = label->name;
    pair->file = label->file;
}

/* A copy of a script may import the original. What it takes from there is still the main program's. */
static bool is_taken_from_other_main(const struct pairing *pairing, size_t side,
                                     const struct profile_label *label) {
    const char *other = pairing->main_files[!side];
    if (!other || file_is_library(label->file) ||
        strcmp(function_pairs_file_name(label->file), function_pairs_file_name(other)) != 0)
        return false;
    char *identity = identity_of(label->name, NULL);
    const uint32_t id = pool_find_text(&pairing->identities, identity);
    free(identity);
    return id == NO_ID || pairing->pairs->all.items[id].keys[side] == NO_ID;
}

static void add_side(struct pairing *pairing, size_t side, const struct profile *profile,
                     const struct profile_rows *rows) {
    const char *main_file = pairing->main_files[side];
    for (size_t i = 0; main_file && i < rows->count; i++) {
        const struct profile_label label = profile_label_of(profile, &BY_FUNCTION, rows->items[i].key);
        if (!strcmp(label.file, main_file)) add_function(pairing, side, rows->items[i].key, &label, NULL);
    }
    for (size_t i = 0; i < rows->count; i++) {
        const uint32_t key = rows->items[i].key;
        if (function_pairs_find(pairing->pairs, side, key) != NO_ID) continue;
        const struct profile_label label = profile_label_of(profile, &BY_FUNCTION, key);
        add_function(pairing, side, key, &label,
                     is_taken_from_other_main(pairing, side, &label) ? NULL
                                                                     : function_pairs_file_name(label.file));
    }
}

void function_pairs_build(struct function_pairs *pairs, const struct profile profiles[SIDES],
                          const struct profile_rows rows[SIDES]) {
    *pairs = (struct function_pairs){0};
    const char *before = main_file_of(&profiles[0], &rows[0]), *after = main_file_of(&profiles[1], &rows[1]);
    struct pairing pairing = {.pairs = pairs, .main_files = {after ? before : NULL, before ? after : NULL}};
    for (size_t side = 0; side < SIDES; side++) add_side(&pairing, side, &profiles[side], &rows[side]);
    pool_free(&pairing.identities);
}

void function_pairs_free(struct function_pairs *pairs) {
    ARRAY_FREE(pairs->all);
    map_free(&pairs->ids);
}

/* Sample counts are Poisson: a change within two deviations of that is chance. */
bool samples_show_change(const double amounts[SIDES], int64_t samples) {
    return fabs(change_of(amounts)) * sqrt((double)samples) > 2 * (amounts[0] + amounts[1]);
}
