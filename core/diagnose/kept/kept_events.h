/* The events of a bounded choice of frames, the kept steps: all that cause_find() reads, on every thread and
 * stream. A comparison reads only these, even where it has every event, so that it names the same cause
 * from stored results. core/summary/format.h describes the packed strings. */
#pragma once

#include "core/analysis/run.h"
#include "core/analysis/waits/states.h"
#include "core/base/arena.h"

struct kept_step {
    size_t frame;
    uint32_t track;
    bool is_spread; /* one of an even spread over the run; else it was taken for being slow */
};

NAMED_ARRAY(kept_step_list, struct kept_step); /* by frame */

/* What some events are. */
struct kept_events_label {
    enum lane_kind kind;
    const char *name;
    enum thread_state state; /* in which a wait is; STATE_RUNNING for a range or GPU work */
};

struct kept_events_function {
    const char *name, *file;
};

/* The sources of samples that are searched for a cause. */
enum { KEPT_EVENTS_SOURCES = 2 };
extern const enum stack_source KEPT_EVENTS_SOURCE_OF[KEPT_EVENTS_SOURCES];

struct kept_events_track {
    uint32_t track;
    const char *ranges, *waits, *samples[KEPT_EVENTS_SOURCES]; /* packed */
};

/* Names belong to the trace. */
struct kept_events {
    const char *kept_steps, *stretches, *stacks; /* packed */
    ARRAY(struct kept_events_label) labels;
    ARRAY(struct kept_events_function) functions;
    ARRAY(struct kept_events_track) tracks; /* rising */
    struct arena arena;
};

/* kept_step_choice.c */

/* A function of the run's frames and events alone. Empty if no frame is small enough. The caller frees it. */
struct kept_step_list kept_steps_choose(const struct run *run);
/* The time around a frame that is kept: of the loop's own thread and the GPU, or of the others, whose work on
 * something that the frame waits for may begin before it. */
struct span kept_step_window(const struct run *run, size_t frame, bool of_others);
bool kept_step_track_is_other(const struct run *run, uint32_t track);
bool kept_step_keeps_lane(const struct lane *lane);

/* kept_events_cut.c */

RUN_RESULT(struct kept_events, kept_events, KEPT_EVENTS)

/* kept_events_open.c */

/* Kept events as a trace. It has the ids of zones and tracks that the whole trace has. It must not move. */
struct open_kept_events {
    struct kept_step_list kept_steps; /* empty if there is nothing to search */
    struct trace trace;               /* borrows from `built` and from the whole trace */
    struct states states;
    struct scope recorded;
    struct trace built;
};

/* Whether every number in it is in range. Much cheaper than opening it. */
bool kept_events_is_sound(const struct kept_events *kept_events, const struct trace *whole,
                          size_t frame_count);
void kept_events_open(struct open_kept_events *open, const struct kept_events *kept_events,
                      const struct run *run);
void kept_events_close(struct open_kept_events *open);
