#include "core/analysis/frames/marker.h"

#include <string.h>

#include "core/analysis/frames/candidates.h"
#include "core/analysis/frames/sampled_loop.h"
#include "core/analysis/zones/zone_ranges.h"
#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/knowledge/knowledge.h"
#include "core/model/names.h"

/* A runner-up with this share of the winner's score is named. */
static const double CLOSE_SHARE = 0.7;
/* Below this score a range is a helper's, or only waits: any loop without a range is more likely the real
 * one. */
static const double CONVINCING_SCORE = 0.1;
enum { LANES_TRIED = 8 };

static bool lane_counts(const struct trace *trace, const struct lane *lane, uint32_t pid) {
    return lane_is_measured(lane) && (pid == NO_ID || trace_track_of(trace, lane)->process->pid == pid);
}

static bool has_range(const struct trace *trace, uint32_t zone, uint32_t pid) {
    if (zone == NO_ID) return false;
    if (zone < trace->totals.count) return trace->totals.items[zone].count > 0;
    for (const struct lane *lane = trace->lanes.items; lane < ARRAY_END(trace->lanes); lane++)
        if (lane_counts(trace, lane, pid) && lane_find_name(lane, 0, lane->count, zone) < lane->count)
            return true;
    return false;
}

/* Takes the zones with a finished range whose names are accepted. */
static void take_zones(struct marker *marker, const struct marker_request *request,
                       bool (*accepts)(const char *name, const void *context), const void *context) {
    const struct trace *trace = request->trace;
    enum { UNWANTED, WANTED, FOUND };
    uint8_t *states = memory_alloc(pool_count(&trace->zones), sizeof *states);
    bool any = false;
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++) {
        const bool is_summed = zone < trace->totals.count && trace->totals.items[zone].count;
        states[zone] = !accepts(trace_zone_name(trace, zone), context) ? UNWANTED
                       : is_summed                                     ? FOUND
                                                                       : WANTED;
        any |= states[zone] != UNWANTED;
    }
    for (size_t id = 0; any && id < trace->lanes.count; id++) {
        const struct lane *lane = &trace->lanes.items[id];
        if (!lane_counts(trace, lane, request->pid)) continue;
        for (size_t i = 0; i < lane->count; i++)
            if (states[lane->name[i]] == WANTED) states[lane->name[i]] = FOUND;
    }
    for (uint32_t zone = 0; zone < pool_count(&trace->zones); zone++)
        if (states[zone] == FOUND) ARRAY_PUSH(marker->zones, zone);
    free(states);
}

static bool fits_pattern(const char *name, const void *pattern) {
    struct buffer numbers = {0};
    const bool fits = text_matches(name, pattern) || (strchr(pattern, '#') && name_pattern(name, &numbers) &&
                                                      !strcmp(numbers.text, pattern));
    free(numbers.text);
    return fits;
}

static bool is_framework_step(const char *name, const void *unused) {
    (void)unused;
    return known_name_find(FRAMEWORK_STEPS, name) != NULL;
}

static struct marker marker_of_zone(const struct marker_request *request, const char *name) {
    struct marker marker = {0};
    const uint32_t zone = pool_find_text(&request->trace->zones, name);
    if (!has_range(request->trace, zone, request->pid)) return marker;
    ARRAY_PUSH(marker.zones, zone);
    marker.name = memory_string(name);
    return marker;
}

struct marker marker_named(const struct marker_request *request, const char *pattern) {
    struct marker marker = marker_of_zone(request, pattern);
    if (!marker.name) marker = loop_of_frame_set(request, pattern);
    if (marker.name) return marker;
    char *glob = name_glob_for(&request->trace->zones, pattern);
    take_zones(&marker, request, fits_pattern, glob);
    free(glob);
    if (marker.zones.count)
        marker.name = memory_string(
            marker.zones.count > 1 ? pattern : trace_zone_name(request->trace, marker.zones.items[0]));
    return marker;
}

