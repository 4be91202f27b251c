#include "tests/support/planted_loop.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "tests/support/basics.h"
#include "tests/support/rule_cases.h"

enum { PID = 100, MAIN_TID = PID, WORKER_TID, IDLE_TID = WORKER_TID + PLANTS, TIMER_TID };
enum { SAMPLES_A_STEP = 6, USUAL_CALLS = 2, WAKING_NS = 8000 };

struct writer {
    struct planted_loop *loop;
    struct export_file file;
    uint64_t noise;
    int64_t now_ns, step_ns, next_sample_ns;
    bool is_sampled;
    double parts[PLANTED_ZONES], drifts[PLANTED_ZONES];
    struct planted_name functions[PLANTED_ZONES];
    int homes[PLANTS];        /* the zone of each plant */
    int group_ends[2][2];     /* the first and last zone of each group; the first group is the outer */
    int64_t extra_ns[PLANTS]; /* in this step */
    int collecting_zone;
};

static double random_part(uint64_t *seed) {
    enum { FINENESS = 1 << 30 };
    return ((double)random_below(seed, FINENESS) + 0.5) / FINENESS;
}

static double random_normal(uint64_t *seed) {
    const double radius = sqrt(-2 * log(random_part(seed)));
    return radius * cos(2 * M_PI * random_part(seed));
}

static struct planted_name name_of(const struct planted_loop *loop, uint64_t *seed, const char *role,
                                   int index) {
    enum { SHORTEST = 5, LONG = 300, LETTERS = 26 };
    struct planted_name name = {0};
    const int64_t length = loop->has_long_names ? LONG : SHORTEST + random_below(seed, SHORTEST);
    if (!loop->seed) snprintf(name.text, sizeof name.text, "%s_%c", role, 'a' + index);
    for (int64_t i = 0; loop->seed && i < length; i++)
        name.text[i] = (char)('a' + random_below(seed, LETTERS));
    return name;
}

static void design(struct writer *writer) {
    struct planted_loop *loop = writer->loop;
    uint64_t seed = loop->seed << 32;
    double total = 0;
    writer->step_ns = loop->seed ? 4 * MS + random_below(&seed, 60 * MS) : FRAME_NS;
    loop->marker = name_of(loop, &seed, "step", 0);
    loop->bulk_zone = name_of(loop, &seed, "bulk", 0);
    loop->idle_zone = name_of(loop, &seed, "idle", 0);
    loop->timer_zone = name_of(loop, &seed, "timer", 0);
    for (int i = 0; i < PLANTED_ZONES; i++) {
        loop->zones[i] = name_of(loop, &seed, "zone", i);
        writer->functions[i] = name_of(loop, &seed, "usual", i);
        total += writer->parts[i] = loop->seed ? 0.15 + random_part(&seed) : 1;
    }
    for (int i = 0; i < PLANTED_ZONES; i++) writer->parts[i] /= total;
    for (int i = 0, first = 0, last = PLANTED_ZONES - 2; i < 2; i++) {
        loop->groups[i] = name_of(loop, &seed, "group", i);
        first = writer->group_ends[i][0] = first + (int)random_below(&seed, 2);
        last = writer->group_ends[i][1] = MAX(last - (int)random_below(&seed, 2), first);
    }
    writer->homes[0] = loop->seed ? (int)random_below(&seed, PLANTED_ZONES) : 0;
    writer->homes[1] = (writer->homes[0] + 1 + (int)random_below(&seed, PLANTED_ZONES - 1)) % PLANTED_ZONES;
    for (int i = 0; i < PLANTS; i++) {
        const enum plant_what what = loop->plants[i].what;
        loop->truths[i] = (struct plant_truth){.zone = loop->zones[writer->homes[i]].text};
        loop->truths[i].thread = name_of(loop, &seed, "thread", i);
        loop->truths[i].far_zone = name_of(loop, &seed, "far", i);
        loop->truths[i].function = name_of(loop, &seed, "function", i);
        writer->is_sampled |= what >= IN_FUNCTION && what <= OUTSIDE_RANGES;
    }
    if (loop->renames) loop->zones[writer->homes[0]] = name_of(loop, &seed, "renamed", 0);
}

