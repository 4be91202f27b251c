#include "core/read/chrome/intake.h"

#include <string.h>

#include "core/base/limits.h"
#include "core/base/text.h"

enum role { ROLE_RANGE, ROLE_OPERATOR, ROLE_CALL, ROLE_WORK, ROLE_SYNC, ROLE_INSTANT, ROLE_REPEAT };

/* A trace that really starts at 0 is not then silent for both a minute and ten times as long as all the rest.
 * An event at 0 that lasts over an hour explains no more of that silence: only its end was timed. */
static const int64_t FALSE_ZERO_SILENCE_NS = 60 * NS_PER_S, LONGEST_FROM_ZERO_NS = 3600 * NS_PER_S;
enum { FALSE_ZERO_FACTOR = 10 };

struct category {
    const char *name;
    enum role role;
    enum field needs; /* tells the category from another program's of the same name */
    enum work_kind work;
};

/* clang-format off */
static const struct category CATEGORIES[] = {
    {"cpu_op", ROLE_OPERATOR, .needs = FIELD_NAME},
    {"user_annotation", ROLE_OPERATOR, .needs = FIELD_NAME},
    {"Operator", ROLE_OPERATOR, .needs = FIELD_NAME},
    {"cuda_runtime", ROLE_CALL, .needs = FIELD_NAME},
    {"cuda_driver", ROLE_CALL, .needs = FIELD_NAME},
    {"Runtime", ROLE_CALL, .needs = FIELD_CORRELATION},
    {"kernel", ROLE_WORK, FIELD_CORRELATION, WORK_KERNEL},
    {"Kernel", ROLE_WORK, FIELD_CORRELATION, WORK_KERNEL},
    {"gpu_memcpy", ROLE_WORK, FIELD_NAME, WORK_COPY},
    {"kernel", ROLE_WORK, FIELD_EXTERNAL_ID, WORK_KERNEL},
    {"Kernel", ROLE_WORK, FIELD_STREAM, WORK_KERNEL},
    {"Node", ROLE_OPERATOR, .needs = FIELD_ONNX_OP},
    {"Memcpy", ROLE_WORK, FIELD_CORRELATION, WORK_COPY},
    {"gpu_memset", ROLE_WORK, FIELD_NAME, WORK_MEMSET},
    {"Memset", ROLE_WORK, FIELD_CORRELATION, WORK_MEMSET},
        {"cuda_sync", ROLE_SYNC, .needs = FIELD_NAME},
    /* PyTorch's exporter in Python writes these as ranges that last until the recording ends. */
    {"cpu_instant_event", ROLE_INSTANT, .needs = FIELD_NAME},
    /* Drawn on GPU rows, but only what the CPU's ranges and calls say already. */
    {"gpu_user_annotation", ROLE_REPEAT, .needs = FIELD_NAME},
    
    {"cuda_event", ROLE_REPEAT, .needs = FIELD_NAME},
};
/* clang-format on */

static const struct category *category_of(const struct fields *event) {
    static const struct category other = {.role = ROLE_RANGE}, repeat = {.role = ROLE_REPEAT},
                                 call = {.role = ROLE_CALL};
    const char *name = fields_text(event, FIELD_CATEGORY), *process = fields_text(event, FIELD_PID);
    for (size_t i = 0; i < COUNT_OF(CATEGORIES); i++)
        if (*name == *CATEGORIES[i].name && !strcmp(name, CATEGORIES[i].name) &&
            fields_have(event, CATEGORIES[i].needs))
            return &CATEGORIES[i];
    /* Other vendors' calls, such as xpu_runtime. */
    if (fields_have(event, FIELD_CORRELATION) &&
        (text_ends_with(name, "_runtime") || text_ends_with(name, "_driver")))
        return &call;
    process += source_label_length(process);
    /* The span of the recording, the profiler's own work, and the autograd profiler's copy of each operator.
     */
    return (!strcmp(name, "Trace") && !strcmp(fields_text(event, FIELD_TID), "PyTorch Profiler")) ||
                   (!strcmp(name, "overhead") && !strcmp(process, "-1")) || !strcmp(process, "CUDA functions")
               ? &repeat
               : &other;
}

static struct losses *losses_of(const struct intake *intake) {
    return &intake->draft->trace->capture.losses;
}

static void note_producer(struct intake *intake, enum producer producer) {
    intake->producer = MAX(intake->producer, producer);
}

