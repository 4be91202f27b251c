#include "tests/support/basics.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/base/pool.h"

void memory_exhausted(void) {
    requirement_failed("enough memory", __FILE__, __LINE__);
}

void requirement_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: required: %s\n", file, line, condition);
    abort();
}

int64_t random_below(uint64_t *seed, int64_t bound) {
    return (int64_t)(hash_integer(hash_integer(++*seed)) % (uint64_t)bound);
}

static char *scratch_root;
static struct pool scratch_paths;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch_root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (!scratch_root) {
        const char *parent = getenv("TMPDIR");
        scratch_root = string_printf("%s/nvtop-report-test-XXXXXX", parent ? parent : "/tmp");
        REQUIRE(mkdtemp(scratch_root));
        atexit(remove_scratch);
    }
    char *path = string_printf("%s/%s", scratch_root, name);
    const uint32_t id = pool_add_text(&scratch_paths, path);
    unlink(path);
    free(path);
    return pool_text(&scratch_paths, id);
}

const char *scratch_folder(const char *name) {
    const char *path = scratch_path(name);
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    REQUIRE(mkdir(path, S_IRWXU) == 0);
    return path;
}

const char *scratch_write(const char *name, const void *bytes, size_t length) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
    return path;
}

const char *scratch_write_text(const char *name, const char *text) {
    return scratch_write(name, text, strlen(text));
}

struct buffer file_contents(const char *path) {
    struct buffer contents = {0};
    char block[4096];
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    buffer_add(&contents, "");
    for (size_t length = 0; (length = fread(block, 1, sizeof block, file)) > 0;)
        buffer_add_bytes(&contents, block, length);
    fclose(file);
    return contents;
}
