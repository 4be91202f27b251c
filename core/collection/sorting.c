#include "core/collection/sorting.h"

#include <string.h>

#include "core/base/text.h"
#include "core/model/names.h"

static void omit(struct group *group, struct reduced_run *member, struct omission omission) {
    omission.file = memory_string(member->file);
    omission.folder = member->folder;
    ARRAY_PUSH(group->omissions, omission);
    reduced_run_free(member);
}

/* Drops the members that were moved out or freed. */
static void drop_empty(struct reduced_runs *members) {
    ARRAY_KEEP(*members, member, member->file);
}

/* Of a capture and its summary, the capture stays, without a word. Two copies are both runs of a series. */
static void drop_repeats(struct group *group, bool of_job) {
    struct map firsts = {0};
    for (uint32_t i = 0; i < group->members.count; i++) {
        struct reduced_run *member = &group->members.items[i],
                           *first = &group->members
                                         .items[map_find_or_add(&firsts, reduced_run_recording(member), i)];
        if (first == member || !reduced_runs_are_one(first, member)) continue;
        if (first->has_events == member->has_events) {
            if (of_job)
                omit(group, member,
                     (struct omission){OMITTED_REPEATED, .detail = memory_string(first->file)});
            continue;
        }
        if (!of_job && first->folder != member->folder) continue;
        const struct reduced_run dropped = first->has_events ? *member : *first;
        if (!first->has_events) *first = *member;
        *member = dropped;
        reduced_run_free(member);
    }
    map_free(&firsts);
    drop_empty(&group->members);
}

/* `chosen` may be NULL, for all. */
static void make_job(struct group *group, const bool *chosen, const struct bulk_load *bulk_load) {
    for (size_t i = 0; chosen && i < group->members.count; i++)
        if (!chosen[i]) omit(group, &group->members.items[i], (struct omission){.why = OMITTED_OTHER_JOB});
    drop_empty(&group->members);
    drop_repeats(group, true);
    bulk_load_share_marker(bulk_load, &group->members);
    group_make_job(group, bulk_load->task);
}

/* What puts the runs of one folder in order, the most trusted first. */
enum order { BY_RECORDED_START, BY_NUMBERED_NAME, BY_MODIFICATION };

static bool differ_only_in_numbers(const char *a, const char *b) {
    struct buffer patterns[SIDES] = {{0}};
    const bool alike = name_pattern(text_base_name(a), &patterns[0]) &&
                       name_pattern(text_base_name(b), &patterns[1]) &&
                       !strcmp(patterns[0].text, patterns[1].text);
    free(patterns[0].text);
    free(patterns[1].text);
    return alike;
}

static enum order order_of(const struct reduced_run *members, size_t count) {
    bool have_starts = true, have_numbers = true;
    for (size_t i = 0; i < count; i++) {
        have_starts &= members[i].started_ns != 0;
        have_numbers &= differ_only_in_numbers(members[0].file, members[i].file);
    }
    return have_starts || count == 1 ? BY_RECORDED_START : have_numbers ? BY_NUMBERED_NAME : BY_MODIFICATION;
}

static int compare_runs(const void *left, const void *right, void *context) {
    const struct reduced_run *a = left, *b = right;
    const enum order order = *(const enum order *)context;
    const int by_time = order == BY_RECORDED_START ? ORDER(a->started_ns, b->started_ns)
                        : order == BY_MODIFICATION ? ORDER(a->modified_ns, b->modified_ns)
                                                   : 0;
    return by_time ? by_time : strverscmp(a->file, b->file);
}

/* The members are in the order of the arguments, and each folder's are sorted among themselves. */
static void make_series(struct group *group) {
    drop_repeats(group, false);
    struct reduced_run *members = group->members.items;
    for (size_t from = 0, to = 0; from < group->members.count; from = to) {
        while (to < group->members.count && members[to].folder == members[from].folder) to++;
        const enum order order = order_of(members + from, to - from);
        sort_with(members + from, to - from, sizeof *members, compare_runs, &order);
        group->is_unordered |= order == BY_MODIFICATION;
    }
}

/* Moves out the members and omissions of one argument. */
static void take_folder(struct group *from, size_t argument, const char *folder, struct group *to) {
    for (size_t i = 0; i < from->members.count; i++) {
        if (from->members.items[i].folder != argument) continue;
        ARRAY_PUSH(to->members, from->members.items[i]);
        from->members.items[i] = (struct reduced_run){0};
    }
    drop_empty(&from->members);
    for (size_t i = 0; i < from->omissions.count; i++)
        if (from->omissions.items[i].folder == argument) ARRAY_PUSH(to->omissions, from->omissions.items[i]);
    ARRAY_KEEP(from->omissions, omission, omission->folder != argument);
    to->name = memory_string(folder);
}

