#include "core/model/stacks.h"

#include <string.h>

#include "core/knowledge/knowledge.h"
#include "core/model/python_code.h"

uint32_t stacks_add_function(struct stacks *stacks, const char *name, const char *file) {
    const uint32_t name_id = pool_add_text(&stacks->strings, name),
                   file_id = pool_add_text(&stacks->strings, file);
    const uint32_t id =
        map_find_or_add(&stacks->function_ids, map_pair(name_id, file_id), (uint32_t)stacks->functions.count);
    if (id == stacks->functions.count)
        ARRAY_PUSH(stacks->functions, (struct stack_function){name_id, file_id, code_traits(name, file)});
    return id;
}

uint32_t stacks_add_level(struct stacks *stacks, uint32_t caller, uint32_t function, uint32_t line) {
    const uint32_t site =
        map_find_or_add(&stacks->site_ids, map_pair(function, line), (uint32_t)stacks->sites.count);
    if (site == stacks->sites.count) ARRAY_PUSH(stacks->sites, (struct stack_site){function, line});
    const uint32_t fresh = (uint32_t)stacks->levels.count;
    /* Most levels have one callee. Keeping those out of the map spares it most of its size and cache misses.
     */
    uint32_t *first = caller == NO_ID ? NULL : &stacks->levels.items[caller].first_callee;
    if (first && *first != NO_ID && stacks->levels.items[*first].site == site) return *first;
    const bool is_first = first && *first == NO_ID;
    if (is_first) *first = fresh;
    const uint32_t level =
        is_first ? fresh : map_find_or_add(&stacks->level_ids, map_pair(caller, site), fresh);
    if (level == fresh) ARRAY_PUSH(stacks->levels, (struct stack_level){caller, site, NO_ID});
    return level;
}

const char *stack_source_name(enum stack_source source) {
    static const char *const names[] = {"python", "cuda", "native", "waits"};
    return names[source];
}

const char *sample_state_name(enum sample_state state) {
    static const char *const names[] = {"state unknown", "running", "blocked", "uninterruptible"};
    return names[state];
}

void samples_free(struct samples *samples) {
    free(samples->time_ns);
    free(samples->items);
    *samples = (struct samples){0};
}

void stacks_free(struct stacks *stacks) {
    pool_free(&stacks->strings);
    free(stacks->functions.items);
    free(stacks->sites.items);
    free(stacks->levels.items);
    map_free(&stacks->function_ids);
    map_free(&stacks->site_ids);
    map_free(&stacks->level_ids);
    *stacks = (struct stacks){0};
}

bool file_is_library(const char *file) {
    return known_name_find(LIBRARY_FILES, file) || !strcmp(file, BUILT_IN_FILE);
}