static int64_t jittered(struct writer *writer, int zone, double ns) {
    static const double MEMORY = 0.4, SHORTEST = 0.05;
    const double jitter = writer->loop->jitter, normal = random_normal(&writer->noise);
    writer->drifts[zone] = MEMORY * writer->drifts[zone] + sqrt(1 - MEMORY * MEMORY) * normal;
    const double factors[JITTER_KINDS] = {[JITTER_NORMAL] = 1 + jitter * normal,
                                          [JITTER_UNIFORM] =
                                              1 + jitter * sqrt(3) * (2 * random_part(&writer->noise) - 1),
                                          [JITTER_LOG_NORMAL] = exp(jitter * normal),
                                          [JITTER_CORRELATED] = 1 + jitter * writer->drifts[zone]};
    return llround(ns * MAX(factors[writer->loop->jitter_kind], SHORTEST));
}

/* Hitches lie one in each equal stretch of the run's middle, early and late in it by turns. */
static bool has_hitch(const struct planted_loop *loop, int plant, int step) {
    const int stretch = loop->steps / (loop->plants[plant].number + 2), index = step / stretch;
    uint64_t seed = (loop->seed << 32) + (uint64_t)(PLANTS * index + plant);
    return index >= 1 && index <= loop->plants[plant].number &&
           step % stretch == index % 2 * stretch / 2 + random_below(&seed, stretch / 2);
}

static double strength(struct writer *writer, int index, int step) {
    const struct plant *plant = &writer->loop->plants[index];
    switch (plant->when) {
    case NEVER_PLANTED: return 0;
    case ALWAYS: return 1;
    case IN_HITCHES: return has_hitch(writer->loop, index, step);
    case EVERY_NTH: return step % plant->number == plant->number - 1;
    case AT_RANDOM: return !random_below(&writer->noise, plant->number);
    case GROWING: return (double)step / (writer->loop->steps - 1);
    case FROM_STEP: return step + 1 >= plant->number;
    }
    return 0;
}

static void add_range_on(struct writer *writer, int tid, const char *name, int64_t start_ns, int64_t end_ns) {
    export_on_thread(&writer->file, PID, tid);
    export_range(&writer->file, name, start_ns, end_ns);
    export_on_thread(&writer->file, PID, MAIN_TID);
}

/* The main thread runs in a function, which `caller` calls. */
static void work(struct writer *writer, int64_t ns, const char *function, const char *module,
                 const char *caller) {
    const int64_t start_ns = writer->now_ns, apart_ns = writer->step_ns / SAMPLES_A_STEP;
    writer->now_ns += ns;
    for (; writer->is_sampled && writer->next_sample_ns < writer->now_ns;
         writer->next_sample_ns += apart_ns / 2 + random_below(&writer->noise, apart_ns)) {
        if (writer->next_sample_ns >= start_ns)
            export_native_sample(&writer->file, writer->next_sample_ns, function, module, caller);
    }
}

static void block(struct writer *writer, const char *call, int64_t ns) {
    export_os_call(&writer->file, call, writer->now_ns, writer->now_ns + ns);
    writer->now_ns += ns;
}

/* A plant's other thread ends its zone, which lasts `ns`, just before a wait of that length ends. */
static void add_far_zone(struct writer *writer, int plant, int64_t ns) {
    const int64_t end_ns = writer->now_ns - WAKING_NS;
    add_range_on(writer, WORKER_TID + plant, writer->loop->truths[plant].far_zone.text, end_ns - ns, end_ns);
}

static void wait_for_worker(struct writer *writer, int plant, int64_t ns) {
    static const double USUAL_PART = 0.1;
    const double usual_ns = USUAL_PART * (double)writer->step_ns;
    const int64_t bulk_ns =
                      plant ? 0 : jittered(writer, 0, writer->loop->delegated * (double)writer->step_ns),
                  own_ns = jittered(writer, 0, usual_ns) + ns;
    if (bulk_ns)
        add_range_on(writer, WORKER_TID, writer->loop->bulk_zone.text, writer->now_ns,
                     writer->now_ns + bulk_ns);
    if (bulk_ns || ns) block(writer, "pthread_cond_wait", bulk_ns ? bulk_ns + own_ns + WAKING_NS : ns);
    add_far_zone(writer, plant, own_ns);
}

