/* Turns what a file says of synchronising calls into EDGE_SYNC and EDGE_EVENT, by going through the calls in
 * time order and keeping, for each stream and CUDA event, the work that it stands for by then. */
#pragma once

#include "core/build/correlation.h"

/* The arguments of a call that records an event, or waits for an event, a stream or a device. The call's name
 * tells which it does. What the file does not say is NO_ID. */
struct sync_record {
    int64_t time_ns; /* this, `call` and `action` are left to syncs_find_calls() */
    uint32_t call;
    enum sync_action action;
    uint32_t pid, correlation;
    uint32_t device;
    uint32_t stream, event; /* ids within the process */
};

NAMED_ARRAY(sync_records, struct sync_record);

/* Between correlation_add_lanes() and correlation_match(): sorts the records by time, and drops those that
 * have no single call. */
void syncs_find_calls(struct sync_records *syncs, const struct call_records *calls,
                      const struct pool *symbols);
/* After blocking_classify(). One pass over the launches, and none without records. */
void syncs_make_edges(struct trace *trace, const struct sync_records *syncs);
