#include "core/diagnose/what_if.h"

#include <string.h>

#include "core/graph/changes.h"

enum { LARGEST_FACTOR = 1000 };

bool what_ifs_parse(struct what_ifs *what_ifs, const char *text, struct error *error) {
    const char *sign = strrchr(text, '=');
    char *end = NULL;
    const double factor = sign ? strtod(sign + 1, &end) : -1;
    int length = sign ? (int)(sign - text) : 0;
    while (length && text[length - 1] == ' ') length--;
    if (!length || end == sign + 1 || end[strspn(end, " ")] || !(factor >= 0 && factor <= LARGEST_FACTOR))
        return error_set(error,
                         "--what-if takes NAME=FACTOR, with a factor from 0 to %d, not \"%.200s\". "
                         "For example, gpu=0.5 halves all kernels, and input=0 removes the wait for input",
                         LARGEST_FACTOR, text);
    ARRAY_PUSH(*what_ifs, (struct what_if){string_printf("%.*s", length, text), factor});
    return true;
}

void what_ifs_free(struct what_ifs *what_ifs) {
    for (size_t i = 0; i < what_ifs->count; i++) free(what_ifs->items[i].name);
    ARRAY_FREE(*what_ifs);
}

char *what_if_name_of(const struct run *run, size_t finding) {
    const struct finding *findings = run_findings(run)->items;
    size_t place = 1;
    for (size_t i = 0; i < finding; i++) place += !strcmp(findings[i].code, findings[finding].code);
    return string_printf(place > 1 ? "%s#%zu" : "%s", findings[finding].code, place);
}

/* NULL if no finding has that name, or it has no change. */
static const struct change *change_of_finding(const struct run *run, const char *name) {
    for (size_t i = 0; i < run_findings(run)->count; i++) {
        const struct change *change = &run_findings(run)->items[i].change;
        char *own = what_if_name_of(run, i);
        const bool is_named = !strcmp(own, name);
        free(own);
        if (is_named && (change->edits.count || change->dropped)) return change;
    }
    return NULL;
}

static bool apply(struct replay *replay, const struct run *run, const struct what_if *what_if,
                  const char **unseen) {
    struct change named = {0};
    const struct change *change =
        change_of_name(run, what_if->name, &named) ? &named : change_of_finding(run, what_if->name);
    if (change) replay_apply(replay, change, what_if->factor);
    if (change && !change->edits.count && !change->dropped && !*unseen) *unseen = what_if->name;
    change_free(&named);
    return change != NULL;
}

bool what_ifs_predict(const struct run *run, const struct what_ifs *what_ifs, struct prediction *prediction,
                      struct error *error) {
    const struct capture *capture = &run->trace->capture;
    if (run->trace->lender)
        return error_set(
            error, "%.400s: a what-if replays events, which a summary does not hold. It needs the capture",
            capture->file);
    if (!run_graph(run)->nodes.count)
        return error_set(error, "%.400s: a what-if replays events, and %s", capture->file,
                         trace_has(run->trace, HAS_EVENTS) ? "no thread has any in this scope"
                                                           : "this file has only totals. Export its events");
    struct replay replay = replay_make(run_graph(run));
    const struct what_if *what_if = what_ifs->items;
    const char *unseen = NULL;
    while (what_if < ARRAY_END(*what_ifs) && apply(&replay, run, what_if, &unseen)) what_if++;
    const bool is_whole = what_if == ARRAY_END(*what_ifs);
    if (is_whole)
        *prediction = (struct prediction){what_ifs, unseen, run_path(run),
                                          path_of_replay(run, &replay, replay_run(&replay))};
    replay_free(&replay);
    return is_whole ||
           error_set(error,
                     "%.400s: nothing in it is called \"%.200s\". --what-if takes a zone, function, "
                     "FILE:LINE, call, "
                     "kernel or family, "
                     "by name or glob; a finding's code; or gpu, cpu, copies, communication, syncs or input",
                     capture->file, what_if->name);
}
