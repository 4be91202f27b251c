/* Choosing the zone whose ranges are the frames. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/job.h"
#include "core/model/trace.h"

/* The zones that mark frames. A glob can name several. */
struct marker {
    ARRAY(uint32_t) zones; /* empty: there are no frames */
    enum { MARKER_CHOSEN, MARKER_KIT, MARKER_DETECTED } origin;
    char *name; /* the zone's, or the glob if it matches several; NULL without zones */
};

/* `pattern` if given; else Kit's own marker; else the zone that best tiles a thread's time. Only zones with a
 * finished range count, in process `pid` unless that is NO_ID. */
void marker_choose(struct marker *marker, const struct trace *trace, const char *pattern, uint32_t pid,
                   struct job *job);
struct marker marker_copy(const struct marker *marker);
void marker_free(struct marker *marker);

/* Whether a zone of this name is worth offering as a marker. */
bool marker_is_eligible(const char *name);
/* Adds a line for each of the few zone names most like `pattern`. */
void marker_list_nearest(const struct trace *trace, const char *pattern, struct buffer *lines);