static void widen(struct span *whole, struct span part) {
    *whole = (struct span){MIN(whole->start_ns, part.start_ns), MAX(whole->end_ns, part.end_ns)};
}

static void note_span(struct intake *intake, struct span span) {
    widen(&intake->span, span);
    if (span.start_ns)
        widen(&intake->timed_span, span);
    else
        intake->zero_end_ns = MAX(intake->zero_end_ns, span.end_ns);
}

bool intake_has_false_zero(const struct intake *intake) {
    const struct span timed = intake->timed_span;
    if (intake->zero_end_ns < 0 || timed.start_ns < 0 || timed.start_ns > timed.end_ns) return false;
    const int64_t silence_ns = timed.start_ns - MIN(intake->zero_end_ns, LONGEST_FROM_ZERO_NS);
    return silence_ns > FALSE_ZERO_SILENCE_NS && silence_ns / FALSE_ZERO_FACTOR > span_length(timed);
}

static void add_record(struct intake *intake, uint64_t thread, enum lane_kind kind, struct record record) {
    if (record.end_ns <= record.start_ns && kind != LANE_MARKS) {
        if (!kind_is(kind, KIND_ZONE)) return;
        losses_of(intake)->not_positive++;
        kind = LANE_MARKS;
        record.end_ns = record.start_ns;
    }
    batch_add(&intake->batch, thread, kind, record);
    if (intake->batch.records.count == BATCH_RECORDS)
        builder_take(&intake->draft->builder, &intake->batch, intake->batches++);
}

/* PyTorch's and JAX's Python calls cross the ranges that they open and close, so they nest apart. */
static struct record name_range(struct intake *intake, const struct fields *event, enum lane_kind *kind) {
    static const enum producer producers[] = {[PYTHON_NONE] = BY_UNKNOWN,
                                              [PYTHON_PYTORCH] = BY_PYTORCH,
                                              [PYTHON_JAX] = BY_JAX,
                                              [PYTHON_VIZTRACER] = BY_VIZTRACER,
                                              [PYTHON_KIT] = BY_KIT};
    const enum python_spelling spelling = *kind == LANE_NESTED ? python_spelling_of(event) : PYTHON_NONE;
    note_producer(intake, fields_have(event, FIELD_HLO_OP) ? BY_JAX : producers[spelling]);
    if (spelling == PYTHON_PYTORCH || spelling == PYTHON_JAX) *kind = LANE_TRACED;
    return sites_record(&intake->sites, event, *kind, spelling);
}

static void add_range(struct intake *intake, const struct fields *event, enum lane_kind kind,
                      struct span span) {
    const struct record named = name_range(intake, event, &kind);
    uint64_t thread = owners_thread(&intake->owners, event);
    /* PyTorch gives pid 0 to Python threads that never ran an operator. It writes them after the operators.
     */
    if (kind == LANE_TRACED && !key_pid(thread)) {
        const uint32_t source = sources_find(&intake->sources, event),
                       pid = intake->sources.list.items[source].pid;
        if (pid != NO_ID) thread = thread_key(pid, key_number(thread));
    }
    add_record(intake, thread, kind, (struct record){span.start_ns, span.end_ns, named.name, named.row});
}

static void add_half(struct intake *intake, const struct fields *event, enum lane_kind kind, bool begins,
                     int64_t time_ns) {
    const uint64_t thread = owners_thread(&intake->owners, event);
    /* An async range can end on another thread, and its end need not repeat its name. */
    const uint64_t owner = kind == LANE_FREE ? key_pid(thread) : thread;
    buffer_clear(&intake->key);
    buffer_add_bytes(&intake->key, (const char *)&owner, sizeof owner);
    if (kind == LANE_FREE)
        buffer_printf(&intake->key, "%s\n%s", fields_text(event, FIELD_CATEGORY),
                      fields_text(event, FIELD_ID));
    const struct record named = begins ? name_range(intake, event, &kind) : (struct record){.name = NO_ID};
    ARRAY_PUSH(intake->halves,
               (struct half_range){time_ns, thread,
                                   pool_add(&intake->series, intake->key.text, intake->key.length),
                                   named.name, named.row, kind});
    note_span(intake, (struct span){time_ns, time_ns});
}

/* JAX gives an instant the length of a picosecond. */
static bool stands_for_instant(const struct fields *event) {
    const int ps_digits_in_us = 6;
    int64_t length_ps = 0;
    return decimal_parse(fields_text(event, FIELD_LENGTH), ps_digits_in_us, &length_ps) && length_ps > 0;
}

