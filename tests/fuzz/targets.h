/* The fuzz targets. Each takes any bytes, and stops the program if a promise is broken. libFuzzer drives them
 * in `make fuzz`; the tests replay tests/fuzz/cases, and a few seeded mutations of those. */
#pragma once

#include "core/base/base.h"

struct fuzz_target {
    const char *name;
    void (*run)(const uint8_t *bytes, size_t length);
};

/* Ends in a target without a name. */
extern const struct fuzz_target FUZZ_TARGETS[];

/* summary_target.c. Both return the path of a scratch file. */
const char *fuzz_sound_summary(size_t choice);
/* The first byte chooses the sound one, and the rest edit it. */
const char *fuzz_edited_summary(const uint8_t *bytes, size_t length);
