#include "core/diagnose/kept/specimens.h"

#include "core/summary/digest.h"

/* With so many of the even spread, the frames that were taken for being slow would only bias the result. */
enum { ENOUGH_SPREAD = 8 };

struct specimens {
    struct open_excerpt open;
    struct run run;
    struct query query;
};

static void *make_specimens(const struct run *run, struct job *job) {
    struct specimens *specimens = memory_zeroed(1, sizeof *specimens);
    struct arena arena = {0};
    const struct excerpt excerpt =
        run->trace->digest ? run->trace->digest->excerpt : excerpt_cut(run, &arena);
    excerpt_open(&specimens->open, &excerpt, run);
    arena_free(&arena);
    specimens->query = query_copy(run->query);
    specimens->run = *run;
    specimens->run.trace = &specimens->open.trace;
    specimens->run.query = &specimens->query;
    specimens->run.marker = marker_copy(&run->marker);
    struct analyses *analyses = specimens->run.analyses = analyses_make(NULL, 0, job);
    analyses_lend(analyses, ANALYSIS_FRAMES, run_frames(run));
    analyses_lend(analyses, ANALYSIS_TRACKS, run_tracks(run));
    analyses_lend(analyses, ANALYSIS_NOISE, run_zone_noise(run));
    analyses_lend(analyses, ANALYSIS_STATES, &specimens->open.states);
    return specimens;
}

static void release_specimens(void *result) {
    struct specimens *specimens = result;
    analyses_free(specimens->run.analyses);
    marker_free(&specimens->run.marker);
    query_free(&specimens->query);
    excerpt_close(&specimens->open);
}

static const struct specimens *run_specimens(const struct run *run) {
    static const struct analysis analysis = {.inputs = QUERY_MARKER | QUERY_RULES,
                                             .needs = NEEDS(FRAMES) | NEEDS(TRACKS) | NEEDS(EXTENT) |
                                                      NEEDS(NOISE) | NEEDS(STATES),
                                             .make = make_specimens,
                                             .release = release_specimens};
    return run_result(run, ANALYSIS_SPECIMENS, &analysis);
}

const struct run *run_of_specimens(const struct run *run) {
    return run_specimens(run)->open.specimens.count ? &run_specimens(run)->run : run;
}

/* The caller frees the list. */
static struct specimen_list specimens_among(const struct specimen_list *all, const size_t *frames,
                                            size_t count) {
    struct specimen_list found = {0};
    for (size_t i = 0, at = 0; i < all->count; i++) {
        while (at < count && frames[at] < all->items[i].frame) at++;
        if (at < count && frames[at] == all->items[i].frame) ARRAY_PUSH(found, all->items[i]);
    }
    return found;
}

struct occasions occasions_of_specimens(const struct run *run, const size_t *frames, size_t count) {
    const struct specimen_list *all = &run_specimens(run)->open.specimens;
    if (!all->count && !run->trace->digest) return occasions_of_frames(run, frames, count);
    const struct specimen_list found = specimens_among(all, frames, count);
    size_t spread = 0;
    for (size_t i = 0; i < found.count; i++) spread += found.items[i].is_spread;
    const bool are_most = 2 * count > run_frame_stats(run)->runtime,
               takes_slow = found.count == count || spread < (are_most ? 1 : ENOUGH_SPREAD);
    struct occasions occasions = {.run = run_of_specimens(run)};
    for (size_t i = 0; i < found.count; i++)
        if (takes_slow || found.items[i].is_spread)
            ARRAY_PUSH(occasions.pieces,
                       (struct piece_of_time){frames_span(run_frames(run), found.items[i].frame),
                                              found.items[i].track});
    occasions.count = (double)occasions.pieces.count;
    free(found.items);
    return occasions;
}

struct occasions occasions_of_specimen_lengths(const struct run *run, struct span lengths_ns) {
    const struct frame_list frames = frames_of_lengths(run, lengths_ns);
    const struct occasions occasions = occasions_of_specimens(run, frames.items, frames.count);
    free(frames.items);
    return occasions;
}
