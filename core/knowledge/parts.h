/* The states of a thread. It is in exactly one at any moment, so they are the parts of a budget. */
#pragma once

enum budget_part {
    PART_RUNNING, /* on a CPU, or no sign of anything else */
    PART_GPU_WAIT,
    PART_THREAD_WAIT,
    PART_GIL_WAIT,
    PART_COMMUNICATION,
    PART_IO,
    PART_SLEEP,
    PART_PREEMPTED, /* switched out, and in none of the above */
    PART_COUNT
};
