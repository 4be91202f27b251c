#include "tests/support/summaries.h"

#include "core/base/text.h"
#include "tests/support/basics.h"

const char *summary_of(struct program *program, const char *name) {
    REQUIRE(program_report(program, REPORT_SUMMARY) != NULL);
    const char *path = scratch_write_text(name, program->text);
    program_end(program);
    return path;
}

const char *summaries_of(const struct program *program, const char *folder) {
    const struct reduced_runs *members = &program->collection.groups[0].members;
    const char *path = scratch_folder(folder);
    for (size_t i = 0; i < members->count; i++) {
        char *name = string_printf("%s/%s.json", folder, text_base_name(members->items[i].file));
        summary_of(program_start(1, (const char *const[]){members->items[i].file, NULL}), name);
        free(name);
    }
    return path;
}
