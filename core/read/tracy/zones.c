/* The zones of threads and of GPU queues. A zone is stored as its start, its children and then its end. */
#include "core/base/limits.h"
#include "core/read/tracy/file.h"

enum { EXTRA_BYTES = 12, ZONE_BYTES = 26, THREAD_BYTES = 53, SAMPLE_BYTES = 11, QUEUE_BYTES = 41 };
/* The end of a zone that was open when the capture stopped, or a time that the GPU never reported. */
enum { NO_TIME = -1 };
/* The GPU's clock is only roughly set by the CPU's, but one that is further off than this was misread. */
#define MOST_GPU_DRIFT_NS (60 * NS_PER_S)

struct open_zone {
    size_t record;
    uint64_t siblings_left;
};

/* One tree of zones after another. */
struct walk {
    struct tracy_file *file;
    uint64_t track;
    bool is_gpu;
    int64_t clock_ns;
    ARRAY(struct record) records; /* by start, as lanes want them, so each waits here for its end */
    ARRAY(struct open_zone) open;
    struct map rows; /* of the zones that are not plain, by location, name and text */
    uint64_t zones_read;
    size_t probe;         /* the first of the file's that is after `last_edge_ns` */
    int64_t last_edge_ns; /* the latest start or end of a zone */
};

static uint32_t add_site(struct walk *walk, const struct tracy_location *location, struct tracy_extra extra) {
    struct tracy_file *file = walk->file;
    const char *name = extra.name ? tracy_string(file, extra.name) : location->name;
    /* Programs often give a pass the same name on both sides, and their times must not be added up. */
    char *gpu_name = walk->is_gpu ? string_printf("%s (GPU)", name) : NULL;
    const uint32_t row = tracy_sites_add(file->sites, file->draft,
                                         &(struct tracy_site){gpu_name ? gpu_name : name, location->file,
                                                              strlen(location->file), location->line,
                                                              tracy_string(file, extra.text)});
    free(gpu_name);
    tracy_charge(&file->stream, file->sites->key.length);
    return row;
}

static uint32_t row_of(struct walk *walk, struct tracy_location *location, struct tracy_extra extra) {
    if (!walk->is_gpu && !extra.name && !extra.text) {
        if (!location->row) location->row = add_site(walk, location, extra) + 1;
        return location->row - 1;
    }
    const uint64_t key =
        (uint64_t)(location - walk->file->locations) << 48 | (uint64_t)extra.name << 24 | extra.text;
    const uint32_t row = map_find(&walk->rows, key);
    return row != NO_ID ? row : map_find_or_add(&walk->rows, key, add_site(walk, location, extra));
}

static void pass_edge(struct walk *walk, int64_t time_ns) {
    struct tracy_frame_probe *probes = walk->file->probes.items;
    for (; walk->probe < walk->file->probes.count && probes[walk->probe].time_ns <= time_ns; walk->probe++)
        probes[walk->probe].distance_ns =
            MIN(time_ns - probes[walk->probe].time_ns, probes[walk->probe].time_ns - walk->last_edge_ns);
    walk->last_edge_ns = MAX(walk->last_edge_ns, time_ns);
}

/* Reads a zone up to its children, and returns how many it has. */
static uint64_t begin_zone(struct walk *walk) {
    struct tracy_file *file = walk->file;
    struct tracy_stream *stream = &file->stream;
    struct tracy_location *location = NULL;
    uint64_t extra = 0;
    if (walk->is_gpu) {
        tracy_skip(stream, 8); /* when the CPU began to record it */
        tracy_next_time(stream, &walk->clock_ns);
        location = tracy_read_location(file);
        tracy_skip(stream, TRACY_INDEX_BYTES + 2); /* the call stack and the thread that did */
    } else {
        location = tracy_read_location(file);
        location->zones_due--;
        if (tracy_check_time(file, tracy_next_time(stream, &walk->clock_ns))) pass_edge(walk, walk->clock_ns);
        extra = tracy_number(stream, 4);
    }
    if (extra >= file->extras.count)
        tracy_fail(stream, TRACY_MISFIT, "a zone has a text that the file lacks");
    if (!tracy_ok(stream)) return 0;
    const uint32_t row = row_of(walk, location, file->extras.items[extra]);
    ARRAY_PUSH(walk->records, (struct record){walk->clock_ns, NO_TIME, file->sites->zones.items[row], row});
    walk->zones_read++;
    return walk->is_gpu ? tracy_number(stream, 8) : tracy_number(stream, 4);
}