static void wait_for_gil(struct writer *writer, int plant, int64_t ns) {
    export_range(&writer->file, GIL_WAITING, writer->now_ns, writer->now_ns + ns);
    add_range_on(writer, WORKER_TID + plant, GIL_HOLDING, writer->now_ns, writer->now_ns + ns - WAKING_NS);
    writer->now_ns += ns;
}

static void strike(struct writer *writer, int plant, int zone) {
    const enum plant_what what = writer->loop->plants[plant].what;
    const char *function = writer->loop->truths[plant].function.text, *usual = writer->functions[zone].text;
    const int64_t ns = what == FOR_CPU ? llround((double)writer->extra_ns[plant] * writer->parts[zone])
                                       : writer->extra_ns[plant];
    const int home = what == FOR_CPU        ? zone
                     : what == IN_COLLECTOR ? writer->collecting_zone
                                            : writer->homes[plant];
    if (home != zone || (!ns && what != FOR_WORKER)) return;
    switch (what) {
    case MORE_CALLS:
    case OUTSIDE_RANGES: break;
    case SLOWER_CALL: work(writer, ns, usual, "app", "main"); break;
    case IN_FUNCTION: work(writer, ns, function, "app", usual); break;
    case IN_LIBRARY: work(writer, ns, "0x7f3a5c001230", "/usr/lib/" PLANTED_LIBRARY, usual); break;
    case IN_COLLECTOR: work(writer, ns, "gc_collect_main", "/usr/lib/libpython3.so", usual); break;
    case FOR_WORKER: wait_for_worker(writer, plant, ns); break;
    case FOR_FILE: block(writer, "fsync", ns); break;
    case IN_SLEEP: block(writer, "nanosleep", ns); break;
    case FOR_GIL: wait_for_gil(writer, plant, ns); break;
    case FOR_LOCK:
        block(writer, "pthread_mutex_lock", ns);
        add_far_zone(writer, plant, ns);
        break;
    case FOR_RANKS:
        export_sql(&writer->file,
                   "INSERT INTO MPI_COLLECTIVES_EVENTS VALUES (%" PRId64 ", %" PRId64 ", %" PRId64
                   ", %" PRId64 ")",
                   writer->now_ns, writer->now_ns + ns, writer->file.thread,
                   export_string(&writer->file, "MPI_Barrier"));
        writer->now_ns += ns;
        break;
    case FOR_CPU:
        export_off_cpu(&writer->file, writer->now_ns, writer->now_ns + ns);
        writer->now_ns += ns;
        break;
    }
}

static void add_zone(struct writer *writer, int zone) {
    const char *function = writer->functions[zone].text;
    double call_ns = writer->parts[zone] * (double)writer->step_ns;
    int64_t calls = 1;
    for (int i = 0; i < PLANTS; i++) {
        if (writer->loop->plants[i].what != MORE_CALLS || writer->homes[i] != zone) continue;
        call_ns /= USUAL_CALLS;
        calls = USUAL_CALLS + llround((double)writer->extra_ns[i] / call_ns);
        writer->extra_ns[i] = llround((double)(calls - USUAL_CALLS) * call_ns);
    }
    for (int64_t call = 0; call < calls; call++) {
        const int64_t start_ns = writer->now_ns, ns = jittered(writer, zone, call_ns);
        work(writer, ns / 2, function, "app", "main");
        for (int i = 0; !call && i < PLANTS; i++) strike(writer, i, zone);
        work(writer, ns - ns / 2, function, "app", "main");
        export_range(&writer->file, writer->loop->zones[zone].text, start_ns, writer->now_ns);
    }
}

