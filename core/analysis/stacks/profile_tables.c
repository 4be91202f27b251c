#include "core/analysis/stacks/profile_tables.h"

#include <string.h>

/* One thread's table is only ever shown as a short list. */
enum { MOST_THREAD_FUNCTIONS = 20 };

struct function_list function_list_make(const struct run *run) {
    struct function_list list = {.view = {.weight = profile_natural_weight(run_profile(run)),
                                          .with_calls = run->source == STACKS_WAITS,
                                          .focus = NO_ID}};
    /* A native stack has dozens of wrappers with the same total; there, self time is what tells. */
    list.rows = profile_rows_make(run_profile(run), &list.view, run->source != STACKS_PYTHON);
    return list;
}

static void add_table(struct profile_tables *all, const struct profile *profile, uint32_t track) {
    struct profile_table table = {.track = track,
                                  .profile = {.source = profile->source,
                                              .samples.count = profile->samples.count,
                                              .idle_hidden = profile->idle_hidden,
                                              .leaf_only = profile->leaf_only}};
    memcpy(table.profile.totals, profile->totals, sizeof profile->totals);
    ARRAY_PUSH(all->tables, table);
}

/* Adds to the last table, and frees the rows. Returns how many are left out. */
static size_t add_rows(struct profile_tables *all, const struct profile *profile,
                       const struct profile_view *view, struct profile_rows rows) {
    struct profile_table *table = &ARRAY_LAST(all->tables);
    const size_t kept =
        MIN(rows.count, table->track == NO_ID ? (size_t)MOST_TABLED_FUNCTIONS : MOST_THREAD_FUNCTIONS);
    for (size_t i = 0; i < kept; i++) {
        const struct profile_label label = profile_label_of(profile, view, rows.items[i].key);
        ARRAY_PUSH(table->rows[view->weight], (struct named_row){label.name, label.file, rows.items[i]});
    }
    free(rows.items);
    return rows.count - kept;
}

/* What a comparison pairs: Python's functions, by their count of samples. */
static void add_python(struct profile_tables *all, const struct run *run) {
    const struct profile_view view = {.focus = NO_ID};
    struct profile profile;
    profile_build(&profile, run, &(struct profile_filter){STACKS_PYTHON, run_scope(run), NO_ID, NO_ID});
    if (run->source != STACKS_PYTHON) add_table(all, &profile, NO_ID);
    add_rows(all, &profile, &view, profile_rows_make(&profile, &view, false));
    profile_free(&profile);
}

/* What stands in for zones where a program marked none. */
static void add_thread(struct profile_tables *all, const struct run *run, uint32_t track) {
    struct profile profile;
    profile_build(&profile, run, &(struct profile_filter){run->source, run_scope(run), NO_ID, track});
    const struct profile_view view = profile_view_of_thread(&profile);
    add_table(all, &profile, track);
    add_rows(all, &profile, &view, profile_rows_make(&profile, &view, true));
    profile_free(&profile);
}

static void *make_profile_tables(const struct run *run, struct task *task) {
    (void)task;
    struct profile_tables *all = memory_zeroed(1, sizeof *all);
    if (run->source == STACK_SOURCE_COUNT) return all;
    const struct function_list list = function_list_make(run);
    add_table(all, run_profile(run), NO_ID);
    all->left_out = add_rows(all, run_profile(run), &list.view, list.rows);
    if (run->trace->stacks.sample_counts[STACKS_PYTHON] &&
        (run->source != STACKS_PYTHON || list.view.weight != WEIGHT_COUNT))
        add_python(all, run);
    if (run_lead_track(run) != NO_ID) add_thread(all, run, run_lead_track(run));
    return all;
}

static void release_profile_tables(void *result) {
    struct profile_tables *all = result;
    for (size_t i = 0; i < all->tables.count; i++)
        for (enum weight weight = 0; weight < WEIGHT_KINDS; weight++)
            free(all->tables.items[i].rows[weight].items);
    free(all->tables.items);
}

const struct analysis profile_tables_analysis = {.inputs = QUERY_SOURCE,
                                                 .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                          NEEDS(STATES) | NEEDS(PROFILE),
                                                 .make = make_profile_tables,
                                                 .release = release_profile_tables};
