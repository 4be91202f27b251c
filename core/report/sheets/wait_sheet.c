/* The breakdown by state as a bar, and waits as rows that say what was waited for. */
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/waits/waiting.h"
#include "core/analysis/zones/zone_calls.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/base/shares.h"
#include "core/report/sheets/sheets.h"

/* A part or a wait smaller than this would round to 0 %. */
enum { SHOWN_ONE_IN = 200, MOST_WAITS_OF_ZONE = 6 };

/* Waits that a program of this kind cannot have are not worth a warning. */
static bool may_hide(const struct run *run, enum thread_state state) {
    if (state == STATE_RUNNING) return false;
    if (state == STATE_THREAD_WAIT) return !run_states(run)->sees_thread_waits;
    if (run_states(run)->shows[state]) return false;
    if (state == STATE_GIL_WAIT) return run->trace->stacks.sample_counts[STACKS_PYTHON] > 0;
    if (state == STATE_GPU_WAIT) return run->trace->devices.count > 0;
    return state != STATE_COMMUNICATION;
}

void sheet_add_hidden_states(struct sheet *sheet, const struct run *run) {
    static const char *const nouns[STATE_COUNT] = {[STATE_GPU_WAIT] = "GPU waits",
                                                   [STATE_THREAD_WAIT] = "locks",
                                                   [STATE_GIL_WAIT] = "GIL waits",
                                                   [STATE_PREEMPTED] = "preemption"};
    struct buffer list = {0};
    unsigned listed = 0;
    /* The states that one flag would show are listed together. */
    for (enum thread_state first = 0; sheet_has_breakdown(run) && first < STATE_COUNT; first++) {
        const unsigned needed = STATE_NAMES[first].shown_by;
        if (!may_hide(run, first) || listed & needed) continue;
        for (enum thread_state state = first; state < STATE_COUNT; state++)
            if (may_hide(run, state) && STATE_NAMES[state].shown_by == needed)
                buffer_printf(&list, "%s%s", list.length ? ", " : "",
                              nouns[state] ? nouns[state] : STATE_NAMES[state].label);
        if (trace_can_record(run->trace, needed)) buffer_printf(&list, " (%s)", nsys_flags(needed).text);
        listed |= needed;
    }
    if (listed) sheet_text(sheet, TONE_QUIET, "Running may hide %s.", list.text);
    free(list.text);
}

/* The longest of the waits: its call, or the stretch of the timeline where it has none. */
static struct link link_to_wait(const struct run *run, const struct pieces *pieces, bool has_call) {
    const struct piece_of_time longest = pieces_longest(pieces);
    if (longest.track == NO_ID) return NO_LINK;
    if (!has_call) return (struct link){.kind = LINK_TIME, .id = longest.track, .span = longest.span};
    const struct waits *waits = &run_states(run)->tracks[longest.track];
    const struct range_ref call =
        trace_range_of(run->trace, waits->event[waits_first_after(waits, longest.span.start_ns)]);
    return link_to_range(call.lane, call.index);
}

static struct link link_to_hop(const struct run *run, const struct hop *hop) {
    return hop->range.lane != NO_ID ? link_to_range(hop->range.lane, hop->range.index)
                                    : link_to_wait(run, &hop->pieces, hop->call != NULL);
}

/* The largest place of the path that is not the loop's own work. */
static struct link link_to_cause(const struct run *run) {
    for (const struct path_place *place = run_path(run)->places.items;
         place < ARRAY_END(run_path(run)->places); place++)
        if (place->tie != TIE_OWN || place->kind > PLACE_FUNCTION) return link_to_path_place(run, place);
    return NO_LINK;
}

bool sheet_has_breakdown(const struct run *run) {
    return trace_has(run->trace, HAS_EVENTS) && run_breakdown(run)->total_ns > 0 &&
           (run_states(run)->shows_any_wait || trace_has(run->trace, HAS_RECORDING));
}

/* How a bar's parts are labelled: by their share of the whole, or by their time for each of so many steps. */
struct bar {
    struct sheet *sheet;
    int64_t whole_ns, steps;
    bool as_shares;
};

static void add_part(const struct bar *bar, enum thread_state look, const char *label, int64_t ns) {
    if (ns <= bar->whole_ns / SHOWN_ONE_IN) return;
    const double share = ratio(ns, bar->whole_ns);
    char *text = string_printf(
        "%s %s", label, (bar->as_shares ? units_share(share) : units_time(mean_of(ns, bar->steps))).text);
    sheet_segment(bar->sheet, look, share, text);
    free(text);
}

/* The GPU's parts take the looks of the thread states that mean the same. */
static void add_gpu_bar(struct bar bar, const struct run *run) {
    const struct gpu_figures *gpu = run_gpu(run);
    if (!gpu->devices.count || !run_gpu_scope_ns(run) || !gpu->load_is_known) return;
    const struct device_figures *device = &gpu->devices.items[gpu->lead_device];
    const int64_t *ns = device->budget_ns;
    char *label = string_printf(gpu->devices.count > 1 ? "GPU %u" : "GPU",
                                run_activity(run)->devices.items[gpu->lead_device].device->id);
    bar.whole_ns = run_gpu_scope_ns(run);
    sheet_split(bar.sheet, (struct link){.kind = LINK_GPU}, label);
    add_part(&bar, STATE_RUNNING,
             !ns[BUSY_GRAPHICS] ? "computing"
             : ns[BUSY_COMPUTE] ? "drawing or computing"
                                : "drawing",
             ns[BUSY_COMPUTE] + ns[BUSY_GRAPHICS]);
    add_part(&bar, STATE_COMMUNICATION, STATE_NAMES[STATE_COMMUNICATION].doing, ns[BUSY_COMMUNICATION]);
    add_part(&bar, STATE_IO, "copying", ns[BUSY_COPY]);
    add_part(&bar, STATE_SLEEP, "idle", device->idle_ns);
    free(label);
}

