#include "core/collection/collection.h"

#include <string.h>

#include "core/base/text.h"
#include "core/build/merging.h"
#include "core/diagnose/rank_words.h"

/* The study's, less what belongs to one capture: its process, its threads, and a stretch of its time. */
static struct query query_for_any(const struct collection *collection) {
    const struct query *own = &collection->query;
    struct query query =
        query_copy(collection->study->query && !collection->shows_several ? collection->study->query : own);
    query.pid = NO_ID;
    query.source = own->source;
    pool_free(&query.threads);
    for (uint32_t i = 0; i < pool_count(&own->threads); i++)
        pool_add_text(&query.threads, pool_text(&own->threads, i));
    if (query.limits.count > 1) query_limit_all(&query, query_limit(own, 0));
    return query;
}

static bool show(struct collection *collection, const char *const *files, size_t count, uint32_t pid,
                 struct error *error) {
    struct query query = query_for_any(collection);
    query.pid = pid;
    const bool ok =
        shelf_open(&collection->shelf, files, count, &query, collection->study, &collection->loan, error);
    if (ok) collection->shows_several = 0;
    query_free(&query);
    return ok;
}

bool collection_show_rank(struct collection *collection, size_t side, size_t peer, struct error *error) {
    const struct group *groups = collection->groups;
    const struct member *member = group_member_of(&groups[side], peer);
    const size_t count = collection->grouping == GROUPING_JOBS ? SIDES : 1;
    size_t peers[SIDES] = {peer, peer};
    const char *files[SIDES] = {NULL, NULL};
    if (count == SIDES)
        peers[!side] = world_find_peer(&groups[!side].world, groups[side].world.peers.items[peer].number);
    for (size_t i = 0; i < count; i++) files[i] = group_member_of(&groups[i], peers[i])->file;
    if (!show(collection, files, count,
              member->ranks.count > 1 && member->has_events ? groups[side].world.peers.items[peer].rank->pid
                                                            : NO_ID,
              error))
        return false;
    for (size_t i = 0; i < count; i++) {
        collection->shown[i] = peers[i];
        collection->study->job_findings[i] = &groups[i].findings;
    }
    return true;
}

bool collection_show_runs(struct collection *collection, size_t before, size_t after, struct error *error) {
    const struct member *members = collection->groups[0].members.items;
    if (!show(collection, (const char *const[]){members[before].file, members[after].file},
              before == after ? 1 : SIDES, NO_ID, error))
        return false;
    collection->shown[0] = before;
    collection->shown[1] = after;
    return true;
}

/* One at a time, so that only the merged trace and one capture are ever whole. */
static bool merge_peer(struct collection *collection, struct merging *merging, const struct group *group,
                       size_t index, struct error *error) {
    const struct peer *peer = &group->world.peers.items[index];
    struct study study = {0};
    struct loan loan = {0};
    if (!group_member_of(group, index)->has_events)
        return error_set(error, "%.400s has no events to draw. Open the captures themselves",
                         text_base_name(peer->file));
    if (!shelf_open(&collection->shelf, &peer->file, 1, &collection->query, &study, &loan, error))
        return false;
    char *name = string_printf("rank %u", peer->number);
    merging_add(merging, study.runs[0].trace,
                group_member_of(group, index)->ranks.count > 1 ? peer->rank->pid : NO_ID, peer->offset_ns,
                name);
    free(name);
    shelf_close(&collection->shelf, &study, &loan);
    return true;
}

bool collection_show_ranks(struct collection *collection, size_t side, const size_t *peers, size_t count,
                           struct error *error) {
    const struct group *group = &collection->groups[side];
    struct trace trace = {0};
    struct merging merging;
    struct buffer name = {0};
    bool ok = true;
    merging_begin(&merging, &trace);
    for (size_t i = 0; ok && i < count; i++) {
        buffer_printf(&name, "%s%u", i ? ", " : "ranks ", group->world.peers.items[peers[i]].number);
        ok = merge_peer(collection, &merging, group, peers[i], error);
    }
    trace.capture.file = buffer_take(&name);
    ok = ok && merging_finish(&merging, collection->shelf.job, error);
    merging_free(&merging);
    struct query query = query_for_any(collection);
    query.source = STACK_SOURCE_COUNT;
    query_limit_all(&query, (struct limit){0});
    ok = ok &&
         shelf_open_trace(&collection->shelf, &trace, &query, collection->study, &collection->loan, error);
    if (ok) {
        memcpy(collection->several, peers, count * sizeof *peers);
        collection->shows_several = count;
    }
    query_free(&query);
    trace_free(&trace);
    return ok;
}

