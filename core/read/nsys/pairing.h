/* Tells whether an export is of the same recording as a report, by what both hold. File times cannot tell,
 * since copying changes them. */
#pragma once

enum pairing {
    PAIRING_UNKNOWN, /* one of them cannot be read, or does not say which recording it is */
    PAIRING_SAME,
    PAIRING_OTHER,
};

/* Reads the start of the report if they are the same recording, and otherwise all of it. */
enum pairing pairing_of(const char *report, const char *export_path);
/* The path, to be freed, of a report under this export's name that is another recording; else NULL. */
char *pairing_find_other_report(const char *export_path);
