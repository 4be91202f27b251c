/* The words that several parts of the file share. They are kept apart from those on the screen, which may
 * change. */
#include "core/summary/format.h"

_Static_assert(STATE_COUNT == 8 && STACK_SOURCE_COUNT == 4 && LANE_KIND_COUNT == 18,
               "a new value needs a word here");

const char *const STATE_WORDS[STATE_COUNT] = {[STATE_RUNNING] = "running",
                                              [STATE_GPU_WAIT] = "gpu_wait",
                                              [STATE_THREAD_WAIT] = "thread_wait",
                                              [STATE_GIL_WAIT] = "gil_wait",
                                              [STATE_COMMUNICATION] = "communication",
                                              [STATE_IO] = "io",
                                              [STATE_SLEEP] = "sleep",
                                              [STATE_PREEMPTED] = "preempted"};

const char *const EVENT_WORDS[LANE_KIND_COUNT] = {[LANE_NESTED] = "push_pop",
                                                  [LANE_CROSSING] = "crossing",
                                                  [LANE_FREE] = "start_end",
                                                  [LANE_UNFINISHED] = "unfinished",
                                                  [LANE_GIL] = "gil",
                                                  [LANE_MARKS] = "mark",
                                                  [LANE_PYTHON] = "python_run",
                                                  [LANE_TRACED] = "python_call",
                                                  [LANE_CALLS] = "cuda",
                                                  [LANE_GPU] = "gpu_work",
                                                  [LANE_OS] = "os",
                                                  [LANE_MPI] = "mpi",
                                                  [LANE_VULKAN] = "vulkan",
                                                  [LANE_OPENGL] = "opengl",
                                                  [LANE_OFF_CPU] = "off_cpu",
                                                  [LANE_FRAMES] = "marked_frame",
                                                  [LANE_LOCK_WAITS] = "lock",
                                                  [LANE_LOCK_HOLDS] = "lock_hold"};

const char *const SOURCE_WORDS[STACK_SOURCE_COUNT] = {
    [STACKS_PYTHON] = "python", [STACKS_CUDA] = "cuda", [STACKS_NATIVE] = "native", [STACKS_WAITS] = "waits"};
