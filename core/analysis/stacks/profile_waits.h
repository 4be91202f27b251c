/* The samples of STACKS_WAITS, which a trace does not keep: they are its OS calls. For profile.c only. */
#pragma once

#include "core/analysis/stacks/profile.h"

/* Adds the track's calls that overlap the scope, each weighing as much as lies in it. Those of a hidden track
 * are only counted, in `idle_hidden`. */
void profile_add_waits(struct profile *profile, uint32_t track, const struct scope *scope, bool is_hidden);
