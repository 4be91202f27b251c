/* The sections of a settings file: a team's own knowledge, and its budgets. */
#include <string.h>

#include "core/base/text.h"
#include "core/command/ini_text.h"
#include "core/command/settings.h"

/* A new name this close to a built-in one is more likely a slip than a new group or family: one edit for
 * every so many letters. */
enum { LETTERS_AN_EDIT = 6 };

/* A line of a section. Its strings last as long as the config. */
struct pair {
    const struct config_line *at;
    const char *key, *value; /* the value is NULL where the key stands alone */
    bool key_is_quoted;
};

static void add_name(const struct pair *pair, struct known_name row) {
    row.match = MATCH_ANY_CASE;
    row.is_teams = true;
    ARRAY_PUSH(pair->at->config->team.names, row);
}

static void add_kernel(const struct pair *pair, const char *pattern, enum kernel_family family) {
    add_name(pair, (struct known_name){KERNEL_FAMILIES, pattern, .family = family});
}

/* Groups or families: the built-in ones, and then the team's. */
struct series {
    const char *noun;
    const char *(*built_in)(size_t index);
    size_t built_in_count, most;
    struct pool *own;
};

static const char *group_at(size_t index) {
    return noise_group_name((enum noise_group)index);
}

static const char *family_at(size_t index) {
    return family_name((enum kernel_family)index);
}

static bool find_or_add(const struct pair *pair, struct series series, size_t *index) {
    const char *key =
        strcasecmp(pair->key, "normalization") != 0 ? pair->key : family_at(FAMILY_NORMALISATION);
    for (*index = 0; *index < series.built_in_count + pool_count(series.own); ++*index) {
        const bool is_built_in = *index < series.built_in_count;
        const char *name = is_built_in ? series.built_in(*index)
                                       : pool_text(series.own, (uint32_t)(*index - series.built_in_count));
        if (!strcasecmp(key, name)) return true;
        if (is_built_in && !pair->key_is_quoted &&
            text_distance(key, name) <= (int)strlen(name) / LETTERS_AN_EDIT)
            return CONFIG_FAIL(
                pair->at,
                "unknown %s \"%.200s\". The nearest is \"%s\"; for a new one, put its name in quotes",
                series.noun, key, name);
    }
    if (*index == series.most)
        return CONFIG_FAIL(pair->at, "this is one %s too many. There is room for %zu of your own",
                           series.noun, series.most - series.built_in_count);
    pool_add_text(series.own, key);
    return true;
}

static bool take_noise(const struct pair *pair) {
    const struct series groups = {"noise group", group_at, NOISE_OF_TEAM, NOISE_GROUP_COUNT,
                                  &pair->at->config->team.noise_groups};
    size_t group = 0;
    if (!find_or_add(pair, groups, &group)) return false;
    if (group == NOISE_YOURS)
        return CONFIG_FAIL(pair->at,
                           "that group is the hide list. Above the first section, write: hide = %.200s",
                           pair->value);
    add_name(pair, (struct known_name){NOISE_NAMES, pair->value, .group = (enum noise_group)group});
    return true;
}

static bool take_meaning(const struct pair *pair) {
    add_name(pair, (struct known_name){ZONE_MEANINGS, pair->key, .meaning = pair->value});
    return true;
}

static bool take_remedy(const struct pair *pair) {
    add_name(pair, (struct known_name){ZONE_REMEDIES, pair->key, .remedy = pair->value});
    return true;
}

static bool take_short_name(const struct pair *pair) {
    add_name(pair, (struct known_name){SHORT_NAMES, pair->key, .short_name = pair->value});
    return true;
}

static bool take_output_sign(const struct pair *pair) {
    char *within = string_printf("*%s*", pair->key);
    add_name(pair, (struct known_name){OUTPUT_SIGNS, pool_keep(&pair->at->config->texts, within),
                                       .meaning = pair->value});
    free(within);
    return true;
}

