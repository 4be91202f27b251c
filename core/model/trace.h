/* The loaded capture. It is read-only once draft_finish() has made it, and it owns
 * everything that it points to. Times are nanoseconds from the start of the capture. */
#pragma once

#include "core/base/pool.h"
#include "core/knowledge/recipes.h"
#include "core/model/capture.h"
#include "core/model/edges.h"
#include "core/model/entities.h"
#include "core/model/gpu.h"
#include "core/model/inferred.h"
#include "core/model/kinds.h"
#include "core/model/stacks.h"

/* Ranges that are sorted and disjoint, so that both starts and ends can be searched. */
struct lane {
    int64_t *start_ns, *end_ns;
    uint32_t *name;     /* what it is called: an id in trace_names_of() */
    uint32_t *row;      /* what the reader needs to fetch the details, or NO_ID */
    uint32_t *stack;    /* the Python stack inside each range, or NO_ID; NULL unless Python was traced here */
    uint32_t *unfolded; /* ids in the trace's unfolded_zones; NULL unless a name in the lane was folded */
    size_t count;
    enum lane_kind kind;
    uint32_t track;
    uint32_t depth; /* among the track's lanes of this kind */
    uint32_t first_event;
};

/* A thread, or a GPU stream. */
struct track {
    const struct process *process;
    bool is_stream;
    struct thread thread; /* zeroed in a stream */
    struct stream stream; /* zeroed in a thread */
    char *name;
    uint32_t first_lane, lane_count;
    int64_t first_ns; /* when it first recorded anything */
    struct samples samples[STACK_SOURCE_COUNT];
    size_t first_call, call_count; /* its part of gpu.calls */
    struct launched launched;
};

/* One zone of a trace that has these figures instead of events. */
struct zone_totals {
    int64_t count, total_ns;
    int64_t min_ns, max_ns; /* -1 if not recorded */
    double stddev_ns;       /* NAN if not recorded */
};

/* What is too rare to keep for each range. Strings are owned, and NULL when not recorded. */
struct range_detail {
    char *raw_name, *domain, *category, *payload, *source, *shapes;
    char *input_sizes, *input_types, *input_values; /* of an operator, as lists for list_walk_next() */
    struct collective_size collective;
    bool file_changed; /* it was overwritten since it was loaded, so the strings are NULL */
};

struct detail_source {
    void (*fetch)(void *context, uint32_t row, struct range_detail *detail);
    void (*close)(void *context);
    void *context;
};

struct trace {
    struct pool zones;               /* the names of ranges and marks */
    struct pool symbols;             /* all other names: of calls, GPU work and sampled functions */
    struct pool counters;            /* the patterns, such as "step #", by which its zones were folded */
    struct pool unfolded_zones;      /* the zones as they were before that */
    const struct trace *folded_from; /* set in a view that folds another trace further */
    ARRAY(uint32_t) zone_colors;     /* ARGB of each zone's first range; 0 or missing for none */
    ARRAY(struct lane) lanes;        /* by track, then kind, then depth */
    ARRAY(struct track) tracks;      /* threads by pid and tid, then streams */
    ARRAY(struct process) processes; /* by pid */
    ARRAY(struct device) devices;    /* those that the file lists, by id; then any others */
    struct host *host;
    struct edges edges[EDGE_TYPE_COUNT];
    ARRAY(void *) columns;            /* the memory behind the lanes */
    ARRAY(struct zone_totals) totals; /* by zone, without HAS_EVENTS */
    size_t range_count;               /* finished ranges, inferred ones included */
    struct span ranges_span;          /* first start to last end of those */
    struct span events_span;          /* the same with CUDA calls, GPU work and samples */
    struct span
        work_span; /* that without OS, MPI and graphics calls, which begin long before a GPU is used */
    struct stacks stacks;
    struct inferred inferred;
    struct gpu gpu;
    struct memory_pools memory;
    struct autograd_marks autograd;
    struct capture capture;
    struct detail_source details;
    /* Set where the file stores results in place of lanes. Closing `details` frees it. */
    struct lender *lender;
    size_t events_left_out[LANE_KIND_COUNT]; /* how many events those results were made of */
};

/* One range of one lane. */
struct range_ref {
    uint32_t lane; /* NO_ID: none */
    size_t index;
};

#define NO_RANGE ((struct range_ref){.lane = NO_ID})

/* Whether the lane's ranges count in statistics. */
static inline bool lane_is_measured(const struct lane *lane) {
    return kind_is(lane->kind, KIND_MEASURED);
}

static inline bool lane_names_zones(const struct lane *lane) {
    return kind_is(lane->kind, KIND_ZONE);
}

static inline struct span lane_span(const struct lane *lane, size_t index) {
    return (struct span){lane->start_ns[index], lane->end_ns[index]};
}

/* The stack from which an OS call was made, or NO_ID. */
static inline uint32_t lane_call_chain(const struct lane *lane, size_t index) {
    return lane->kind == LANE_OS ? lane->row[index] : NO_ID;
}

static inline const char *trace_zone_name(const struct trace *trace, uint32_t zone) {
    return pool_text(&trace->zones, zone);
}