static bool check_any(const struct group *group, struct error *error) {
    if (group->members.count) return true;
    if (group->omissions.count)
        return error_set(error, "%.400s: %.1500s%s", group->omissions.items[0].file,
                         group->omissions.items[0].detail,
                         group->omissions.count > 1 && !strchr(group->omissions.items[0].detail, '\n')
                             ? ". Nor can any of the others be used"
                             : "");
    return error_set(error,
                     "%.400s: no file in this folder is a capture. It should hold .sqlite or .nsys-rep "
                     "files, Chrome traces, Tracy files or summaries",
                     group->name);
}

static bool make_folder_job(struct group *group, const struct bulk_load *bulk_load, struct error *error) {
    if (!check_any(group, error)) return false;
    drop_repeats(group, false);
    bool *chosen = reduced_runs_find_job(&group->members);
    if (!chosen && group->members.count > 1)
        return error_set(error,
                         "%.400s: its captures were recorded at different times, so they are not one job. "
                         "Open the folder alone, or give --series",
                         group->name);
    make_job(group, chosen, bulk_load);
    free(chosen);
    return true;
}

/* In a series of jobs, each job is represented by its lead rank. */
static bool keep_leads(struct group *all, const char *const *arguments, size_t count,
                       const struct bulk_load *bulk_load, struct error *error) {
    struct reduced_runs leads = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct group folder = {0};
        take_folder(all, i, arguments[i], &folder);
        bool *chosen = folder.members.count ? reduced_runs_find_job(&folder.members) : NULL;
        ok = folder.omissions.count || check_any(&folder, error);
        if (chosen) make_job(&folder, chosen, bulk_load);
        for (size_t at = 0; at < folder.members.count; at++) {
            const bool leads_job =
                !chosen || &folder.members.items[at] == group_member_of(&folder, folder.job.lead);
            ARRAY_PUSH(*(leads_job ? &leads : &all->fellows), folder.members.items[at]);
            folder.members.items[at] = (struct reduced_run){0};
        }
        for (size_t at = 0; at < folder.omissions.count; at++)
            ARRAY_PUSH(all->omissions, folder.omissions.items[at]);
        folder.omissions.count = 0;
        free(chosen);
        group_free(&folder);
    }
    for (size_t i = 0; i < leads.count; i++) ARRAY_PUSH(all->members, leads.items[i]);
    free(leads.items);
    return ok;
}

/* Up to the last slash that they all share; else the first of them. */
static char *common_name(const char *const *arguments, size_t count) {
    size_t length = strlen(arguments[0]);
    for (size_t i = 1; i < count; i++)
        while (length &&
               (arguments[0][length - 1] != '/' || strncmp(arguments[0], arguments[i], length) != 0))
            length--;
    return length ? string_printf("%.*s", (int)length, arguments[0]) : string_printf("%s …", arguments[0]);
}

/* Several folders are one job only if it takes in all their files, as when each host has its own. */
static bool *choose_job(const struct group *all, size_t folders) {
    bool *chosen = reduced_runs_find_job(&all->members);
    for (size_t i = 0; chosen && folders > 1 && i < all->members.count; i++) {
        if (chosen[i]) continue;
        free(chosen);
        return NULL;
    }
    return chosen;
}

bool sorting_make_groups(const struct bulk_load *bulk_load, const char *const *arguments,
                         size_t argument_count, enum grouping *grouping, struct group groups[SIDES],
                         struct error *error) {
    struct group all = {.name = common_name(arguments, argument_count)};
    const size_t folders = bulk_load->listing->folder_count;
    bool ok = bulk_load_run(bulk_load, &all.members, &all.omissions) && check_any(&all, error);
    if (ok && (*grouping == GROUPING_JOBS || (*grouping == GROUPING_UNSAID && argument_count == SIDES))) {
        *grouping = GROUPING_JOBS;
        for (size_t side = 0; ok && side < SIDES; side++) {
            take_folder(&all, side, arguments[side], &groups[side]);
            ok = make_folder_job(&groups[side], bulk_load, error);
        }
        group_free(&all);
        return ok;
    }
    bool *chosen = ok && *grouping == GROUPING_UNSAID ? choose_job(&all, folders) : NULL;
    if (*grouping == GROUPING_UNSAID) *grouping = chosen ? GROUPING_JOB : GROUPING_SERIES;
    if (ok && *grouping == GROUPING_JOB) make_job(&all, chosen, bulk_load);
    if (ok && *grouping == GROUPING_SERIES && folders && argument_count > 1)
        ok = keep_leads(&all, arguments, argument_count, bulk_load, error);
    if (ok && *grouping == GROUPING_SERIES) make_series(&all);
    free(chosen);
    groups[0] = all;
    return ok;
}
