#include "core/diagnose/words/cause_words.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/analysis/stacks/profile.h"
#include "core/base/text.h"

/* A sentence may hold five names. */
enum { NAME_CELLS = 44, FUNCTION_CELLS = 32, PLACES_LISTED = 6, FEW_CALLS = 3 };
/* Functions are named from the outside in only while they fit in so many cells. */
enum { FUNCTIONS_CELLS = 64 };

#define WORKERS_ADVICE "Add workers, or make their work cheaper."
#define SCAN_ADVICE "`in` searches a list item by item. Make it a set or a dict."

static struct short_name brief(const char *name) {
    return name_within(name, NAME_CELLS);
}

struct short_name place_name(const struct run *run, uint32_t zone) {
    if (zone == NO_ID)
        return brief(run->trace->range_count ? "code outside any zone" : "the thread's own work");
    struct short_name name = brief(run_zone_name(run, zone));
    const size_t length = strlen(name.text);
    if (zone_holds_frames(run, zone))
        snprintf(name.text + length, sizeof name.text - length, " itself");
    else if (known_name_find(WRAPPER_ZONES, run_zone_name(run, zone)))
        snprintf(name.text, sizeof name.text, "unmarked code under %.280s",
                 brief(run_zone_name(run, zone)).text);
    return name;
}

static const char *thread_name(const struct run *run, uint32_t track) {
    return run->trace->tracks.items[track].name;
}

struct short_name function_name(const char *name) {
    const char *parameters = strrchr(name, '(');
    char *bare = string_printf("%.*s",
                               (int)(parameters && parameters > name && parameters == strchr(name, '(')
                                         ? (size_t)(parameters - name)
                                         : strlen(name)),
                               name);
    const struct short_name fitted = name_within(without_qualifiers(bare, FUNCTION_CELLS), FUNCTION_CELLS);
    free(bare);
    return fitted;
}

static void add_library_call(struct buffer *text, const char *lead_in, const struct library_call *call) {
    const struct path_part package = python_package_of(call->file);
    char *name = *package.text == '<'
                     ? memory_string(call->function)
                     : string_printf("%.*s.%s", package.length, package.text, call->function);
    buffer_printf(text, "%s%s", lead_in, function_name(name).text);
    free(name);
}

static void add_imports(struct buffer *text, const struct hot_function *hot_function, const char *lead_in) {
    buffer_printf(text, "%simports", lead_in);
    for (size_t i = 0; i < hot_function->import_count; i++) {
        const struct hot_import *import = &hot_function->imports[i];
        buffer_printf(text, "%s%.*s %s", i ? ", " : " (", MIN(import->module.length, (int)FUNCTION_CELLS),
                      import->module.text, units_time(import->ns).text);
    }
    if (hot_function->import_count) buffer_add(text, ")");
}

void hot_function_add_words(struct buffer *text, const struct hot_function *hot_function,
                            const char *lead_in) {
    if (hot_function->is_import) {
        add_imports(text, hot_function, lead_in);
        return;
    }
    int cells = 0;
    /* After a comma they follow the zone's name, which says as much. */
    const bool is_said = hot_function->is_zone && *lead_in == ',';
    for (size_t i = 0; !is_said && i < hot_function->count; i++) {
        const struct short_name name = function_name(hot_function->functions[i]);
        cells += text_cells(name.text);
        if (i && i + 1 < hot_function->count &&
            cells + text_cells(hot_function->functions[i + 1]) > FUNCTIONS_CELLS)
            continue;
        buffer_printf(text, "%s%s", i ? " > " : lead_in, name.text);
    }
    if (hot_function->call.function) add_library_call(text, " > ", &hot_function->call);
    if (hot_function->file) {
        struct buffer place = {0};
        profile_add_place(&place, hot_function->file, hot_function->line);
        if (hot_function->last_line > hot_function->line)
            buffer_printf(&place, "-%u", hot_function->last_line);
        buffer_printf(text, " (%s%s)",
                      hot_function->is_callers_place || hot_function->call.function ? "from " : "",
                      name_within(buffer_text(&place), FUNCTION_CELLS).text);
        free(place.text);
    }
    if (hot_function->deep_call.function)
        add_library_call(text,
                         2 * hot_function->deep_call.share > 1 ? ", most of it in " : ", much of it in ",
                         &hot_function->deep_call);
    if (hot_function->library)
        buffer_printf(text, ", in %s, a library without symbols",
                      name_within(hot_function->library, FUNCTION_CELLS).text);
    if (hot_function->is_collector) buffer_add(text, ", in garbage collection");
}