static void take_instant(struct intake *intake, const struct fields *event, int64_t time_ns) {
    const char *name = fields_text(event, FIELD_NAME);
    if (!strcmp(name, "Record Window End") || !strcmp(name, "Iteration Start: PyTorch Profiler")) return;
    note_span(intake, (struct span){time_ns, time_ns});
    if (strcmp(name, "[memory]") != 0 ||
        !counter_events_add_memory(&intake->counters, event, owners_thread(&intake->owners, event), time_ns))
        add_range(intake, event, LANE_MARKS, (struct span){time_ns, time_ns});
}

static void take_host_event(struct intake *intake, const struct fields *event, enum role role,
                            struct span span) {
    const uint64_t thread = owners_thread(&intake->owners, event);
    sources_note(&intake->sources, event, key_pid(thread), role == ROLE_CALL);
    if (role == ROLE_CALL)
        gpu_events_add_call(&intake->gpu, event, thread, span);
    else
        gpu_events_add_operator(&intake->gpu, event, thread, span.start_ns);
    const int64_t number = fields_integer(event, FIELD_SEQUENCE, -1);
    if (number >= 0)
        ARRAY_PUSH(intake->draft->trace->autograd,
                   (struct autograd_mark){span, thread, (uint32_t)number,
                                          fields_count(event, FIELD_FORWARD_THREAD) > 0});
}

static void take_complete(struct intake *intake, const struct fields *event, int64_t start_ns) {
    const struct category *category = category_of(event);
    if (category->role != ROLE_RANGE)
        note_producer(intake, fields_have(event, FIELD_ONNX_OP) ? BY_ONNX : BY_PYTORCH);
    if (category->role == ROLE_INSTANT) take_instant(intake, event, start_ns);
    if (category->role == ROLE_SYNC)
        gpu_events_add_sync(&intake->gpu, event, sources_find(&intake->sources, event));
    if (category->role == ROLE_INSTANT || category->role == ROLE_SYNC || category->role == ROLE_REPEAT)
        return;
    const bool of_gpu = category->role == ROLE_CALL || category->role == ROLE_WORK;
    int64_t length_ns = 0;
    /* CUPTI gives the time 0 to what it could not time. */
    if (!fields_time(event, FIELD_LENGTH, &length_ns) || length_ns >= LIMIT_TIME_NS ||
        (of_gpu && (length_ns < 0 || (!start_ns && !length_ns)))) {
        losses_of(intake)->damaged_events++;
        return;
    }
    const struct span span = {start_ns, start_ns + MAX(length_ns, 0)};
    note_span(intake, span);
    if (category->role == ROLE_OPERATOR || category->role == ROLE_CALL)
        take_host_event(intake, event, category->role, span);
    if (category->role == ROLE_WORK)
        gpu_events_add_work(&intake->gpu, event, category->work, sources_find(&intake->sources, event), span);
    if (!of_gpu)
        add_range(intake, event, !length_ns && stands_for_instant(event) ? LANE_MARKS : LANE_NESTED, span);
}

static void take_metadata(struct intake *intake, const struct fields *event) {
    const char *name = fields_text(event, FIELD_GIVEN_NAME);
    if (known_name_find(KIT_THREADS, name)) note_producer(intake, BY_KIT);
    if (text_starts_with(name, "/host:")) note_producer(intake, BY_JAX);
    owners_take_name(&intake->owners, event, intake->draft);
}

static void take_counter(struct intake *intake, const struct fields *event, int64_t time_ns) {
    if (counter_events_add(&intake->counters, event, time_ns))
        note_span(intake, (struct span){time_ns, time_ns});
    else
        losses_of(intake)->unknown_events++;
}

static void take_half(struct intake *intake, const struct fields *event, int64_t time_ns) {
    const char phase = *fields_text(event, FIELD_PHASE);
    add_half(intake, event, strchr("BE", phase) ? LANE_NESTED : LANE_FREE, strchr("BbS", phase) != NULL,
             time_ns);
}

static const struct {
    const char *letters;
    void (*take)(struct intake *intake, const struct fields *event, int64_t time_ns);
} TIMED_PHASES[] = {
    {"X", take_complete}, {"BEbeSF", take_half}, {"iInRTp", take_instant}, {"C", take_counter}};

static bool is_phase(const struct fields *event, const char *letters) {
    const char *phase = fields_text(event, FIELD_PHASE);
    return *phase && !phase[1] && strchr(letters, *phase) != NULL;
}