/* The rows that [roles] makes. Here a row's text is its key. */
static const struct known_name ROLES[] = {
    {.role = FRAMEWORK_STEPS, "step"},
    {.role = INPUT_ZONES, "input"},
    {.role = OPTIMIZER_ZONES, "optimizer"},
    {.role = WRAPPER_ZONES, "wrapper"},
    {.role = NUMBERED_ZONES, "numbered"},
    {.role = NEEDED_WORK, "needed"},
    {.role = PROFILER_ZONES, "profiler"},
    {RENDER_PRODUCTS, "camera", .short_name = "camera"},
    {ZONE_WAITS, "gpu-wait", .state = STATE_GPU_WAIT},
    {ZONE_WAITS, "thread-wait", .state = STATE_THREAD_WAIT},
    {ZONE_WAITS, "lock", .state = STATE_THREAD_WAIT, .is_lock = true},
    {ZONE_WAITS, "io", .state = STATE_IO},
    {ZONE_WAITS, "sleep", .state = STATE_SLEEP},
    {ZONE_WAITS, "cap", .state = STATE_SLEEP, .is_cap = true},
    {ZONE_WAITS, "running", .state = STATE_RUNNING},
};

static bool take_role(const struct pair *pair) {
    char *word = ini_word(pair->key);
    const struct known_name *nearest = ROLES;
    for (const struct known_name *role = ROLES; role < ROLES + COUNT_OF(ROLES); role++)
        if (text_distance(word, role->text) < text_distance(word, nearest->text)) nearest = role;
    const bool is_role = !strcmp(word, nearest->text);
    free(word);
    if (!is_role)
        return CONFIG_FAIL(pair->at, "unknown role \"%.200s\". The nearest is \"%s\"", pair->key,
                           nearest->text);
    struct known_name row = *nearest;
    row.text = pair->value;
    add_name(pair, row);
    return true;
}

static bool take_family(const struct pair *pair) {
    const struct series families = {"family", family_at, FAMILY_OF_TEAM, FAMILY_COUNT,
                                    &pair->at->config->team.families};
    size_t family = 0;
    if (!find_or_add(pair, families, &family)) return false;
    add_kernel(pair, pair->value, (enum kernel_family)family);
    return true;
}

/* A name that stands alone is that of ranges and of kernels. */
static bool take_collective(const struct pair *pair) {
    const char *pattern = pair->value ? pair->value : pair->key;
    const bool of_ranges = !pair->value || !strcasecmp(pair->key, "zone"),
               of_kernels = !pair->value || !strcasecmp(pair->key, "kernel");
    if (of_ranges)
        add_name(pair, (struct known_name){COLLECTIVE_RANGES, pattern, .state = STATE_COMMUNICATION});
    if (of_kernels) add_kernel(pair, pattern, FAMILY_COMMUNICATION);
    return of_ranges || of_kernels ||
           CONFIG_FAIL(
               pair->at, "unknown key \"%.200s\". The nearest is \"%s\"; the keys here are zone and kernel",
               pair->key,
               text_distance(pair->key, "kernel") < text_distance(pair->key, "zone") ? "kernel" : "zone");
}

/* "4 ms", then perhaps a measure. */
static bool read_budget(const char *value, struct zone_budget *budget) {
    static const struct {
        const char *ending;
        enum budget_measure measure;
    } measures[] = {{"-per-frame", BUDGET_PER_FRAME},
                    {"-per-step", BUDGET_PER_FRAME},
                    {"/frame", BUDGET_PER_FRAME},
                    {"/step", BUDGET_PER_FRAME},
                    {"-total", BUDGET_TOTAL},
                    {"-mean", BUDGET_MEAN},
                    {"-per-call", BUDGET_MEAN},
                    {"-median", BUDGET_MEDIAN},
                    {"-max", BUDGET_MAX},
                    {"", BUDGET_PER_FRAME}};
    char *words = ini_word(value);
    size_t i = 0;
    while (!text_ends_with(words, measures[i].ending)) i++;
    words[strlen(words) - strlen(measures[i].ending)] = '\0';
    char *joint = strchr(words, '-');
    if (joint) *joint = ' ';
    budget->measure = measures[i].measure;
    const bool ok = *value != '-' && units_parse_time(words, &budget->most_ns);
    free(words);
    return ok;
}

static bool take_budget(const struct pair *pair) {
    struct config *config = pair->at->config;
    struct zone_budget budget = {.zone = pair->key, .path = pair->at->path, .line = pair->at->entry->line};
    if (!read_budget(pair->value, &budget))
        return CONFIG_FAIL(pair->at,
                           "a budget cannot be \"%.200s\". Give a time with its unit, as in 4.5ms. It is per "
                           "frame, unless total, mean, median or max follows",
                           pair->value);
    for (size_t i = 0; i < config->budgets.count; i++) {
        struct zone_budget *earlier = &config->budgets.items[i];
        if (earlier->zone != budget.zone || earlier->measure != budget.measure) continue;
        if (earlier->path == budget.path && earlier->most_ns != budget.most_ns)
            return CONFIG_FAIL(pair->at, "this budget contradicts that of line %zu. Keep one of them",
                               earlier->line);
        *earlier = budget;
        return true;
    }
    ARRAY_PUSH(config->budgets, budget);
    return true;
}