static void add_work(struct buffer *text, const struct run *run, const struct cause *cause) {
    enum { NEGLIGIBLE_ONE_IN = 100 };
    const struct place *place = &cause->place;
    const struct short_name name = place_name(run, place->zone);
    if (cause->hot_function.is_collector) {
        buffer_add(text, "Python's garbage collector runs, in whichever zone allocates");
    } else if (place_ran_more_often(place)) {
        buffer_printf(text, "%s is called %s times, not %s", name.text, units_times(place->times).text,
                      units_times(place->usual_times).text);
    } else {
        buffer_printf(text, "%s takes %s", name.text, units_time(place->ns).text);
        if (place->usual_ns * NEGLIGIBLE_ONE_IN > place->ns)
            buffer_printf(text, ", not %s", units_time(place->usual_ns).text);
        hot_function_add_words(text, &cause->hot_function, ", in ");
    }
}

bool hop_is_abroad(const struct run *run, const struct cause *cause, const struct hop *hop) {
    const struct track *tracks = run->trace->tracks.items;
    return tracks[hop->track].process != tracks[cause->place.example.track].process;
}

struct short_name cause_other_side(const struct run *run, const struct cause *cause, const struct hop *hop) {
    const bool abroad = hop_is_abroad(run, cause, hop);
    struct short_name name = brief(abroad ? "a worker process" : thread_name(run, hop->track));
    if (!abroad && !strcmp(thread_name(run, hop->track), thread_name(run, cause->place.example.track)))
        snprintf(name.text, sizeof name.text, "another %.300s thread",
                 brief(thread_name(run, hop->track)).text);
    if (hop->thread_count > 1)
        snprintf(name.text, sizeof name.text, "%zu worker %s", hop->thread_count,
                 abroad ? "processes" : "threads");
    return name;
}

/* Python's queues, events and conditions wait in library code. Only its plain lock waits on a line of the
 * program. */
static bool ends_at_python_lock(const struct cause *cause) {
    const struct hop *end = chain_end(&cause->chain);
    const struct hot_function *hot = &cause->far_hot_function;
    return end && end->state == STATE_THREAD_WAIT && end->call && text_starts_with(end->call, "sem_") &&
           hot->file && !file_is_library(hot->file) && !hot->is_callers_place && !hot->call.function;
}

/* What the thread at the chain's end is doing, after its name and zone. */
static void add_far_end(struct buffer *text, const struct cause *cause) {
    const struct hop *end = chain_end(&cause->chain);
    const char *ending = end->thread_count > 1 ? "" : "s";
    if (ends_at_python_lock(cause)) {
        buffer_printf(text, ", which wait%s for a lock", ending);
        hot_function_add_words(text, &cause->far_hot_function, ", in ");
        return;
    }
    if (end->call && end->state != STATE_RUNNING)
        buffer_printf(text, ", which %s%s in %s", end->state == STATE_SLEEP ? "sleep" : "block", ending,
                      brief(end->call).text);
    hot_function_add_words(text, &cause->far_hot_function,
                           end->state == STATE_RUNNING ? ", in " : ", called by ");
}

void cause_add_chain(struct buffer *text, const struct run *run, const struct cause *cause) {
    const struct hop *first = cause->chain.hops, *end = chain_end(&cause->chain);
    const bool on_gpu = run->trace->tracks.items[end->track].is_stream;
    const struct short_name who = cause_other_side(run, cause, first);
    if (cause->chain.is_lock)
        buffer_printf(text, "a lock that %s hold%s", who.text, first->thread_count > 1 ? "" : "s");
    else if (first != end || (end->zone == NO_ID && !on_gpu))
        buffer_add(text, who.text);
    if (cause->chain.is_lock && first->zone != NO_ID)
        buffer_printf(text, " in %s", brief(run_zone_name(run, first->zone)).text);
    if (first != end) buffer_printf(text, ", which wait%s for ", first->thread_count > 1 ? "" : "s");
    if (on_gpu) {
        buffer_printf(text, "the GPU, most of all for %s", brief(end->call).text);
        return;
    }
    if (first != end || (!cause->chain.is_lock && end->zone != NO_ID))
        buffer_printf(text, "%s%s%s", end->zone == NO_ID ? "" : brief(run_zone_name(run, end->zone)).text,
                      end->zone == NO_ID ? "" : " on ", cause_other_side(run, cause, end).text);
    add_far_end(text, cause);
}

