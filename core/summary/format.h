/* The parts of a summary file. Each function writes its part, or reads it. Every key and word in them is a
 * promise: add to them, but change none.
 *
 * Times are integer nanoseconds from the start of the capture. Kinds and states are words, and zones, calls
 * and kernels go by name. A track, device, label or function is an index, from 0, into the file's own list.
 * Frames count from 1. Text that is not UTF-8, or has control characters, is {"hex": "..."}.
 *
 * Long lists of integers are strings, as core/base/packed.h makes them. They hold these numbers for each
 * item:
 *
 *   frames.pauses_ns             the time from the end of the previous frame to this one's start
 *   frames.marker_ns, tails_ns   the length of its marker; the time from there to the frame's end
 *   frames.queued_ns             how much further behind the GPU fell
 *   frames.kinds                 from 1: prefill, decode, training, evaluation, rollout, update
 *   frames.numbers, breaks       the program's number for the frame; 1 if the loop breaks off after it
 *   frames.waits_ns.STATE        the loop thread's time in that state
 *   frames.windows               a span between two marks
 *   gpu_activity.devices[].busy  a span
 *   ranks.items[].steps          a span; its time in communication
 *   ranks.items[].queued_ns      as for frames
 *   ranks.items[].collectives    its end, less the previous one's; its length; the time in communication
 *                                since that one; its index in "communication"; its step, or 0
 *   ranks.items[].costs[].us     the microseconds of a zone, a kernel or the GPU in a step
 *   zones[].inside               the index of a zone around it, the innermost first
 *   specimens.frames             its number, less the previous one's; its track; 1 if of the even spread
 *   specimens.stretches          a span that was kept
 *   specimens.stacks             its number (from 1) less its caller's (0 at the root); function; line
 *   specimens.tracks[].ranges    a span; its label
 *   specimens.tracks[].waits     a span; its label; its stack, or 0
 *   specimens.tracks[].python    a sample's time, less the previous one's; its stack, or 0. So has "native".
 */
#pragma once

#include "core/analysis/stats.h"
#include "core/summary/codec.h"

/* Those with the most time are listed, and any others that the file names. */
enum { SUMMARY_MOST_ZONES = 3000 };

/* An analysis whose result is stored, and lent in place of being made. */
struct stored_result {
    const char *key; /* under "results"; NULL, and no `code`, where another part of the file holds it */
    const struct analysis *analysis;
    size_t size;      /* 0 for an array that its part allocates */
    item_codec *code; /* what it reads must belong to the summary: the analysis's `release` is not called */
    int64_t since_version; /* older files lack it */
    enum analysis_id id;

    bool is_optional; /* files without it are sound; the analysis is then made from a trace without lanes */
};

/* format_results.c. In the order in which they are read; a NULL analysis ends it. */
extern const struct stored_result STORED_RESULTS[];
void code_results(struct codec file);

/* format_torch.c */
item_codec code_operators, code_modules, code_memory, code_collective_list;

/* format_words.c */
extern const char *const STATE_WORDS[STATE_COUNT], *const EVENT_WORDS[LANE_KIND_COUNT],
                                                       *const SOURCE_WORDS[STACK_SOURCE_COUNT];

/* format_recording.c */
void code_recording(struct codec file);
/* "device": a place in the list of devices. */
void code_device_of(struct codec codec, const struct device **device);

/* format_choices.c */
void code_choices(struct codec file);

/* format_zones.c. Zones are read first and written last, when it is known which the other parts name. */
void code_zones(struct codec file);
void code_stats(struct codec codec, struct stats *stats);
/* By zone: whether it gets a row in any case. The caller frees it. */
bool *heaviest_zones(struct codec file);

/* format_frames.c */
void code_frames(struct codec codec, void *item);

/* format_ranks.c */
void code_ranks(struct codec codec, void *item);

/* format_gpu.c */
void code_activity(struct codec codec, void *activity);
void code_gpu(struct codec codec, void *item);
void code_short_kernels(struct codec codec, void *list);

/* format_findings.c */
void code_findings(struct codec codec, void *findings);

/* format_samples.c */
void code_profiles(struct codec file);
void code_kept_events(struct codec file);

/* choices.c. A lender's `accepts`. */
bool summary_accepts(const struct trace *trace, const struct query *query, size_t run, struct error *error);

/* gather.c. Fills a zeroed summary from a run of a capture. */
void summary_gather(struct summary *summary, const struct run *run);

/* The result of an analysis, as it is being written or read. */
#define CODED(codec, id) ((codec).coding->summary->lender.results[ANALYSIS_##id])

/* The frames, which have been coded. */
static inline const struct frames *coded_frames(struct codec codec) {
    return CODED(codec, FRAMES);
}

/* migration.c. The rest of the file has been read. */
void migrate_from_version_1(struct codec file);
