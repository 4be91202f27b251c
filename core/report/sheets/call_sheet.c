/* Calls into any API: all of them, those of a zone or a thread, and who made those of one name. */
#include "core/analysis/zones/zone_calls.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/report/sheets/sheets.h"

enum { MOST_ORIGINS = 12, MOST_CALLS_OF_ZONE = 12, CALLERS_NAMED = 3 };

static struct link link_to_call(enum lane_kind kind, uint32_t name) {
    return (struct link){.kind = LINK_CALL, .id = name, .index = kind};
}

void sheet_add_calls(struct sheet *sheet, const struct run *run, size_t rows) {
    const struct api_calls *calls = run_calls(run);
    const struct table table = api_call_table(run);
    sheet_heading(sheet, "Calls, on all threads");
    sheet_add_head(sheet, &table);
    for (size_t i = 0; i < MIN(calls->count, rows); i++)
        sheet_add_row(sheet, &table, i, TONE_PLAIN, link_to_call(calls->items[i].kind, calls->items[i].name));
    sheet_add_more(sheet, calls->count - MIN(calls->count, rows), "other");
    if (!calls->count) sheet_text(sheet, TONE_QUIET, "No call starts in this scope.");
}

/* Adds "save:12 ← step:40 ← main", from the innermost function that is the program's own, if any is. */
static void add_callers(struct buffer *out, const struct stacks *stacks, uint32_t stack, size_t most) {
    size_t named = 0;
    for (uint32_t level = profile_own_level(stacks, stack); level != NO_ID && named < most;
         level = stacks->levels.items[level].caller) {
        const struct stack_site *site = stacks_site_of(stacks, level);
        buffer_printf(out, "%s%s", named++ ? " ← " : "", stacks_function_name(stacks, site->function));
        if (site->line) buffer_printf(out, ":%u", site->line);
    }
}

static void add_head(struct sheet *sheet, const char *title) {
    const struct column columns[] = {{title, COLUMN_NAME, 0},       {"Count", COLUMN_NUMBER, 1},
                                     {"Total", COLUMN_NUMBER, 0},   {"Share", COLUMN_NUMBER, 2},
                                     {"", COLUMN_BAR, 5},           {"API", COLUMN_WORD, 3},
                                     {"Longest", COLUMN_NUMBER, 6}, {"Longest from", COLUMN_NAME, 4}};
    sheet_table(sheet, columns, COUNT_OF(columns));
}

static void add_share(struct sheet *sheet, const char *name, struct link link, const struct call_share *share,
                      int64_t whole_ns) {
    sheet_row(sheet, TONE_PLAIN, link);
    sheet_cell(sheet, name);
    sheet_count(sheet, (uint64_t)share->count);
    sheet_time(sheet, share->total_ns);
    sheet_cell(sheet, units_share(ratio(share->total_ns, whole_ns)).text);
    sheet_bar(sheet, ratio(share->total_ns, whole_ns));
}

/* Frees the shares. */
static void add_named(struct sheet *sheet, const struct run *run, struct call_shares shares, size_t rows,
                      int64_t whole_ns) {
    for (size_t i = 0; i < MIN(shares.count, rows); i++) {
        const struct call_share *share = &shares.items[i];
        struct buffer from = {0};
        add_callers(&from, &run->trace->stacks, calls_stack_of(run->trace, share->longest), 1);
        add_share(sheet, trace_symbol(run->trace, share->id), link_to_call(share->kind, share->id), share,
                  whole_ns);
        sheet_cell(sheet, KINDS[share->kind].name);
        sheet_time(sheet, span_length(trace_span_of(run->trace, share->longest)));
        sheet_cell(sheet, buffer_text(&from));
        free(from.text);
    }
    free(shares.items);
}

void sheet_add_zone_calls(struct sheet *sheet, const struct run *run, uint32_t zone) {
    const struct call_shares shares = calls_of_zone(run, zone);
    if (shares.count) add_head(sheet, "Calls made in it");
    add_named(sheet, run, shares, MOST_CALLS_OF_ZONE, run_zones(run)[zone].total_ns);
    sheet_add_more(sheet, shares.count - MIN(shares.count, (size_t)MOST_CALLS_OF_ZONE), "other");
}

void sheet_add_thread_calls(struct sheet *sheet, const struct run *run, uint32_t track, size_t rows) {
    if (!trace_has(run->trace, HAS_LANES) && run_calls(run)->count) sheet_add_calls(sheet, run, rows);
    const struct call_shares shares = calls_of_track(run, track);
    if (shares.count) {
        sheet_heading(sheet, "Calls made by %s", short_name(run->trace->tracks.items[track].name).text);
        add_head(sheet, "Call");
    }
    add_named(sheet, run, shares, rows, run_breakdown(run)->total_ns);
}

static void add_origins(struct sheet *sheet, const struct run *run, const struct api_call *call,
                        enum call_origin origin) {
    static const char *const titles[] = {
        [ORIGIN_ZONE] = "In zone", [ORIGIN_THREAD] = "On thread", [ORIGIN_STACK] = "From stack"};
    const struct call_shares shares = calls_by_origin(run, call, origin);
    if (shares.count) add_head(sheet, titles[origin]);
    for (size_t i = 0; i < MIN(shares.count, (size_t)MOST_ORIGINS); i++) {
        const struct call_share *share = &shares.items[i];
        struct buffer name = {0};
        if (origin == ORIGIN_STACK)
            add_callers(&name, &run->trace->stacks, share->id, CALLERS_NAMED);
        else if (origin == ORIGIN_THREAD)
            buffer_add(&name, run->trace->tracks.items[share->id].name);
        else
            buffer_add(&name, share->id == NO_ID ? OUTSIDE_ZONES : run_zone_name(run, share->id));
        add_share(sheet, buffer_text(&name),
                  origin == ORIGIN_ZONE && share->id != NO_ID
                      ? (struct link){.kind = LINK_ZONE, .id = share->id}
                      : link_to_range(share->longest.lane, share->longest.index),
                  share, call->total_ns);
        free(name.text);
    }
    sheet_add_more(sheet, shares.count - MIN(shares.count, (size_t)MOST_ORIGINS), "other");
    free(shares.items);
}

void sheet_add_call(struct sheet *sheet, const struct run *run, enum lane_kind kind, uint32_t name) {
    const struct api_call *call = calls_find(run, kind, name);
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
    if (run->trace->range_count) add_origins(sheet, run, call, ORIGIN_ZONE);
    add_origins(sheet, run, call, ORIGIN_STACK);
    add_origins(sheet, run, call, ORIGIN_THREAD);
}