struct spans marker_spans(const struct marker_request *request, const struct marker *marker) {
    const struct trace *trace = request->trace;
    struct spans most = {0}, found = {0};
    for (size_t i = 0; i < marker->turns.count; i++)
        if (windows_hold(request->windows, marker->turns.items[i].span.start_ns))
            ARRAY_PUSH(most, marker->turns.items[i].span);
    bool *is_marker = memory_zeroed(pool_count(&trace->zones), sizeof *is_marker);
    for (size_t i = 0; i < marker->zones.count; i++) is_marker[marker->zones.items[i]] = true;
    for (const struct lane *lane = trace->lanes.items; marker->zones.count && lane < ARRAY_END(trace->lanes);
         lane++) {
        if (!lane_counts(trace, lane, request->pid) || lane->count <= most.count) continue;
        found.count = 0;
        for (size_t i = 0; i < lane->count; i++) {
            if (marker->zones.count == 1) i = lane_find_name(lane, i, lane->count, marker->zones.items[0]);
            if (i < lane->count && is_marker[lane->name[i]] &&
                windows_hold(request->windows, lane->start_ns[i]))
                ARRAY_PUSH(found, lane_span(lane, i));
        }
        if (found.count <= most.count) continue;
        const struct spans fewer = most;
        most = found;
        found = fewer;
    }
    free(is_marker);
    free(found.items);
    return most;
}

struct marker marker_known(const struct marker_request *request, enum name_role role, const char *reason) {
    struct marker marker = {0};
    for (const struct known_name *known = known_names(role); known->text && !marker.name; known++) {
        marker = known->form == FORM_WHOLE ? marker_of_zone(request, known->text)
                                           : marker_named(request, known->text);
        /* An engine's names tell what each step did, so only the glob is the same in every run. */
        if (!marker.name || role != ENGINE_STEPS) continue;
        free(marker.name);
        marker.name = memory_string(known->text);
    }
    if (!marker.name) return marker;
    marker.source = MARKER_FRAMEWORK;
    marker.reason = memory_string(reason);
    return marker;
}

static struct marker loop_of_profiler_steps(const struct marker_request *request) {
    struct marker marker = {0};
    take_zones(&marker, request, is_framework_step, NULL);
    if (!marker.zones.count) return marker;
    struct buffer pattern = {0};
    const char *first = trace_zone_name(request->trace, marker.zones.items[0]);
    marker.name =
        memory_string(marker.zones.count > 1 && name_pattern(first, &pattern) ? pattern.text : first);
    marker.reason = memory_string("it is the framework's own step");
    marker.source = MARKER_FRAMEWORK;
    free(pattern.text);
    return marker;
}

static struct marker range_marker(const struct marker_request *request, const struct candidates *candidates,
                                  const struct candidate *chosen) {
    const struct track *track = &request->trace->tracks.items[chosen->track];
    struct marker marker = marker_named(request, chosen->name);
    marker.source = MARKER_RANGE;
    marker.reason = string_printf("it repeats through the run on %s%s",
                                  chosen->is_pooled       ? "many threads"
                                  : track->thread.is_main ? "the main thread"
                                                          : track->name,
                                  chosen->has_children ? ", around other zones"
                                  : chosen->launches   ? ", and launches the GPU's work"
                                                       : "");
    for (size_t i = 0; i < candidates->count && !marker.runner_up; i++) {
        const struct candidate *other = &candidates->items[i];
        if (other->score >= CLOSE_SHARE * chosen->score && other->stands_alone &&
            strcmp(other->name, chosen->name) != 0)
            marker.runner_up = memory_string(other->name);
    }
    return marker;
}

/* One long phase among its siblings is still only a phase, unless its name says otherwise or it alone has
 * children. */
static bool is_whole_turn(const struct candidates *candidates, const struct candidate *candidate) {
    if (!candidate->stands_alone) return false;
    if (candidate->is_pooled || candidate->overlaps || known_name_find(TURN_WORDS, candidate->name))
        return true;
    for (const struct candidate *other = candidates->items; other < ARRAY_END(*candidates); other++)
        if (other != candidate && other->lane == candidate->lane && other->has_children &&
            2 * other->count > candidate->count)
            return false;
    return candidate->has_children;
}

/* The best candidate that is a loop, alone or with its siblings. */
static struct marker loop_of_ranges(const struct marker_request *request, const struct candidates *candidates,
                                    const struct candidate **chosen) {
    uint32_t tried[LANES_TRIED];
    size_t tried_count = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        const struct candidate *candidate = *chosen = &candidates->items[i];
        size_t at = 0;
        while (at < tried_count && tried[at] != candidate->lane) at++;
        const bool is_whole = is_whole_turn(candidates, candidate);
        if (!is_whole && !candidate->is_part && at == tried_count && at < LANES_TRIED) {
            tried[tried_count++] = candidate->lane;
            const struct marker siblings = loop_of_siblings(request->trace, candidate);
            if (siblings.name) return siblings;
        }
        if (candidate->stands_alone) return range_marker(request, candidates, candidate);
    }
    return (struct marker){0};
}

