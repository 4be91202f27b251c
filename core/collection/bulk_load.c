#include "core/collection/bulk_load.h"

#include <string.h>

#include "core/base/text.h"
#include "core/collection/load.h"
#include "core/diagnose/study.h"
#include "core/model/names.h"

/* At most so many captures are in memory at once, however many cores there are. */
enum { MOST_AT_ONCE = 3 };

struct attempt {
    const char *path;
    struct reduced_run member;
    char *error;     /* NULL if it was read */
    bool is_capture; /* though it may not fit the query */
    bool is_foreign; /* sound, but of another kind */
};

struct round {
    const struct bulk_load *bulk_load;
    struct attempt *attempts;
    size_t count, threads_each;
    atomic_size_t done;
    struct task crew;
};

static bool watch_crew(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    struct round *round = context;
    return task_advance(round->bulk_load->task, (double)round->done / (double)round->count);
}

/* Only the thread that began the work may look at the screen. */
static bool watch_first(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return task_continues(&((struct round *)context)->crew);
}

static bool watch_other(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return !((struct round *)context)->crew.cancelled;
}

static void reduce_one(void *context, size_t index, size_t worker) {
    struct round *round = context;
    struct attempt *attempt = &round->attempts[index];
    struct task task = {
        .threads = round->threads_each, .watch = worker ? watch_other : watch_first, .context = round};
    struct error error = {0};
    struct trace trace = {0};
    struct study study = {0};
    if (load_file(attempt->path, round->bulk_load->raw_names, &trace, &task, &error)) {
        attempt->is_capture = true;
        study_init(&study, &trace, 1, &task, round->bulk_load->keys);
        if (study_apply(&study, round->bulk_load->query, &error)) {
            attempt->member = reduced_run_of(&study.runs[0]);
            attempt->member.budgets = budget_checks_of_run(&study.runs[0], round->bulk_load->budgets);
        }
    }
    /* The query's errors start with the file's name, and the reader's do not. */
    const size_t named = text_starts_with(error.text, attempt->path)
                             ? MIN(strlen(attempt->path) + strlen(": "), strlen(error.text))
                             : 0;
    if (!attempt->member.file) attempt->error = memory_string(error.text + named);
    attempt->is_foreign = error.is_foreign;
    study_free(&study);
    trace_free(&trace);
    round->done++;
}

static bool reduce_all(const struct bulk_load *bulk_load, struct attempt *attempts, size_t count) {
    const size_t at_once = CLAMP(MIN(task_workers(bulk_load->task), count), 1, (size_t)MOST_AT_ONCE);
    struct round round = {bulk_load, attempts, count, task_workers(bulk_load->task) / at_once,
                          .crew = {.threads = at_once, .watch = watch_crew}};
    round.crew.context = &round;
    task_stage(bulk_load->task, "Reading the captures", 0, 1);
    return task_run(&round.crew, count, reduce_one, &round);
}

/* With its digits as "#", so that one rank's name stands for all. */
static uint64_t shape_of_name(const char *path) {
    struct buffer pattern = {0};
    name_pattern(text_base_name(path), &pattern);
    const uint64_t shape =
        pattern.length ? hash_bytes(pattern.text, pattern.length) : hash_bytes(path, strlen(path));
    free(pattern.text);
    return shape;
}

static uint64_t hash_of_ending(const char *path) {
    const char *dot = strrchr(text_base_name(path), '.');
    return dot ? hash_bytes(dot, strlen(dot)) : 0;
}

bool bulk_load_run(const struct bulk_load *bulk_load, struct reduced_runs *members,
                   struct omissions *omissions) {
    const struct listed_file *files = bulk_load->listing->files.items;
    const size_t count = bulk_load->listing->files.count;
    struct attempt *attempts = memory_zeroed(count, sizeof *attempts);
    struct map shapes = {0};
    for (size_t i = 0; i < count; i++) attempts[i].path = files[i].path;
    const bool finished = reduce_all(bulk_load, attempts, count);
    for (size_t i = 0; i < count; i++) {
        if (!attempts[i].member.file) continue;
        attempts[i].member.folder = files[i].argument;
        attempts[i].member.modified_ns = files[i].modified_ns;
        ARRAY_PUSH(*members, attempts[i].member);
        map_find_or_add(&shapes, shape_of_name(files[i].path), 0);
        map_find_or_add(&shapes, hash_of_ending(files[i].path), 0);
    }
    for (size_t i = 0; i < count; i++) {
        if (attempts[i].error &&
            (!files[i].in_folder || attempts[i].is_capture || listing_name_promises(files[i].path) ||
             map_find(&shapes, shape_of_name(files[i].path)) != NO_ID ||
             (!attempts[i].is_foreign && map_find(&shapes, hash_of_ending(files[i].path)) != NO_ID)))
            ARRAY_PUSH(*omissions, (struct omission){OMITTED_UNREADABLE, memory_string(files[i].path),
                                                     files[i].argument, attempts[i].error});
        else
            free(attempts[i].error);
    }
    /* A report that is opened alone tells of that itself. */
    for (size_t i = 0; count > 1 && i < count; i++)
        if (files[i].hides_export && attempts[i].member.file)
            ARRAY_PUSH(*omissions,
                       (struct omission){OMITTED_EXPORT, text_with_extension(files[i].path, ".sqlite"),
                                         files[i].argument, memory_string(files[i].path)});
    map_free(&shapes);
    free(attempts);
    return finished;
}

static const char *marker_of(const struct reduced_run *member) {
    return member->ranks.items[0].loop.marker ? member->ranks.items[0].loop.marker : "";
}

static const char *commonest_marker(const struct reduced_runs *members) {
    struct pool names = {0};
    size_t *counts = memory_zeroed(members->count, sizeof *counts), most = 0;
    const char *commonest = "";
    for (size_t i = 0; i < members->count; i++) {
        const size_t count = ++counts[pool_add_text(&names, marker_of(&members->items[i]))];
        if (count <= most || !*marker_of(&members->items[i])) continue;
        most = count;
        commonest = marker_of(&members->items[i]);
    }
    pool_free(&names);
    free(counts);
    return commonest;
}

void bulk_load_share_marker(const struct bulk_load *bulk_load, struct reduced_runs *members) {
    if (bulk_load->query->marker || !*commonest_marker(members)) return;
    struct query query = query_copy(bulk_load->query);
    struct bulk_load again = *bulk_load;
    ARRAY(struct attempt) attempts = {0};
    again.query = &query;
    query_set_marker(&query, commonest_marker(members));
    for (size_t i = 0; i < members->count; i++)
        if (strcmp(marker_of(&members->items[i]), query.marker) != 0)
            ARRAY_PUSH(attempts, (struct attempt){.path = members->items[i].file});
    if (attempts.count) reduce_all(&again, attempts.items, attempts.count);
    for (size_t i = 0, at = 0; at < attempts.count; i++) {
        struct attempt *attempt = &attempts.items[at];
        if (members->items[i].file != attempt->path) continue;
        if (attempt->member.file) {
            const struct reduced_run old = members->items[i];
            members->items[i] = attempt->member;
            members->items[i].folder = old.folder;
            members->items[i].modified_ns = old.modified_ns;
            attempt->member = old;
        }
        reduced_run_free(&attempt->member);
        free(attempt->error);
        at++;
    }
    free(attempts.items);
    query_free(&query);
}
