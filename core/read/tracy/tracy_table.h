/* The header of a Tracy CSV, and the matching of each line's fields to it. */
#pragma once

#include "core/base/error.h"
#include "core/read/tracy/csv_fields.h"

enum tracy_role {
    TRACY_OTHER,
    TRACY_NAME,
    TRACY_FILE,
    TRACY_VALUE,
    TRACY_LINE,
    TRACY_TOTAL,
    TRACY_COUNT,
    TRACY_MIN,
    TRACY_MAX,
    TRACY_START,
    TRACY_LENGTH,
    TRACY_THREAD,
    TRACY_MEAN,
    TRACY_STDDEV,
    TRACY_SHARE,
    TRACY_EXTRA_FIGURE,
    TRACY_MESSAGE,
    TRACY_ROLE_COUNT
};

enum tracy_mode { TRACY_NO_HEADER, TRACY_TOTALS, TRACY_EVENTS, TRACY_MESSAGES };

enum { TRACY_MAX_COLUMNS = 64 };

struct tracy_table {
    enum tracy_mode mode;
    bool of_gpu; /* the events are GPU zones, from -g: no Tracy writes threads for those */
    char separator[9];
    enum tracy_role roles[TRACY_MAX_COLUMNS];
    size_t column_count;
    bool has[TRACY_ROLE_COUNT];
    struct fields fields;
    struct buffer name;
    bool in_text; /* the last row was a zone that ended in a text, which may go on */
};

/* One line's values by role. They are valid until the next line is matched. */
struct tracy_row {
    const char *name;
    struct field file;
    bool filled[TRACY_ROLE_COUNT];
    int64_t integers[TRACY_ROLE_COUNT];
    double reals[TRACY_ROLE_COUNT];
};

/* Sets the table's mode, which stays TRACY_NO_HEADER if the line is no header. */
void tracy_table_read_header(struct tracy_table *table, const char *line);
/* Nothing but separators, quotes and spaces. */
bool tracy_table_is_blank(const struct tracy_table *table, const char *line);
/* The error says what is wrong with the line, but not its number. */
bool tracy_table_match(struct tracy_table *table, const char *line, struct tracy_row *row,
                       struct error *error);
/* For a line that did not match: whether it is more of the last zone's text, and no damaged row. Tracy joins
 * a zone's texts with line breaks, and quotes nothing. */
bool tracy_table_continues_text(struct tracy_table *table, const char *line);
void tracy_table_free(struct tracy_table *table);
