#include "core/build/overlong.h"

#include "core/base/sort.h"

/* A kernel must outlast so many later launches: a lone dependent launch may end before the kernel does. */
enum { OUTLASTED = 2 };
/* If more than one run in so many of a kernel does that, the file has merged two queues into one stream. */
enum { FAULTY_ONE_IN = 4 };

struct piece_of_work {
    int64_t start_ns, *end_ns;
    uint32_t row, name;
};

NAMED_ARRAY(stream_work, struct piece_of_work);

/* Of the runs of one kernel in a stream. */
struct kernel_runs {
    int64_t faulty, sound, sound_ns;
};

static bool outlasts_later_work(const struct gpu *gpu, const struct work_record *work,
                                const struct stream_work *stream, size_t at) {
    const struct piece_of_work *piece = &stream->items[at];
    if (at + OUTLASTED >= stream->count ||
        gpu->operations.items[gpu->work.operation[piece->row]].kind != WORK_KERNEL)
        return false;
    for (const struct piece_of_work *later = piece + 1; later <= piece + OUTLASTED; later++)
        if (*later->end_ns >= *piece->end_ns || !work[later->row].correlation ||
            work[later->row].correlation == work[piece->row].correlation)
            return false;
    return true;
}

/* A faulty kernel gets the mean length of its sound runs, but ends by the start of the next work. */
static size_t cut_stream(const struct gpu *gpu, struct work_record *work, const struct stream_work *stream) {
    struct map places = {0};
    ARRAY(struct kernel_runs) kernels = {0};
    ARRAY(size_t) faulty = {0};
    for (size_t at = 0; at < stream->count; at++) {
        const struct piece_of_work *piece = &stream->items[at];
        const uint32_t place = map_find_or_add(&places, piece->name, (uint32_t)kernels.count);
        if (place >= kernels.count) ARRAY_PUSH(kernels, (struct kernel_runs){0});
        if (outlasts_later_work(gpu, work, stream, at)) {
            kernels.items[place].faulty++;
            ARRAY_PUSH(faulty, at);
        } else {
            kernels.items[place].sound++;
            kernels.items[place].sound_ns += *piece->end_ns - piece->start_ns;
        }
    }
    size_t cut = 0;
    for (size_t i = 0; i < faulty.count; i++) {
        const struct piece_of_work *piece = &stream->items[faulty.items[i]];
        const struct kernel_runs runs = kernels.items[map_find(&places, piece->name)];
        if (runs.faulty > MAX((runs.faulty + runs.sound) / FAULTY_ONE_IN, 1)) continue;
        const int64_t room_ns = piece[1].start_ns - piece->start_ns;
        work[piece->row].length_ns = MAX(runs.sound ? MIN(runs.sound_ns / runs.sound, room_ns) : room_ns, 1);
        *piece->end_ns = piece->start_ns + work[piece->row].length_ns;
        cut++;
    }
    map_free(&places);
    free(kernels.items);
    free(faulty.items);
    return cut;
}

void overlong_cut(struct trace *trace, const struct work_records *work) {
    const struct lane *lanes = trace->lanes.items;
    struct stream_work stream = {0};
    for (size_t from = 0, to = 0; from < trace->lanes.count; from = to) {
        while (to < trace->lanes.count && lanes[to].track == lanes[from].track) to++;
        /* Only work that overlaps needs a second lane. */
        if (lanes[from].kind != LANE_GPU || to - from == 1) continue;
        stream.count = 0;
        for (const struct lane *lane = lanes + from; lane < lanes + to; lane++)
            for (size_t i = 0; i < lane->count; i++)
                ARRAY_PUSH(stream, (struct piece_of_work){lane->start_ns[i], &lane->end_ns[i], lane->row[i],
                                                          lane->name[i]});
        sort_by_leading_time(stream.items, stream.count, sizeof *stream.items);
        trace->capture.losses.overlong_kernels += cut_stream(&trace->gpu, work->items, &stream);
    }
    free(stream.items);
}
