#include "core/collection/collection.h"

#include <string.h>

#include "core/base/text.h"
#include "core/build/merging.h"

/* The study's query, less what belongs to one capture: its process, its threads, and a stretch of its time.
 */
static struct query query_for_any(const struct collection *collection) {
    const struct query *own = &collection->query;
    struct query query =
        query_copy(collection->study->query && !collection->shows_several ? collection->study->query : own);
    query.pid = NO_ID;
    query.source = own->source;
    pool_free(&query.threads);
    pool_add_all(&query.threads, &own->threads);
    if (query.limits.count > 1) query_limit_all(&query, query_limit(own, 0));
    return query;
}

static bool show(struct collection *collection, const char *const *files, size_t count, uint32_t pid,
                 struct error *error) {
    struct query query = query_for_any(collection);
    query.pid = pid;
    const bool ok = trace_cache_open(&collection->trace_cache, files, count, &query, collection->study,
                                     &collection->held_traces, error);
    if (ok) collection->shows_several = 0;
    query_free(&query);
    return ok;
}

bool collection_show_rank(struct collection *collection, size_t side, size_t peer, struct error *error) {
    const struct group *groups = collection->groups;
    const struct reduced_run *member = group_member_of(&groups[side], peer);
    const size_t count = collection->grouping == GROUPING_JOBS ? SIDES : 1;
    size_t peers[SIDES] = {peer, peer};
    const char *files[SIDES] = {NULL, NULL};
    if (count == SIDES)
        peers[!side] = job_find_peer(&groups[!side].job, groups[side].job.peers.items[peer].number);
    for (size_t i = 0; i < count; i++) files[i] = group_member_of(&groups[i], peers[i])->file;
    if (!show(collection, files, count,
              member->ranks.count > 1 && member->has_events ? groups[side].job.peers.items[peer].rank->pid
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
    const struct reduced_run *members = collection->groups[0].members.items;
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
    const struct peer *peer = &group->job.peers.items[index];
    struct study study = {0};
    struct held_traces held_traces = {0};
    if (!group_member_of(group, index)->has_events)
        return error_set(error, "%.400s has no events to draw. Open the captures themselves",
                         text_base_name(peer->file));
    if (!trace_cache_open(&collection->trace_cache, &peer->file, 1, &collection->query, &study, &held_traces,
                          error))
        return false;
    char *name = string_printf("rank %u", peer->number);
    merging_add(merging, study.runs[0].trace,
                group_member_of(group, index)->ranks.count > 1 ? peer->rank->pid : NO_ID, peer->offset_ns,
                name);
    free(name);
    trace_cache_close(&collection->trace_cache, &study, &held_traces);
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
        buffer_printf(&name, "%s%u", i ? ", " : "ranks ", group->job.peers.items[peers[i]].number);
        ok = merge_peer(collection, &merging, group, peers[i], error);
    }
    trace.capture.file = buffer_take(&name);
    ok = ok && merging_finish(&merging, collection->trace_cache.task, error);
    merging_free(&merging);
    struct query query = query_for_any(collection);
    query.source = STACK_SOURCE_COUNT;
    query_limit_all(&query, (struct limit){0});
    ok = ok && trace_cache_open_trace(&collection->trace_cache, &trace, &query, collection->study,
                                      &collection->held_traces, error);
    if (ok) {
        memcpy(collection->several, peers, count * sizeof *peers);
        collection->shows_several = count;
    }
    query_free(&query);
    trace_free(&trace);
    return ok;
}

/* Of two jobs, the rank that became slower is compared, or else the slower job's lead rank; of a series, the
 * last run that began a slower spell. */
static bool show_first(struct collection *collection, struct error *error) {
    const struct group *groups = collection->groups;
    if (collection->grouping == GROUPING_JOBS) {
        const struct criteria criteria =
            criteria_of(&collection->query, collection->trace_cache.threshold_percent);
        collection->judgement = judgement_make(&groups[0].job, &groups[1].job, &criteria);
        if (collection->judgement.change.verdict == VERDICT_SLOWER)
            return collection_show_rank(collection, 1, collection->judgement.peers[1], error);
    }
    if (collection_has_jobs(collection)) {
        const size_t side =
            collection->grouping == GROUPING_JOBS && groups[1].job.step_ns >= groups[0].job.step_ns;
        return collection_show_rank(collection, side, groups[side].job.lead, error);
    }
    const struct findings *findings = &groups[0].findings;
    const size_t after = findings->count ? findings->items[0].link.index : groups[0].members.count - 1;
    const size_t before = findings->count && findings->items[0].link.id
                              ? findings->items[0].link.id - 1
                              : groups[0].trend.points.items[after].baseline;
    return (before != SIZE_MAX && collection_show_runs(collection, before, after, error)) ||
           collection_show_runs(collection, after, after, error);
}

static bool diagnose(struct group groups[SIDES], enum grouping grouping, struct member_study *member_study,
                     struct error *error) {
    if (grouping == GROUPING_SERIES) return group_diagnose_series(&groups[0], member_study, error);
    return group_diagnose_job(&groups[0], member_study, error) &&
           (grouping == GROUPING_JOB || group_diagnose_job(&groups[1], member_study, error));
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

/* The member study is closed last, so that its captures need not be loaded again to be shown. */
bool collection_refresh(struct collection *collection, struct error *error) {
    struct query query = query_for_any(collection);
    const struct bulk_load bulk_load = {&collection->listing,         &query,
                                        collection->trace_cache.keys, collection->trace_cache.raw_names,
                                        collection->trace_cache.task, collection->budgets};
    struct member_study member_study = {.trace_cache = &collection->trace_cache, .query = &query};
    struct group groups[SIDES] = {{0}};
    bool ok = sorting_make_groups(&bulk_load, collection->arguments, collection->argument_count,
                                  &collection->grouping, groups, error) &&
              !bulk_load.task->cancelled && diagnose(groups, collection->grouping, &member_study, error);
    if (ok) {
        swap_groups(collection, groups, &query);
        ok = show_first(collection, error);
        if (!ok) swap_groups(collection, groups, &query);
    }
    trace_cache_close(member_study.trace_cache, &member_study.study, &member_study.held_traces);
    for (size_t side = 0; side < SIDES; side++) group_free(&groups[side]);
    query_free(&query);
    return ok;
}

bool collection_is_stale(const struct collection *collection) {
    if (collection->grouping == GROUPING_RUNS) return false;
    struct query query = query_for_any(collection);
    const bool is_stale = query_changes(&collection->query, &query) &
                          (QUERY_MARKER | QUERY_FRAME_MODEL | QUERY_SCOPE | QUERY_NOISE);
    query_free(&query);
    return is_stale;
}

static bool open_runs(struct collection *collection, const char *const *files, size_t count,
                      const struct opening *opening, struct error *error) {
    collection->trace_cache.fit = opening->fit;
    collection->trace_cache.fitter = opening->fitter;
    const bool ok = trace_cache_open(&collection->trace_cache, files, count, opening->query,
                                     collection->study, &collection->held_traces, error);
    collection->trace_cache.fit = NULL;
    return ok;
}

/* Brings the process that became slower into view, for its cause. Summaries cannot change theirs. */
static void show_slower_process(struct study *study) {
    if (study->run_count < SIDES || !run_frames(&study->runs[1])->processes.count) return;
    const struct comparison *comparison = study_comparison(study);
    if (comparison->other_pid == NO_ID || comparison->verdict != VERDICT_SLOWER ||
        doubt_is_grave(&comparison->judgement.doubt))
        return;
    struct query query = query_copy(study->query);
    struct error unused = {0};
    query.pid = comparison->other_pid;
    const bool is_shown = study_apply(study, &query, &unused);
    query.pid = NO_ID;
    if (is_shown && study_comparison(study)->verdict != VERDICT_SLOWER) study_apply(study, &query, &unused);
    query_free(&query);
}

/* If no capture takes the query, the first that can be read may show what to leave out of it. */
static bool open_many(struct collection *collection, const struct opening *opening, struct error *error) {
    const enum grouping grouping = collection->grouping;
    struct error unused = {0};
    bool is_fitted = false;
    if (collection_refresh(collection, error)) return true;
    for (size_t i = 0; opening->fit && !is_fitted && i < collection->listing.files.count &&
                       !collection->trace_cache.task->cancelled;
         i++)
        is_fitted = open_runs(collection, (const char *const[]){collection->listing.files.items[i].path}, 1,
                              opening, &unused);
    trace_cache_close(&collection->trace_cache, collection->study, &collection->held_traces);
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
    if (!open_runs(collection, only ? &only : opening->arguments, only ? 1 : count, opening, error))
        return false;
    show_slower_process(collection->study);
    return true;
}

bool collection_has_verdict(const struct collection *collection) {
    return collection->grouping == GROUPING_SERIES ? collection->groups[0].members.count > 1
                                                   : collection->study->run_count > 1;
}

static void merge_budgets(struct budget_checks *checks, const struct reduced_runs *members,
                          const struct job *job) {
    for (const struct reduced_run *member = members->items; member < ARRAY_END(*members); member++)
        for (const struct peer *peer = job->peers.items; peer < ARRAY_END(job->peers); peer++)
            if (peer->rank == member->ranks.items)
                budget_checks_merge(checks, &member->budgets,
                                    job->peers.count > 1 && member->ranks.count == 1 ? peer->number : NO_ID);
}

struct budget_checks collection_check_budgets(const struct collection *collection) {
    const struct group *group = &collection->groups[collection->grouping == GROUPING_JOBS];
    struct budget_checks checks = {0};
    if (collection->grouping == GROUPING_RUNS) {
        checks =
            budget_checks_of_run(&collection->study->runs[collection->study->pair[1]], collection->budgets);
    } else if (collection->budgets->count) {
        const struct job *job =
            collection_has_jobs(collection) ? &group->job : &ARRAY_LAST(group->trend.points).job;
        merge_budgets(&checks, &group->members, job);
        merge_budgets(&checks, &group->fellows, job);
    }
    budget_checks_finish(&checks, collection->budgets);
    return checks;
}

void collection_free(struct collection *collection) {
    if (collection->study)
        trace_cache_close(&collection->trace_cache, collection->study, &collection->held_traces);
    for (size_t side = 0; side < SIDES; side++) group_free(&collection->groups[side]);
    listing_free(&collection->listing);
    query_free(&collection->query);
}
