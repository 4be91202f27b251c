#include "core/read/chrome/origins.h"

/* The set of each call's process and correlation id. */
static struct map index_calls(const struct call_records *calls) {
    struct map known = {0};
    for (const struct call_record *call = calls->items; call < ARRAY_END(*calls); call++)
        if (call->correlation) map_find_or_add(&known, map_pair(key_pid(call->thread), call->correlation), 0);
    return known;
}

void origins_tie(const struct origins *origins, struct draft *draft, int64_t zero_ns) {
    struct map calls = index_calls(&draft->calls), wanted = {0};
    for (size_t i = 0; i < draft->work.count; i++) {
        struct work_record *work = &draft->work.items[i];
        const uint32_t id = origins->of_work.items[i];
        /* Where there was no operator, some versions repeat the correlation id. */
        if (!id || id == work->correlation ||
            map_find(&calls, map_pair(work->pid, work->correlation)) != NO_ID)
            continue;
        work->correlation = origin_correlation(id);
        map_find_or_add(&wanted, map_pair(work->pid, work->correlation), (uint32_t)i);
    }
    for (size_t i = 0; wanted.count && i < origins->operators.count; i++) {
        const struct origin *origin = &origins->operators.items[i];
        const uint32_t correlation = origin_correlation(origin->id);
        const uint64_t key = map_pair(key_pid(origin->thread), correlation);
        const uint32_t work = map_find(&wanted, key);
        const int64_t start_ns = origin->start_ns - zero_ns;
        if (work == NO_ID || start_ns > draft->work.items[work].start_ns || map_find(&calls, key) != NO_ID)
            continue;
        ARRAY_PUSH(draft->calls,
                   (struct call_record){start_ns, start_ns + 1, origin->thread, correlation,
                                        pool_add_text(&draft->trace->symbols, "(unrecorded launch)")});
    }
    map_free(&calls);
    map_free(&wanted);
}

void origins_free(struct origins *origins) {
    free(origins->operators.items);
    free(origins->of_work.items);
}
