/* From the arguments to the files that may be captures. */
#pragma once

#include "core/base/error.h"
#include "core/base/memory.h"

struct listed_file {
    char *path;
    size_t argument;
    bool in_folder; /* it was not named itself */
    int64_t modified_ns;
    bool hides_export; /* a report, beside which a .sqlite of its name was left out */
};

/* A zeroed listing is empty. */
struct listing {
    ARRAY(struct listed_file) files;
    size_t folder_count;
};

/* A folder gives its files, by name, but not its folders or hidden files. Among more than two files, a report
 * and its export count once. The error starts with the folder's name. */
bool listing_make(struct listing *listing, const char *const *arguments, size_t count, struct error *error);
void listing_free(struct listing *listing);
/* Whether its name alone says that a file is meant to be a capture. */
bool listing_name_promises(const char *path);
