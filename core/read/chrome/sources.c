#include "core/read/chrome/sources.h"

#include <string.h>

#include "core/base/sort.h"

/* Three numbers of a label fit one key. */
enum { PART_BITS = 20, LARGEST_PART = (1 << PART_BITS) - 1 };

size_t source_label_length(const char *pid) {
    const char *end = *pid == '[' ? strstr(pid, "] ") : NULL;
    return end ? (size_t)(end - pid) + strlen("] ") : 0;
}

uint32_t sources_find(struct sources *sources, const struct fields *event) {
    const char *pid = fields_text(event, FIELD_PID);
    const uint32_t id = pool_add(&sources->labels, pid, source_label_length(pid));
    if (id == sources->list.count) ARRAY_PUSH(sources->list, (struct source){.pid = NO_ID});
    return id;
}

void sources_note(struct sources *sources, const struct fields *event, uint32_t pid, bool is_call) {
    const uint32_t id = sources_find(sources, event);
    struct source *source = &sources->list.items[id];
    if (source->pid == NO_ID || (is_call && !source->has_calls)) source->pid = pid;
    source->has_calls |= is_call;
    source->has_several_callers |= is_call && pid != source->pid;
}

/* The first number from `text` on, or 0. */
static uint64_t number_from(const char *text) {
    return text ? MIN(strtoul(text + strcspn(text, "0123456789"), NULL, 10), (unsigned long)LARGEST_PART) : 0;
}

/* A label's first number is the rank, unless pipeline stages or replicas each count from 0. The ranks are
 * then counted off by stage, replica and that number. */
void sources_claim_ranks(const struct sources *sources, struct rank_claims *claims) {
    ARRAY(struct keyed) ranks = {0};
    struct map numbers = {0};
    for (uint32_t id = 0; id < sources->list.count; id++) {
        const char *label = pool_text(&sources->labels, id);
        if (sources->list.items[id].pid == NO_ID || !strpbrk(label, "0123456789")) continue;
        const uint64_t group =
            number_from(strstr(label, "PP")) << PART_BITS | number_from(strstr(label, "DP"));
        ARRAY_PUSH(ranks,
                   (struct keyed){group << PART_BITS | number_from(label), sources->list.items[id].pid});
        map_find_or_add(&numbers, number_from(label), id);
    }
    sort_keyed(ranks.items, ranks.count);
    for (size_t i = 0; i < ranks.count; i++) {
        const uint64_t rank = numbers.count == ranks.count ? ranks.items[i].key & LARGEST_PART : i;
        ARRAY_PUSH(*claims,
                   (struct rank_claim){RANK_RECORDED, (uint32_t)ranks.items[i].value, (uint32_t)rank});
    }
    free(ranks.items);
    map_free(&numbers);
}

void sources_free(struct sources *sources) {
    pool_free(&sources->labels);
    free(sources->list.items);
}
