/* What a team adds to the built-in knowledge. The lookups of knowledge.h and gpu_knowledge.h ask the team
 * that is installed first. */
#pragma once

#include "core/base/pool.h"
#include "core/knowledge/gpu_knowledge.h"
#include "core/knowledge/knowledge.h"

struct team_name {
    const struct known_name *list; /* the built-in one that it joins */
    struct known_name known;       /* its text is a whole name or a glob, in any case */
};

struct team_kernel {
    const char *pattern;
    enum kernel_family family;
};

/* A zeroed team adds nothing. Of two entries that match, the later wins. */
struct team {
    ARRAY(struct team_name) names;
    ARRAY(struct team_kernel) kernels;
    struct pool noise_groups, families; /* the names of its own, from NOISE_OF_TEAM and FAMILY_OF_TEAM */
    struct pool texts;
};

/* One team serves the whole process. Install it before anything is loaded, and leave it unchanged: it is then
 * read from any thread without a lock. Freeing it takes it out again. */
void team_install(const struct team *team);
void team_free(struct team *team);

/* NULL if the team has no such name for that list. */
const struct known_name *team_find(const struct known_name *list, const char *name);
/* FAMILY_COUNT if the team does not claim the kernel. */
enum kernel_family team_family_of(const char *name);

/* These count the team's along with the built-in ones. */
size_t noise_group_count(void);
const char *noise_group_name(enum noise_group group);
const char *family_name(enum kernel_family family);
/* FAMILY_OTHER if the team has none of that name. */
enum kernel_family team_family_named(const char *name);
/* What a group holds, in a few words. The caller frees it. */
char *noise_group_members(enum noise_group group);