static const struct section {
    const char *names[3];
    enum ini_kind value_kind;
    const char *example; /* NULL where a key may stand alone */
    bool (*take)(const struct pair *pair);
} SECTIONS[] = {
    {{"noise", "noise-groups", "noise-group"}, INI_ITEM, "idle = Poll*", take_noise},
    {{"meanings", "zone-meanings", "meaning"}, INI_NAME, "Solver::* = the cloth solver", take_meaning},
    {{"remedies", "zone-remedies", "remedy"}, INI_NAME, "Solver::* = Lower solver_iterations.", take_remedy},
    {{"roles", "zone-roles", "role"}, INI_ITEM, "gpu-wait = Fence*", take_role},
    {{"short-names", "short-name", "names"}, INI_NAME, "Solver::solve(* = solve", take_short_name},
    {{"output-signs", "output-sign", "signs"}, INI_NAME, "cache miss = the cache was cold", take_output_sign},
    {{"families", "kernel-families", "family"}, INI_ITEM, "matmul = tile_mm*", take_family},
    {{"collectives", "collective", "communication"}, INI_ITEM, NULL, take_collective},
    {{"budgets", "zone-budgets", "budget"}, INI_PLAIN, "Physics = 4ms", take_budget},
};

static const struct section *find_section(const struct config_line *at) {
    const char *name = at->entry->section, *nearest = "settings";
    for (const struct section *section = SECTIONS; section < SECTIONS + COUNT_OF(SECTIONS); section++) {
        for (size_t i = 0; i < COUNT_OF(section->names); i++)
            if (!strcmp(name, section->names[i])) return section;
        if (text_distance(name, section->names[0]) < text_distance(name, nearest))
            nearest = section->names[0];
    }
    CONFIG_FAIL(at, "unknown section [%s]. The nearest is [%s]", name, nearest);
    return NULL;
}

static bool read_part(const struct config_line *at, const char *typed, enum ini_kind kind,
                      const char **kept) {
    const struct ini_text read = ini_text_read(typed, kind);
    if (!read.text)
        return CONFIG_FAIL(at, "\"%.200s\" is in doubt: %s", typed + strspn(typed, INI_BLANKS), read.doubt);
    *kept = pool_keep(&at->config->texts, read.text);
    free(read.text);
    return true;
}

/* What stands before an = has no comment in it. */
static bool read_key(struct pair *pair) {
    const struct ini_entry *entry = pair->at->entry;
    pair->key_is_quoted = ini_quoted_length(entry->key) > 0;
    if (pair->key_is_quoted || !entry->value) return read_part(pair->at, entry->key, INI_ITEM, &pair->key);
    pair->key = pool_keep(&pair->at->config->texts, entry->key);
    return true;
}

/* A key added at the end of a file lands in its last section. */
static bool check_not_setting(const struct pair *pair) {
    char *word = ini_word(pair->key);
    const bool is_setting = !pair->key_is_quoted && setting_named(word);
    free(word);
    return !is_setting ||
           CONFIG_FAIL(pair->at,
                       "%s is a setting, but stands in [%s]. Move it above the first section or under "
                       "[settings]; or, if it is a name of yours, put it in quotes",
                       pair->key, pair->at->entry->section);
}

bool config_take_section_line(const struct config_line *at) {
    const struct section *section = find_section(at);
    struct pair pair = {.at = at, .key = ""};
    if (!section || !at->entry->key) return section != NULL;
    if (!read_key(&pair) || !check_not_setting(&pair) ||
        (at->entry->value && !read_part(at, at->entry->value, section->value_kind, &pair.value)))
        return false;
    if (!*pair.key || (pair.value ? !*pair.value : section->example != NULL))
        return CONFIG_FAIL(at, "a line of [%s] needs a key and a value, as in: %s", section->names[0],
                           section->example ? section->example : "zone = sync_grads*");
    return section->take(&pair);
}
