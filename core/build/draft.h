/* A trace in the making: what a reader has found, in any order. draft_finish() is the one way from there to a
 * model. The draft owns all but the trace. */
#pragma once

#include "core/build/builder.h"
#include "core/build/correlation.h"
#include "core/build/sampling.h"
#include "core/build/scheduling.h"
#include "core/build/syncs.h"
#include "core/build/tracing.h"

/* Something that the file says of a thread or of its process. It is passed over if they recorded nothing. */
struct entity_fact {
    enum { FACT_THREAD_NAME, FACT_PROCESS_NAME, FACT_PROCESS_ALIVE, FACT_GPU_QUEUE } what;
    uint64_t thread; /* a track key */
    char *name;      /* owned; of several, the first counts */
    int64_t time_ns;
};

/* Of several for one stream, the first counts. */
struct stream_fact {
    uint32_t pid, stream;
    enum stream_kind kind;
};

struct draft {
    struct trace *trace; /* the reader fills its names, stacks, host, devices and capture */
    bool raw_names;      /* names stay as they were recorded */
    struct builder builder;
    ARRAY(uint32_t) zone_ids; /* optional: the zone that each name in the builder stands for */
    struct sample_list samples;
    struct traced_calls traced_calls; /* optional: by the row of a range */
    struct call_records calls;
    struct work_records work;
    struct sync_records syncs;
    ARRAY(struct stream_fact) streams;
    struct switches switches;
    ARRAY(struct entity_fact) facts;
};

/* `trace` is zeroed, and is to be freed whatever comes of the draft. */
void draft_begin(struct draft *draft, struct trace *trace, bool raw_names);
/* Empties the draft and its trace, for another try. */
void draft_restart(struct draft *draft);
/* Fails past a limit, or when cancelled. */
bool draft_finish(struct draft *draft, struct task *task, struct error *error);
void draft_free(struct draft *draft);