static int64_t read_end(struct walk *walk) {
    struct tracy_stream *stream = &walk->file->stream;
    if (walk->is_gpu) tracy_skip(stream, 8);
    const int64_t end_ns = tracy_next_time(stream, &walk->clock_ns);
    if (walk->is_gpu && walk->file->version >= TRACY_VERSION(0, 12, 4)) tracy_skip(stream, 2); /* its query */
    if (!walk->is_gpu && tracy_check_time(walk->file, end_ns)) pass_edge(walk, end_ns);
    return end_ns;
}

static void add_zone(const struct walk *walk, struct record zone) {
    struct tracy_file *file = walk->file;
    struct losses *losses = &file->draft->trace->capture.losses;
    const int64_t latest_ns = file->last_ns + MOST_GPU_DRIFT_NS;
    if (walk->is_gpu && (zone.start_ns == NO_TIME || zone.end_ns == NO_TIME)) {
        losses->unfinished++;
    } else if (walk->is_gpu && (zone.start_ns < 0 || MAX(zone.start_ns, zone.end_ns) > latest_ns)) {
        losses->damaged_rows++;
    } else if (zone.end_ns == NO_TIME) {
        losses->unfinished++;
        zone.end_ns = file->last_ns + 1;
        tracy_add(file, walk->track, LANE_UNFINISHED, zone);
    } else if (zone.end_ns <= zone.start_ns) {
        losses->not_positive++;
        zone.end_ns = zone.start_ns;
        tracy_add(file, walk->track, LANE_MARKS, zone);
    } else {
        tracy_add(file, walk->track, LANE_NESTED, zone);
    }
}

/* One zone can hold a whole run, so memory is given back on the way. */
static void hand_over(struct walk *walk) {
    struct record *records = walk->records.items;
    for (size_t i = 0; i < walk->records.count && tracy_ok(&walk->file->stream); i++) {
        add_zone(walk, records[i]);
        if (i > BATCH_RECORDS && i % BATCH_RECORDS == 0)
            memory_discard(records + i - BATCH_RECORDS, BATCH_RECORDS * sizeof *records);
    }
    walk->records.count = 0;
}

static void read_trees(struct walk *walk, uint64_t count) {
    struct tracy_stream *stream = &walk->file->stream;
    walk->clock_ns = 0;
    for (uint64_t left = count; tracy_ok(stream) && (left || walk->open.count);) {
        if (left) {
            ARRAY_PUSH(walk->open, (struct open_zone){walk->records.count, left - 1});
            left = begin_zone(walk);
            if (walk->open.count > LIMIT_LANES)
                tracy_fail(stream, TRACY_TOO_LARGE, "its zones are over %s deep",
                           units_count(LIMIT_LANES).text);
            continue;
        }
        const struct open_zone zone = walk->open.items[--walk->open.count];
        walk->records.items[zone.record].end_ns = read_end(walk);
        left = zone.siblings_left;
        if (!walk->open.count && walk->records.count >= BATCH_RECORDS) hand_over(walk);
    }
    hand_over(walk);
}

static void walk_free(struct walk *walk) {
    free(walk->records.items);
    free(walk->open.items);
    map_free(&walk->rows);
}

static void read_extras(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    for (uint64_t left = tracy_count(stream, EXTRA_BYTES); left && tracy_ok(stream); left--) {
        tracy_skip(stream, TRACY_INDEX_BYTES); /* a call stack */
        const uint32_t text = (uint32_t)tracy_number(stream, TRACY_INDEX_BYTES),
                       name = (uint32_t)tracy_number(stream, TRACY_INDEX_BYTES);
        tracy_skip(stream, 3); /* a colour */
        ARRAY_PUSH(file->extras, (struct tracy_extra){name, text});
    }
}