static void add_calls(struct buffer *text, const struct cause *cause) {
    for (size_t i = 0; i < COUNT_OF(cause->calls) && cause->calls[i]; i++)
        buffer_printf(text, "%s%s", i ? " and " : " in ", brief(cause->calls[i]).text);
    /* Traced Python has the call itself on its stack. */
    struct hot_function callers = cause->hot_function;
    if (callers.count && cause->calls[0] &&
        !strcmp(function_name(callers.functions[callers.count - 1]).text, cause->calls[0]))
        callers.count--;
    hot_function_add_words(text, &callers, ", called by ");
}

static void add_gil(struct buffer *text, const struct run *run, const struct cause *cause) {
    const struct hop *end = chain_end(&cause->chain);
    buffer_printf(text, "%s waits for the GIL", brief(thread_name(run, cause->place.example.track)).text);
    if (!end) return;
    buffer_printf(text, ", which %s holds", brief(thread_name(run, end->track)).text);
    if (end->zone != NO_ID) buffer_printf(text, " in %s", brief(run_zone_name(run, end->zone)).text);
    hot_function_add_words(text, &cause->far_hot_function, end->zone == NO_ID ? " in " : ", in ");
}

static bool waits_for_loader(const struct run *run, const struct cause *cause) {
    const struct place *place = &cause->place;
    return place->state == STATE_THREAD_WAIT &&
           ((place->zone != NO_ID && known_name_find(QUEUE_PLACES, run_zone_name(run, place->zone))) ||
            (cause->hot_function.file && known_name_find(QUEUE_PLACES, cause->hot_function.file)) ||
            (cause->hot_function.deep_call.file &&
             known_name_find(QUEUE_PLACES, cause->hot_function.deep_call.file)));
}

const char *cause_verb(const struct run *run, const struct cause *cause) {
    static const char *const verbs[STATE_COUNT] = {[STATE_RUNNING] = "runs",
                                                   [STATE_GPU_WAIT] = "waits for the GPU",
                                                   [STATE_THREAD_WAIT] = "waits for another thread",
                                                   [STATE_GIL_WAIT] = "waits for the GIL",
                                                   [STATE_COMMUNICATION] = "waits for other ranks",
                                                   [STATE_IO] = "blocks",
                                                   [STATE_SLEEP] = "sleeps",
                                                   [STATE_PREEMPTED] = "is off the CPU"};
    return cause->chain.is_lock && cause->place.state != STATE_GIL_WAIT ? "waits for a lock"
           : waits_for_loader(run, cause)                               ? "waits for its workers"
                                                                        : verbs[cause->place.state];
}

void cause_add_clause(struct buffer *text, const struct run *run, const struct cause *cause) {
    const struct place *place = &cause->place;
    /* A call may have a range of the same name around it. */
    const bool is_bare = place->zone == NO_ID || (!cause->chain.count && cause->calls[0] &&
                                                  !strcmp(cause->calls[0], run_zone_name(run, place->zone)));
    const struct short_name name =
        is_bare ? brief(thread_name(run, place->example.track)) : brief(run_zone_name(run, place->zone));
    if (place->state == STATE_GIL_WAIT) {
        add_gil(text, run, cause);
    } else if (cause->crowd) {
        buffer_printf(text, "%s waits for a CPU, as the program runs %zu threads on %s", name.text,
                      cause->crowd, units_counted(cause->cores, "core").text);
    } else if (place->is_anywhere && run_states(run)->sees_thread_waits) {
        buffer_printf(text, "%s is preempted: it is ready to run, but something else has its CPU", name.text);
    } else if (cause->chain.count) {
        buffer_printf(text, "%s waits for ", name.text);
        cause_add_chain(text, run, cause);
    } else if (place->state == STATE_RUNNING) {
        add_work(text, run, cause);
    } else {
        buffer_printf(text, "%s %s", name.text, cause_verb(run, cause));
        if (place->state == STATE_PREEMPTED)
            buffer_add(text, ", in a wait that was not recorded or for want of a core");
        add_calls(text, cause);
    }
}

/* A loader's batch comes from its worker through a pipe or a socket. */
static bool reads_from_workers(const struct cause *cause) {
    const struct hot_function *caller = &cause->hot_function;
    const char *file = caller->deep_call.file ? caller->deep_call.file
                       : caller->call.file    ? caller->call.file
                                              : caller->file;
    return cause->place.state == STATE_IO && file && known_name_find(WORKER_PIPES, file);
}

