/* The answer to a what-if: the new rate, what would bound it, and the step before and after. */
#include <math.h>
#include <string.h>

#include "core/report/sheets/sheets.h"

enum { PLACES_LISTED = 8, SHOWN_ONE_IN = 200 };

static bool names_finding(const struct run *run, const char *name) {
    for (const struct finding *finding = run_findings(run)->items; finding < ARRAY_END(*run_findings(run));
         finding++)
        if (strcspn(name, "#") == strlen(finding->code) &&
            !strncmp(name, finding->code, strlen(finding->code)))
            return true;
    return false;
}

static void add_question(struct buffer *text, const struct run *run, const struct what_ifs *what_ifs) {
    for (size_t i = 0; i < what_ifs->count; i++) {
        const struct what_if *one = &what_ifs->items[i];
        buffer_printf(text, "%s%s%s took ",
                      !i                        ? "If "
                      : i + 1 < what_ifs->count ? ", "
                                                : " and ",
                      names_finding(run, one->name) ? "the cause of the finding " : "",
                      short_name(one->name).text);
        if (one->factor == 0)
            buffer_add(text, "no time");
        else if (2 * one->factor == 1)
            buffer_add(text, "half as long");
        else
            buffer_printf(text, "%g times as long", one->factor);
    }
}

static void add_answer(struct sheet *sheet, const struct run *run, const struct prediction *prediction) {
    const int64_t before_ns = prediction->before->whole_ns, after_ns = prediction->after.whole_ns;
    const double share = ratio(before_ns - after_ns, before_ns);
    const char *subject = prediction->after.is_by_step ? in_words(run, "a frame")
                          : run->phase == PHASE_ALL && run->limit.kind == LIMIT_NONE ? "the run"
                                                                                     : "this part of the run";
    struct buffer text = {0};
    add_question(&text, run, prediction->what_ifs);
    if (fabs(share) * SHOWN_ONE_IN < 1) {
        buffer_printf(&text, ", %s would still take %s.", subject, units_time(before_ns).text);
    } else {
        buffer_printf(&text, ", %s would take %s in place of %s, %s %s", subject, units_time(after_ns).text,
                      units_time(before_ns).text, units_share(fabs(share)).text, share > 0 ? "less" : "more");
        /* The rate of requests that overlap does not follow from their latency. */
        if (prediction->after.is_by_step && after_ns && !run->has_requests)
            buffer_printf(&text, in_words(run, ": %s fps, from %s"),
                          units_rate(ratio(NS_PER_S, after_ns)).text,
                          units_rate(ratio(NS_PER_S, before_ns)).text);
        buffer_add(&text, ".");
    }
    sheet_text(sheet, share * SHOWN_ONE_IN >= 1 ? TONE_GOOD : TONE_STRONG, "%s", text.text);
    free(text.text);
    if (prediction->unseen)
        sheet_text(
            sheet, TONE_WARNING,
            "That may be wrong: %s was not seen in any thread or GPU work that the run is known to wait for. "
            "If it runs in a worker that has no ranges or samples, this capture cannot predict the gain.",
            short_name(prediction->unseen).text);
    int64_t bound_ns = 0;
    const struct path_place *bound = path_bound(&prediction->after, &bound_ns);
    if (!bound) return;
    struct path_place awaited = *bound;
    if (awaited.tie == TIE_ALONGSIDE) awaited.tie = TIE_WAITS_FOR;
    char *label = path_place_label(run, &awaited);
    sheet_text(sheet, TONE_PLAIN, "The largest part would be %s%s, with %s of it.",
               bound->kind == PLACE_WAIT && bound->tie == TIE_OWN &&
                       !(bound->traits & (NODE_CAPPED | NODE_ON_GPU))
                   ? "time "
                   : "",
               bound->traits & NODE_CAPPED ? in_words(run, "the frame cap") : short_name(label).text,
               units_share(ratio(bound_ns, after_ns)).text);
    free(label);
}

/* The state of the loop's thread while it waits for a place. */
static enum thread_state look_of(const struct path_place *place) {
    return place->traits & NODE_COMMUNICATION ? STATE_COMMUNICATION
           : place->traits & NODE_ON_GPU      ? STATE_GPU_WAIT
           : place->tie == TIE_ALONGSIDE      ? STATE_RUNNING
           : place->tie == TIE_GIL            ? STATE_GIL_WAIT
           : place->tie != TIE_OWN            ? STATE_THREAD_WAIT
                                              : place->state;
}

static void add_bar(struct sheet *sheet, const char *label, const struct path *path, int64_t scale_ns) {
    struct breakdown parts = {0};
    for (size_t i = 0; i < path->places.count; i++)
        parts.ns[look_of(&path->places.items[i])] += path->places.items[i].ns;
    sheet_split(sheet, NO_LINK, label);
    for (enum thread_state state = 0; state < STATE_COUNT; state++) {
        if (parts.ns[state] <= scale_ns / SHOWN_ONE_IN) continue;
        char *text = string_printf("%s %s", STATE_NAMES[state].doing, units_time(parts.ns[state]).text);
        sheet_segment(sheet, state, ratio(parts.ns[state], scale_ns), text);
        free(text);
    }
}

struct place_change {
    const char *label;
    int64_t ns[SIDES];
};

static void add_places(struct sheet *sheet, const struct run *run, const struct path *const paths[SIDES],
                       int64_t scale_ns) {
    struct pool labels = {0};
    ARRAY(struct place_change) changes = {0};
    for (size_t side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < paths[side]->places.count; i++) {
            const struct path_place place = path_place_of_loop(run, paths[side]->places.items[i]);
            char *label = path_place_label(run, &place);
            const uint32_t id = pool_add_text(&labels, label);
            if (id >= changes.count)
                ARRAY_PUSH(changes, (struct place_change){.label = pool_text(&labels, id)});
            changes.items[id].ns[side] += paths[side]->places.items[i].ns;
            free(label);
        }
    }
    ARRAY_SORT(changes, change, key_falling(MAX(change->ns[0], change->ns[1])));
    for (size_t i = 0; i < MIN(changes.count, (size_t)PLACES_LISTED); i++) {
        const int64_t *ns = changes.items[i].ns;
        if (MAX(ns[0], ns[1]) <= scale_ns / SHOWN_ONE_IN) break;
        SHEET_ROW(
            sheet, TONE_PLAIN, NO_LINK, SHOWN("On the critical path", 0, AS_NAME(changes.items[i].label)),
            SHOWN("Now", 0, dash_unless(ns[0] > 0, AS_TIME(ns[0]))),
            SHOWN("New", 0, dash_unless(ns[1] > 0, AS_TIME(ns[1]))), SHOWN("", 1, AS_BAR(ns[1], scale_ns)));
    }

    free(changes.items);
    pool_free(&labels);
}

void sheet_add_prediction(struct sheet *sheet, const struct run *run, const struct prediction *prediction) {
    const struct path *const paths[SIDES] = {prediction->before, &prediction->after};
    const int64_t scale_ns = MAX(paths[0]->whole_ns, paths[1]->whole_ns);
    sheet_heading(sheet, "What if");
    add_answer(sheet, run, prediction);
    add_bar(sheet, "Now", paths[0], scale_ns);
    add_bar(sheet, "New", paths[1], scale_ns);
    add_places(sheet, run, paths, scale_ns);
}
