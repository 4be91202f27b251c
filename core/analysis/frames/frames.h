/* The frames of a run, the phases that they divide it into, and their statistics. */
#pragma once

#include "core/analysis/frames/marker.h"
#include "core/analysis/query.h"
#include "core/analysis/scope.h"
#include "core/base/sort.h"

/* A frame that takes this many times the median is seen as a stutter. */
enum { HITCH_FACTOR = 2 };

/* In the loop's frame model, a frame this many times the median is a stall. */
enum { STALL_FACTOR = 5 };

/* Steps that differ by design. Each kind has its own usual length. */
enum step_kind {
    STEP_ANY,
    STEP_PREFILL,
    STEP_DECODE,
    STEP_TRAINING,
    STEP_EVALUATION,
    STEP_ROLLOUT,
    STEP_UPDATE, /* a step of a rollout, and the learner's update that follows it */
    STEP_KIND_COUNT
};

struct length_stats {
    int64_t total_ns, mean_ns, p50_ns, p95_ns, p99_ns, min_ns, max_ns;
    double stddev_ns;
};

struct kind_stats {
    size_t count;
    struct length_stats lengths;
};

/* Lengths and period are of the runtime frames. */
struct frame_stats {
    size_t first, end; /* the frames that these describe */
    size_t loading, runtime;
    int64_t span_ns, loading_ns;
    int64_t mid_run_loading_ns; /* in loading frames that follow a runtime frame */
    size_t mid_run_loading;
    struct length_stats lengths; /* of the frames */
    struct length_stats own;     /* of their markers, which in Kit's frame model is the same */
    size_t periods;              /* runtime frames that have a successor */
    int64_t period_ns;
    int64_t gap_ns;                  /* the mean from a marker's end to the next one's start */
    size_t hitch_count, stall_count; /* stalls are hitches too */
    /* Of requests, else 0: how long they take by the clock, and the most that are open at once. */
    int64_t clock_ns;
    size_t most_in_flight;
    struct kind_stats kinds[STEP_KIND_COUNT]; /* zeroed where steps have no kinds */
};

struct process_frames {
    uint32_t pid;
    struct frames *own; /* NULL for the process whose frames hold this list */
};

/* Frames are indexed from 0, by start; people number them from 1. */
struct frames {
    size_t count;
    enum frame_model frame_model;
    int64_t *start_ns, *end_ns; /* in the loop's frame model, a frame lasts until the next begins */
    int64_t *own_end_ns;        /* of its marker */
    /* By how much the GPU fell further behind the host in each frame, or caught up. NULL if it keeps up. */
    int64_t *queued_ns;
    int64_t drain_ns; /* how far behind it is after the last */
    /* These three may be NULL. */
    uint8_t *kinds;   /* each an enum step_kind */
    int64_t *numbers; /* the program's own, rising */
    uint8_t *breaks;  /* 1 if the time until the next frame was not recorded, or lies outside the windows */
    bool overlap;     /* they are requests: several are open at once, and each lasts as long as its marker */
    uint32_t *events; /* what to show of each, or NO_ID; NULL in a summary */
    int64_t *sorted_ends_ns; /* of requests; else NULL */
    int64_t median_ns, kind_median_ns[STEP_KIND_COUNT];
    enum step_kind main_kind; /* the commonest */
    double loading_above_ns;  /* infinite where only the warm-up is loading */
    size_t warm_up;           /* the first so many frames */
    uint32_t track;           /* the thread with most of the frames, or NO_ID */
    uint32_t pid;             /* the process that everything covers, or NO_ID for all */
    struct span startup, shutdown;
    struct span epilogue;     /* real work between the last frame and the shutdown, such as an evaluation */
    struct scope windows;     /* frames outside these are left out; empty for the whole run */
    struct frame_stats whole; /* of all the frames */
    ARRAY(struct process_frames) processes; /* filled where several have the marker */
};

static inline bool frames_are_gpu_paced(const struct frames *frames) {
    return frames->queued_ns && frames->frame_model == FRAME_MODEL_LOOP;
}

/* On the host: its zones, calls and samples start in this. */
static inline struct span frames_span(const struct frames *frames, size_t index) {
    return (struct span){frames->start_ns[index], frames->end_ns[index]};
}

static inline struct range_ref frames_range(const struct frames *frames, const struct trace *trace,
                                            size_t index) {
    return frames->events && frames->events[index] != NO_ID ? trace_range_of(trace, frames->events[index])
                                                            : NO_RANGE;
}

/* Whether the loop goes straight on to another frame. */
static inline bool frames_has_successor(const struct frames *frames, size_t index) {
    return index + 1 < frames->count && !(frames->breaks && frames->breaks[index]);
}

/* Until the next frame begins, in any frame model. */
static inline int64_t frames_turn_end_ns(const struct frames *frames, size_t index) {
    return frames_has_successor(frames, index) ? frames->start_ns[index + 1] : frames->end_ns[index];
}

static inline enum step_kind frames_kind(const struct frames *frames, size_t index) {
    return frames->kinds ? (enum step_kind)frames->kinds[index] : STEP_ANY;
}

/* What people call the frame: the program's own number, or else its place from 1. */
static inline size_t frames_number(const struct frames *frames, size_t index) {
    return frames->numbers && index < frames->count ? (size_t)frames->numbers[index] : index + 1;
}