/* Whether all that the worker did for these waits came as soon as it was born. */
static bool is_for_new_worker(const struct run *run, const struct cause *cause) {
    const struct pieces *work = &chain_end(&cause->chain)->pieces;
    for (size_t i = 0; i < work->count; i++)
        if (work->items[i].span.start_ns - run->trace->tracks.items[work->items[i].track].first_ns >
            2 * cause->place.ns)
            return false;
    return work->count > 0;
}

static const char *advice_for(const struct run *run, const struct cause *cause) {
    const struct hop *end = chain_end(&cause->chain);
    const struct stacks *stacks = &run->trace->stacks;
    const char *remedied = cause_remedied_name(run, cause);
    if (remedied) return known_name_find(ZONE_REMEDIES, remedied)->remedy;
    if (cause->hot_function.is_collector) return COLLECTOR_ADVICE;
    if (cause->hot_function.is_scan || cause->far_hot_function.is_scan) return SCAN_ADVICE;
    if (cause->place.state == STATE_GIL_WAIT) return GIL_ADVICE;
    if (cause->chain.is_lock || ends_at_python_lock(cause))
        return "Do the slow work outside the lock, and hold it only to hand the result over.";
    if (end && run->trace->tracks.items[end->track].is_stream) return NULL;
    if (end && hop_is_abroad(run, cause, end))
        return is_for_new_worker(run, cause) ? "It waits for a new worker to start. Keep workers alive, as "
                                               "with persistent_workers=True."
                                             : WORKERS_ADVICE;
    if (!end && (waits_for_loader(run, cause) || reads_from_workers(cause)))
        return trace_can_record(run->trace, RECORD_FORKS) ? WORKERS_ADVICE
                   " To see it, record with " NSYS_FORKS "."
                                                          : WORKERS_ADVICE;
    if (end && end->thread_count > 1 && end->state != STATE_RUNNING) return WORKERS_ADVICE;
    if (end) return "Start that work earlier, share it out, or make it cheaper.";
    if (cause->place.state == STATE_IO) return "Move the file or network work to another thread.";
    if (cause->crowd)
        return "Run no more threads than cores, as with OMP_NUM_THREADS or torch.set_num_threads().";
    if (cause->place.state == STATE_PREEMPTED)
        return cause->place.is_anywhere && run_states(run)->sees_thread_waits
                   ? "Run fewer threads or programs on these cores, or pin the loop to its own."
               : run_states(run)->sees_thread_waits || !trace_can_record(run->trace, RECORD_OS_CALLS)
                   ? NULL
                   : "Record with " NSYS_OS_CALLS ",nvtx to see what it waits for.";
    if (cause->hot_function.library) return "Install the library's debug symbols, and record again.";
    const bool is_sampled = stacks->sample_counts[STACKS_PYTHON] || stacks->sample_counts[STACKS_NATIVE];
    if (cause->place.state != STATE_RUNNING || is_sampled || place_ran_more_often(&cause->place)) return NULL;
    if (!trace_has(run->trace, HAS_NVTX)) return run->trace->capture.format->function_advice;
    return trace_runs_python(run->trace) && trace_can_record(run->trace, RECORD_PYTHON_SAMPLES)
               ? "Record with " NSYS_PYTHON_SAMPLES " or " NSYS_NATIVE_SAMPLES " to see the function."
               : "Record with " NSYS_NATIVE_SAMPLES " to see the function.";
}

static struct link link_to_range(struct range_ref range, struct piece_of_time otherwise) {
    return range.lane != NO_ID
               ? (struct link){.kind = LINK_RANGE, .id = range.lane, .index = range.index}
               : (struct link){.kind = LINK_TIME, .id = otherwise.track, .span = otherwise.span};
}

/* The call in which the example waits, else its zone's range. */
static struct link link_to_place(const struct run *run, const struct place *place) {
    const struct piece_of_time example = place->example;
    if (example.track == NO_ID) return (struct link){0};
    const struct waits *waits = &run_states(run)->tracks[example.track];
    if (place->state == STATE_RUNNING || place->state == STATE_PREEMPTED)
        return link_to_range(
            place->zone == NO_ID
                ? NO_RANGE
                : trace_innermost_at(run->trace, example.track, example.span.start_ns, run_hidden(run)),
            example);
    return link_to_range(
        trace_range_of(run->trace, waits->event[waits_first_after(waits, example.span.start_ns)]), example);
}

