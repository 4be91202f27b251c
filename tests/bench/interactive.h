/* What the user feels, measured through a pseudo-terminal of 200x50. Each prints rows of a Markdown table. */
#pragma once

#include <stdint.h>

/* First paint, and the processor time and bytes of an idle viewer: from the real program. */
void bench_first_paint_and_idle(const char *program, const char *path);
/* From a key to the end of curses' output, in each pane; and the time of a change of scope. In this process.
 */
void bench_keys(const char *path, const char *what);

/* The same in the pane that a folder opens on. */
void bench_keys_of_many(const char *folder, const char *what);

struct pane_opening {
    int64_t took_ns;
    int64_t longest_silence_ns; /* during which progress could not be drawn, nor Esc be heard */
};

/* From the key to the Stacks pane's first grid, without a terminal. Prints nothing. */
struct pane_opening bench_open_stacks(const char *path);

struct screens {
    double first_seconds, whole_seconds;
};

/* From the start of the real program to a slice of a .nsys-rep, and to the whole. Prints nothing. */
struct screens bench_open_report(const char *program, const char *report);