/* Of two jobs, the slower one's lead rank is compared; of a series, the last run that began a slower spell.
 */
static bool show_first(struct collection *collection, struct error *error) {
    const struct group *groups = collection->groups;
    if (collection_has_jobs(collection)) {
        const size_t side =
            collection->grouping == GROUPING_JOBS && groups[1].world.step_ns >= groups[0].world.step_ns;
        return collection_show_rank(collection, side, groups[side].world.lead, error);
    }
    const struct findings *findings = &groups[0].findings;
    const size_t after = findings->count ? findings->items[0].link.index : groups[0].members.count - 1;
    const size_t before = findings->count && findings->items[0].link.id
                              ? findings->items[0].link.id - 1
                              : groups[0].trend.points.items[after].baseline;
    return (before != SIZE_MAX && collection_show_runs(collection, before, after, error)) ||
           collection_show_runs(collection, after, after, error);
}

static bool diagnose(struct group groups[SIDES], enum grouping grouping, struct bench *bench,
                     struct error *error) {
    if (grouping == GROUPING_SERIES) return group_diagnose_series(&groups[0], bench, error);
    return group_diagnose_job(&groups[0], bench, error) &&
           (grouping == GROUPING_JOB || group_diagnose_job(&groups[1], bench, error));
}

static void swap_groups(struct collection *collection, struct group groups[SIDES], struct query *query) {
    const struct query old_query = collection->query;
    collection->query = *query;
    *query = old_query;
    for (size_t side = 0; side < SIDES; side++) {
        const struct group old = collection->groups[side];
        collection->groups[side] = groups[side];
        groups[side] = old;
    }
}

/* The bench is cleared last, so that what is on it need not be loaded again to be shown. */
bool collection_refresh(struct collection *collection, struct error *error) {
    struct query query = query_for_any(collection);
    const struct survey survey = {&collection->listing, &query, collection->shelf.keys,
                                  collection->shelf.raw_names, collection->shelf.job};
    struct bench bench = {.shelf = &collection->shelf, .query = &query};
    struct group groups[SIDES] = {{0}};
    bool ok = sorting_make_groups(&survey, collection->arguments, collection->argument_count,
                                  &collection->grouping, groups, error) &&
              !survey.job->cancelled && diagnose(groups, collection->grouping, &bench, error);
    if (ok) {
        swap_groups(collection, groups, &query);
        ok = show_first(collection, error);
        if (!ok) swap_groups(collection, groups, &query);
    }
    shelf_close(bench.shelf, &bench.study, &bench.loan);
    for (size_t side = 0; side < SIDES; side++) group_free(&groups[side]);
    query_free(&query);
    return ok;
}

bool collection_is_stale(const struct collection *collection) {
    if (collection->grouping == GROUPING_RUNS) return false;
    struct query query = query_for_any(collection);
    const bool is_stale =
        query_changes(&collection->query, &query) & (QUERY_MARKER | QUERY_RULES | QUERY_SCOPE | QUERY_NOISE);
    query_free(&query);
    return is_stale;
}

static bool open_runs(struct collection *collection, const char *const *files, size_t count,
                      const struct opening *opening, struct error *error) {
    collection->shelf.fit = opening->fit;
    collection->shelf.fitter = opening->fitter;
    const bool ok = shelf_open(&collection->shelf, files, count, opening->query, collection->study,
                               &collection->loan, error);
    collection->shelf.fit = NULL;
    return ok;
}

