/* A connection that outlives loading, for what is fetched only when it is shown. An export that is replaced
 * or removed stays readable through it, but one that is overwritten in place would give another run's rows.
 */
#pragma once

#include <sys/stat.h>

#include "core/read/nsys/database.h"

struct watched_file {
    int descriptor; /* -1 if there is no such file */
    struct stat first;
};

struct kept_database {
    sqlite3 *connection;
    struct watched_file file, log; /* the second is the write-ahead log */
};

/* Returns an SQLite status. Close it in any case. */
int kept_database_open(struct kept_database *kept, const struct database *db);
/* Ask before a fetch, to spare SQLite a foreign file, and after it, since the write may come in between. */
bool kept_database_changed(const struct kept_database *kept);
/* Finalize its statements first. */
void kept_database_close(struct kept_database *kept);
