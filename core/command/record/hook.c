#include "core/command/record/hook.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/buffer.h"
#include "core/base/hash.h"
#include "core/base/memory.h"

__asm__(".pushsection .rodata\n"
        "HOOK_SOURCE: .incbin \"core/command/record/sitecustomize.py\"\n"
        ".byte 0\n"
        ".popsection");
extern const char HOOK_SOURCE[] __attribute__((visibility("hidden")));

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

/* By a rename, since another recording may be reading it. */
static bool write_hook(const char *folder) {
    char *path = string_printf("%s/sitecustomize.py", folder), *draft = string_printf("%s.XXXXXX", path);
    make_folders(path);
    const int file = mkstemp(draft);
    bool ok = file >= 0 && write(file, HOOK_SOURCE, strlen(HOOK_SOURCE)) == (ssize_t)strlen(HOOK_SOURCE);
    ok = file >= 0 && close(file) == 0 && ok && rename(draft, path) == 0;
    const int cause = errno;
    if (!ok && file >= 0) unlink(draft);
    free(path);
    free(draft);
    errno = cause;
    return ok;
}

char *hook_install(struct error *error) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const bool has_cache = cache && *cache == '/';
    if (!has_cache && (!home || *home != '/')) {
        error_set(error, "--trace-python needs a folder for its hook. Set HOME or XDG_CACHE_HOME");
        return NULL;
    }
    char *folder =
        string_printf("%s%s/nvtop-report/hook-%08" PRIx32, has_cache ? cache : home,
                      has_cache ? "" : "/.cache", (uint32_t)hash_bytes(HOOK_SOURCE, strlen(HOOK_SOURCE)));
    if (write_hook(folder)) return folder;
    error_set(
        error,
        "the hook of --trace-python cannot be written in %.400s (%s). Set XDG_CACHE_HOME to another folder",
        folder, strerror(errno));
    free(folder);
    return NULL;
}
