#include "core/diagnose/words/cause_headline.h"

#include "core/base/shares.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/words/cause_words.h"

/* Whether a function holds most of the place's time, and says more than the zone does. */
static bool tells_function(const struct run *run, const struct cause *cause) {
    const struct hot_function *hot = &cause->hot_function;
    const uint32_t zone = cause->place.zone;
    const bool has_own_zone =
        zone != NO_ID && !zone_holds_frames(run, zone) && !trace_inferred(run->trace, zone);
    return hot->is_collector || hot->is_import ||
           (hot->count && hot->share >= CHIEF_SHARE && (hot->is_own || (!has_own_zone && !hot->is_zone)));
}

/* The program's own function, and the library call under it. */
static void headline_add_function(struct finding *finding, const struct hot_function *hot) {
    if (hot->is_collector || hot->is_import) {
        headline_add(finding, "%s", hot->is_collector ? "garbage collection" : "importing modules");
        return;
    }
    const size_t last = hot->count - 1;
    if (hot->is_callers_place && last)
        headline_add(finding, "%s > ", NAMED(function_name(hot->functions[last - 1]).text));
    headline_add(finding, "%s", NAMED(function_name(hot->functions[last]).text));
    if (hot->call.function && strcmp(hot->call.function, hot->functions[last]) != 0)
        headline_add(finding, " > %s", NAMED(function_name(hot->call.function).text));
}

/* Returns the share of the place's time that is in what it named. */
static double headline_add_work(struct finding *finding, const struct run *run, const struct cause *cause) {
    const uint32_t zone = cause->place.zone;
    if (tells_function(run, cause)) {
        headline_add_function(finding, &cause->hot_function);
        return cause->hot_function.share;
    }
    headline_add(finding, "%s",
                 zone == NO_ID ? place_name(run, zone).text : NAMED(place_name(run, zone).text));
    return 1;
}

void headline_add_share(struct finding *finding, const struct run *run, const struct cause *chief) {
    const double named = headline_add_work(finding, run, chief);
    /* The figures give the whole place's share, and a second, smaller one would only puzzle. */
    if (named < NEARLY_ALL) {
        headline_add(finding, " takes the most time");
        return;
    }
    headline_add(finding, " takes %s of %s",
                 units_share(named * ratio(chief->place.ns, run_steady_waits(run)->whole_ns)).text,
                 run_graph(run)->is_by_step ? in_words(run, "a frame") : "the time");
}

static void headline_add_chain(struct finding *finding, const struct run *run, const struct cause *cause,
                               bool is_brief) {
    const struct hop *first = cause->chain.hops, *end = chain_end(&cause->chain);
    if (cause->chain.is_lock && is_brief)
        headline_add(finding, "a lock");
    else if (cause->chain.is_lock)
        headline_add(finding, "a lock held by %s", NAMED(cause_other_side(run, cause, first).text));
    else if (run->trace->tracks.items[end->track].is_stream)
        headline_add(finding, "the GPU");
    else if (end->zone == NO_ID && end->state == STATE_RUNNING && cause->far_hot_function.is_own &&
             !hop_is_abroad(run, cause, end))
        headline_add_function(finding, &cause->far_hot_function);
    else
        headline_add(finding, "%s",
                     NAMED(end->zone == NO_ID || end->zone == cause->place.zone
                               ? cause_other_side(run, cause, end).text
                               : run_zone_name(run, end->zone)));
}

void headline_add_wait(struct finding *finding, const struct run *run, const struct cause *cause,
                       bool is_brief) {
    const struct place *place = &cause->place;
    if (cause->crowd) {
        headline_add(finding, "%zu threads share %s", cause->crowd, units_counted(cause->cores, "core").text);
        return;
    }
    if (cause->hot_function.is_collector) {
        headline_add(finding, "%s", is_brief ? "garbage collection" : "Garbage collection slows the loop");
        return;
    }
    const bool is_thread = place->zone == NO_ID || place->state == STATE_GIL_WAIT || place->is_anywhere;
    const struct hot_function *caller = &cause->hot_function;
    const size_t own = caller->count - (caller->is_callers_place && caller->count > 1);
    const bool is_inferred = place->zone == NO_ID || trace_inferred(run->trace, place->zone);
    headline_add(finding, "%s ",
                 NAMED(is_inferred && own && !place->is_anywhere
                           ? function_name(caller->functions[own - 1]).text
                       : is_thread ? run->trace->tracks.items[place->example.track].name
                                   : run_zone_name(run, place->zone)));
    if (place->is_anywhere && place->state == STATE_PREEMPTED && run_states(run)->sees_thread_waits) {
        headline_add(finding, "%s", is_brief ? "is preempted" : "loses its CPU to other work");
    } else if (cause->chain.count && place->state != STATE_GIL_WAIT) {
        headline_add(finding, "waits for ");
        headline_add_chain(finding, run, cause, is_brief);
    } else if ((place->state == STATE_IO || (place->state == STATE_SLEEP && !is_brief)) && cause->calls[0]) {
        headline_add(finding, "%s in %s", cause_verb(run, cause), NAMED(cause->calls[0]));
    } else {
        headline_add(finding, "%s", cause_verb(run, cause));
    }
}

void headline_add_cause(struct finding *finding, const struct run *run, const struct cause *cause) {
    if (!cause || !cause->is_found) return;
    const bool is_work = cause->place.state == STATE_RUNNING && !cause->chain.count && !cause->crowd;
    if (is_work && cause->place.zone == NO_ID && !tells_function(run, cause)) return;
    headline_add(finding, "%s", is_work ? ", in " : ": ");
    if (is_work)
        headline_add_work(finding, run, cause);
    else
        headline_add_wait(finding, run, cause, true);
}
