/* Tells whether an export is of the same recording as a report, by what both hold. File times cannot tell,
 * since copying changes them. */
#pragma once

#include <stdint.h>

enum pairing {
    PAIRING_UNKNOWN, /* one of them cannot be read, or does not say which recording it is */
    PAIRING_SAME,
    PAIRING_OTHER,
};

/* Reads the start of the report if they are the same recording, and otherwise all of it. */
enum pairing pairing_of(const char *report, const char *export_path);
/* The path, to be freed, of a report under this export's name that is another recording; else NULL. */
char *pairing_find_other_report(const char *export_path);

/* How long the recording lasted, as the start of the report seems to say, or 0. It is good for a guess only.
 */
int64_t report_duration_ns(const char *report);
