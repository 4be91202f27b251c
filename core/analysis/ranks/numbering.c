/* Which rank each peer is. */
#include <ctype.h>
#include <string.h>

#include "core/analysis/ranks/job.h"
#include "core/base/map.h"
#include "core/base/text.h"

/* Numbers in files' names that go higher than so many times their count are pids or times. */
enum { SPARSEST_NAMES = 4, MOST_NUMBERS_IN_NAME = 32 };

static const char DIGITS[] = "0123456789";

static uint32_t number_at(const char *digits) {
    const unsigned long number = isdigit((unsigned char)*digits) ? strtoul(digits, NULL, 10) : HIGHEST_RANK;
    return number < HIGHEST_RANK ? (uint32_t)number : NO_ID;
}

/* "rank3", "rank_3" or "worker-3", as late in the path as it comes. */
uint32_t rank_in_name(const char *path) {
    static const char *const labels[] = {"rank", "worker"};
    uint32_t number = NO_ID;
    for (size_t i = 0; number == NO_ID && i < COUNT_OF(labels); i++)
        for (const char *at = strcasestr(path, labels[i]); at; at = strcasestr(at + 1, labels[i])) {
            const char *after = at + strlen(labels[i]);
            const uint32_t here = number_at(after + (*after && strchr("-_.=", *after)));
            if (here != NO_ID) number = here;
        }
    return number;
}

static uint32_t nth_number(const char *name, size_t place) {
    for (name += strcspn(name, DIGITS); place && *name; place--) {
        name += strspn(name, DIGITS);
        name += strcspn(name, DIGITS);
    }
    return number_at(name);
}

/* How many different numbers the peers have; 0 if one has none. */
static size_t count_distinct(const struct job *job, uint32_t *highest) {
    struct map seen = {0};
    *highest = 0;
    for (size_t i = 0; i < job->peers.count; i++) {
        *highest = MAX(*highest, job->peers.items[i].number);
        map_find_or_add(&seen, job->peers.items[i].number, 0);
    }
    const size_t distinct = *highest == NO_ID ? 0 : seen.count;
    map_free(&seen);
    return distinct;
}

/* A launcher's variable, a thread's name and a file's can be the same in every rank, and then tell nothing.
 */
static bool number_by(struct job *job, enum rank_evidence evidence) {
    uint32_t highest = 0;
    for (size_t i = 0; i < job->peers.count; i++) {
        struct peer *peer = &job->peers.items[i];
        peer->number = evidence == RANK_ORDER       ? (uint32_t)i
                       : evidence == RANK_FILE_NAME ? rank_in_name(peer->file)
                                                    : peer->rank->claims[evidence];
    }
    const size_t distinct = count_distinct(job, &highest);
    return evidence <= RANK_COMMUNICATOR ? distinct > 0 : 2 * distinct > job->peers.count;
}

static bool number_by_bare_names(struct job *job) {
    for (size_t place = 0; place < MOST_NUMBERS_IN_NAME; place++) {
        uint32_t highest = 0;
        for (size_t i = 0; i < job->peers.count; i++)
            job->peers.items[i].number = nth_number(text_base_name(job->peers.items[i].file), place);
        if (count_distinct(job, &highest) == job->peers.count && highest < SPARSEST_NAMES * job->peers.count)
            return true;
    }
    return false;
}

void job_number(struct job *job) {
    for (job->evidence = 0; !number_by(job, job->evidence); job->evidence++)
        if (job->evidence == RANK_FILE_NAME && number_by_bare_names(job)) break;
    ARRAY_SORT(job->peers, item, item->number);
}
