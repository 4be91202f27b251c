/* What a team adds to the built-in knowledge: names, noise groups and kernel families. */
#pragma once

#include "core/knowledge/knowledge.h"

/* A zeroed team adds nothing. Of two rows that match, the later wins. */
struct team {
    ARRAY(struct known_name) names;
    struct pool noise_groups, families; /* the names of its own, from NOISE_OF_TEAM and FAMILY_OF_TEAM */
    struct pool texts;
};

/* One team serves the whole process. Install it before anything is loaded, and leave it unchanged: it is then
 * read from any thread without a lock. Freeing it takes it out again. */
void team_install(const struct team *team);
void team_free(struct team *team);
/* An empty team if none is. */
const struct team *team_installed(void);

/* These count the team's along with the built-in ones. */
size_t noise_group_count(void);
const char *noise_group_name(enum noise_group group);
const char *family_name(enum kernel_family family);
/* FAMILY_OTHER if the team has none of that name. */
enum kernel_family team_family_named(const char *name);
/* What a group holds, in a few words. The caller frees it. */
char *noise_group_members(enum noise_group group);