void sheet_add_breakdowns(struct sheet *sheet, const struct run *run, bool as_shares) {
    const struct loop_breakdown *whole = run_breakdown(run);
    /* One thread's time is not that of the requests. */
    const size_t frames = run->has_requests ? 0 : run_frames_to_average(run);
    const struct bar bar = {sheet, whole->total_ns, (int64_t)MAX(frames, 1), as_shares};
    if (sheet_has_breakdown(run)) {
        sheet_split(sheet, link_to_cause(run),
                    frames                                                          ? "CPU"
                    : run->trace->tracks.items[whole->track].thread.is_main         ? "Main thread"
                    : run->trace->tracks.items[whole->track].thread.stands_for_main ? "A worker"
                                                                                    : "Its thread");
        for (enum thread_state state = 0; state < STATE_COUNT; state++)
            add_part(&bar, state, STATE_NAMES[state].doing, whole->breakdown.ns[state]);
    }
    add_gpu_bar(bar, run);
}

static void describe_hop(struct buffer *out, const struct run *run, const struct hop *hop,
                         const struct track *waiter) {
    const struct track *track = &run->trace->tracks.items[hop->track];
    if (track->is_stream) {
        buffer_printf(out, "the GPU: %s", hop->call ? hop->call : track->name);
    } else {
        if (hop->zone != NO_ID) buffer_printf(out, "%s on ", run_zone_name(run, hop->zone));
        if (hop->thread_count > 1)
            buffer_printf(out, "%zu threads", hop->thread_count);
        else if (track->process != waiter->process)
            buffer_printf(out, "%s (pid %u)", track->name, track->process->pid);
        else
            buffer_add(out, track->name);
        if (hop->call) buffer_printf(out, ", in %s", hop->call);
    }
    if (hop->share < NEARLY_ALL) buffer_printf(out, " (%s)", units_share(hop->share).text);
}

/* It takes the text. Only the first row of a wait has its time. */
static void add_wait_row(struct sheet *sheet, struct link link, char *text, int64_t ns, int64_t zone_ns) {
    SHEET_ROW(sheet, TONE_PLAIN, link, SHOWN("Its waits", 0, value_taking(VALUE_NAME, text)),
              SHOWN("Total", 0, known_if(ns > 0, AS_TIME(ns))),
              SHOWN("Share", 1, known_if(ns > 0, AS_SHARE(ns, zone_ns))),
              SHOWN("", 2, known_if(ns > 0, AS_BAR(ns, zone_ns))));
}

static void add_wait(struct sheet *sheet, const struct run *run, const struct ledger_entry *entry,
                     uint32_t zone) {
    const int64_t zone_ns = run_zones(run)[zone].total_ns;
    struct chain chain = chain_follow(run, entry, (struct chain_guide){0}, MOST_HOPS);
    for (size_t i = 0; i < MAX(chain.count, 1); i++) {
        const struct hop *hop = &chain.hops[i];
        struct buffer text = {0};
        if (!i && entry->zone != zone && entry->zone != NO_ID)
            buffer_printf(&text, "in %s, ", short_name(run_zone_name(run, entry->zone)).text);
        if (i)
            buffer_printf(&text, "%*s└ for ", 2 * (int)i, "");
        else if (chain.count)
            buffer_add(&text, entry->state == STATE_PREEMPTED  ? "off CPU during "
                              : entry->state == STATE_GIL_WAIT ? "GIL held by "
                              : chain.is_lock                  ? "lock held by "
                                                               : "waits for ");
        else
            wait_add_label(&text, entry->state, entry->call);
        if (chain.count)
            describe_hop(&text, run, hop,
                         &run->trace->tracks.items[i ? hop[-1].track : entry->pieces.items[0].track]);
        add_wait_row(sheet,
                     chain.count ? link_to_hop(run, hop)
                                 : link_to_wait(run, &entry->pieces, entry->call != NULL),
                     text.text, i ? 0 : entry->ns, zone_ns);
    }
    chain_free(&chain);
}

void sheet_add_zone_waits(struct sheet *sheet, const struct run *run, uint32_t zone) {
    const int64_t zone_ns = run_zones(run)[zone].total_ns;
    struct ledger ledger = zone_waits(run, zone);
    /* Without OS calls a wait passes for running, and only the path shows it. */
    for (const struct path_place *place = run_path(run)->places.items;
         !ledger.entries.count && place < ARRAY_END(run_path(run)->places); place++) {
        const int64_t ns = place->ns * (int64_t)(run_path(run)->is_by_step ? run_frames_in_scope(run) : 1);
        if (place->loop_zone == zone && place->tie != TIE_OWN && place->tie != TIE_ALONGSIDE &&
            ns > zone_ns / SHOWN_ONE_IN)
            add_wait_row(sheet, link_to_path_place(run, place), path_place_label(run, place),
                         MIN(ns, zone_ns), zone_ns);
    }
    for (size_t i = 0; i < MIN(ledger.entries.count, (size_t)MOST_WAITS_OF_ZONE) &&
                       ledger.entries.items[i].ns > zone_ns / SHOWN_ONE_IN;
         i++)
        add_wait(sheet, run, &ledger.entries.items[i], zone);
    ledger_free(&ledger);
}
