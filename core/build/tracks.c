#include "core/build/tracks.h"

#include "core/base/buffer.h"
#include "core/base/sort.h"

static void make_processes(struct trace *trace, const struct known_track *keys, size_t count) {
    struct keyed *pids = memory_alloc(count, sizeof *pids);
    for (size_t i = 0; i < count; i++) pids[i] = (struct keyed){.key = key_pid(keys[i].key)};
    sort_keyed(pids, count);
    for (size_t i = 0; i < count; i++)
        if (!i || pids[i].key != pids[i - 1].key)
            ARRAY_PUSH(trace->processes, (struct process){.pid = (uint32_t)pids[i].key,
                                                          .main_track = NO_ID,
                                                          .first_row_ns = INT64_MAX});
    free(pids);
}

/* Returns each device's place, by its id. */
static struct map make_devices(struct trace *trace, const struct known_track *keys, size_t count) {
    struct map places = {0};
    for (uint32_t i = 0; i < trace->devices.count; i++)
        map_find_or_add(&places, trace->devices.items[i].id, i);
    for (size_t i = 0; i < count; i++) {
        const uint32_t id = key_device(keys[i].key), fresh = (uint32_t)trace->devices.count;
        if (key_is_stream(keys[i].key) && map_find_or_add(&places, id, fresh) == fresh)
            ARRAY_PUSH(trace->devices, (struct device){.id = id});
    }
    return places;
}

void tracks_make(struct trace *trace, const struct known_track *keys, size_t count) {
    make_processes(trace, keys, count);
    struct map device_places = make_devices(trace, keys, count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = keys[i].key;
        struct track track = {.process = trace_find_process(trace, key_pid(key)),
                              .is_stream = key_is_stream(key),
                              .first_ns = keys[i].time_ns};
        if (track.is_stream) {
            track.stream =
                (struct stream){.device = &trace->devices.items[map_find(&device_places, key_device(key))],
                                .id = key_number(key)};
            track.name = track.stream.id == GRAPHICS_STREAM ? memory_string("graphics")
                                                            : string_printf("stream %u", track.stream.id);
        } else {
            track.thread.tid = key_number(key);
        }
        ARRAY_PUSH(trace->tracks, track);
    }
    map_free(&device_places);
}

/* The main thread has tid = pid; failing that, it is the first to record anything. */
static bool is_better_main(const struct track *track, const struct track *best) {
    if (track->is_stream || track->thread.is_gpu_queue) return false;
    const uint32_t pid = track->process->pid;
    return !best ||
           (best->thread.tid != pid && (track->thread.tid == pid || track->first_ns < best->first_ns));
}

void tracks_describe_processes(struct trace *trace) {
    for (uint32_t id = 0; id < trace->tracks.count; id++) {
        const struct track *track = &trace->tracks.items[id];
        struct process *process = &trace->processes.items[track->process - trace->processes.items];
        if (is_better_main(track,
                           process->main_track == NO_ID ? NULL : &trace->tracks.items[process->main_track]))
            process->main_track = id;
        for (uint32_t lane = track->first_lane; lane < track->first_lane + track->lane_count; lane++)
            if (kind_is(trace_lane(trace, lane)->kind, KIND_ZONE | KIND_SAMPLED))
                process->first_row_ns = MIN(process->first_row_ns, trace_lane(trace, lane)->start_ns[0]);
    }
    for (size_t i = 0; i < trace->processes.count; i++)
        if (trace->processes.items[i].main_track != NO_ID)
            trace->tracks.items[trace->processes.items[i].main_track].thread.is_main = true;
}
