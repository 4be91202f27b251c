/* An export opened read-only and without trust. Nothing is locked, and nothing is created beside it. */
#pragma once

#include <sqlite3.h>

#include "core/base/buffer.h"
#include "core/base/error.h"
#include "core/base/pool.h"
#include "core/base/task.h"
#include "core/read/nsys/machines.h"

/* Rows that follow one another in a table. `shift` turns their rowids into those of the whole table. */
struct segment {
    int64_t stripe; /* of the capture's time; it puts a table's segments in order */
    int64_t first, last, shift;
    char schema[8]; /* "main", or the name of a slice */
};
NAMED_ARRAY(segments, struct segment);

struct database {
    char *uri;
    sqlite3 *connection;
    struct pool tables, not_tables; /* the second: views and virtual tables, which could run for ever */
    struct task *task;
    struct error *error;
    struct machines *machines; /* set before a scan, which adds the owners of its rows */
    /* These are empty unless the export is in slices: see joining.h. */
    struct buffer attachments;       /* SQL that attaches each */
    ARRAY(struct segments) segments; /* of each of `tables` */
};

/* Call once, before any thread starts. */
void database_configure(void);

/* `job` and `error` serve every later call. Close the database even if this fails. */
bool database_open(struct database *db, const char *path, struct task *task, struct error *error);
void database_close(struct database *db);
/* One more connection, for another thread. Returns an SQLite status; close `*connection` in any case. */
int database_connect(const struct database *db, sqlite3 **connection);
/* Words an SQLite status for the user. Returns false. */
bool database_fail(const struct database *db, int status, const char *table);

/* Fails on a database that nsys did not write, or that it gave up on. */
bool database_check_export(const struct database *db);
/* Fails on a damaged page in any table. It reads the whole file, on one thread. */
bool database_check_pages(const struct database *db);

/* Also true of a view, so that reading it fails with an explanation. */
bool database_has(const struct database *db, const char *table);
/* False for a missing table, and for an empty one, as --lazy=false writes. Like database_has(), it is true of
 * what cannot be read, and sets no error. */
bool database_has_rows(const struct database *db, const char *table);
/* Turns "!start,end" into a select list. A column that the table lacks reads as NULL, or is an error if it
 * is marked with "!". */
bool database_columns(const struct database *db, const char *table, const char *columns, struct buffer *list);

/* Adds the table's segments, in order. One file has one, or none if the table is empty. */
bool database_segments(const struct database *db, const char *table, struct segments *segments);

enum { DATABASE_MAX_COLUMNS = 20 };
typedef void database_row(void *context, sqlite3_value **values);

/* Visits the rows that meet `condition` (optional SQL). A missing table has no rows. */
bool database_rows(const struct database *db, const char *table, const char *columns, const char *condition,
                   database_row *visit, void *context);

/* Whole numbers only; a whole REAL counts, since pandas writes nullable integers that way. */
static inline bool value_integer(sqlite3_value *value, int64_t *integer) {
    const int type = sqlite3_value_type(value);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return false;
    *integer = sqlite3_value_int64(value);
    return type == SQLITE_INTEGER ||
           ((double)*integer == sqlite3_value_double(value) && *integer<INT64_MAX && * integer> INT64_MIN);
}

static inline int64_t value_or(sqlite3_value *value, int64_t otherwise) {
    int64_t integer = 0;
    return value_integer(value, &integer) ? integer : otherwise;
}

/* "" for NULL. */
const char *value_text(sqlite3_value *value);
