/* What we know of the names that Kit, PyTorch and the profilers write. It is all data, in knowledge.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/knowledge/thread_state.h"

enum noise_group {
    NOISE_IDLE,
    NOISE_FRAMEWORK,
    NOISE_SCHEDULER,
    NOISE_GIL,
    NOISE_YOURS,
    NOISE_OF_TEAM, /* the first of a team's own; noise_group_count() says how many are in use */
    NOISE_GROUP_COUNT = NOISE_OF_TEAM + 16,
    NOISE_NONE
};

struct known_name {
    const char *text; /* NULL ends a list */
    const char *meaning;
    enum { MATCH_WHOLE, MATCH_START, MATCH_START_ANY_CASE, MATCH_PART, MATCH_WORD } match;
    enum noise_group group;
    enum thread_state part; /* of a call or range in which a thread waits */
    bool may_be_pipe;       /* its file may be another thread's or process's queue */
    bool is_lock;
    bool only_queues; /* a collective that runs as a kernel, which a later call may launch */
};

/* In order of preference. */
extern const struct known_name KIT_MARKERS[];
/* Other frameworks' own steps. */
extern const struct known_name FRAMEWORK_STEPS[];
/* Calls that end a frame. */
extern const struct known_name PRESENT_CALLS[];
/* Words in a zone's name that say that it is a turn of a loop, a frame, many turns, a part of a model, or a
 * wait. */
extern const struct known_name TURN_WORDS[], FRAME_WORDS[], EPOCH_WORDS[], LAYER_WORDS[], IDLE_WORDS[];
/* Calls and zones that show that workers were forked. */
extern const struct known_name FORK_SIGNS[];
/* What repeats, but is never a frame. */
extern const struct known_name NEVER_MARKERS[];
extern const struct known_name NOISE_NAMES[];
extern const struct known_name KIT_MEANINGS[];
/* Ranges in which a helper thread does the main thread's work. */
extern const struct known_name DELEGATED_RANGES[];
/* Zones, functions and threads in which a framework does the caller's work on a thread of its own. */
extern const struct known_name DELEGATING_PLACES[];
/* The calls in which a thread waits, and the ranges that are collectives. For CUDA's, see blocking.h. */
extern const struct known_name OS_WAITS[], MPI_WAITS[], VULKAN_WAITS[], OPENGL_WAITS[], GIL_WAITS[],
    COLLECTIVE_RANGES[];
/* Of MPI's calls and of those ranges: the ones that no rank leaves before all have come, and the ones that
 * are no part of a loop's communication. */
extern const struct known_name MEETING_CALLS[], NEVER_MEETINGS[];
/* The same for traced calls of Python's built-in functions. */
extern const struct known_name PYTHON_WAITS[];
/* Python files, and zones, in which reading or polling is waiting on a queue. */
extern const struct known_name QUEUE_PLACES[];
/* Native functions of Python's garbage collector. */
extern const struct known_name COLLECTOR_FUNCTIONS[];
/* What every program runs on, and where every stack begins: naming these tells nothing. */
extern const struct known_name RUNTIME_LIBRARIES[], INTERPRETERS[], ENTRY_FUNCTIONS[];
extern const struct known_name PROFILER_THREADS[];
/* What opens the changing tail of a name, before its number. */
extern const struct known_name NAME_SUFFIXES[];
/* Words after which a number counts the turns of a loop. */
extern const struct known_name STEP_WORDS[];

#define GIL_HOLDING "Holding GIL"
#define GIL_WAITING "Waiting for GIL"

/* What the team has added to the list and matches; else the first of the list that does; or NULL. */
const struct known_name *known_name_find(const struct known_name *list, const char *name);

struct noise_group_text {
    const char *name, *members;
};

extern const struct noise_group_text NOISE_GROUPS[NOISE_OF_TEAM];
/* OS calls that wait until a pipe or a socket is ready. */
extern const struct known_name POLLING_CALLS[];
