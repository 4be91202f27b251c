/* The words for torch.compile, anomaly detection and memory that grows. */
#include <string.h>

#include "core/analysis/torch/memory_use.h"
#include "core/diagnose/rules.h"
#include "core/model/names.h"

enum { EVIDENCE_OWNERS = 6 };

static bool place_compiles(const struct run *run, const struct place *place) {
    return place->example.track != NO_ID &&
           is_within_known_zone(run->trace, place->example.track, place->example.span.start_ns,
                                COMPILING_ZONES);
}

static bool is_in_compiler(const struct run *run, const struct finding *finding) {
    const struct pattern *pattern = finding->grounds->pattern;
    const struct cause *cause = finding->grounds->cause;
    if (!cause || !cause->is_found) return false;
    if (!pattern || !pattern->is_spread) return place_compiles(run, &cause->place);
    int64_t compiling_ns = 0;
    for (const struct place *place = cause->others; place < cause->others + cause->other_count; place++)
        compiling_ns += place_compiles(run, place) ? place_extra_ns(place) : 0;
    return ratio(compiling_ns, pattern->extra_ns) >= CHIEF_SHARE;
}

/* "Torch-Compiled Region: 0/2" runs the third compilation of the first function. */
static bool has_recompiled(const struct run *run) {
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        const char *name = run_zone_name(run, zone), *slash = strchr(name, '/');
        if (slash && slash[1] > '0' && slash[1] <= '9' && known_name_find(COMPILED_REGIONS, name))
            return true;
    }
    return false;
}

bool compile_add_cause(struct buffer *text, const struct run *run, struct finding *finding) {
    if (!is_in_compiler(run, finding)) return false;
    const char *clause = has_recompiled(run) ? "torch.compile recompiles" : "torch.compile compiles";
    buffer_add(text, clause);
    headline_add(finding, ": %s", clause);
    return true;
}

const char *compile_remedy(const struct run *run, const struct finding *finding) {
    if (!is_in_compiler(run, finding)) return NULL;
    return has_recompiled(run)
               ? "TORCH_LOGS=recompiles says why. If it is shapes, pad them or compile with dynamic=True."
               : "That is paid once for each function: warm up before you measure.";
}

void tell_anomaly_detection(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    headline_add(finding, "Autograd's anomaly detection is on");
    buffer_add(text, "Autograd's anomaly detection is on: ");
    figures_start(finding, text);
    buffer_printf(text, "it formats a traceback for each operator, in %s of the time",
                  units_share(finding->grounds->share).text);
    finding->link = (struct link){.kind = LINK_STACKS, .id = run_lead_track(inquiry->run), .span = ALL_TIME};
}

void tell_memory_growth(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct memory_use *use = finding->grounds->memory;
    const struct memory_owners *keepers = &use->keepers;
    headline_add(finding, "%s memory keeps growing", memory_device_name(use).text);
    buffer_printf(text, "%s memory grows by ", memory_device_name(use).text);
    figures_start(finding, text);
    buffer_printf(text, "%s%s, to %s", units_bytes((double)use->growth_bytes).text, a_frame(inquiry->run),
                  units_bytes((double)use->peak_bytes).text);
    if (keepers->count) {
        buffer_printf(text, "; the most that is kept comes from %s", short_name(keepers->items->name).text);
        if (keepers->items->source) buffer_printf(text, " in %s", short_name(keepers->items->source).text);
        evidence_heading(&finding->evidence, "Allocated in the steps, and never freed", "Bytes", "Blocks");
    }
    for (size_t i = 0; i < MIN(keepers->count, (size_t)EVIDENCE_OWNERS); i++) {
        const struct memory_owner *owner = &keepers->items[i];
        char *what = string_printf("%s%s%s", owner->name, owner->source ? " in " : "",
                                   owner->source ? owner->source : "");
        evidence_add(
            &finding->evidence,
            (struct link){.kind = LINK_TIME, .id = owner->track, .span = {owner->time_ns, owner->time_ns}},
            what, units_bytes((double)owner->bytes).text, units_count((uint64_t)owner->blocks).text);
        free(what);
    }
    finding->link = (struct link){.kind = LINK_GPU, .id = GPU_PAGE_MEMORY};
    finding->advice =
        finding->severity == SEVERITY_PROBLEM
            ? "Look for a list or a sum that keeps each step's tensors, and keep .item() or .detach() of "
              "them."
            : "Unless that is a cache that is meant to grow, look for what keeps each step's results.";
}
