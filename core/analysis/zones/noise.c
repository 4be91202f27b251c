#include "core/analysis/zones/noise.h"

#include <string.h>

#include "core/analysis/run.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/text.h"
#include "core/model/names.h"

enum noise_group noise_group_of(const char *name) {
    const struct known_name *known = known_name_find(NOISE_NAMES, name);
    return known ? known->group : NOISE_NONE;
}

/* A pattern also selects what is inside the module that it names: "json" takes "json.encoder.encode". */
static bool any_matches(const struct pool *patterns, const char *name) {
    for (uint32_t id = 0; id < pool_count(patterns); id++) {
        const char *pattern = pool_text(patterns, id);
        if (text_matches(name, pattern) || (text_starts_with(name, pattern) && name[strlen(pattern)] == '.'))
            return true;
    }
    return false;
}

static struct pool globs_for(const struct trace *trace, const struct pool *typed) {
    struct pool globs = {0};
    for (uint32_t id = 0; id < pool_count(typed); id++) {
        char *glob = name_glob_for(&trace->zones, pool_text(typed, id));
        pool_add_text(&globs, glob);
        free(glob);
    }
    return globs;
}

static void *classify(const struct run *run, struct task *task) {
    (void)task;
    const struct trace *trace = run->trace;
    const struct query *query = run->query;
    struct pool only = globs_for(trace, &query->only), hide = globs_for(trace, &query->hide);
    const struct noise noise = {memory_alloc(pool_count(&trace->zones), sizeof(uint8_t)),
                                memory_alloc(pool_count(&trace->zones), sizeof(bool))};
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++) {
        const char *name = trace_zone_name(trace, zone);
        enum noise_group group = noise_group_of(name);
        /* Reports on nsys's captures have always listed autograd's own ranges, and scripts may look for them.
         */
        if (group == NOISE_PYTORCH && trace_has(trace, HAS_NVTX) && known_name_find(DELEGATED_RANGES, name))
            group = NOISE_NONE;
        /* What --only asks for is wanted even if it is noise. */
        if (pool_count(&query->only)) group = any_matches(&only, name) ? NOISE_NONE : NOISE_YOURS;
        if (any_matches(&hide, name) || pool_find_text(&query->dropped, name) != NO_ID) group = NOISE_YOURS;
        noise.groups[zone] = (uint8_t)group;
        noise.hidden[zone] = group != NOISE_NONE && !query->shown[group];
    }
    pool_free(&only);
    pool_free(&hide);
    return memory_copy(&noise, 1, sizeof noise);
}

static void release_noise(void *noise) {
    free(((struct noise *)noise)->groups);
    free(((struct noise *)noise)->hidden);
}

const struct analysis zone_noise_analysis = {
    .inputs = QUERY_NOISE, .make = classify, .release = release_noise};

static void *count_hidden(const struct run *run, struct task *task) {
    (void)task;
    size_t count = 0;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++)
        count += run_hidden(run)[zone] && run_zones(run)[zone].count;
    return memory_copy(&count, 1, sizeof count);
}

const struct analysis hidden_count_analysis = {.needs = NEEDS(NOISE) | NEEDS(ZONES), .make = count_hidden};

const char *zone_meaning(const char *name) {
    const struct known_name *known = known_name_find(ZONE_MEANINGS, name);
    return known ? known->meaning : NULL;
}