void marker_prefer(struct marker *marker, struct marker better) {
    if (!better.name) return;
    marker_free(marker);
    *marker = better;
}

struct marker marker_detect_without_kit(const struct marker_request *request) {
    struct marker marker = marker_known(request, ENGINE_STEPS, "it is the inference engine's own step");
    if (!marker.name) marker = marker_known(request, ENVIRONMENT_STEPS, "it is Isaac Lab's own step");
    if (!marker.name) marker = loop_of_profiler_steps(request);
    if (!marker.name) marker = loop_of_frame_marks(request);
    if (marker.name) return marker;
    struct candidates candidates = candidates_find(request);
    const struct candidate *chosen = NULL;
    marker = loop_of_ranges(request, &candidates, &chosen);
    const bool convinces = marker.name && chosen->score >= CONVINCING_SCORE;
    if (!convinces) marker_prefer(&marker, loop_of_samples(request));
    if (!convinces) marker_prefer(&marker, loop_of_launches(request));
    if (!convinces || marker.source != MARKER_RANGE || 2 * chosen->total_ns < span_length(chosen->span))
        marker_prefer(&marker, loop_of_presents(request));
    candidates_free(&candidates);
    return marker.name ? marker : loop_of_mpi_calls(request);
}

struct marker marker_detect(const struct marker_request *request) {
    const struct marker kits = loop_of_kit_app(request);
    return kits.name ? kits : marker_detect_without_kit(request);
}

struct marker marker_copy(const struct marker *marker) {
    struct marker copy = {.name = memory_string_or_null(marker->name),
                          .source = marker->source,
                          .reason = memory_string_or_null(marker->reason),
                          .runner_up = memory_string_or_null(marker->runner_up)};
    for (size_t i = 0; i < marker->zones.count; i++) ARRAY_PUSH(copy.zones, marker->zones.items[i]);
    for (size_t i = 0; i < marker->turns.count; i++) ARRAY_PUSH(copy.turns, marker->turns.items[i]);
    return copy;
}

void marker_free(struct marker *marker) {
    free(marker->zones.items);
    free(marker->turns.items);
    free(marker->name);
    free(marker->reason);
    free(marker->runner_up);
    *marker = (struct marker){0};
}

const char *marker_source_name(enum marker_source source) {
    static const char *const names[] = {
        [MARKER_OPTION] = "option",           [MARKER_FRAMEWORK] = "framework",
        [MARKER_FRAME_MARKS] = "frame_marks", [MARKER_RANGE] = "range",
        [MARKER_PRESENT] = "present",         [MARKER_SEQUENCE] = "sequence",
        [MARKER_LAUNCHES] = "launches",       [MARKER_SAMPLES] = "samples"};
    return names[source];
}

bool marker_is_kits(const struct marker *marker) {
    return marker->name && marker->source != MARKER_RANGE && known_name_find(KIT_MARKERS, marker->name);
}

void marker_list_nearest(const struct trace *trace, const char *pattern, struct buffer *lines) {
    enum { SHOWN = 5, CELLS = 100 };
    const uint32_t count = pool_count(&trace->zones);
    struct keyed *order = memory_alloc(count, sizeof *order);
    for (uint32_t zone = 0; zone < count; zone++) {
        const char *name = trace_zone_name(trace, zone);
        order[zone] = (struct keyed){
            map_pair(!text_contains(name, pattern), (uint32_t)text_distance(name, pattern)), zone};
    }
    sort_keyed(order, count);
    for (uint32_t i = 0, shown = 0; i < MIN(count, 10U * SHOWN) && shown < SHOWN; i++) {
        if (!has_range(trace, (uint32_t)order[i].value, NO_ID)) continue;
        buffer_add(lines, "\n  ");
        text_add_fitted(lines, trace_zone_name(trace, (uint32_t)order[i].value), CELLS);
        shown++;
    }
    free(order);
}
