#include "tests/support/captures.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/text.h"
#include "tests/support/basics.h"

static size_t visit_folder(const char *root, const char *folder, void (*visit)(const char *, const char *)) {
    char *pattern = string_printf("%s/%s*.sqlite", root, folder);
    glob_t found = {0};
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        char *name = text_with_extension(text_base_name(found.gl_pathv[i]), ".json"),
             *expected = string_printf("%s/expected/%s", root, name);
        visit(found.gl_pathv[i], access(expected, R_OK) == 0 ? expected : NULL);
        free(expected);
        free(name);
    }
    globfree(&found);
    free(pattern);
    return count;
}

void captures_visit(void (*visit)(const char *path, const char *expected)) {
    const char *more = getenv("MORE_CAPTURES");
    REQUIRE(visit_folder("tests/captures", "", visit) > 0);
    if (!more || !visit_folder(more, "public/", visit))
        puts("MORE_CAPTURES names no captures from real GPUs, so only the project's own were checked.");
}