void intake_event(struct intake *intake, const struct fields *event) {
    for (size_t i = 0; i < COUNT_OF(TIMED_PHASES); i++) {
        if (!is_phase(event, TIMED_PHASES[i].letters)) continue;
        int64_t time_ns = 0;
        if (fields_time(event, FIELD_TIME, &time_ns) && (time_ns || !intake->drops_time_zero))
            TIMED_PHASES[i].take(intake, event, time_ns);
        else
            losses_of(intake)->damaged_events++;
        return;
    }
    /* JAX ends its list with {}. Flows only draw arrows: a launch is tied to its work by their correlation
     * id, which stays when flows are stripped. */
    if (is_phase(event, "M"))
        take_metadata(intake, event);
    else if (event->present && !is_phase(event, "stf"))
        losses_of(intake)->unknown_events++;
}

static void take_pair(void *context, const struct half_range *begin, const struct half_range *end) {
    struct intake *intake = context;
    const bool is_unfinished = !end && kind_is(begin->kind, KIND_ZONE);
    losses_of(intake)->unfinished += is_unfinished;
    add_record(intake, begin->thread, is_unfinished ? LANE_UNFINISHED : begin->kind,
               (struct record){begin->time_ns, end ? end->time_ns : intake->span.end_ns + is_unfinished,
                               begin->name, begin->row});
}

static void count_from(struct draft *draft, int64_t origin_ns) {
    for (size_t id = 0; id < draft->builder.pieces.count; id++) {
        const struct piece *piece = &draft->builder.pieces.items[id];
        for (size_t i = 0; i < piece->count; i++) {
            piece->records[i].start_ns -= origin_ns;
            piece->records[i].end_ns -= origin_ns;
        }
    }
    for (size_t i = 0; i < draft->calls.count; i++) {
        draft->calls.items[i].start_ns -= origin_ns;
        draft->calls.items[i].end_ns -= origin_ns;
    }
    for (size_t i = 0; i < draft->work.count; i++) draft->work.items[i].start_ns -= origin_ns;
    for (struct autograd_mark *mark = draft->trace->autograd.items; mark < ARRAY_END(draft->trace->autograd);
         mark++)
        mark->span = (struct span){mark->span.start_ns - origin_ns, mark->span.end_ns - origin_ns};
}

/* For the Python threads of pid 0 that came before any operator. */
static void impose_python_threads(struct draft *draft, uint32_t pid) {
    for (size_t id = 0; id < draft->builder.pieces.count; id++) {
        uint64_t *group = &draft->builder.pieces.items[id].group;
        if (group_kind(*group) == LANE_TRACED && !key_pid(*group >> KIND_BITS))
            *group |= thread_key(pid, 0) << KIND_BITS;
    }
}

void intake_finish(struct intake *intake) {
    struct draft *draft = intake->draft;
    const uint32_t unlabelled = pool_find_text(&intake->sources.labels, ""),
                   pid = unlabelled == NO_ID ? NO_ID : intake->sources.list.items[unlabelled].pid;
    losses_of(intake)->stray_ends = pairs_join(&intake->halves, take_pair, intake);
    ARRAY_FREE(intake->halves);
    builder_take(&draft->builder, &intake->batch, intake->batches);
    count_from(draft, intake->span.start_ns);
    if (pid != NO_ID) impose_python_threads(draft, pid);
    gpu_events_finish(&intake->gpu, &intake->sources, intake->span.start_ns);
    counter_events_finish(&intake->counters, draft->trace, intake->span.start_ns);
    owners_name_the_rest(&intake->owners, draft);
}

void intake_begin(struct intake *intake, struct draft *draft, bool drops_time_zero) {
    *intake = (struct intake){.draft = draft,
                              .gpu = {.draft = draft},
                              .span = {INT64_MAX, INT64_MIN},
                              .timed_span = {INT64_MAX, INT64_MIN},
                              .zero_end_ns = -1,
                              .drops_time_zero = drops_time_zero};
    sites_begin(&intake->sites, draft);
}

void intake_free(struct intake *intake) {
    owners_free(&intake->owners);
    sources_free(&intake->sources);
    sites_free(&intake->sites);
    gpu_events_free(&intake->gpu);
    counter_events_free(&intake->counters);
    free(intake->halves.items);
    pool_free(&intake->series);
    free(intake->key.text);
    batch_free(&intake->batch);
}