static void add_step(struct writer *writer, int step) {
    struct planted_loop *loop = writer->loop;
    const int64_t start_ns = writer->now_ns;
    int64_t group_starts_ns[2] = {0};
    for (int i = 0; i < PLANTS; i++)
        writer->extra_ns[i] =
            llround(strength(writer, i, step) * loop->plants[i].size * (double)writer->step_ns);
    writer->collecting_zone = (int)random_below(&writer->noise, PLANTED_ZONES);
    for (int zone = 0; zone < PLANTED_ZONES; zone++) {
        /* A nanosecond apart, so that it is plain which range holds which. */
        for (int i = 0; loop->seed && i < 2; i++)
            if (writer->group_ends[i][0] == zone) group_starts_ns[i] = ++writer->now_ns;
        writer->now_ns += loop->seed != 0;
        add_zone(writer, zone);
        for (int i = 1; loop->seed && i >= 0; i--)
            if (writer->group_ends[i][1] == zone)
                export_range(&writer->file, loop->groups[i].text, group_starts_ns[i], writer->now_ns);
    }
    const int64_t left_ns = start_ns + llround(loop->cap * (double)writer->step_ns) - writer->now_ns;
    if (left_ns > 0) block(writer, "clock_nanosleep", left_ns);
    export_range(&writer->file, loop->marker.text, start_ns, writer->now_ns);
    for (int i = 0; i < PLANTS; i++) {
        if (loop->plants[i].what == OUTSIDE_RANGES)
            work(writer, writer->extra_ns[i], loop->truths[i].function.text, "app", "main");
        loop->truths[i].count += writer->extra_ns[i] > 0;
        loop->truths[i].saving_ms += ratio(writer->extra_ns[i], MS) / loop->steps;
    }
}

static void add_decoys(struct writer *writer) {
    const int64_t tick_ns = writer->step_ns * 37 / 50, nap_ns = writer->step_ns * 53 / 10;
    for (int64_t at_ns = 1; at_ns + tick_ns < writer->now_ns; at_ns += tick_ns)
        add_range_on(writer, TIMER_TID, writer->loop->timer_zone.text, at_ns,
                     at_ns + MIN(jittered(writer, 0, (double)tick_ns / 2), tick_ns));
    export_on_thread(&writer->file, PID, IDLE_TID);
    for (int64_t at_ns = 1; at_ns + nap_ns < writer->now_ns; at_ns += nap_ns) {
        export_range(&writer->file, writer->loop->idle_zone.text, at_ns, at_ns + nap_ns);
        export_os_call(&writer->file, "poll", at_ns + WAKING_NS, at_ns + nap_ns - WAKING_NS);
    }
}

/* A brief wait of each sort shows that it was traced, even in a recording where the plant has no size. */
static void add_opening(struct writer *writer) {
    block(writer, "read", WAKING_NS);
    for (int i = 0; i < PLANTS; i++) {
        const enum plant_what what = writer->loop->plants[i].what;
        if (what == FOR_GIL) wait_for_gil(writer, i, WAKING_NS + WAKING_NS);
        if (what == FOR_CPU) export_off_cpu(&writer->file, 1, WAKING_NS);
    }
}

const char *planted_write(struct planted_loop *loop) {
    struct writer writer = {.loop = loop,
                            .file = loop_create(loop->take % 2 ? "planted-again.sqlite" : "planted.sqlite"),
                            .noise = (loop->seed << 32) + ((uint64_t)(loop->take + 1) << 26)};
    struct export_file *file = &writer.file;
    design(&writer);
    export_sql(file, "CREATE TABLE MPI_COLLECTIVES_EVENTS (start, end, globalTid, textId)");
    for (int i = 0; i < PLANTS; i++)
        export_sql(file, "INSERT INTO ThreadNames VALUES (%" PRId64 ", %" PRId64 ")",
                   export_string(file, loop->truths[i].thread.text),
                   file->thread - MAIN_TID + WORKER_TID + i);
    add_opening(&writer);
    if (loop->startup_ns) export_range(file, "start_up", writer.now_ns, loop->startup_ns);
    writer.now_ns = MAX(writer.now_ns, loop->startup_ns);
    for (int step = 0; step < loop->steps; step++) add_step(&writer, step);
    if (loop->has_decoys) add_decoys(&writer);
    export_sql(file, "UPDATE ANALYSIS_DETAILS SET duration = %" PRId64 ", stopTime = startTime + %" PRId64,
               writer.now_ns + MS, writer.now_ns + MS);
    return export_finish(file);
}

struct program *planted_start(struct planted_loop *loop) {
    return START(planted_write(loop));
}
