#include "core/read/nsys/kept_database.h"

#include <fcntl.h>
#include <unistd.h>

/* By descriptor, since the name may come to mean another file while we still read this one. */
static struct watched_file watch_file(const char *path, const char *suffix) {
    char *name = string_printf("%s%s", path, suffix);
    struct watched_file file = {.descriptor = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    if (file.descriptor >= 0) fstat(file.descriptor, &file.first);
    free(name);
    return file;
}

/* Not the status time, which renaming and removing change too. */
static bool has_changed(const struct watched_file *file) {
    struct stat now;
    return file->descriptor >= 0 &&
           (fstat(file->descriptor, &now) != 0 || now.st_size != file->first.st_size ||
            now.st_mtim.tv_sec != file->first.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != file->first.st_mtim.tv_nsec);
}

int kept_database_open(struct kept_database *kept, const struct database *db) {
    const char *path = sqlite3_db_filename(db->connection, "main");
    *kept = (struct kept_database){.file = watch_file(path, ""), .log = watch_file(path, "-wal")};
    return kept->file.descriptor < 0 ? SQLITE_CANTOPEN : database_connect(db, &kept->connection);
}

bool kept_database_changed(const struct kept_database *kept) {
    return has_changed(&kept->file) || has_changed(&kept->log);
}

void kept_database_close(struct kept_database *kept) {
    sqlite3_close(kept->connection);
    if (kept->file.descriptor >= 0) close(kept->file.descriptor);
    if (kept->log.descriptor >= 0) close(kept->log.descriptor);
}
