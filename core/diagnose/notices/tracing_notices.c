/* Notices about Python calls that were traced as ranges. */
#include <string.h>

#include "core/analysis/zones/python.h"
#include "core/base/shares.h"
#include "core/base/units.h"
#include "core/diagnose/rules.h"

/* Each traced call costs microseconds, so this rate shows. A burst of fewer calls costs nothing, however
 * dense. */
enum { FLOOD_CALLS_PER_S = 20000, FEWEST_FLOOD_CALLS = 2000, MODULES_NAMED = 3 };
/* With this many zones named module.function, they are taken for traced calls. */
enum { MANY_FUNCTIONS = 5 };
/* The profiler itself takes a moment to stop, so a short silence proves nothing; a long one needs no other
 * sign. */
#define SHORT_SILENCE_NS (NS_PER_S / 2)
#define LONG_SILENCE_NS (5 * NS_PER_S)

/* When and how much Python was traced. */
struct tracing {
    int64_t *counts; /* by zone */
    size_t total;
    struct span span;
    bool left_open;
    int64_t others_end_ns;
};

static struct tracing measure_tracing(const struct trace *trace, const bool *is_traced) {
    struct tracing tracing = {.counts = memory_zeroed(pool_count(&trace->zones), sizeof(int64_t)),
                              .span = {INT64_MAX, INT64_MIN},
                              .others_end_ns = INT64_MIN};
    for (size_t id = 0; id < trace->lanes.count; id++) {
        const struct lane *lane = &trace->lanes.items[id];
        for (size_t i = 0; kind_is(lane->kind, KIND_ANNOTATION) && i < lane->count; i++) {
            const bool is_open = kind_is(lane->kind, KIND_OPEN_ENDED);
            const int64_t end_ns = is_open ? lane->start_ns[i] : lane->end_ns[i];
            if (!is_traced[lane->name[i]]) {
                tracing.others_end_ns = MAX(tracing.others_end_ns, end_ns);
                continue;
            }
            tracing.counts[lane->name[i]]++;
            tracing.total++;
            tracing.left_open |= is_open;
            tracing.span = (struct span){MIN(tracing.span.start_ns, lane->start_ns[i]),
                                         MAX(tracing.span.end_ns, end_ns)};
        }
    }
    return tracing;
}

static void report_lost_hook(const struct inquiry *inquiry, const struct tracing *tracing) {
    const struct run *run = inquiry->run;
    const int64_t end_ns = run_duration_ns(run), silent_ns = end_ns - tracing->span.end_ns;

    const bool ran_on =
        tracing->left_open || tracing->others_end_ns > end_ns - silent_ns / 2 || silent_ns > LONG_SILENCE_NS;
    if (silent_ns < SHORT_SILENCE_NS || silent_ns < span_length(tracing->span) || !ran_on) return;
    inquiry_notice(inquiry,
                   "Python ranges stop at %s, but the capture runs on to %s. Importing Kit (AppLauncher, "
                   "carb, isaacsim) replaces the tracing hook. Install it again after that import.",
                   units_time(tracing->span.end_ns).text, units_time(end_ns).text);
    inquiry_add_fix(inquiry,
                    memory_string("import importlib, sitecustomize; importlib.reload(sitecustomize)"));
}

