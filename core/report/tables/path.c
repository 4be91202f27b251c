/* The critical path, and what a what-if makes of it. */
#include "core/report/tables/path.h"
#include "core/diagnose/words/cause_words.h"
#include "core/diagnose/words/names.h"

static void add_whereabouts(struct buffer *text, const struct run *run, const struct path_place *place) {
    const struct track *track = &run->trace->tracks.items[place->track];
    const uint32_t lead = run_lead_track(run);
    const bool is_abroad = lead != NO_ID && track->process != run->trace->tracks.items[lead].process;
    if (place->zone != NO_ID) buffer_printf(text, "%s on ", run_zone_name(run, place->zone));
    if (place->track_count > 1)
        buffer_printf(text, "%zu %s", place->track_count, is_abroad ? "processes" : "threads");
    else
        buffer_printf(text, is_abroad ? "%s (pid %u)" : "%s", track->name, track->process->pid);
    if (place->name)
        buffer_printf(text, ", in %s",
                      place->kind == PLACE_FUNCTION ? function_name(place->name).text : place->name);
    else if (place->kind == PLACE_WAIT)
        buffer_add(text, ", off the CPU");
}

void wait_add_label(struct buffer *text, enum thread_state state, const char *call) {
    const char *doing = call && state == STATE_THREAD_WAIT ? "waiting"
                        : call && state == STATE_IO        ? "blocked"
                                                           : STATE_NAMES[state].doing;
    buffer_printf(text, call ? "%s in %s" : "%s", doing, call);
}

char *path_place_label(const struct run *run, const struct path_place *place) {
    static const char *const ties[PLACE_TIE_COUNT] = {[TIE_WAITS_FOR] = "waits for ",
                                                      [TIE_LOCK] = "lock held by ",
                                                      [TIE_GIL] = "GIL held by ",
                                                      [TIE_ALONGSIDE] = "overlaps "};
    struct buffer text = {0};
    if (place->track != NO_ID && run->trace->tracks.items[place->track].is_stream) {
        buffer_printf(&text, "GPU: %s",
                      place->name ? known_short_name(place->name) : "pauses between its work");
    } else if (place->tie != TIE_OWN) {
        buffer_add(&text, ties[place->tie]);
        add_whereabouts(&text, run, place);
    } else if (place->kind == PLACE_WAIT && place->name) {
        wait_add_label(&text, place->state, place->name);
    } else if (place->kind == PLACE_FUNCTION && place->name) {
        buffer_add(&text, function_name(place->name).text);
    } else {
        buffer_add(&text, path_place_name(run, place));
    }
    return text.text;
}

struct path_place path_place_of_loop(const struct run *run, struct path_place place) {
    return place.tie != TIE_ALONGSIDE
               ? place
               : (struct path_place){.kind = place.loop_function ? PLACE_FUNCTION : PLACE_ZONE,
                                     .name = place.loop_function,
                                     .state = STATE_RUNNING,
                                     .zone = place.loop_zone,
                                     .track = run_lead_track(run),
                                     .ns = place.ns,
                                     .role = place.role};
}

struct row path_row(const struct run *run, const struct path *path, size_t index, size_t rows) {
    struct path_place place = path->places.items[index];
    for (size_t i = rows; index + 1 == rows && i < path->places.count; i++)
        place = (struct path_place){
            .name = SMALLER_PLACES, .zone = NO_ID, .track = NO_ID, .ns = place.ns + path->places.items[i].ns};
    return ROW(
        KEYED("name", AS_NAME(path_place_name(run, &place))), KEYED("kind", AS_WORD(PLACE_KINDS[place.kind])),
        KEYED("zone", AS_NAME(place.zone == NO_ID ? NULL : run_zone_name(run, place.zone))),
        KEYED("thread", AS_NAME(place.track == NO_ID ? NULL : run->trace->tracks.items[place.track].name)),
        KEYED("ms", AS_REAL(VALUE_REAL, ratio(place.ns, NS_PER_MS))),
        KEYED("percent", AS_REAL(VALUE_REAL, 100 * ratio(place.ns, path->whole_ns))));
}

/* A kernel, a call or a function may be at many places of a path. */
const struct path_place *path_bound(const struct path *path, int64_t *ns) {
    const struct path_place *best = NULL;
    *ns = 0;
    for (const struct path_place *place = path->places.items; place < ARRAY_END(path->places); place++) {
        int64_t sum_ns = 0;
        for (const struct path_place *other = place; other < ARRAY_END(path->places); other++)
            if (other->name == place->name && other->kind == place->kind &&
                (place->kind != PLACE_ZONE || other->zone == place->zone))
                sum_ns += other->ns;
        if (sum_ns <= *ns || place->track == NO_ID) continue;
        best = place;
        *ns = sum_ns;
    }
    return best;
}

struct row prediction_row(const struct run *run, const struct prediction *prediction) {
    const int64_t before_ns = prediction->before->whole_ns, after_ns = prediction->after.whole_ns;
    const struct path_place *bound = path_bound(&prediction->after, &(int64_t){0});
    return ROW(KEYED("before", AS_TIME(before_ns), .csv_place = 1),
               KEYED("after", AS_TIME(after_ns), .csv_place = 2),
               KEYED("saving", AS_TIME(before_ns - after_ns), .csv_place = 3),
               KEYED("saving_percent", AS_REAL(VALUE_REAL, 100 * ratio(before_ns - after_ns, before_ns)),
                     .csv_place = 4),
               KEYED("bound", AS_NAME(bound ? path_place_name(run, bound) : NULL), .csv_place = 5));
}
