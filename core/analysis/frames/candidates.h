/* The zones that could be the loop, ranked by what speaks for them and against them. */
#pragma once

#include "core/analysis/frames/marker.h"

/* A zone, or zones that differ only in their numbers, repeating on one thread. */
struct candidate {
    char *name;
    uint32_t track;
    uint32_t lane; /* the one that holds most of its ranges */
    size_t count;
    int64_t total_ns;
    struct span span;
    double score;
    bool has_children, launches;
    bool overlaps;     /* its ranges are open several at a time */
    bool is_pooled;    /* it repeats only if all the helper threads of its process are taken together */
    bool is_part;      /* of another candidate's ranges */
    bool stands_alone; /* it is a turn by itself, and not one part of a turn among its siblings */
};

NAMED_ARRAY(candidates, struct candidate); /* the best first */

/* O(ranges), and a logarithm for the few that are looked at closely. */
struct candidates candidates_find(const struct marker_request *request);
void candidates_free(struct candidates *candidates);
/* Whether a zone of this name is worth offering as a marker. */
bool marker_is_eligible(const char *name);

/* Whether this much time is so small a part of the capture from `from_ns` on that what repeats in it is not
 * the program's loop. */
bool is_a_corner(const struct trace *trace, int64_t length_ns, int64_t from_ns);

/* bare_loops.c: loops with no range around them. Each returns a zeroed marker if there is none. */
struct marker loop_of_presents(const struct marker_request *request);
struct marker loop_of_mpi_calls(const struct marker_request *request);
/* Of the ranges beside the candidate's. */
struct marker loop_of_siblings(const struct trace *trace, const struct candidate *candidate);
/* frame_sets.c: the sets of frames that the program marked, the loop of one, and that of the likeliest. */
struct candidates frame_sets_find(const struct marker_request *request);
struct marker loop_of_frame_set(const struct marker_request *request, const char *name);
struct marker loop_of_frame_marks(const struct marker_request *request);
/* launch_loop.c */
struct marker loop_of_launches(const struct marker_request *request);

/* kit_loop.c */
struct marker loop_of_kit_app(const struct marker_request *request);

/* marker.c: the first name of that role that the trace has; and any loop but Kit's own. */
struct marker marker_known(const struct marker_request *request, enum name_role role, const char *reason);
struct marker marker_detect_without_kit(const struct marker_request *request);

/* Frees the marker and puts the better one in its place, if there is one. */
void marker_prefer(struct marker *marker, struct marker better);
