#include "tests/support/summaries.h"

#include "tests/support/basics.h"

const char *summary_of(struct program *program, const char *name) {
    REQUIRE(program_report(program, REPORT_SUMMARY) != NULL);
    const char *path = scratch_write_text(name, program->text);
    program_end(program);
    return path;
}
