#include "core/base/cores.h"

#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CPUS = 8192 };

/* The file's first two numbers. What is missing or is a word ("max") reads as 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[PATH_MAX + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(line, sizeof line, file)) line[0] = '\0';
    if (file) fclose(file);
    char *rest = NULL;
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static size_t quota_of(const char *folder) {
    long long quota[2], period[2];
    read_numbers(folder, "cpu.max", quota);
    if (quota[0] <= 0) {
        read_numbers(folder, "cpu.cfs_quota_us", quota);
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? (size_t)((quota[0] - 1) / quota[1] + 1) : SIZE_MAX;
}

/* The tightest quota on the cgroup at `path` and on its parents, in the hierarchy mounted at root/mount. */
static size_t quota_along(const char *root, const char *mount, const char *path) {
    size_t cores = SIZE_MAX;
    char folder[PATH_MAX];
    const size_t mount_length = strlen(root) + 1 + strlen(mount);
    if (snprintf(folder, sizeof folder, "%s/%s%s", root, mount, path) >= (int)sizeof folder) return cores;
    for (char *cut = strchr(folder, '\0'); cut && cut >= folder + mount_length; cut = strrchr(folder, '/')) {
        *cut = '\0';
        const size_t quota = quota_of(folder);
        cores = MIN(cores, quota);
    }
    return cores;
}

/* Whether "cpu" itself is in a list such as "cpuacct,cpu". */
static bool lists_cpu(const char *controllers) {
    for (const char *at = controllers; *at; at += *at == ',') {
        const size_t length = strcspn(at, ",");
        if (length == strlen("cpu") && !strncmp(at, "cpu", length)) return true;
        at += length;
    }
    return false;
}

/* Version 1 mounts a hierarchy under the list of its controllers, but not always in the kernel's order:
 * CentOS 7 lists "cpuacct,cpu" and mounts "cpu,cpuacct". */
static size_t quota_in_version_1(const char *root, const char *path) {
    size_t cores = SIZE_MAX;
    DIR *mounts = opendir(root);
    if (!mounts) return cores;
    for (const struct dirent *mount = readdir(mounts); mount; mount = readdir(mounts)) {
        const size_t quota = lists_cpu(mount->d_name) ? quota_along(root, mount->d_name, path) : SIZE_MAX;
        cores = MIN(cores, quota);
    }
    closedir(mounts);
    return cores;
}

size_t cores_in_quota(const char *membership, const char *root) {
    size_t cores = SIZE_MAX;
    FILE *file = fopen(membership, "re");
    if (!file) return cores;
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, file)) {
        /* "0::/path" for version 2; "4:cpu,cpuacct:/path" for version 1. */
        char *controllers = strchr(line, ':'), *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path) continue;
        *path++ = '\0';
        path[strcspn(path, "\n")] = '\0';
        const size_t quota = !*controllers            ? quota_along(root, "", path)
                             : lists_cpu(controllers) ? quota_in_version_1(root, path)
                                                      : SIZE_MAX;
        cores = MIN(cores, quota);
    }
    fclose(file);
    return cores;
}

size_t cores_available(void) {
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
    const size_t allowed =
        sched_getaffinity(0, sizeof mask, mask) == 0 ? (size_t)CPU_COUNT_S(sizeof mask, mask) : 1;
    const size_t quota = cores_in_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return MAX(1, MIN(allowed, quota));
}
