/* Frame sets. The file does not say which thread marks a set's frames, so each goes to the thread whose zones
 * begin and end nearest to the marks. */
#include "core/base/limits.h"
#include "core/base/sort.h"
#include "core/model/names.h"
#include "core/read/tracy/file.h"

enum { PROBES_A_SET = 31, SECTION_BYTES = 15 };
/* A busy worker is near any moment by chance, so another thread must be this much nearer than the main one.
 */
enum { MAIN_THREAD_FACTOR = 4, MAIN_THREAD_SLACK_NS = 50000 };

/* A continuous set has only marks, and a frame lies between two. The others have starts and ends. */
static void read_set(struct tracy_file *file, struct tracy_frame_set *set) {
    struct tracy_stream *stream = &file->stream;
    set->name = tracy_number(stream, 8);
    const bool is_continuous = tracy_number(stream, 1) != 0;
    /* Tracy itself begins the plain set, with the program's start, the end of its own set-up and, on demand,
     * the moment of connecting. */
    const uint64_t first = set->name ? 0 : file->is_on_demand ? 3 : 2, count = tracy_count(stream, 12);
    int64_t clock_ns = 0;
    for (uint64_t i = 0; i < count && tracy_ok(stream); i++) {
        const int64_t before_ns = clock_ns, time_ns = tracy_next_time(stream, &clock_ns);
        const struct span frame = is_continuous ? (struct span){before_ns, time_ns}
                                                : (struct span){time_ns, tracy_next_time(stream, &clock_ns)};
        tracy_skip(stream, 4); /* its picture */
        if (i >= first + is_continuous && tracy_check_time(file, frame.start_ns) &&
            tracy_check_time(file, frame.end_ns) && frame.end_ns > frame.start_ns)
            ARRAY_PUSH(set->frames, frame);
    }
}

static void skip_sections(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    if (file->version == TRACY_VERSION(0, 13, 4)) tracy_skip_list(stream, SECTION_BYTES);
    if (file->version <= TRACY_VERSION(0, 13, 4)) return;
    for (uint64_t categories = tracy_count(stream, 10); categories && tracy_ok(stream); categories--) {
        tracy_skip(stream, 2);
        tracy_skip_list(stream, SECTION_BYTES);
    }
    tracy_skip_list(stream, 2 + TRACY_INDEX_BYTES); /* their names */
}

void tracy_read_frames(struct tracy_file *file) {
    const uint64_t count = tracy_count(&file->stream, 17);
    if (!count) tracy_fail(&file->stream, TRACY_MISFIT, "it lacks the frame set that every capture has");
    if (count > LIMIT_TRACY_FRAME_SETS)
        tracy_fail(&file->stream, TRACY_MISFIT, "it has over %d frame sets", LIMIT_TRACY_FRAME_SETS);
    for (uint32_t id = 0; id < count && tracy_ok(&file->stream); id++) {
        ARRAY_PUSH(file->frame_sets, (struct tracy_frame_set){0});
        struct tracy_frame_set *set = &ARRAY_LAST(file->frame_sets);
        read_set(file, set);
        for (size_t i = 0, probes = MIN(set->frames.count, (size_t)PROBES_A_SET); i < probes; i++)
            ARRAY_PUSH(file->probes, (struct tracy_frame_probe){
                                         set->frames.items[i * set->frames.count / probes].end_ns, 0, id});
    }
    sort_by_leading_time(file->probes.items, file->probes.count, sizeof *file->probes.items);
    skip_sections(file);
}

void tracy_frames_weigh_thread(struct tracy_file *file, uint64_t track) {
    struct distances {
        int64_t ns[PROBES_A_SET];
        size_t count;
    } *by_set = memory_zeroed(file->frame_sets.count, sizeof *by_set);
    for (const struct tracy_frame_probe *probe = file->probes.items; probe < ARRAY_END(file->probes); probe++)
        by_set[probe->set].ns[by_set[probe->set].count++] = probe->distance_ns;
    for (size_t id = 0; id < file->frame_sets.count; id++) {
        struct tracy_frame_set *set = &file->frame_sets.items[id];
        if (!by_set[id].count) continue;
        int64_t distance_ns = select_median(by_set[id].ns, by_set[id].count);
        if (track == file->main_track)
            distance_ns = (distance_ns - MAIN_THREAD_SLACK_NS) / MAIN_THREAD_FACTOR;
        if (set->track && distance_ns >= set->distance_ns) continue;
        set->track = track;
        set->distance_ns = distance_ns;
    }
    free(by_set);
}

void tracy_frames_add(struct tracy_file *file) {
    for (const struct tracy_frame_set *set = file->frame_sets.items; set < ARRAY_END(file->frame_sets);
         set++) {
        const char *name = set->name ? tracy_literal(file, set->name) : PLAIN_FRAME_SET;
        /* A display's refreshes are a set without a name, and no loop of the program's. */
        if (!*name || !set->frames.count) continue;
        const uint32_t symbol = pool_add_text(&file->draft->trace->symbols, name);
        for (const struct span *frame = set->frames.items; frame < ARRAY_END(set->frames); frame++)
            tracy_add(file, set->track ? set->track : file->main_track, LANE_FRAMES,
                      (struct record){frame->start_ns, frame->end_ns, symbol, NO_ID});
    }
}
