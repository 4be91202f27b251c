#include "core/collection/shelf.h"

#include <string.h>

#include "core/collection/load.h"

struct shelved {
    struct trace trace;
    size_t loans;
};

static void give_back(struct shelf *shelf, struct loan *loan) {
    for (size_t i = 0; i < loan->count; i++) loan->items[i]->loans--;
    size_t kept = 0;
    for (size_t i = 0; i < shelf->items.count; i++) {
        struct shelved *item = shelf->items.items[i];
        if (item->loans) {
            shelf->items.items[kept++] = item;
            continue;
        }
        trace_free(&item->trace);
        free(item);
    }
    shelf->items.count = kept;
    if (!kept) ARRAY_FREE(shelf->items);
    free(loan->items);
    free(loan->traces);
    *loan = (struct loan){0};
}

static struct shelved *add_empty(struct shelf *shelf) {
    ARRAY_PUSH(shelf->items, memory_zeroed(1, sizeof(struct shelved)));
    return ARRAY_LAST(shelf->items);
}

static struct loan empty_loan(size_t room) {
    return (struct loan){memory_alloc(room, sizeof(struct shelved *)),
                         memory_alloc(room, sizeof(struct trace)), 0};
}

static void lend(struct loan *loan, struct shelved *item) {
    item->loans++;
    loan->items[loan->count] = item;
    loan->traces[loan->count++] = item->trace;
}

static bool lend_file(struct shelf *shelf, const char *file, struct loan *loan, struct error *error) {
    for (size_t i = 0; i < shelf->items.count; i++) {
        if (strcmp(shelf->items.items[i]->trace.capture.file, file) != 0) continue;
        lend(loan, shelf->items.items[i]);
        return true;
    }
    struct shelved *item = add_empty(shelf);
    struct error cause = {0};
    if (shelf->opening) shelf->opening(shelf->context, file);
    job_stage(shelf->job, "Opening", 0, 0);
    if (!load_file(file, shelf->raw_names, &item->trace, shelf->job, &cause))
        return error_set(error, "%.400s: %.1600s", file, cause.text);
    lend(loan, item);
    return true;
}

/* Takes the fresh loan in any case. */
static bool replace(struct shelf *shelf, struct loan fresh, const struct query *query, struct study *study,
                    struct loan *loan, struct error *error) {
    struct study made;
    study_init(&made, fresh.traces, fresh.count, shelf->job, shelf->keys);
    made.threshold_percent = shelf->threshold_percent;
    if (shelf->job->cancelled ||
        !(shelf->fit ? shelf->fit(shelf->fitter, &made, error) : study_apply(&made, query, error))) {
        shelf_close(shelf, &made, &fresh);
        return false;
    }
    study_move(study, &made);
    give_back(shelf, loan);
    *loan = fresh;
    return true;
}

bool shelf_open(struct shelf *shelf, const char *const *files, size_t count, const struct query *query,
                struct study *study, struct loan *loan, struct error *error) {
    struct loan fresh = empty_loan(count);
    for (size_t i = 0; i < count; i++) {
        if (lend_file(shelf, files[i], &fresh, error)) continue;
        give_back(shelf, &fresh);
        return false;
    }
    return replace(shelf, fresh, query, study, loan, error);
}

bool shelf_open_trace(struct shelf *shelf, struct trace *trace, const struct query *query,
                      struct study *study, struct loan *loan, struct error *error) {
    struct loan fresh = empty_loan(1);
    struct shelved *item = add_empty(shelf);
    item->trace = *trace;
    *trace = (struct trace){0};
    lend(&fresh, item);
    return replace(shelf, fresh, query, study, loan, error);
}

void shelf_close(struct shelf *shelf, struct study *study, struct loan *loan) {
    study_free(study);
    give_back(shelf, loan);
}