/* How many ranges like the hop's example begin in a wait. */
static size_t calls_in(const struct run *run, const struct hop *hop, struct span wait) {
    if (hop->range.lane == NO_ID || hop->zone == NO_ID || hop->state != STATE_RUNNING) return 0;
    const struct lane *lane = trace_lane(run->trace, hop->range.lane);
    size_t calls = 0;
    for (size_t i = search_at_least(lane->start_ns, 0, lane->count, wait.start_ns);
         i < lane->count && lane->start_ns[i] < wait.end_ns; i++)
        calls += lane->name[i] == lane->name[hop->range.index];
    return calls;
}

/* Where one wait is for many calls, or for work in no zone, no one range shows why. */
static struct link link_to_hop(const struct run *run, const struct hop *hop, struct span wait) {
    return calls_in(run, hop, wait) > FEW_CALLS ||
                   (hop->zone == NO_ID && hop->state == STATE_RUNNING && !hop->call)
               ? link_to_range(NO_RANGE, (struct piece_of_time){wait, hop->track})
               : link_to_range(hop->range, pieces_longest(&hop->pieces));
}

static void add_function_clue(struct evidence *evidence, const struct hot_function *hot_function,
                              struct piece_of_time example) {
    struct buffer text = {0};
    if (!hot_function->count) return;
    hot_function_add_words(&text, hot_function, "  in ");
    evidence_add(evidence, (struct link){.kind = LINK_STACKS, .id = example.track, .span = example.span},
                 text.text, NULL, units_share(hot_function->share).text);
    free(text.text);
}

static void add_step_clue(struct evidence *evidence, const struct run *run, struct link link,
                          const struct hop *hop, const char *time, const char *share) {
    const char *state = hop->call ? hop->call : STATE_NAMES[hop->state].doing;
    char *what = string_printf("%s: %s%s%s", brief(thread_name(run, hop->track)).text,
                               hop->zone == NO_ID ? "" : short_name(run_zone_name(run, hop->zone)).text,
                               hop->zone == NO_ID ? "" : ", ", short_name(state).text);
    evidence_add(evidence, link, what, time, share);
    free(what);
}

static void add_chain_evidence(struct evidence *evidence, const struct run *run, const struct cause *cause) {
    const struct place *place = &cause->place;
    const struct hop own = {
        .track = place->example.track, .zone = place->zone, .state = place->state, .call = cause->calls[0]};
    evidence_heading(evidence, cause->chain.count ? "Who waits for whom" : "Where", "Time", "Of that");
    add_step_clue(evidence, run, link_to_place(run, place), &own, units_time(place->ns).text, NULL);
    add_function_clue(evidence, &cause->hot_function, place->example);
    for (const struct hop *hop = cause->chain.hops; hop < cause->chain.hops + cause->chain.count; hop++) {
        const size_t calls = calls_in(run, hop, place->example.span);
        add_step_clue(evidence, run, link_to_hop(run, hop, place->example.span), hop,
                      calls > FEW_CALLS ? units_counted(calls, "call").text : NULL,
                      units_share(hop->share).text);
    }
    if (cause->chain.count)
        add_function_clue(evidence, &cause->far_hot_function,
                          pieces_longest(&chain_end(&cause->chain)->pieces));
}

void cause_explain(struct finding *finding, const struct run *run, const struct cause *cause) {
    if (!cause || !cause->is_found) return;
    const struct hop *end = chain_end(&cause->chain);
    finding->link =
        end ? link_to_hop(run, end, cause->place.example.span) : link_to_place(run, &cause->place);
    finding->advice = advice_for(run, cause);
    add_chain_evidence(&finding->evidence, run, cause);
}

void cause_add_places(struct evidence *evidence, const struct run *run, const struct cause *cause,
                      const char *title, const char *usual_title) {
    enum { LISTED_ONE_IN = 50 };
    if (cause->other_count)
        evidence_heading(evidence, usual_title ? "What took longer" : "The largest parts", title,
                         usual_title);
    for (size_t i = 0; i < MIN(cause->other_count, (size_t)PLACES_LISTED); i++) {
        const struct place *place = &cause->others[i];
        if (place_extra_ns(place) * LISTED_ONE_IN < place_extra_ns(cause->others)) break;
        char *what =
            place->is_anywhere || !run->trace->range_count
                ? memory_string(STATE_NAMES[place->state].doing)
                : string_printf("%s, %s", place_name(run, place->zone).text, STATE_NAMES[place->state].doing);
        evidence_add(evidence, link_to_place(run, place), what, units_time(place->ns).text,
                     usual_title ? units_time(place->usual_ns).text : NULL);
        free(what);
    }
}
