/* The events of a bounded choice of frames, the specimens: all that culprit_find() reads, on every thread and
 * stream. A summary holds an excerpt, and a comparison cuts the same one from a whole capture, so the two
 * cannot disagree on a cause. docs/summaries.md describes the packed strings. */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/waits/states.h"
#include "core/base/arena.h"

struct specimen {
    size_t frame;
    uint32_t track;
    bool is_spread; /* one of an even spread over the run; else it was taken for being slow */
};

NAMED_ARRAY(specimen_list, struct specimen); /* by frame */

/* What some events are. */
struct excerpt_label {
    enum lane_kind kind;
    const char *name;
    enum budget_part part; /* in which a wait is; PART_RUNNING for a range or GPU work */
};

struct excerpt_function {
    const char *name, *file;
};

/* The sources of samples that are searched for a cause. */
enum { EXCERPT_SOURCES = 2 };
extern const enum stack_source EXCERPT_SOURCE_OF[EXCERPT_SOURCES];

struct excerpt_track {
    uint32_t track;
    const char *ranges, *waits, *samples[EXCERPT_SOURCES]; /* packed */
};

/* It borrows all that it points to. */
struct excerpt {
    const char *specimens, *stretches, *stacks; /* packed */
    ARRAY(struct excerpt_label) labels;
    ARRAY(struct excerpt_function) functions;
    ARRAY(struct excerpt_track) tracks; /* rising */
};

/* specimen_choice.c */

/* A function of the run's frames and events alone. Empty if no frame is small enough. The caller frees it. */
struct specimen_list specimens_choose(const struct run *run);
/* The time around a frame that is kept: of the loop's own thread and the GPU, or of the others, whose work on
 * something that the frame waits for may begin before it. */
struct span specimen_window(const struct run *run, size_t frame, bool of_others);
bool specimen_track_is_other(const struct run *run, uint32_t track);
bool specimen_keeps_lane(const struct lane *lane);

/* excerpt_cut.c */

/* Of a run with its events. The result borrows from the run's trace and from the arena. */
struct excerpt excerpt_cut(const struct run *run, struct arena *arena);

/* excerpt_open.c */

/* An excerpt as a trace. It has the ids of zones and tracks that the whole trace has. It must not move. */
struct open_excerpt {
    struct specimen_list specimens; /* empty if there is nothing to search */
    struct trace trace;             /* borrows from `built` and from the whole trace */
    struct states states;
    struct scope recorded;
    struct trace built;
};

/* Whether every number in it is in range. Much cheaper than opening it. */
bool excerpt_is_sound(const struct excerpt *excerpt, const struct trace *whole, size_t frame_count);
void excerpt_open(struct open_excerpt *open, const struct excerpt *excerpt, const struct run *run);
void excerpt_close(struct open_excerpt *open);
