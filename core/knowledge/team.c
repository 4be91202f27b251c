#include "core/knowledge/team.h"

#include "core/base/text.h"

static const struct {
    const char *name, *members;
} NOISE_GROUPS[NOISE_OF_TEAM] = {
    [NOISE_IDLE] = {"idle", "Thread waiting; blocked threads; the profiler's"},
    [NOISE_FRAMEWORK] = {"framework", "Carbonite::*, carb::*"},
    [NOISE_SCHEDULER] = {"scheduler", "Executing task, Running fiber"},
    [NOISE_GIL] = {"GIL", GIL_HOLDING ", " GIL_WAITING},
    [NOISE_PYTORCH] = {"PyTorch", "wrappers of operators, autograd and calls"},
    [NOISE_YOURS] = {"yours", "--hide, --only"},
};

static const char *const FAMILY_NAMES[FAMILY_OF_TEAM] = {
    [FAMILY_COMMUNICATION] = "communication", [FAMILY_ATTENTION] = "attention",
    [FAMILY_CONVOLUTION] = "convolution",     [FAMILY_MATMUL] = "matmul",
    [FAMILY_NORMALISATION] = "normalisation", [FAMILY_REDUCTION] = "reduction",
    [FAMILY_ELEMENTWISE] = "elementwise",     [FAMILY_OTHER] = "other"};

static const struct team NO_TEAM;
/* Names are looked up from the readers to the panes, far from any options that could carry this. */
static const struct team *installed = &NO_TEAM;

void team_install(const struct team *team) {
    installed = team;
}

void team_free(struct team *team) {
    if (installed == team) installed = &NO_TEAM;
    ARRAY_FREE(team->names);
    pool_free(&team->noise_groups);
    pool_free(&team->families);
    pool_free(&team->texts);
}

const struct team *team_installed(void) {
    return installed;
}

size_t noise_group_count(void) {
    return NOISE_OF_TEAM + pool_count(&installed->noise_groups);
}

const char *noise_group_name(enum noise_group group) {
    return group < NOISE_OF_TEAM ? NOISE_GROUPS[group].name
                                 : pool_text(&installed->noise_groups, group - NOISE_OF_TEAM);
}

const char *family_name(enum kernel_family family) {
    return family < FAMILY_OF_TEAM ? FAMILY_NAMES[family]
                                   : pool_text(&installed->families, family - FAMILY_OF_TEAM);
}

enum kernel_family team_family_named(const char *name) {
    const uint32_t own = pool_find_text(&installed->families, name);
    return own == NO_ID ? FAMILY_OTHER : FAMILY_OF_TEAM + own;
}

char *noise_group_members(enum noise_group group) {
    struct buffer members = {0};
    if (group < NOISE_OF_TEAM) buffer_add(&members, NOISE_GROUPS[group].members);
    for (size_t i = 0; i < installed->names.count; i++) {
        const struct known_name *own = &installed->names.items[i];
        if (own->role == NOISE_NAMES && own->group == group)
            buffer_printf(&members, "%s%s", members.length ? ", " : "", own->text);
    }
    return buffer_take(&members);
}
