#include "core/command/record/capture_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/base/text.h"

#define REPORT ".nsys-rep"

/* An export that is left of an earlier report takes the name too. */
static const char *ending_in_use(const char *stem, bool counts_folder) {
    static const char *const endings[] = {REPORT, ".sqlite", ""};
    const char *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(endings) - !counts_folder; i++) {
        char *path = string_printf("%s%s", stem, endings[i]);
        struct stat status;
        if (lstat(path, &status) == 0) found = endings[i];
        free(path);
    }
    return found;
}

static char *new_stem(const char *program) {
    char *name = text_with_extension(text_base_name(program), ""), *stem = NULL;
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (*at != '-' || at == name)) *at = '_';
    for (size_t number = 1; !stem || ending_in_use(stem, true); number++) {
        free(stem);
        stem = string_printf("%.60s-%zu", name, number);
    }
    free(name);
    return stem;
}

char *capture_name(const char *wanted, const char *program, bool is_job, struct error *error) {
    char *stem = wanted ? string_printf("%s%s", *wanted == '-' ? "./" : "", wanted) : new_stem(program),
         *name = NULL;
    if (text_ends_with(stem, REPORT) || text_ends_with(stem, ".sqlite")) *strrchr(stem, '.') = '\0';
    const char *taken = ending_in_use(stem, is_job);
    if (taken)
        error_set(error, "%.400s%s exists, and no capture is overwritten. Remove it, or give -o another name",
                  stem, taken);
    else if (!is_job && !*text_base_name(stem))
        error_set(error, "-o names a folder. Add a name for the capture, as in %.400srun", stem);
    else
        name = string_printf("%s%s", stem, is_job ? "" : REPORT);
    free(stem);
    return name;
}

bool capture_create(const char *capture, bool is_job, struct error *error) {
    const int result = is_job ? mkdir(capture, S_IRWXU)
                              : open(capture, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (result < 0)
        return error_set(error, "%.400s cannot be created (%s). Name another place with -o", capture,
                         strerror(errno));
    if (!is_job) close(result);
    return true;
}

static bool settle_report(int folder, const char *name) {
    struct stat status;
    if (!text_ends_with(name, REPORT) || fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return false;
    if (status.st_size)
        fchmodat(folder, name, S_IRUSR | S_IWUSR, 0);
    else
        unlinkat(folder, name, 0);
    return status.st_size > 0;
}

size_t capture_settle(const char *capture, bool is_job) {
    if (!is_job) return settle_report(AT_FDCWD, capture);
    size_t count = 0;
    DIR *folder = opendir(capture);
    if (!folder) return 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        count += settle_report(dirfd(folder), entry->d_name);
    closedir(folder);
    if (!count) rmdir(capture);
    return count;
}
