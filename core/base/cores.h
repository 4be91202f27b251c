/* How many cores this process may use. */
#pragma once

#include "core/base/base.h"

/* The smaller of the affinity mask and the cgroup's CPU quota; at least 1. */
size_t cores_available(void);

/* The tightest quota, in whole cores, on the cgroups that `membership` (a /proc/PID/cgroup file) names
 * under the mount point `root`, and on their parents. SIZE_MAX if there is none. */
size_t cores_in_quota(const char *membership, const char *root);
