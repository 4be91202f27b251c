/* A summary's text as a whole: its kind, its version and the order of its parts. */
#include <string.h>

#include "core/digest/format.h"
#include "core/model/names.h"

static void code_body(struct codec file) {
    code_recording(file);
    if (!codec_writes(file)) code_zones(file);
    code_choices(file);
    code_results(file);
    code_profiles(file);
    code_excerpt(file);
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

/* Writing changes neither the trace nor the digest. */
static char *write_text(const struct trace *trace, struct digest *digest) {
    struct coding coding = {.digest = digest,
                            .trace = (struct trace *)trace,
                            .lists_zone = heaviest_zones(digest, trace->digest != NULL)};
    const struct codec file = {.coding = &coding, .node = cJSON_CreateObject()};
    codec_text(file, "kind", &(const char *){DIGEST_KIND}, REQUIRED);
    codec_tally(file, "version", &(int64_t){DIGEST_VERSION});
    codec_text(file, "written_by", &(const char *){"nvtop-report " NVTOP_REPORT_VERSION}, REQUIRED);
    code_body(file);
    char *text = print_by_lines(file.node);
    cJSON_Delete(file.node);
    free(coding.lists_zone);
    return text;
}

char *digest_text(const struct run *run, struct error *error) {
    struct digest *gathered = run->trace->digest ? NULL : digest_gather(run);
    char *text = write_text(run->trace, gathered ? gathered : run->trace->digest);
    if (gathered) digest_free(gathered);
    if (strlen(text) <= LIMIT_SUMMARY_BYTES) return text;
    free(text);
    error_set(error,
              "%.400s: its summary would be over %d MB, which is past the limit. Export a part of the "
              "capture, or name a "
              "longer step with --marker",
              run->trace->capture.file, LIMIT_SUMMARY_BYTES >> 20);
    return NULL;
}

static bool check_version(struct codec file) {
    const char *kind = NULL, *writer = NULL;
    int64_t version = 0;
    codec_text(file, "kind", &kind, REQUIRED);
    codec_check(file, "kind", kind && !strcmp(kind, DIGEST_KIND));
    codec_integer(file, "version", &version, 1, INT64_MAX);
    if (version <= DIGEST_VERSION) return codec_has_read(file);
    codec_text(file, "written_by", &writer, NULLABLE);
    return error_set(file.coding->error,
                     "this summary has version %lld of the format, and nvtop-report " NVTOP_REPORT_VERSION
                     " reads up to version %d. "
                     "Open it with %.60s or later, or make it again from its capture with this program",
                     (long long)version, DIGEST_VERSION, writer ? writer : "the program that wrote it");
}

static void close_digest(void *digest) {
    digest_free(digest);
}

static bool read_text(const char *text, size_t length, const struct pool *folding, struct trace *trace,
                      struct error *error) {
    struct digest *digest = trace->digest = memory_zeroed(1, sizeof *digest);
    digest->choices.asked = QUERY_DEFAULT;
    trace->details = (struct detail_source){.close = close_digest, .context = digest};
    trace->capture.format = &digest->format;
    const char *end = text;
    cJSON *root = cJSON_ParseWithOpts(text, &end, true);
    struct coding coding = {
        .reading = true, .digest = digest, .trace = trace, .error = error, .folding = folding};
    const struct codec file = {.coding = &coding, .node = root};
    const bool is_json = root && end == text + length, is_known = is_json && check_version(file);
    if (is_known) code_body(file);
    cJSON_Delete(root);
    if (is_json) return is_known && !coding.failed;
    return error_set(error,
                     "this summary is cut short or damaged: its JSON breaks off near byte %zu of %zu. Copy "
                     "it again, or make it "
                     "again with --format summary",
                     (size_t)(end - text), length);
}

bool digest_parse(const char *text, size_t length, struct trace *trace, struct error *error) {
    return read_text(text, length, NULL, trace, error);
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
struct trace *digest_make_view(const struct trace *trace, const struct pool *counters) {
    if (pool_count(counters) == pool_count(&trace->counters) || !any_zone_folds(trace, counters)) return NULL;
    struct trace *view = memory_zeroed(1, sizeof *view);
    view->host = memory_zeroed(1, sizeof *view->host);

    char *text = write_text(trace, trace->digest);
    const bool is_read = read_text(text, strlen(text), counters, view, &(struct error){0});
    free(text);
    view->capture.file = memory_string(trace->capture.file);
    view->capture.file_device = trace->capture.file_device;
    view->capture.file_inode = trace->capture.file_inode;
    if (!is_read) digest_free_view(view);
    return is_read ? view : NULL;
}

void digest_free_view(struct trace *view) {
    trace_free(view);
    free(view);
}
