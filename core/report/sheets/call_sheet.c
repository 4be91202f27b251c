/* Calls into any API: all of them, those of a zone or a thread, and who made those of one name. */
#include "core/analysis/zones/zone_calls.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/report/sheets/sheets.h"

enum { MOST_ORIGINS = 12, MOST_CALLS_OF_ZONE = 12, CALLERS_NAMED = 3 };

static struct link link_to_call(const struct tally *call) {
    return (struct link){.kind = LINK_CALL, .id = call->id, .index = call->kind};
}

void sheet_add_calls(struct sheet *sheet, const struct run *run, size_t rows) {
    const struct tallies *calls = run_calls(run);
    sheet_heading(sheet, "Calls, on all threads");
    for (size_t i = 0; i < MIN(calls->count, rows); i++)
        sheet_add_row(sheet, TONE_PLAIN, link_to_call(&calls->items[i]), api_call_row(run, &calls->items[i]));
    sheet_add_more(sheet, calls->count, rows, "other");
    if (!calls->count) sheet_text(sheet, TONE_QUIET, "No call starts in this scope.");
}

/* "save:12 ← step:40 ← main", from the innermost function that is the program's own, if any is. */
static struct value callers_of(const struct stacks *stacks, uint32_t stack, size_t most) {
    struct buffer out = {0};
    size_t named = 0;
    for (uint32_t level = profile_own_level(stacks, stack); level != NO_ID && named < most;
         level = stacks->levels.items[level].caller) {
        const struct stack_site *site = stacks_site_of(stacks, level);
        buffer_printf(&out, "%s%s", named++ ? " ← " : "", stacks_function_name(stacks, site->function));
        if (site->line) buffer_printf(&out, ":%u", site->line);
    }
    return value_taking(VALUE_NAME, out.text);
}

/* Frees the calls. */
static void add_named(struct sheet *sheet, const struct run *run, const char *title, struct tallies calls,
                      size_t rows, int64_t whole_ns) {
    for (size_t i = 0; i < MIN(calls.count, rows); i++) {
        const struct tally *call = &calls.items[i];
        const uint32_t stack = calls_stack_of(run->trace, call->longest);
        SHEET_ROW(sheet, TONE_PLAIN, link_to_call(call),
                  SHOWN(title, 0, AS_NAME(trace_symbol(run->trace, call->id))),
                  SHOWN("Count", 1, AS_COUNT(call->count)), SHOWN("Total", 0, AS_TIME(call->total_ns)),
                  SHOWN("Share", 2, AS_SHARE(call->total_ns, whole_ns)),
                  SHOWN("", 5, AS_BAR(call->total_ns, whole_ns)),
                  SHOWN("API", 3, AS_WORD(KINDS[call->kind].name)),
                  SHOWN("Longest", 6, AS_TIME(call->longest_ns)),
                  SHOWN("Longest from", 4, callers_of(&run->trace->stacks, stack, 1)));
    }
    free(calls.items);
}

void sheet_add_zone_calls(struct sheet *sheet, const struct run *run, uint32_t zone) {
    const struct tallies calls = calls_of_zone(run, zone);
    add_named(sheet, run, "Calls made in it", calls, MOST_CALLS_OF_ZONE, run_zones(run)[zone].total_ns);
    sheet_add_more(sheet, calls.count, MOST_CALLS_OF_ZONE, "other");
}

void sheet_add_thread_calls(struct sheet *sheet, const struct run *run, uint32_t track, size_t rows) {
    if (!trace_has(run->trace, HAS_LANES) && run_calls(run)->count) sheet_add_calls(sheet, run, rows);
    const struct tallies calls = calls_of_track(run, track);
    if (calls.count)
        sheet_heading(sheet, "Calls made by %s", short_name(run->trace->tracks.items[track].name).text);
    add_named(sheet, run, "Call", calls, rows, run_breakdown(run)->total_ns);
}

static struct value origin_named(const struct run *run, enum call_origin origin, uint32_t id) {
    if (origin == ORIGIN_STACK) return callers_of(&run->trace->stacks, id, CALLERS_NAMED);
    if (origin == ORIGIN_THREAD) return AS_NAME(run->trace->tracks.items[id].name);
    return AS_NAME(id == NO_ID ? OUTSIDE_ZONES : run_zone_name(run, id));
}

static void add_origins(struct sheet *sheet, const struct run *run, const struct tally *call,
                        enum call_origin origin, const char *title) {
    const struct tallies parts = calls_by_origin(run, call, origin);
    for (size_t i = 0; i < MIN(parts.count, (size_t)MOST_ORIGINS); i++) {
        const struct tally *part = &parts.items[i];
        const struct link link = origin == ORIGIN_ZONE && part->id != NO_ID
                                     ? (struct link){.kind = LINK_ZONE, .id = part->id}
                                     : link_to_range(part->longest.lane, part->longest.index);
        sheet_add_row(sheet, TONE_PLAIN, link,
                      share_row(title, origin_named(run, origin, part->id), "Count", part, call->total_ns));
    }
    sheet_add_more(sheet, parts.count, MOST_ORIGINS, "other");
    free(parts.items);
}

void sheet_add_call(struct sheet *sheet, const struct run *run, enum lane_kind kind, uint32_t name) {
    const struct tally *call = calls_find(run, kind, name);
    sheet_heading(sheet, "%s (%s)", trace_symbol(run->trace, name), KINDS[kind].name);
    if (!call) {
        sheet_text(sheet, TONE_PLAIN, "None starts in this scope. Press %c for another phase.",
                   run->keys->phase);
        return;
    }
    if (sheet_add_needs_capture(sheet, run, "single calls, or where they were made")) return;
    const struct span longest = trace_span_of(run->trace, call->longest);
    char *figures = string_printf("%s, %s in all. The longest took %s, at %s.",
                                  units_counted((uint64_t)call->count, "call").text,
                                  units_time(call->total_ns).text, units_time(span_length(longest)).text,
                                  units_moment(longest.start_ns, NS_PER_MS / 10).text);
    sheet_bullet(sheet, TONE_PLAIN, link_to_range(call->longest.lane, call->longest.index), figures);
    free(figures);
    if (run->trace->range_count) add_origins(sheet, run, call, ORIGIN_ZONE, "In zone");
    add_origins(sheet, run, call, ORIGIN_STACK, "From stack");
    add_origins(sheet, run, call, ORIGIN_THREAD, "On thread");
}
