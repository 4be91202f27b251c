/* The loaded capture. A reader fills it; after trace_fold_counters() it is read-only, and it owns
 * everything that it points to. Times are nanoseconds from the start of the capture. */
#pragma once

#include "core/base/pool.h"
#include "core/model/capture.h"
#include "core/model/gpu.h"
#include "core/model/stacks.h"

/* In the order in which a track lists its lanes. */
enum lane_kind {
    LANE_UNFINISHED,
    LANE_NESTED,   /* push/pop ranges of one depth; their children are in the next lane */
    LANE_CROSSING, /* push/pop ranges that outlive the range in which they start */
    LANE_FREE,     /* start/end ranges */
    LANE_GIL,
    LANE_MARKS,  /* instants, and ranges of no length */
    LANE_PYTHON, /* runs of periodic samples; names are functions, rows are samples */
    LANE_CALLS,  /* CUDA calls; names are the GPU's strings, rows are calls */
    LANE_GPU,    /* names are operations, rows are launches */
};

/* Ranges that are sorted and disjoint, so that both starts and ends can be searched. */
struct lane {
    int64_t *start_ns, *end_ns;
    uint32_t *name; /* a zone, unless the kind says otherwise */
    uint32_t *row;  /* what the reader needs to fetch the details, or NO_ID */
    size_t count;
    enum lane_kind kind;
    uint32_t track;
    uint32_t depth; /* among the track's lanes of this kind */
};

/* A thread, or a GPU stream. */
struct track {
    uint64_t key;
    bool is_stream, is_main;
    uint32_t pid;
    uint32_t tid;    /* or the stream's id */
    uint32_t device; /* of a stream */
    char *name;
    uint32_t first_lane, lane_count;
    int64_t first_ns; /* when it first recorded anything */
    struct samples samples[STACK_SOURCE_COUNT];
    size_t first_call, call_count; /* its part of gpu.calls */
    struct launched launched;
};

struct process {
    uint32_t pid;
    char *name;
    uint32_t main_track;
    int64_t first_row_ns; /* its earliest NVTX row of any type, or INT64_MAX */
};

/* One zone of a Tracy summary, which has these figures instead of ranges. */
struct zone_summary {
    int64_t count, total_ns;
    int64_t min_ns, max_ns; /* -1 if not recorded */
    double stddev_ns;       /* NAN if not recorded */
};

/* What is too rare to keep for each range. Strings are owned, and NULL when not recorded. */
struct range_detail {
    char *raw_name, *domain, *category, *payload, *source;
};

struct detail_source {
    void (*fetch)(void *context, uint32_t row, struct range_detail *detail);
    void (*close)(void *context);
    void *context;
};

struct trace {
    struct pool zones;                  /* the names of ranges and marks */
    ARRAY(uint32_t) zone_colors;        /* ARGB of each zone's first range; 0 or missing for none */
    ARRAY(struct lane) lanes;           /* by track, then kind, then depth */
    ARRAY(struct track) tracks;         /* threads by pid and tid, then streams */
    ARRAY(struct process) processes;    /* by pid */
    ARRAY(void *) columns;              /* the memory behind the lanes */
    ARRAY(struct zone_summary) summary; /* by zone, in a Tracy summary */
    size_t range_count;                 /* finished ranges */
    struct span ranges_span;            /* first start to last end of those */
    struct span events_span;            /* the same with CUDA calls, GPU work and samples */
    struct stacks stacks;
    struct gpu gpu;
    struct capture capture;
    struct detail_source details;
};

/* One range of one lane. */
struct range_ref {
    uint32_t lane; /* NO_ID: none */
    size_t index;
};

#define NO_RANGE ((struct range_ref){.lane = NO_ID})

/* Whether the lane's ranges count in statistics. */
static inline bool lane_is_measured(const struct lane *lane) {
    return lane->kind >= LANE_NESTED && lane->kind <= LANE_GIL;
}

static inline bool lane_names_zones(const struct lane *lane) {
    return lane->kind <= LANE_MARKS;
}

static inline struct span lane_span(const struct lane *lane, size_t index) {
    return (struct span){lane->start_ns[index], lane->end_ns[index]};
}

static inline const char *trace_zone_name(const struct trace *trace, uint32_t zone) {
    return pool_text(&trace->zones, zone);
}

static inline const struct lane *trace_lane(const struct trace *trace, uint32_t lane) {
    return &trace->lanes.items[lane];
}

static inline const struct track *trace_track_of(const struct trace *trace, const struct lane *lane) {
    return &trace->tracks.items[lane->track];
}

static inline bool trace_is_summary(const struct trace *trace) {
    return trace->capture.format == FORMAT_TRACY_SUMMARY;
}

const char *lane_kind_name(enum lane_kind kind);

uint64_t thread_key(uint32_t pid, uint32_t tid);
uint64_t stream_key(uint32_t pid, uint32_t device, uint32_t stream);
/* A track with nothing but what its key says. */
struct track track_from_key(uint64_t key);

/* NO_ID or NULL if there is none. O(log n). */
uint32_t trace_find_track(const struct trace *trace, uint64_t key);
struct process *trace_find_process(const struct trace *trace, uint32_t pid);

/* The lane that holds the children of this one's ranges, or NULL. */
const struct lane *trace_child_lane(const struct trace *trace, const struct lane *lane);
struct range_ref trace_parent(const struct trace *trace, struct range_ref range);
struct range_ref trace_longest_child(const struct trace *trace, struct range_ref range);
/* The deepest push/pop range open on the track whose zone is not in `skipped` (optional). */
struct range_ref trace_innermost_at(const struct trace *trace, uint32_t track, int64_t time_ns,
                                    const bool *skipped);
int64_t trace_self_ns(const struct trace *trace, struct range_ref range);
/* The zone, function or GPU operation that a lane's name id stands for. */
const char *trace_label(const struct trace *trace, const struct lane *lane, size_t index);

void trace_fetch_detail(const struct trace *trace, struct range_ref range, struct range_detail *detail);
void range_detail_free(struct range_detail *detail);
void trace_free(struct trace *trace);
