/* The living processes that descend from this one, as /proc has them. */
#pragma once

#include <sys/types.h>

#include "core/base/memory.h"

struct descendant {
    pid_t pid, parent;
    char name[16];
    bool is_nsys;     /* it is nsys, or one of its helpers */
    bool is_recorder; /* it is the nsys that we or a launcher started, whose pid names its session */
    bool is_on_disk;  /* it waits for a disk or a file server */
    int64_t cpu_ns;
};

NAMED_ARRAY(descendants, struct descendant);

/* The caller frees the items. */
struct descendants descendants_find(void);
