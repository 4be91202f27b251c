/* What `nvtop-report record` was asked for. Its strings are in argv. */
#pragma once

#include "core/base/memory.h"

NAMED_ARRAY(word_list, const char *);

struct record_request {
    bool is_given;
    struct word_list command, nsys_flags;
    const char *output, *baseline, *modules; /* each may be NULL */
    int64_t skip_ns, for_ns, patience_ns;    /* 0 if not given */
    bool is_dry;
};
