#include "core/knowledge/team.h"

#include "core/base/text.h"

static const struct team NO_TEAM;
/* Names are looked up from the readers to the panes, far from any options that could carry this. */
static const struct team *installed = &NO_TEAM;

void team_install(const struct team *team) {
    installed = team;
}

void team_free(struct team *team) {
    if (installed == team) installed = &NO_TEAM;
    ARRAY_FREE(team->names);
    ARRAY_FREE(team->kernels);
    pool_free(&team->noise_groups);
    pool_free(&team->families);
    pool_free(&team->texts);
}

const struct known_name *team_find(const struct known_name *list, const char *name) {
    for (size_t i = installed->names.count; i-- > 0;) {
        const struct team_name *own = &installed->names.items[i];
        if (own->list == list && text_matches_any_case(name, own->known.text)) return &own->known;
    }
    return NULL;
}

enum kernel_family team_family_of(const char *name) {
    for (size_t i = installed->kernels.count; i-- > 0;)
        if (text_matches_any_case(name, installed->kernels.items[i].pattern))
            return installed->kernels.items[i].family;
    return FAMILY_COUNT;
}

size_t noise_group_count(void) {
    return NOISE_OF_TEAM + pool_count(&installed->noise_groups);
}

const char *noise_group_name(enum noise_group group) {
    return group < NOISE_OF_TEAM ? NOISE_GROUPS[group].name
                                 : pool_text(&installed->noise_groups, group - NOISE_OF_TEAM);
}

const char *family_name(enum kernel_family family) {
    return family < FAMILY_OF_TEAM ? BUILT_IN_FAMILIES[family].name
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
        const struct team_name *own = &installed->names.items[i];
        if (own->list == NOISE_NAMES && own->known.group == group)
            buffer_printf(&members, "%s%s", members.length ? ", " : "", own->known.text);
    }
    return buffer_take(&members);
}
