#include "core/collection/listing.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/limits.h"
#include "core/base/pool.h"
#include "core/base/text.h"
#include "core/read/nsys/pairing.h"

static const char *const REPORT_ENDINGS[] = {".nsys-rep", ".qdrep", ".qdstrm"};

static bool is_report(const char *path) {
    for (size_t i = 0; i < COUNT_OF(REPORT_ENDINGS); i++)
        if (text_ends_with(path, REPORT_ENDINGS[i])) return true;
    return false;
}

bool listing_name_promises(const char *path) {
    const char *name = text_base_name(path);
    return is_report(name) || text_ends_with(name, ".sqlite") || strstr(name, "trace.json") ||
           text_ends_with(name, ".tracy") || text_ends_with(name, ".summary") ||
           strstr(name, ".summary.json");
}

static int is_visible(const struct dirent *entry) {
    return *entry->d_name != '.';
}

static int64_t modified_ns(const struct stat *status) {
    return status->st_mtim.tv_sec * NS_PER_S + status->st_mtim.tv_nsec;
}

static bool add_folder(struct listing *listing, const char *folder, size_t argument, struct error *error) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_visible, versionsort);
    const size_t before = listing->files.count;
    if (count < 0)
        return error_set(error, "%.400s: %s. Check who may read the folder", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *path =
            string_printf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
        struct stat status = {0};
        /* A broken link may be a rank's. */
        if (stat(path, &status) != 0 || S_ISREG(status.st_mode))
            ARRAY_PUSH(listing->files,
                       (struct listed_file){path, argument, true, modified_ns(&status), false});
        else
            free(path);
        free(entries[i]);
    }
    free(entries);
    listing->folder_count++;
    return listing->files.count > before || error_set(error,
                                                      "%.400s: this folder holds no files. Name the one that "
                                                      "the captures are in, or the files themselves",
                                                      folder);
}

static const struct listed_file *find_beside(const struct listing *listing, const struct pool *paths,
                                             const size_t *places, const char *path, const char *ending) {
    char *other = text_with_extension(path, ending);
    const uint32_t id = strcmp(other, path) ? pool_find_text(paths, other) : NO_ID;
    free(other);
    return id == NO_ID ? NULL : &listing->files.items[places[id]];
}

/* An export stands for its report, since it can be read without nsys, but only if it is of that recording. */
static void drop_exported(struct listing *listing) {
    struct listed_file *files = listing->files.items;
    struct pool paths = {0};
    size_t *places = memory_alloc(listing->files.count, sizeof *places), kept = 0;
    bool *is_dropped = memory_zeroed(listing->files.count, sizeof *is_dropped);
    for (size_t i = 0; i < listing->files.count; i++) places[pool_add_text(&paths, files[i].path)] = i;
    for (size_t i = 0; i < listing->files.count; i++) {
        if (!is_report(files[i].path)) continue;
        const struct listed_file *export = find_beside(listing, &paths, places, files[i].path, ".sqlite");
        if (find_beside(listing, &paths, places, files[i].path, ".nsys-rep") ||
            (export && pairing_of(files[i].path, export->path) == PAIRING_SAME))
            is_dropped[i] = true;
        else if (export)
            is_dropped[export - files] = files[i].hides_export = true;
    }
    for (size_t i = 0; i < listing->files.count; i++) {
        if (is_dropped[i])
            free(files[i].path);
        else
            files[kept++] = files[i];
    }
    listing->files.count = kept;
    pool_free(&paths);
    free(places);
    free(is_dropped);
}

bool listing_make(struct listing *listing, const char *const *arguments, size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++) {
        struct stat status = {0};
        if (stat(arguments[i], &status) != 0 || !S_ISDIR(status.st_mode))
            ARRAY_PUSH(listing->files, (struct listed_file){memory_string(arguments[i]), i, false,
                                                            modified_ns(&status), false});
        else if (!add_folder(listing, arguments[i], i, error))
            return false;
        if (listing->files.count > LIMIT_FILES)
            return error_set(error, "%.400s: that makes more than %d files. Name fewer of them", arguments[i],
                             LIMIT_FILES);
    }
    if (listing->folder_count || count > 2) drop_exported(listing);
    return true;
}

void listing_free(struct listing *listing) {
    for (size_t i = 0; i < listing->files.count; i++) free(listing->files.items[i].path);
    free(listing->files.items);
    *listing = (struct listing){0};
}
