#include "core/model/names.h"

#include <string.h>
#include <strings.h>

#include "core/model/summary.h"

enum { FEWEST_TO_FOLD = 3 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool opens_suffix(const char *at, size_t left, const char *opening) {
    const size_t length = strlen(opening);
    return left > length && !memcmp(at, opening, length) && (is_digit(at[length]) || at[length] == '-');
}

size_t name_length_without_suffix(const char *name, size_t length) {
    const char *end = name + length;
    for (const char *at = memchr(name, ',', length); at; at = memchr(at + 1, ',', (size_t)(end - at - 1))) {
        const size_t left = (size_t)(end - at);
        if (opens_suffix(at, left, ", seq = ") || opens_suffix(at, left, ", op_id = ")) return length - left;
    }
    return length;
}

bool name_pattern(const char *name, struct buffer *pattern) {
    static const char digits[] = "0123456789";
    buffer_clear(pattern);
    if (!strpbrk(name, digits)) return false;
    while (*name) {
        const size_t plain = strcspn(name, digits), number = strspn(name + plain, digits);
        buffer_add_bytes(pattern, name, plain);
        if (number) buffer_add(pattern, "#");
        name += plain + number;
    }
    return true;
}

bool name_counts_steps(const char *name) {
    static const char *const words[] = {"step", "iter", "iteration", "batch", "frame"};
    size_t end = strlen(name);
    if (!end || !is_digit(name[end - 1])) return false;
    while (end && is_digit(name[end - 1])) end--;
    while (end && strchr(" _-#:=./", name[end - 1])) end--;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const size_t length = strlen(words[i]);
        if (end < length || strncasecmp(name + end - length, words[i], length) != 0) continue;
        /* A word of its own: "ProfilerStep 3" counts steps, and "writer 3" does not. */
        const char *word = name + end - length;
        if (word == name || !is_letter(word[-1]) || (word[0] <= 'Z' && word[-1] >= 'a')) return true;
    }
    return false;
}

bool name_is_gil(const char *name) {
    return !strcmp(name, "Holding GIL") || !strcmp(name, "Waiting for GIL");
}

/* The names of one trace that share a pattern. */
struct family {
    uint32_t members;
    bool counts_steps, recurs;
};

struct families {
    struct pool patterns;
    ARRAY(struct family) items;
    uint32_t *of_zone; /* NO_ID for a name without digits */
};

static bool is_in_doubt(const struct family *family) {
    return family->members >= FEWEST_TO_FOLD && !family->counts_steps;
}

static void find_recurrence(const struct trace *trace, struct families *families) {
    struct family *items = families->items.items;
    for (size_t zone = 0; zone < trace->summary.count; zone++)
        if (families->of_zone[zone] != NO_ID && trace->summary.items[zone].count > 1)
            items[families->of_zone[zone]].recurs = true;
    uint32_t *last_track = memory_zeroed(pool_count(&trace->zones), sizeof *last_track);
    for (size_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = &trace->lanes.items[id];
        for (size_t i = 0; lane->kind < LANE_MARKS && i < lane->count; i++) {
            const uint32_t zone = lane->name[i], family = families->of_zone[zone];
            if (family == NO_ID) continue;
            items[family].recurs |= last_track[zone] == lane->track + 1;
            last_track[zone] = lane->track + 1;
        }
    }
    free(last_track);
}

static void find_families(const struct trace *trace, struct families *families) {
    families->of_zone = memory_alloc(pool_count(&trace->zones), sizeof *families->of_zone);
    struct buffer pattern = {0};
    bool any_in_doubt = false;
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++) {
        const char *name = trace_zone_name(trace, zone);
        families->of_zone[zone] = NO_ID;
        if (!name_pattern(name, &pattern)) continue;
        const uint32_t id = families->of_zone[zone] =
            pool_add(&families->patterns, pattern.text, pattern.length);
        if (id >= families->items.count)
            ARRAY_PUSH(families->items, (struct family){.counts_steps = name_counts_steps(name)});
        families->items.items[id].members++;
        any_in_doubt |= is_in_doubt(&families->items.items[id]);
    }
    free(pattern.text);
    if (any_in_doubt) find_recurrence(trace, families);
}

struct renaming {
    const struct trace *trace;
    const uint32_t *new_ids;
};

static void rename_lane(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct renaming *renaming = context;
    const struct lane *lane = &renaming->trace->lanes.items[index];
    for (size_t i = 0; lane_names_zones(lane) && i < lane->count; i++)
        lane->name[i] = renaming->new_ids[lane->name[i]];
}

static void fold(struct trace *trace, const struct families *families, const struct pool *folding,
                 struct job *job) {
    const uint32_t count = pool_count(&trace->zones);
    uint32_t *new_ids = memory_alloc(count, sizeof *new_ids);
    struct pool zones = {0};
    for (uint32_t zone = 0; zone < count; zone++) {
        const char *pattern =
            families->of_zone[zone] == NO_ID ? NULL : pool_text(&families->patterns, families->of_zone[zone]);
        const bool folds = pattern && pool_find_text(folding, pattern) != NO_ID;
        const uint32_t fresh = pool_count(&zones);
        const uint32_t id = new_ids[zone] =
            pool_add_text(&zones, folds ? pattern : trace_zone_name(trace, zone));
        /* New ids never exceed old ones, so the tables by zone can be rewritten in place. */
        if (id == fresh && zone < trace->zone_colors.count)
            trace->zone_colors.items[id] = trace->zone_colors.items[zone];
        if (zone >= trace->summary.count) continue;
        if (id == fresh)
            trace->summary.items[id] = trace->summary.items[zone];
        else
            zone_summary_merge(&trace->summary.items[id], &trace->summary.items[zone]);
    }
    trace->summary.count = MIN(trace->summary.count, pool_count(&zones));
    job_run(job, trace->lanes.count, rename_lane, &(struct renaming){trace, new_ids});
    pool_free(&trace->zones);
    trace->zones = zones;
    free(new_ids);
}

void trace_fold_counters(struct trace *traces, size_t count, struct job *job) {
    struct families *families = memory_zeroed(count, sizeof *families);
    struct pool folding = {0};
    for (size_t i = 0; i < count; i++) {
        find_families(&traces[i], &families[i]);
        for (uint32_t id = 0; id < families[i].items.count; id++) {
            const struct family *family = &families[i].items.items[id];
            if (family->members >= FEWEST_TO_FOLD && (family->counts_steps || !family->recurs))
                pool_add_text(&folding, pool_text(&families[i].patterns, id));
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (pool_count(&folding)) fold(&traces[i], &families[i], &folding, job);
        pool_free(&families[i].patterns);
        free(families[i].items.items);
        free(families[i].of_zone);
    }
    pool_free(&folding);
    free(families);
}
