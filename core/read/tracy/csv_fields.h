/* Cutting a line into fields, and reading the numbers in them as Tracy or a spreadsheet writes them. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/memory.h"

struct field {
    const char *text; /* not NUL-terminated */
    size_t length;
};

/* A zeroed list is empty. Fields point into the line, or into `unquoted`. */
struct fields {
    ARRAY(struct field) list;
    struct buffer unquoted;
};

/* Cuts at every separator, as Tracy, which quotes nothing, needs. */
void fields_split_raw(struct fields *fields, const char *line, const char *separator);
/* Cuts as RFC 4180 says. False if the line's quotes do not follow it. */
bool fields_split_quoted(struct fields *fields, const char *line, const char *separator);
void fields_free(struct fields *fields);

struct field field_trim(struct field field);

enum number_status { NUMBER_READ, NUMBER_EMPTY, NUMBER_NOT, NUMBER_ROUNDED, NUMBER_AMBIGUOUS };

/* A whole number, perhaps with thousands grouped or a fraction of zeros. `decimal_mark` is the one that the
 * file most likely uses. NUMBER_ROUNDED is an exponent form that has lost digits, such as 4.59E+08. */
enum number_status field_integer(struct field field, char decimal_mark, int64_t *integer);
/* Any number, with either decimal mark. "nan", and a spreadsheet's error in its place, read as NAN. */
enum number_status field_real(struct field field, char decimal_mark, double *real);
