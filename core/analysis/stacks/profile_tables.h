/* The tables of sampled functions that reports and comparisons show, cut to a size that can be stored. Where
 * the reader lends them, they stand in for the samples. */
#pragma once

#include "core/analysis/stacks/profile.h"

/* The sampled functions, in the order in which reports list them. The caller frees `rows`. */
struct function_list {
    struct profile_view view;
    struct profile_rows rows;
};

struct function_list function_list_make(const struct run *run);

enum { MOST_TABLED_FUNCTIONS = 2000 };

struct named_row {
    const char *name, *file;
    struct profile_row row;
};

/* Of one source's samples in scope. */
struct profile_table {
    uint32_t track;         /* NO_ID for all threads */
    struct profile profile; /* its counts alone */
    ARRAY(struct named_row) rows[WEIGHT_KINDS];
};

struct profile_tables {
    ARRAY(struct profile_table) tables;
    size_t left_out; /* rows of the function list, beyond MOST_TABLED_FUNCTIONS */
};

RUN_RESULT(struct profile_tables, profile_tables, PROFILE_TABLES)