static void read_thread(struct walk *walk) {
    struct tracy_file *file = walk->file;
    struct tracy_stream *stream = &file->stream;
    walk->track = tracy_thread_key(file, tracy_number(stream, 8));
    const uint64_t stated = tracy_count(stream, ZONE_BYTES), before = walk->zones_read;
    /* Its samples in the kernel, whether it is a fiber, and in newer files its group. */
    tracy_skip(stream, file->version >= TRACY_VERSION(0, 11, 1) ? 13 : 9);
    walk->probe = 0;
    walk->last_edge_ns = -LIMIT_TIME_NS;
    read_trees(walk, tracy_number(stream, 4));
    tracy_check_count(file, "zones of a thread", stated, walk->zones_read - before);
    if (stated && tracy_ok(stream)) {
        pass_edge(walk, 2 * LIMIT_TIME_NS);
        tracy_frames_weigh_thread(file, walk->track);
    }
    tracy_read_marks(file, walk->track);
    tracy_skip_list(stream, SAMPLE_BYTES); /* stacks at context switches, and sampled ones */
    tracy_skip_list(stream, SAMPLE_BYTES);
}

void tracy_read_threads(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    struct walk walk = {.file = file};
    read_extras(file);
    const uint64_t stated = tracy_count(stream, ZONE_BYTES);
    tracy_skip(stream, 8); /* how many have children */
    const uint64_t threads = tracy_count(stream, THREAD_BYTES);
    if (threads > LIMIT_TRACY_THREADS)
        tracy_fail(stream, TRACY_TOO_LARGE, "it has over %s threads", units_count(LIMIT_TRACY_THREADS).text);
    for (uint64_t i = 0; i < threads && tracy_ok(stream); i++) read_thread(&walk);
    tracy_check_count(file, "zones", stated, walk.zones_read);
    /* These counts leave out zones without an end, and sometimes those without a length. */
    for (size_t id = 0; id < TRACY_LOCATIONS; id++)
        if (file->locations[id].zones_due > 0)
            tracy_fail(stream, TRACY_MISFIT, "a source location has fewer zones than the file counts for it");
    walk_free(&walk);
    tracy_frames_add(file);
}

static char *name_of_queue(uint32_t number, uint64_t api, const char *given_name) {
    static const char *const apis[] = {"",      "OpenGL", "Vulkan", "OpenCL", "Direct3D 12", "Direct3D 11",
                                       "Metal", "",       "CUDA",   "ROCm",   "WebGPU"};
    const char *name = *given_name || api >= COUNT_OF(apis) ? given_name : apis[api];
    return string_printf("GPU queue %u%s%s", number, *name ? ": " : "", name);
}

/* Returns the number of finished zones that it claims. */
static uint64_t read_queue(struct walk *walk, uint32_t number) {
    struct tracy_file *file = walk->file;
    struct tracy_stream *stream = &file->stream;
    const bool has_notes = file->version >= TRACY_VERSION(0, 12, 4);
    tracy_skip(stream, 9); /* its thread, and whether its clock is calibrated */
    const uint64_t stated = tracy_count(stream, 1);
    tracy_skip(stream, 4); /* that clock's period */
    const uint64_t api = tracy_number(stream, 1);
    const char *name = tracy_string(file, tracy_number(stream, TRACY_INDEX_BYTES));
    tracy_charge(stream, strlen(name));
    walk->track = tracy_gpu_track(file->draft, file->pid, number, name_of_queue(number, api, name));
    tracy_skip(stream, 8); /* where that clock wraps round */
    if (has_notes) tracy_skip_list(stream, 8 + TRACY_INDEX_BYTES);
    for (uint64_t threads = tracy_count(stream, 16); threads && tracy_ok(stream); threads--) {
        tracy_skip(stream, 8);
        read_trees(walk, tracy_count(stream, ZONE_BYTES));
    }
    for (uint64_t queries = has_notes ? tracy_count(stream, 10) : 0; queries && tracy_ok(stream); queries--) {
        tracy_skip(stream, 2);
        tracy_skip_list(stream, 16);
    }
    return stated;
}

void tracy_read_gpu(struct tracy_file *file) {
    struct tracy_stream *stream = &file->stream;
    struct walk walk = {.file = file, .is_gpu = true};
    const uint64_t stated = tracy_count(stream, 1);
    tracy_skip(stream, 8); /* how many have children */
    const uint64_t queues = tracy_count(stream, QUEUE_BYTES);
    if (queues > LIMIT_TRACY_THREADS) tracy_fail(stream, TRACY_MISFIT, "it has impossibly many GPU queues");
    uint64_t sum = 0;
    for (uint32_t number = 0; number < queues && tracy_ok(stream); number++) sum += read_queue(&walk, number);
    tracy_check_count(file, "GPU zones", stated, MIN(sum, walk.zones_read));
    walk_free(&walk);
}
