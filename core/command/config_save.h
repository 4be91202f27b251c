/* Puts the present marker and hide list in a settings file, and leaves its other lines as they are. A plan is
 * made first, so that the user can be asked. */
#pragma once

#include "core/command/config.h"

/* A zeroed plan is empty. */
struct save_plan {
    char *path; /* with links followed, since it is their target that changes */
    bool is_new, changes_encoding;
    struct buffer before, after;
    struct buffer changes; /* a line for each that goes ("- ") or comes ("+ "); empty if none does */
};

/* Reads the file as it is now. Free the plan even if this fails. */
bool save_plan_make(struct save_plan *plan, const struct config *config, const struct study *study,
                    const struct run *run, struct error *error);
/* Replaces the file in one step, unless it has changed since the plan was made. */
bool save_plan_carry_out(const struct save_plan *plan, struct error *error);
void save_plan_free(struct save_plan *plan);
