/* A summary's text as a whole: its kind, its version and the order of its parts. */
#include <string.h>

#include "core/model/names.h"
#include "core/summary/format.h"
#include "core/summary/summary.h"

static void code_body(struct codec file) {
    code_recording(file);
    if (!codec_writes(file)) code_zones(file);
    code_choices(file);
    code_results(file);
    code_profiles(file);
    code_kept_events(file);
    if (codec_writes(file)) code_zones(file);
}

/* Each part gets a line, so that `head` shows what the file is and `diff` which parts differ. */
static char *print_by_lines(const cJSON *root) {
    struct buffer text = {0};
    for (const cJSON *part = root->child; part; part = part->next) {
        char *value = cJSON_PrintUnformatted(part);
        if (!value) memory_exhausted();
        buffer_printf(&text, "%s\"%s\":", part == root->child ? "{" : ",\n", part->string);
        buffer_add(&text, value);
        cJSON_free(value);
    }
    buffer_add(&text, "}\n");
    return text.text;
}

/* Writing changes neither the trace nor the summary. */
static char *write_text(const struct trace *trace, struct summary *summary) {
    struct coding coding = {.version = SUMMARY_VERSION, .summary = summary, .trace = (struct trace *)trace};
    const struct codec file = {.coding = &coding, .node = cJSON_CreateObject()};
    coding.lists_zone = heaviest_zones(file);
    codec_text(file, "kind", &(const char *){SUMMARY_KIND}, REQUIRED);
    codec_tally(file, "version", &(int64_t){SUMMARY_VERSION});
    codec_text(file, "written_by", &(const char *){"nvtop-report " NVTOP_REPORT_VERSION}, REQUIRED);
    code_body(file);
    char *text = print_by_lines(file.node);
    cJSON_Delete(file.node);
    free(coding.lists_zone);
    return text;
}

static bool check_version(struct codec file) {
    const char *kind = NULL, *writer = NULL;
    int64_t version = 0;
    codec_text(file, "kind", &kind, REQUIRED);
    codec_check(file, "kind", kind && !strcmp(kind, SUMMARY_KIND));
    codec_integer(file, "version", &version, 1, INT64_MAX);
    file.coding->version = version;
    if (version <= SUMMARY_VERSION) return codec_has_read(file);
    codec_text(file, "written_by", &writer, NULLABLE);
    return error_set(file.coding->error,
                     "this summary has version %lld of the format, and nvtop-report " NVTOP_REPORT_VERSION
                     " reads up to version %d. "
                     "Open it with %.60s or later, or make it again from its capture with this program",
                     (long long)version, SUMMARY_VERSION, writer ? writer : "the program that wrote it");
}

static void free_summary(void *context) {
    struct summary *summary = context;
    query_free(&summary->lender.choices.asked);
    marker_free(&summary->lender.choices.marker);
    arena_free(&summary->arena);
    pool_free(&summary->texts);
    free(summary);
}

/* One more than the commas and opening brackets outside strings, which is at least the number of values. */
static size_t count_values(const char *text) {
    size_t count = 1;
    for (bool in_string = false; *text; text++) {
        if (*text == '"')
            in_string = !in_string;
        else if (!in_string)
            count += *text == ',' || *text == '[' || *text == '{';
        else if (*text == '\\' && text[1])
            text++;
    }
    return count;
}

static bool read_json(struct coding *coding, const char *text, size_t length) {
    /* A node of cJSON's, its key and its text, with what malloc adds to each. */
    enum { VALUE_BYTES = 144 };
    struct codec file = {.coding = coding};
    if (!codec_spend(file, count_values(text), VALUE_BYTES)) return false;
    const char *end = text;
    file.node = cJSON_ParseWithOpts(text, &end, true);
    const bool is_json = file.node && end == text + length, is_known = is_json && check_version(file);
    if (is_known) code_body(file);
    if (is_known && coding->version == 1 && !coding->failed) migrate_from_version_1(file);
    cJSON_Delete(file.node);
    if (is_json) return is_known && !coding->failed;
    return error_set(coding->error,
                     "this summary is cut short or damaged: its JSON breaks off near byte %zu of %zu. Copy "
                     "it again, or make it again with --format summary",
                     (size_t)(end - text), length);
}

