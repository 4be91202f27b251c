/* The states of a thread. It is in exactly one at any moment, so they are the parts of a budget. */
#pragma once

enum thread_state {
    STATE_RUNNING, /* on a CPU, or no sign of anything else */
    STATE_GPU_WAIT,
    STATE_THREAD_WAIT,
    STATE_GIL_WAIT,
    STATE_COMMUNICATION,
    STATE_IO,
    STATE_SLEEP,
    STATE_PREEMPTED, /* switched out, and in none of the above */
    STATE_COUNT
};
