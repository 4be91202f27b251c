/* Passes a recording's stdout and stderr on, byte for byte, and notes what they tell of it. */
#pragma once

#include "core/base/buffer.h"

enum { RELAY_STREAMS = 2, RELAY_LINES = 6 };

struct relay {
    struct relay_stream {
        int from, to; /* `from` is -1 once it is closed */
        struct buffer line;
        bool starts_over; /* after a carriage return */
    } streams[RELAY_STREAMS];
    char *lines[RELAY_LINES]; /* the last that are not nsys's chatter, the oldest first; NULL for none */
    char *raw_capture;        /* the .qdstrm that nsys last named, or NULL */
    bool awaits_orphans;      /* nsys has said that it waits for processes that the program left */
};

/* Waits up to this long for output, or for a signal. True if there was some. */
bool relay_pass(struct relay *relay, int wait_ms);
/* Passes what is left, and closes the streams. */
void relay_finish(struct relay *relay);
void relay_free(struct relay *relay);
