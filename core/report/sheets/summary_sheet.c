/* What a summary file cannot show. */
#include "core/base/text.h"
#include "core/report/sheets/sheets.h"

bool sheet_add_needs_capture(struct sheet *sheet, const struct run *run, const char *what) {
    if (!run->trace->capture.summary_of) return false;
    const char *file = run->trace->capture.summary_of;
    struct buffer clean = {0}, command = {0};
    buffer_add(&clean, *file == '-' ? "./" : "");
    text_add_clean(&clean, file);
    buffer_add(&command, "nvtop-report ");
    buffer_add_shell_word(&command, buffer_text(&clean));
    sheet_text(sheet, TONE_PLAIN, "A summary does not hold %s. Open its capture:", what);
    sheet_code(sheet, command.text);
    free(clean.text);
    free(command.text);
    return true;
}
