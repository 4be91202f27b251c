/* The reader of Chrome trace JSON, and what the file says of the recording. */
#include <string.h>

#include "core/base/limits.h"
#include "core/read/chrome/intake.h"
#include "core/read/chrome/scanner.h"
#include "core/read/chrome/stream.h"

/* A clock that reads later than the year 2001 counts from 1970, and not from a boot. */
static const int64_t EARLIEST_EPOCH_NS = NS_PER_S * NS_PER_S;

static bool is_json(const struct input *input) {
    return stream_holds_json(input->path);
}

static void take_event(void *intake, const struct fields *event) {
    intake_event(intake, event);
}

static void take_device(void *intake, const struct fields *device) {
    gpu_events_add_device(&((struct intake *)intake)->gpu, device);
}

static bool check_events(const struct intake *intake, const struct trace_scan *scan, struct error *error) {
    const struct span span = intake->span;
    if (span.start_ns <= span.end_ns)
        return (uint64_t)span.end_ns - (uint64_t)span.start_ns < (uint64_t)LIMIT_TIME_NS ||
               error_set(error,
                         "its events are more than two years apart, so their times are damaged or come "
                         "from different clocks. Record it again, and do not merge traces");
    error->is_foreign = !intake->draft->facts.count && !scan->left_open;
    if (error->is_foreign)
        return error_set(error, NOT_A_TRACE, "it has no event with a known \"ph\" and a \"ts\"");
    return error_set(error,
                     "this Chrome trace has no events, so the profiler stopped before it recorded any. "
                     "Check that the program runs for longer than the profiler waits");
}

static void note_start(struct capture *capture, const struct fields *header, int64_t first_ns) {
    const int64_t started_ns = fields_integer(header, FIELD_BASE_TIME, 0) + first_ns;
    if (started_ns >= EARLIEST_EPOCH_NS) capture_set_start(capture, started_ns);
}

static enum producer producer_of(const struct intake *intake, const struct fields *header) {
    const struct pool *zones = &intake->draft->trace->zones;
    if (fields_have(header, FIELD_OVERFLOW)) return MAX(intake->producer, BY_VIZTRACER);
    return known_name_in(KIT_MARKERS, zones) ? MAX(intake->producer, BY_KIT) : intake->producer;
}

static void describe(struct capture *capture, const struct intake *intake, const struct trace_scan *scan) {
    const struct fields *header = &scan->header;
    capture->format = &PRODUCER_FORMATS[producer_of(intake, header)];
    capture->has_duration = true;
    capture->duration_ns = span_length(intake->span);
    note_start(capture, header, intake->span.start_ns);
    const int64_t rank = fields_integer(header, FIELD_RANK, -1),
                  world_size = fields_integer(header, FIELD_WORLD_SIZE, 0);
    if (world_size > 0 && world_size <= HIGHEST_RANK) capture->world_size = (uint32_t)world_size;
    if (rank >= 0 && rank < HIGHEST_RANK)
        ARRAY_PUSH(capture->rank_claims, (struct rank_claim){RANK_RECORDED, NO_ID, (uint32_t)rank});
    sources_claim_ranks(&intake->sources, &capture->rank_claims);
    capture->left_open = scan->left_open;
    capture->overflowed = !strcmp(fields_text(header, FIELD_OVERFLOW), "true");
    capture->losses.unknown_events += scan->stray_values;
}

/* What one reading of a file can show to be needed in the next. Sound files are read once, and pay for
 * neither. */
struct remedies {
    bool mends_json, drops_time_zero;
};

enum outcome { READ, FAILED, READ_AGAIN };

static enum outcome read_once(const struct input *input, struct draft *draft, struct remedies *remedies,
                              struct task *task, struct error *error) {
    struct intake intake;
    intake_begin(&intake, draft, remedies->drops_time_zero);
    struct trace_scan scan = {.take_event = take_event,
                              .take_device = take_device,
                              .context = &intake,
                              .mends = remedies->mends_json ? &draft->trace->capture.mends : NULL};
    const bool scanned = scanner_run(input, &scan, task, error);
    enum outcome outcome = READ_AGAIN;
    if (scan.is_malformed && !remedies->mends_json)
        remedies->mends_json = true;
    else if (scanned && !remedies->drops_time_zero && intake_has_false_zero(&intake))
        remedies->drops_time_zero = true;
    else
        outcome = scanned && check_events(&intake, &scan, error) ? READ : FAILED;
    if (outcome == READ) {
        intake_finish(&intake);
        describe(&draft->trace->capture, &intake, &scan);
    }
    fields_release(&scan.header);
    intake_free(&intake);
    return outcome;
}

static bool read_trace(const struct input *input, struct draft *draft, struct task *task,
                       struct error *error) {
    for (struct remedies remedies = {0};; draft_restart(draft)) {
        task_stage(task, "Reading events", 0, 0.9);
        const enum outcome outcome = read_once(input, draft, &remedies, task, error);
        /* Bare brackets are what is left of a run that recorded nothing. */
        error->is_foreign &= strspn(input->head, "[]{} \t\r\n") < input->head_length;
        if (outcome != READ_AGAIN) return outcome == READ;
    }
}

const struct reader chrome_reader = {is_json, read_trace};