/* If no capture takes the query, the first that can be read may show what to leave out of it. */
static bool open_many(struct collection *collection, const struct opening *opening, struct error *error) {
    const enum grouping grouping = collection->grouping;
    struct error unused = {""};
    bool is_fitted = false;
    if (collection_refresh(collection, error)) return true;
    for (size_t i = 0; opening->fit && !is_fitted && i < collection->listing.files.count &&
                       !collection->shelf.job->cancelled;
         i++)
        is_fitted = open_runs(collection, (const char *const[]){collection->listing.files.items[i].path}, 1,
                              opening, &unused);
    shelf_close(&collection->shelf, collection->study, &collection->loan);
    if (!is_fitted || !query_changes(&collection->query, opening->query)) return false;
    query_free(&collection->query);
    collection->query = query_copy(opening->query);
    collection->grouping = grouping;
    return collection_refresh(collection, error);
}

bool collection_open(struct collection *collection, const struct opening *opening, struct error *error) {
    const struct listing *listing = &collection->listing;
    const size_t count = collection->argument_count = opening->argument_count;
    const struct group *group = collection->groups;
    collection->arguments = opening->arguments;
    collection->query = query_copy(opening->query);
    if (!listing_make(&collection->listing, opening->arguments, count, error)) return false;
    const bool are_runs =
        !listing->folder_count && (count == 1 || (count == SIDES && collection->grouping == GROUPING_UNSAID));
    const char *only = listing->files.count == 1 ? listing->files.items[0].path : NULL;
    if (!are_runs && !only) {
        if (opening->query->pid != NO_ID || opening->query->limits.count > 1)
            return error_set(
                error, "%s of one capture, and many are given. Leave it out, or open that capture alone",
                opening->query->pid != NO_ID ? "--pid names a process" : "a second --range is a time");
        if (!open_many(collection, opening, error)) return false;
        /* A folder may hold one capture among its logs. */
        if (collection->grouping == GROUPING_JOBS || group->members.count > 1 || group->omissions.count)
            return true;
        only = group->members.items[0].file;
    }
    collection->grouping = GROUPING_RUNS;
    return open_runs(collection, only ? &only : opening->arguments, only ? 1 : count, opening, error);
}

bool collection_has_verdict(const struct collection *collection) {
    return collection->grouping == GROUPING_SERIES ? collection->groups[0].members.count > 1
                                                   : collection->study->run_count > 1;
}

static bool check_all_read(const struct group *group, struct error *error) {
    for (size_t i = 0; i < group->omissions.count; i++)
        if (group->omissions.items[i].why == OMITTED_UNREADABLE)
            return error_set(error,
                             "%.400s: --fail-above needs every file, and this one cannot be used: %.1400s",
                             group->omissions.items[i].file, group->omissions.items[i].detail);
    return true;
}

bool collection_judge(const struct collection *collection, enum verdict *verdict, struct error *error) {
    const struct group *group = collection->groups;
    if (!check_all_read(&group[0], error) || !check_all_read(&group[1], error)) return false;
    if (collection->grouping == GROUPING_JOB)
        return error_set(error,
                         "%.400s: these are the ranks of one job, and --fail-above compares runs. Give two "
                         "folders, BEFORE AFTER, or --series if each file is a run",
                         group->name);
    if (!collection_has_verdict(collection))
        return error_set(error,
                         "%.400s: it holds one run, and --fail-above compares runs. Give an earlier one too",
                         collection->arguments[0]);
    const struct trend_point *last =
        collection->grouping == GROUPING_SERIES ? &ARRAY_LAST(group->trend.points) : NULL;
    *verdict = last ? last->verdict : study_comparison(collection->study)->verdict;
    return *verdict != VERDICT_NOT_COMPARABLE ||
           error_set(error,
                     "%.300s and %.300s: --fail-above has no verdict to go by. %.1000s Record the same work "
                     "in both, or name the frames with --marker",
                     last ? group->members.items[last->baseline].file : collection->arguments[0],
                     last ? last->member->file : collection->arguments[1],
                     last ? last->refusal : study_comparison(collection->study)->sentence);
}

void collection_free(struct collection *collection) {
    if (collection->study) shelf_close(&collection->shelf, collection->study, &collection->loan);
    for (size_t side = 0; side < SIDES; side++) group_free(&collection->groups[side]);
    listing_free(&collection->listing);
    query_free(&collection->query);
}