/* In the loop's frame model a step ends when its work does. So where the host runs ahead, this is the time
 * from the end of the last step's work to the end of this one's, and not the length of its span. */
static inline int64_t frames_length_ns(const struct frames *frames, size_t index) {
    return frames->end_ns[index] - frames->start_ns[index] +
           (frames_are_gpu_paced(frames) ? frames->queued_ns[index] : 0);
}

/* The median of the frame's kind. */
static inline int64_t frames_usual_ns(const struct frames *frames, size_t index) {
    return frames->kinds ? frames->kind_median_ns[frames->kinds[index]] : frames->median_ns;
}

/* A prefill takes as long as its prompts are, so none is slow by comparison. */
static inline bool frames_exceeds_usual(const struct frames *frames, size_t index, int64_t factor) {
    return frames_length_ns(frames, index) > factor * frames_usual_ns(frames, index) &&
           frames_kind(frames, index) != STEP_PREFILL;
}

static inline bool frames_would_load(const struct frames *frames, size_t index, int64_t length_ns) {
    return index < frames->warm_up || (double)length_ns > frames->loading_above_ns;
}

static inline bool frames_is_loading(const struct frames *frames, size_t index) {
    return frames_would_load(frames, index, frames_length_ns(frames, index));
}

static inline bool frames_is_hitch(const struct frames *frames, size_t index) {
    return frames_exceeds_usual(frames, index, HITCH_FACTOR) && !frames_is_loading(frames, index);
}

static inline bool frames_is_stall(const struct frames *frames, size_t index) {
    return frames->frame_model == FRAME_MODEL_LOOP && !frames->overlap &&
           frames_exceeds_usual(frames, index, STALL_FACTOR) && !frames_is_loading(frames, index);
}

/* "prefill"; NULL for STEP_ANY. */
const char *step_kind_name(enum step_kind kind);
/* The frame that people call by this number, or `count`. */
size_t frames_numbered(const struct frames *frames, int64_t number);
/* How many requests are open at this time. O(log n). */
size_t frames_in_flight(const struct frames *frames, int64_t time_ns);
/* Fills the medians and `main_kind` from the frames' times and kinds. Allocates `sorted_ends_ns`. */
void frames_measure(struct frames *frames);
/* All the frames, keyed by length and rising. O(frames). The caller frees them. */
struct keyed *frames_by_length(const struct frames *frames);
/* From the last frame's end on the host to the end of its work. It counts as runtime. There must be frames.
 */
struct span frames_drain(const struct frames *frames);
/* All but the ends of the loop, so that mostly both its phase and the whole run hold it. There must be
 * frames. */
struct span frames_middle(const struct frames *frames);
/* The frame that is open at this time, or `count`. */
size_t frames_at(const struct frames *frames, int64_t time_ns);
/* The last frame that has started by this time; the first if none has. There must be frames. */
size_t frames_nearest(const struct frames *frames, int64_t time_ns);
/* A runtime frame of median length among those described, or the first of them. */
size_t frames_typical(const struct frames *frames, const struct frame_stats *stats);
/* The same among all the frames of one kind. */
size_t frames_typical_of(const struct frames *frames, enum step_kind kind);
/* Up to `most` hitches among the frames described, slowest first. The caller frees them. */
size_t *frames_hitches(const struct frames *frames, const struct frame_stats *stats, size_t most,
                       size_t *count);

/* The lengths of the runtime frames described, rising, then those of the loading frames; and then those of
 * the runtime frames again, kind by kind. The caller frees them. */
int64_t *frames_sorted_lengths(const struct frames *frames, const struct frame_stats *stats);

/* Of the frames that start within the limit. O(frames). */
struct frame_stats frames_describe(const struct frames *frames, const struct limit *limit);
/* More than a tenth of the time goes between frames. */
bool frame_stats_has_gaps(const struct frame_stats *stats);
/* No frame is a hitch, none but the first are loading, and none is far quicker than the rest. */
bool frame_stats_is_steady(const struct frame_stats *stats);
/* So many frames are slow that none of them stands out. */
bool frame_stats_is_uneven(const struct frame_stats *stats);
/* How many kinds of step there are; 0 where they have none. */
size_t frame_stats_kind_count(const struct frame_stats *stats);
/* How long the runtime frames take by the clock. */
int64_t frame_stats_runtime_ns(const struct frame_stats *stats);
/* The mean number of requests that are open. */
double frame_stats_in_flight(const struct frame_stats *stats);
/* By the markers' own length. */
double frame_stats_fps(const struct frame_stats *stats);
/* Frames a second by the clock. */
double frame_stats_rate(const struct frame_stats *stats, enum frame_model frame_model);
/* The rate that reports lead with: one of the two above. */
double frame_stats_headline(const struct frame_stats *stats, enum frame_model frame_model);

/* Adds the part of a phase that is within the limit to an empty scope. */
void frames_phase_scope(const struct frames *frames, enum phase phase, const struct limit *limit,
                        struct scope *scope);
/* Adds the time from each described runtime frame's own end to the next frame's start. */
void frames_gap_scope(const struct frames *frames, const struct frame_stats *stats, struct scope *scope);