/* NULL unless the zone was inferred from samples. */
static inline const struct inferred_zone *trace_inferred(const struct trace *trace, uint32_t zone) {
    return inferred_find(&trace->inferred, trace_zone_name(trace, zone));
}

/* Samples cannot tell one long call from many short ones. `zone` may be NO_ID. */
static inline bool trace_counts_calls(const struct trace *trace, uint32_t zone) {
    return zone == NO_ID || !trace_inferred(trace, zone);
}

static inline size_t trace_recorded_ranges(const struct trace *trace) {
    return trace->range_count - trace->inferred.range_count;
}

static inline const struct lane *trace_lane(const struct trace *trace, uint32_t lane) {
    return &trace->lanes.items[lane];
}

static inline const struct track *trace_track_of(const struct trace *trace, const struct lane *lane) {
    return &trace->tracks.items[lane->track];
}

/* The zone of a range, or the symbol of any other event; NO_ID for NO_RANGE. */
static inline uint32_t trace_name_of(const struct trace *trace, struct range_ref range) {
    return range.lane == NO_ID ? NO_ID : trace_lane(trace, range.lane)->name[range.index];
}

static inline struct span trace_span_of(const struct trace *trace, struct range_ref range) {
    return lane_span(trace_lane(trace, range.lane), range.index);
}

static inline bool trace_has(const struct trace *trace, enum content content) {
    const unsigned contents = trace->capture.format->contents;
    return content == HAS_LANES ? (contents & HAS_EVENTS) && !trace->lender : (contents & content) != 0;
}

static inline const struct pool *trace_names_of(const struct trace *trace, const struct lane *lane) {
    return lane_names_zones(lane) ? &trace->zones : &trace->symbols;
}

static inline const char *trace_label(const struct trace *trace, const struct lane *lane, size_t index) {
    return pool_text(trace_names_of(trace, lane), lane->name[index]);
}

static inline const char *trace_symbol(const struct trace *trace, uint32_t symbol) {
    return pool_text(&trace->symbols, symbol);
}

/* Events are numbered through the lanes in order, which is how edges name them. */
static inline uint32_t trace_event_of(const struct trace *trace, struct range_ref range) {
    return trace_lane(trace, range.lane)->first_event + (uint32_t)range.index;
}

/* What a range of a lane of GPU work does. */
static inline const struct gpu_operation *trace_operation_at(const struct trace *trace,
                                                             const struct lane *lane, size_t index) {
    return &trace->gpu.operations.items[trace->gpu.work.operation[lane->row[index]]];
}

/* The range's name with the numbers that folding took out of its zone's. */
const char *trace_unfolded_name(const struct trace *trace, struct range_ref range);
/* O(log lanes). */
struct range_ref trace_range_of(const struct trace *trace, uint32_t event);
/* How many events of this kind were recorded. O(lanes). */
size_t trace_count_events(const struct trace *trace, enum lane_kind kind);
/* Whether any were of a kind with one of these flags. */
bool trace_has_events_like(const struct trace *trace, unsigned flags);
/* Those of a set of enum recordable that nsys can record on the system of this trace. */
unsigned trace_recordable(const struct trace *trace, unsigned things);
/* Whether asking for these is worth advising: nsys made it, can record them all, and was not asked for them
 * already. */
bool trace_can_record(const struct trace *trace, unsigned things);
/* Whether the capture is of an Omniverse Kit app. */
bool trace_is_kit(const struct trace *trace);
/* Whether it has PyTorch's ranges or kernels. O(names). */
bool trace_runs_pytorch(const struct trace *trace);
/* Whether anything shows that the program is written in Python, or embeds it. */
bool trace_runs_python(const struct trace *trace);
/* How many devices, from the first, the file lists by name. */
size_t trace_listed_devices(const struct trace *trace);
/* NULL if there is none. O(log n). */
struct process *trace_find_process(const struct trace *trace, uint32_t pid);
/* The lane that holds the children of this one's ranges, or NULL. */
const struct lane *trace_child_lane(const struct trace *trace, const struct lane *lane);
/* The same for any kind that nests, such as traced Python calls. */
const struct lane *trace_inner_calls(const struct trace *trace, const struct lane *lane);
struct range_ref trace_parent(const struct trace *trace, struct range_ref range);
/* The range at this depth around a push/pop range; itself if it is no deeper. */
struct range_ref trace_ancestor(const struct trace *trace, struct range_ref range, uint32_t depth);
/* The deepest range that is open in a lane of depth 0 or in those inside it. O(log depth * log n). */
struct range_ref trace_deepest_at(const struct trace *trace, const struct lane *outermost, int64_t time_ns);
struct range_ref trace_longest_child(const struct trace *trace, struct range_ref range);
/* The deepest push/pop range open on the track whose zone is not in `skipped` (optional). */
struct range_ref trace_innermost_at(const struct trace *trace, uint32_t track, int64_t time_ns,
                                    const bool *skipped);
int64_t trace_self_ns(const struct trace *trace, struct range_ref range);

void trace_fetch_detail(const struct trace *trace, struct range_ref range, struct range_detail *detail);
void range_detail_free(struct range_detail *detail);
void trace_free(struct trace *trace);
