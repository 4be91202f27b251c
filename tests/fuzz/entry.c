/* libFuzzer's entry point. $FUZZ_TARGET names the target. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/targets.h"
#include "tests/support/basics.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    static const struct fuzz_target *target;
    if (!target) {
        const char *name = getenv("FUZZ_TARGET");
        REQUIRE(name);
        for (target = FUZZ_TARGETS; target->name && strcmp(target->name, name) != 0;) target++;
        REQUIRE(target->name);
        setlocale(LC_CTYPE, "C.UTF-8");
    }
    target->run(bytes, length);
    return 0;
}
