#include "core/model/python_code.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/knowledge/knowledge.h"

unsigned code_traits(const char *name, const char *file) {
    const bool is_library = file_is_library(file);
    return (is_library ? CODE_LIBRARY : 0) | (!strcmp(name, "<module>") ? CODE_MODULE : 0) |
           (known_name_find(PYTHON_IMPORTERS, file) ? CODE_IMPORTER : 0) |
           (is_library && known_name_find(PYTHON_LAUNCHERS, file) ? CODE_LAUNCHER : 0) |
           (known_name_find(PYTHON_WRAPPERS, name) || (is_library && known_name_find(WRAPPER_FILES, file))
                ? CODE_WRAPPER
                : 0) |
           (is_library && known_name_find(PYTHON_JOINS, name) ? CODE_WAITS : 0);
}

uint8_t *python_activities(const struct stacks *stacks) {
    uint8_t *activities = memory_alloc(stacks->levels.count, sizeof *activities);
    for (uint32_t level = 0; level < stacks->levels.count; level++) {
        const uint32_t caller = stacks->levels.items[level].caller;
        const enum activity above = caller == NO_ID ? ACTIVITY_LIBRARY : activities[caller];
        const unsigned traits = level_traits(stacks, level);
        const bool imports =
            python_begins_import(traits, level_traits(stacks, caller), above == ACTIVITY_OWN);
        activities[level] = (uint8_t)(imports || above == ACTIVITY_IMPORT ? ACTIVITY_IMPORT
                                      : traits & CODE_LIBRARY             ? above
                                                                          : ACTIVITY_OWN);
    }
    /* Only the innermost function says whether a thread waits, so this is not handed down. */
    for (uint32_t level = 0; level < stacks->levels.count; level++)
        if (activities[level] != ACTIVITY_IMPORT && level_traits(stacks, level) & CODE_WAITS)
            activities[level] = ACTIVITY_WAIT;
    return activities;
}

bool python_mostly_waits(const struct stacks *stacks, const struct samples *samples) {
    enum { SAMPLES_TRIED = 200 };
    size_t tried = 0, waiting = 0;
    for (size_t i = 0; i < samples->count; i += samples->count / SAMPLES_TRIED + 1) {
        const uint32_t stack = samples->items[i].stack;
        if (stack == NO_ID || python_import_of(stacks, stack).text) continue;
        waiting += (level_traits(stacks, stack) & CODE_WAITS) != 0;
        tried++;
    }
    return 2 * waiting > tried;
}

static struct path_part first_name(const char *path) {
    return (struct path_part){path, (int)strcspn(path, "/\\.>")};
}

struct path_part python_module_of(const char *file) {
    static const char frozen[] = "<frozen ";
    if (text_starts_with(file, frozen)) return first_name(file + strlen(frozen));
    const char *name = text_base_name(file);
    if (name > file && text_starts_with(name, "__"))
        for (name--; name > file && !strchr("/\\", name[-1]);) name--;
    return first_name(name);
}

struct path_part python_package_of(const char *file) {
    static const char *const roots[] = {"-packages", "/lib/python", "/lib64/python", "\\Lib"};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        const char *root = strstr(file, roots[i]),
                   *end = root ? strpbrk(root + strlen(roots[i]), "/\\") : NULL;
        if (end) return first_name(end + 1);
    }
    return python_module_of(file);
}

struct path_part python_import_of(const struct stacks *stacks, uint32_t stack) {
    uint32_t levels[LIMIT_STACK_DEPTH];
    size_t depth = 0;
    for (; stack != NO_ID && depth < COUNT_OF(levels); stack = stacks->levels.items[stack].caller)
        levels[depth++] = stack;
    struct path_part name = {0};
    bool under_own_code = false;
    for (unsigned caller = 0; depth-- > 0;) {
        const unsigned traits = level_traits(stacks, levels[depth]);
        const char *file = stacks_function_file(stacks, stacks_site_of(stacks, levels[depth])->function);
        if (!name.text && python_begins_import(traits, caller, under_own_code)) name.text = "";
        if (name.text && traits & CODE_MODULE && traits & CODE_LIBRARY) return python_package_of(file);
        if (name.text && traits & CODE_MODULE && !name.length) name = python_module_of(file);
        under_own_code |= !(traits & CODE_LIBRARY);
        caller = traits;
    }
    return name;
}
