/* Notices on a job's ranks, and on the files that were left out of a job or a series. */
#include "core/diagnose/compare/reduced_run.h"

#include "core/base/text.h"
#include "core/diagnose/rules.h"
#include "core/diagnose/words/rank_words.h"
#include <string.h>

enum { MOST_FILES_NAMED = 20 };

NAMED_ARRAY(numbers, uint32_t);

/* "Rank 3 is REST", "Ranks 1 and 2 are REST". Frees the numbers, and reports nothing if there are none. */
static void report_ranks(const struct inquiry *inquiry, struct numbers numbers, const char *rest) {
    if (!numbers.count) return;
    struct buffer list = {0};
    ranks_add_list(&list, numbers.items, numbers.count);
    inquiry_notice(inquiry, numbers.count > 1 ? "Ranks %s are %s" : "Rank %s is %s", list.text, rest);
    free(list.text);
    free(numbers.items);
}

void notice_missing_ranks(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    struct numbers missing = {0};
    const uint32_t size = job_size(job);
    for (uint32_t number = 0, at = 0; job->evidence != RANK_ORDER && number < size; number++) {
        while (at < job->peers.count && job->peers.items[at].number < number) at++;
        if (at == job->peers.count || job->peers.items[at].number != number) ARRAY_PUSH(missing, number);
    }
    report_ranks(inquiry, missing,
                 "missing. Waiting for a rank that is not here looks like slow communication.");
}

void notice_doubled_ranks(const struct inquiry *inquiry) {
    const struct peer *peers = inquiry->job->peers.items;
    struct numbers doubled = {0};
    for (size_t i = 1; i < inquiry->job->peers.count; i++)
        if (peers[i].number == peers[i - 1].number &&
            (!doubled.count || ARRAY_LAST(doubled) != peers[i].number))
            ARRAY_PUSH(doubled, peers[i].number);
    report_ranks(inquiry, doubled, "doubled: claimed by more than one process. These may be several jobs.");
}

void notice_counted_ranks(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    const bool all_claim_one =
        job->peers.count > 1 && job->peers.items[0].rank->claims[RANK_THREAD_NAME] != NO_ID;
    if (job->evidence == RANK_ORDER && job->peers.count > 1)
        inquiry_notice(
            inquiry, "Nothing says which rank is which, so they are numbered in order, by file and process.");
    else if (job->evidence == RANK_FILE_NAME && all_claim_one)
        inquiry_notice(inquiry,
                       "Several files call themselves rank %u, so the ranks are taken from the files' names.",
                       job->peers.items[0].rank->claims[RANK_THREAD_NAME]);
}

void notice_ranks_apart(const struct inquiry *inquiry) {
    struct numbers apart = {0};
    for (size_t i = 0; i < inquiry->job->peers.count; i++)
        if (inquiry->job->peers.items[i].is_apart) ARRAY_PUSH(apart, inquiry->job->peers.items[i].number);
    report_ranks(
        inquiry, apart,
        "left out of the diagnosis: the collectives do not match the others', as if from another job.");
}

void notice_unmatched_collectives(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    if (job->matching == UNMATCHED || (job->matching == MATCHED && !job_is_judged(job)))
        inquiry_notice(inquiry,
                       "The ranks' collectives cannot be matched: %s. So no rank is blamed, "
                       "and the clocks are as recorded.",
                       job->matching == MATCHED ? "they share no step"
                       : job->collective_count  ? "their ends do not agree"
                                                : "they exchange only single messages, in different steps");
}

void notice_no_collectives(const struct inquiry *inquiry) {
    const struct job *job = inquiry->job;
    if (job->matching == NOTHING_TO_MATCH && job->peers.count > 1)
        inquiry_notice(inquiry, "No communication was recorded, so who waits for whom cannot be told.")
            ->advice = trace_can_record(inquiry->run->trace, RECORD_MPI)
                           ? "Record with " NSYS_MPI " or cuda, or put a range named all_reduce around the "
                             "collective."
                           : "Put a range named all_reduce around the collective.";
    else if (job->matching == MATCHED_BY_STEP && !job->meeting_count)
        inquiry_notice(inquiry, "%s",
                       in_words(inquiry->run, "No collectives could be matched, so the ranks' waiting is "
                                              "compared frame by frame, and the clocks are as recorded."));
}

void notice_clock_skew(const struct inquiry *inquiry) {
    /* Less is within what the ends of collectives differ by anyway. */
    static const int64_t TOLD_SKEW_NS = NS_PER_MS;
    const struct job *job = inquiry->job;
    const struct peer *worst = job->peers.items;
    for (size_t i = 0; i < job->peers.count; i++)
        if (llabs(job->peers.items[i].skew_ns) > llabs(worst->skew_ns)) worst = &job->peers.items[i];
    if (llabs(worst->skew_ns) >= TOLD_SKEW_NS && worst->started_ns)
        inquiry_notice(inquiry,
                       "The clocks differ, rank %u's by %s from rank %u's. They were "
                       "corrected by the ends of the collectives.",
                       worst->number, units_time(llabs(worst->skew_ns)).text,
                       job->peers.items[job->reference].number);
}

static char *describe(const struct omission *omission) {
    if (omission->why == OMITTED_UNREADABLE)
        return string_printf("%s is left out: %s", omission->file, omission->detail);
    if (omission->why == OMITTED_EXPORT)
        return string_printf("%s is left out: it is no export of %s. Rename it to open both.", omission->file,
                             omission->detail);
    if (omission->why == OMITTED_REPEATED)
        return string_printf("%s is left out: it is the same recording as %s.", omission->file,
                             omission->detail);
    return string_printf(
        "%s is left out: it is from another job, of another time or size. --ranks takes it in.",
        omission->file);
}

void notice_omissions(const struct inquiry *inquiry) {
    static const char *const codes[] = {[OMITTED_UNREADABLE] = "unreadable-file",
                                        [OMITTED_OTHER_JOB] = "other-job",
                                        [OMITTED_REPEATED] = "repeated-file",
                                        [OMITTED_EXPORT] = "other-export"};
    size_t count = 0;
    for (size_t i = 0; i < inquiry->omissions->count; i++) {
        const struct omission *omission = &inquiry->omissions->items[i];
        if (strcmp(codes[omission->why], inquiry->rule->code) != 0 || count++ >= MOST_FILES_NAMED) continue;
        /* An error ends in the lines to type, if there are any. */
        char *text = describe(omission), *lines = strstr(text, "\n  ");
        struct buffer fix = {0};
        if (lines) {
            *lines = '\0';
            lines += strlen("\n  ");
            lines[strcspn(lines, "\n")] = '\0';
            text_add_clean(&fix, lines);
        }
        inquiry_notice(inquiry, "%s", text);
        inquiry_add_fix(inquiry, fix.text);
        free(text);
    }
    if (count > MOST_FILES_NAMED)
        inquiry_notice(inquiry, "So are %s more.", units_count(count - MOST_FILES_NAMED).text);
}