static void free_view(struct trace *view) {
    trace_free(view);
    free(view);
}

static struct trace *make_view(const struct trace *trace, const struct pool *counters);

static struct coding begin_reading(struct trace *trace, size_t length, struct error *error) {
    struct summary *summary = memory_zeroed(1, sizeof *summary);
    summary->lender = (struct lender){.choices.asked = QUERY_DEFAULT,
                                      .accepts = summary_accepts,
                                      .make_view = make_view,
                                      .free_view = free_view};
    for (const struct stored_result *stored = STORED_RESULTS; stored->analysis; stored++)
        if (stored->size)
            summary->lender.results[stored->id] = arena_zeroed(&summary->arena, 1, stored->size);
    trace->lender = &summary->lender;
    trace->details = (struct detail_source){.close = free_summary, .context = summary};
    trace->capture.format = &summary->format;

    return (struct coding){.reading = true,
                           .summary = summary,
                           .trace = trace,
                           .error = error,
                           .spare_bytes = LIMIT_SUMMARY_FREE_MEMORY + LIMIT_SUMMARY_GROWTH * length};
}

bool summary_parse(const char *text, size_t length, struct trace *trace, struct error *error) {
    struct coding coding = begin_reading(trace, length, error);
    return read_json(&coding, text, length);
}

static struct trace *empty_trace(void) {
    struct trace *trace = memory_zeroed(1, sizeof *trace);
    trace->host = memory_zeroed(1, sizeof *trace->host);
    return trace;
}

/* A capture is often deleted once it has a summary, so the reader must accept the text now. */
static bool check_opens(const char *text, const char *file, struct error *error) {
    const size_t length = strlen(text);
    struct trace *copy = empty_trace();
    struct coding coding = begin_reading(copy, length, error);
    const bool opens = length <= LIMIT_SUMMARY_BYTES && read_json(&coding, text, length);
    if (!opens && coding.fault)
        error_set(error,
                  "%.400s: a summary cannot hold its \"%s\", so none is written. Keep the capture instead",
                  file, coding.fault);
    else if (!opens)
        error_set(error,
                  "%.400s: its summary would be past the limit of %d MB. Export a part of the capture, or "
                  "name a longer step with --marker",
                  file, LIMIT_SUMMARY_BYTES >> 20);
    free_view(copy);
    return opens;
}

char *summary_text(const struct run *run, struct error *error) {
    struct summary *gathered = memory_zeroed(1, sizeof *gathered);
    if (!run->trace->lender) summary_gather(gathered, run);
    char *text = write_text(run->trace, run->trace->lender ? (struct summary *)run->trace->lender : gathered);
    free_summary(gathered);
    if (check_opens(text, run->trace->capture.file, error)) return text;
    free(text);
    return NULL;
}

static bool any_zone_folds(const struct trace *trace, const struct pool *counters) {
    struct buffer pattern = {0};
    bool folds = false;
    for (uint32_t zone = 0; !folds && zone < pool_count(&trace->zones); zone++)
        folds = name_folds(trace_zone_name(trace, zone), counters, &pattern);
    free(pattern.text);
    return folds;
}

/* The file names its zones wherever it speaks of them, so reading it again under other names renumbers
 * everything. */
static struct trace *make_view(const struct trace *trace, const struct pool *counters) {
    if (pool_count(counters) == pool_count(&trace->counters) || !any_zone_folds(trace, counters)) return NULL;
    struct trace *view = empty_trace();
    char *text = write_text(trace, (struct summary *)trace->lender);
    struct error unused;
    struct coding coding = begin_reading(view, strlen(text), &unused);
    coding.folding = counters;
    const bool is_read = read_json(&coding, text, strlen(text));
    free(text);
    view->capture.file = memory_string(trace->capture.file);
    view->capture.file_device = trace->capture.file_device;
    view->capture.file_inode = trace->capture.file_inode;
    if (!is_read) free_view(view);
    return is_read ? view : NULL;
}
