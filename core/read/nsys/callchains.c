#include "core/read/nsys/callchains.h"

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/knowledge/knowledge.h"

static enum scan_verdict convert_level(const void *unused, size_t worker, sqlite3_value **values,
                                       void *item) {
    (void)unused, (void)worker;
    struct native_level *level = item;
    level->symbol = value_or(values[2], -1);
    level->module = value_or(values[3], -1);
    return value_integer(values[0], &level->id) && value_integer(values[1], &level->depth) ? SCAN_KEEP
                                                                                           : SCAN_DAMAGED;
}

/* NO_ID if the file does not define the symbol. */
static uint32_t function_of(struct export *export, struct map *known, const struct native_level *level) {
    const bool cacheable = (uint64_t)level->symbol < NO_ID && (uint64_t)level->module < NO_ID;
    const uint64_t key = map_pair((uint32_t)level->symbol, (uint32_t)level->module);
    uint32_t function = cacheable ? map_find(known, key) : NO_ID;
    if (function != NO_ID) return function;
    const char *symbol = string_table_find(&export->strings, level->symbol),
               *module = string_table_find(&export->strings, level->module);
    if (!symbol) return NO_ID;
    /* Bare addresses differ from sample to sample; as one function they at least show the library's share. */
    function = stacks_add_function(&export->trace->stacks,
                                   text_starts_with(symbol, "0x") ? NO_SYMBOL : symbol, module ? module : "");
    return cacheable ? map_find_or_add(known, key, function) : function;
}

bool callchains_collect(struct export *export, const char *table, struct scan_items *levels) {
    *levels = (struct scan_items){.table = table,
                                  .columns = "!id,!stackDepth,!symbol,module",
                                  .size = sizeof(struct native_level),
                                  .convert = convert_level};
    const bool ok = scan_collect(&export->db, levels);
    sort_by_leading_time(levels->items, levels->count, levels->size);
    export->trace->capture.losses.damaged_rows += levels->damaged;
    return ok;
}

/* nsys puts "[Broken backtraces]" above most stacks, even above the start of their thread. */
static bool has_false_root(struct export *export, struct map *known, const struct native_level *outermost) {
    const struct stacks *stacks = &export->trace->stacks;
    const uint32_t root = function_of(export, known, outermost),
                   below = function_of(export, known, outermost - 1);
    return root != NO_ID && below != NO_ID && *stacks_function_name(stacks, root) == '[' &&
           known_name_find(THREAD_STARTS, stacks_function_name(stacks, below));
}

bool callchain_add(struct export *export, struct map *known, struct native_level *levels, size_t depth,
                   uint32_t *stack) {
    *stack = NO_ID;
    if (depth > LIMIT_STACK_DEPTH) return false;
    SORT_BY(levels, depth, level, key_rising(level->depth));
    if (depth > 2 && has_false_root(export, known, &levels[depth - 1])) depth--;
    for (size_t i = depth; i > 0; i--) {
        const uint32_t function = function_of(export, known, &levels[i - 1]);
        if (function == NO_ID) return false;
        *stack = stacks_add_level(&export->trace->stacks, *stack, function, 0);
    }
    return true;
}

bool callchains_read(struct export *export, const char *table, struct map *stacks) {
    struct scan_items rows;
    const bool ok = callchains_collect(export, table, &rows);
    struct native_level *levels = rows.items;
    struct map known = {0};
    for (size_t from = 0, to = 0; ok && from < rows.count; from = to) {
        uint32_t stack = NO_ID;
        while (to < rows.count && levels[to].id == levels[from].id) to++;
        if (callchain_add(export, &known, levels + from, to - from, &stack))
            map_find_or_add(stacks, (uint64_t)levels[from].id, stack);
        else
            export->trace->capture.losses.broken_samples++;
    }
    map_free(&known);
    free(levels);
    return ok;
}
