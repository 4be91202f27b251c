#include "tests/support/chrome_file.h"

#include <string.h>
#include <zlib.h>

#include "core/base/memory.h"
#include "tests/support/basics.h"

static char *requote(const char *text) {
    char *json = memory_string(text);
    for (char *at = json; (at = strchr(at, '\'')) != NULL;) *at = '"';
    return json;
}

const char *chrome_write(const char *name, const char *text) {
    char *json = requote(text);
    const char *path = scratch_write_text(name, json);
    free(json);
    return path;
}

const char *chrome_write_gzip(const char *name, const char *head, const char *body, size_t repeats) {
    const char *path = scratch_path(name);
    char *json = requote(head);
    gzFile file = gzopen(path, "wb");
    REQUIRE(file && gzputs(file, json) >= 0);
    for (size_t i = 0; i < repeats; i++) REQUIRE(gzputs(file, body) >= 0);
    REQUIRE(gzclose(file) == Z_OK);
    free(json);
    return path;
}