static void report_flood(const struct inquiry *inquiry, const struct tracing *tracing) {
    const struct trace *trace = inquiry->run->trace;
    const double per_second = ratio((int64_t)tracing->total, span_length(tracing->span)) * (double)NS_PER_S;

    if (tracing->total * 2 <= trace->range_count || per_second <= FLOOD_CALLS_PER_S ||
        tracing->total < FEWEST_FLOOD_CALLS)
        return;
    struct pool packages = {0};
    ARRAY(struct keyed) order = {0};
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++) {
        if (!tracing->counts[zone]) continue;
        const uint32_t id =
            pool_add(&packages, trace_zone_name(trace, zone), strcspn(trace_zone_name(trace, zone), "."));
        if (id >= order.count) ARRAY_PUSH(order, (struct keyed){UINT64_MAX, id});
        order.items[id].key -= (uint64_t)tracing->counts[zone];
    }
    sort_keyed(order.items, order.count);
    struct buffer text = {0}, fix = {0};

    buffer_add(&fix, trace->capture.has_own_hook
                         ? "nvtop-report record --trace-python your_package.module -- COMMAND"
                         : "NVTX_PROFILE_INCLUDE=your_package   # or: NVTX_PROFILE_EXCLUDE=importlib");
    for (size_t i = 0; i < MIN(order.count, (size_t)MODULES_NAMED); i++) {
        const struct short_name name = short_name(pool_text(&packages, (uint32_t)order.items[i].value));
        const double share = ratio((int64_t)~order.items[i].key, (int64_t)tracing->total);
        if (i && share < VISIBLE_SHARE) break;
        buffer_printf(&text, "%s %s (%s)", i ? "," : "", name.text, units_share(share).text);
        /* The script itself is what the user came to see. */
        if (!trace->capture.has_own_hook && strcmp(name.text, "__main__") != 0 &&
            strcmp(name.text, "importlib") != 0)
            buffer_printf(&fix, ",%s", name.text);
    }
    inquiry_notice(inquiry,
                   "Traced Python calls flood the capture, %s a second, and slow the program. Most come "
                   "from%s. Record again with a filter.",
                   units_count((uint64_t)per_second).text, text.text);
    inquiry_add_fix(inquiry, fix.text);
    free(text.text);
    free(order.items);
    pool_free(&packages);
}

static void examine_tracing(const struct inquiry *inquiry, bool must_be_certain,
                            void (*report)(const struct inquiry *, const struct tracing *)) {
    const struct trace *trace = inquiry->run->trace;
    if (!trace_has(trace, HAS_NVTX)) return;
    struct traced_python traced;
    traced_python_find(&traced, trace);
    if (traced.certain || (!must_be_certain && traced.zone_count >= MANY_FUNCTIONS)) {
        const struct tracing tracing = measure_tracing(trace, traced.is_traced);
        if (tracing.total) report(inquiry, &tracing);
        free(tracing.counts);
    }
    free(traced.is_traced);
}

void notice_lost_hook(const struct inquiry *inquiry) {
    /* Kit leaves our own hook alone, so its ranges stop only when the calls do. */
    if (!inquiry->run->trace->capture.has_own_hook) examine_tracing(inquiry, true, report_lost_hook);
}

void notice_flood(const struct inquiry *inquiry) {
    examine_tracing(inquiry, false, report_flood);
}

void notice_traced_nvtx(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    if (!trace_has(trace, HAS_NVTX) || trace->capture.has_own_hook ||
        !known_name_in(HOOKED_NVTX, &trace->zones))
        return;
    inquiry_notice(inquiry, "The tracing hook follows the nvtx module itself, which ends your own "
                            "nvtx.annotate ranges as soon as they begin. Record again without it.");
    inquiry_add_fix(inquiry, memory_string("NVTX_PROFILE_EXCLUDE=importlib,nvtx"));
}

/* NVIDIA's hook takes any name that begins so, and ours a module with those inside it. */
static bool has_zone_of(const struct trace *trace, const char *module, size_t length) {
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++) {
        const char *name = trace_zone_name(trace, zone);
        if (!strncmp(name, module, length) && (!trace->capture.has_own_hook || name[length] == '.'))
            return true;
    }
    return false;
}

void notice_unmatched_filter(const struct inquiry *inquiry) {
    const struct trace *trace = inquiry->run->trace;
    const struct capture *capture = &trace->capture;
    if (!capture->traced_modules || capture->some_times ||
        !(capture->has_own_hook || capture->has_nvidia_hook))
        return;
    static const char between[] = ", \""; /* nsys quotes a value that has a comma */
    struct buffer unmatched = {0};
    size_t number = 0;
    for (const char *at = capture->traced_modules; *(at += strspn(at, between)); at += strcspn(at, between)) {
        const size_t length = strcspn(at, between);
        number++;
        if (has_zone_of(trace, at, length)) continue;
        buffer_add(&unmatched, unmatched.length ? " or " : "");
        if (capture->has_own_hook)
            buffer_add_bytes(&unmatched, at, length);
        else
            buffer_printf(&unmatched, "name %zu", number);
    }
    if (unmatched.length)
        inquiry_notice(inquiry,
                       "No Python call matched %s in %s. Name modules as they are imported, "
                       "and the script as __main__. "
                       "Python started with -I, -E or -S loads no hook.",
                       unmatched.text, capture->has_own_hook ? "--trace-python" : "NVTX_PROFILE_INCLUDE");
    free(unmatched.text);
}
