/* What every test program needs: seeded random numbers, scratch files, and checks that work without cmocka.
 */
#pragma once

#include "core/base/buffer.h"

/* Stops the program with the condition's text. For helpers that fuzzers and benchmarks share with tests. */
#define REQUIRE(condition) ((condition) ? (void)0 : requirement_failed(#condition, __FILE__, __LINE__))
_Noreturn void requirement_failed(const char *condition, const char *file, int line);

/* From 0 to `bound` - 1. The same seed gives the same numbers everywhere. */
int64_t random_below(uint64_t *seed, int64_t bound);

/* A path in a folder that is removed at exit. Asking twice for a name gives the same string, and no file. */
const char *scratch_path(const char *name);
/* The same for a folder, which is then there and empty. */
const char *scratch_folder(const char *name);
const char *scratch_write(const char *name, const void *bytes, size_t length);
const char *scratch_write_text(const char *name, const char *text);
/* The whole file; the caller frees its text. */
struct buffer file_contents(const char *path);
