/* Where a finding, a row or a bar leads. Analysis makes links; the panes follow them. */
#pragma once

#include "core/base/base.h"

enum link_kind {
    LINK_NONE,
    LINK_FRAME,         /* index: a frame */
    LINK_FRAME_LENGTHS, /* span: the frames whose length lies in it; id: their enum step_kind */
    LINK_ZONE,          /* id: a zone */
    LINK_MODULE,        /* id: a zone of the module */
    LINK_RANGE,         /* id: a lane; index: a range in it */
    LINK_TIME,          /* span: a stretch of the timeline */
    LINK_STACKS,        /* the samples in span, on track id if that is not NO_ID */
    LINK_CALL,          /* id: a call's name among the symbols; index: its enum lane_kind */
    LINK_GPU,           /* id: an enum gpu_page */
    LINK_KERNEL,        /* id: a variant among the symbols */
    LINK_CAPTURE,
    LINK_FINDING, /* index: one of the run's findings, whose evidence is wanted */
    LINK_MARKER,  /* the choice of a frame marker */
    LINK_PROCESS, /* id: a pid */
    LINK_RANK,    /* id: a peer of the job; index: a step of the job, or SIZE_MAX */
    LINK_RANKS,   /* the ranks side by side; index: a finding on the job plus one, or 0 */
    LINK_COST,    /* a zone across the ranks. id: a peer; index: one of its costs */
    LINK_RUN,     /* index: a run of the series; id: another to compare it with, plus one, or 0 */
    LINK_CHANGE,  /* index: a zone's row in the comparison; id: not 0 if that row's page is open already */
};

enum gpu_page {
    GPU_PAGE_SUMMARY,
    GPU_PAGE_KERNELS,
    GPU_PAGE_IDLE,
    GPU_PAGE_CALLS,
    GPU_PAGE_MEMORY,
    GPU_PAGE_COLLECTIVES,
    GPU_PAGE_COUNTERS,
    GPU_PAGE_COUNT
};

/* In place of lengths: the loading frames. */
#define LOADING_LENGTHS ((struct span){0, INT64_MAX})

struct link {
    enum link_kind kind;
    uint32_t id;
    size_t index;
    struct span span;
};

/* How a line should strike the reader. */
enum tone { TONE_PLAIN, TONE_QUIET, TONE_STRONG, TONE_GOOD, TONE_WARNING, TONE_BAD };

static inline bool tone_alarms(enum tone tone) {
    return tone == TONE_WARNING || tone == TONE_BAD;
}
