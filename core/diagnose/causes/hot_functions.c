#include "core/diagnose/causes/hot_functions.h"

#include <math.h>

#include "core/analysis/run.h"
#include "core/base/shares.h"
#include "core/base/text.h"
#include "core/diagnose/causes/hot_details.h"

/* Fewer samples than this may be chance. */
enum { FEWEST_SAMPLES = 3 };

/* The sites of the stack that holds the most blame, innermost first; only those whose functions hold some. */
static struct stack_list blamed_path(const struct sample_contrast *sample_contrast) {
    const struct stacks *stacks = sample_contrast->these.stacks;
    struct stack_list best = {0}, path = {0};
    if (!sample_contrast->these.list.count) return best;
    double best_blame = 0;
    /* By function: the last stack that it was counted in, plus one. */
    size_t *last_stacks = memory_zeroed(stacks->functions.count, sizeof *last_stacks);
    for (size_t i = 0; i < sample_contrast->these.list.count; i++) {
        double blame = 0;
        path.count = 0;
        if (python_import_of(stacks, sample_contrast->these.list.items[i]).text) continue;
        for (uint32_t level = sample_contrast->these.list.items[i]; level != NO_ID;
             level = stacks->levels.items[level].caller) {
            const struct stack_site *site = stacks_site_of(stacks, level);
            const double part = extra_part(sample_contrast, tally_key(stacks, site->function, 0));
            if (part <= 0) continue;
            /* Methods of one name in a library's file are one function, and the outermost is the one that was
             * called. */
            const bool is_counted = last_stacks[site->function] == i + 1;
            if (!is_counted || level_traits(stacks, level) & CODE_LIBRARY)
                ARRAY_PUSH(path, stacks->levels.items[level].site);
            if (is_counted) continue;
            last_stacks[site->function] = i + 1;
            blame +=
                part + tally_share(&sample_contrast->these, tally_key(stacks, site->function, site->line)) /
                           LIMIT_STACK_DEPTH;
        }
        if (blame <= best_blame) continue;
        const struct stack_list worse = best;
        best = path;
        path = worse;
        best_blame = blame;
    }
    free(last_stacks);
    free(path.items);
    return best;
}

/* Callers are put before those that are named already. With no room, the outermost takes the first place. */
static void name_caller(struct hot_function *hot_function, const struct sample_contrast *sample_contrast,
                        const struct stack_site *site) {
    const struct stacks *stacks = sample_contrast->these.stacks;
    if (!hot_function->count)
        hot_function->share = extra_part(sample_contrast, tally_key(stacks, site->function, 0));
    if (!hot_function->count && site->line) {
        hot_function->file = stacks_function_file(stacks, site->function);
        hot_function->line = site->line;
    }
    if (hot_function->count < MOST_HOT_FUNCTIONS)
        memmove(hot_function->functions + 1, hot_function->functions,
                hot_function->count++ * sizeof *hot_function->functions);
    hot_function->functions[0] = stacks_function_name(stacks, site->function);
}

static struct library_call library_call_of(const struct sample_contrast *sample_contrast, uint32_t function) {
    const struct stacks *stacks = sample_contrast->these.stacks;
    return (struct library_call){stacks_function_name(stacks, function),
                                 stacks_function_file(stacks, function),
                                 extra_part(sample_contrast, tally_key(stacks, function, 0))};
}

static bool holds_most_of(const struct sample_contrast *sample_contrast, uint32_t function, uint32_t outer) {
    const struct stacks *stacks = sample_contrast->these.stacks;
    return extra_part(sample_contrast, tally_key(stacks, function, 0)) >=
           CHIEF_SHARE * extra_part(sample_contrast, tally_key(stacks, outer, 0));
}

/* The standard library counts as one. */
static bool are_one_library(const char *file, const char *other) {
    const struct path_part a = python_package_of(file), b = python_package_of(other);
    return (!strstr(file, "-packages") && !strstr(other, "-packages")) ||
           (a.length == b.length && !memcmp(a.text, b.text, (size_t)a.length));
}

/* Where the blamed path last passes from one library into another, below the call. */
static struct library_call find_deep_call(const struct sample_contrast *sample_contrast,
                                          const struct stack_list *path, uint32_t called) {
    const struct stacks *stacks = sample_contrast->these.stacks;
    struct library_call deep = {0};
    const char *library = NULL;
    for (size_t i = path->count; i-- > 0;) {
        const uint32_t function = stacks->sites.items[path->items[i]].function;
        const struct library_call call = library_call_of(sample_contrast, function);
        if (function == called) library = call.file;
        if (!library || *call.file == '<' || are_one_library(call.file, library) ||
            stacks->functions.items[function].traits & CODE_WRAPPER)
            continue;
        deep = call;
        library = call.file;
    }
    return deep;
}

/* Narrows what was named to its lines, and adds the library calls under them. Only Python has lines. */
static void name_details(struct hot_function *hot_function, const struct sample_contrast *sample_contrast,
                         const struct stack_list *path, const struct stack_site *own,
                         const struct stack_site *called) {
    if (called && hot_function->is_own && !holds_most_of(sample_contrast, called->function, own->function))
        called = NULL;
    if (called && hot_function->is_own)
        hot_function->call = library_call_of(sample_contrast, called->function);
    if (called) hot_function->deep_call = find_deep_call(sample_contrast, path, called->function);
    hot_function_name_lines(hot_function, sample_contrast, own->function, called ? called->function : NO_ID);
}

static bool is_plumbing(const struct stacks *stacks, const struct stack_site *site) {
    const char *name = stacks_function_name(stacks, site->function);
    return site->line && (stacks->functions.items[site->function].traits & CODE_WRAPPER ||
                          (name[0] == '_' && name[1] != '_'));
}

/* A program means to call a library's public function, and not the decorators and private helpers around
 * it.
 */
static bool says_as_much(const struct stacks *stacks, const struct stack_site *outer,
                         const struct stack_site *inner) {
    return !is_plumbing(stacks, outer) || is_plumbing(stacks, inner);
}

/* The program's own functions that are special to the place; failing those, its innermost one and the
 * library function that this calls. */
static struct hot_function name_functions(const struct sample_contrast *sample_contrast) {
    const struct stacks *stacks = sample_contrast->these.stacks;
    const bool knows_elsewhere = sample_contrast->elsewhere.list.count >= ENOUGH_WHOLE_STACKS;
    struct hot_function hot_function = {.is_collector =
                                            extra_part(sample_contrast, COLLECTOR_KEY) >= OF_EXTRA,
                                        .is_scan = extra_part(sample_contrast, SCAN_KEY) >= OF_EXTRA};
    struct stack_list path = blamed_path(sample_contrast);
    const struct stack_site *own = NULL, *called = NULL, *named = NULL;
    for (size_t i = 0; stacks && i < path.count; i++) {
        const struct stack_site *site = &stacks->sites.items[path.items[i]];
        const char *name = stacks_function_name(stacks, site->function),
                   *file = stacks_function_file(stacks, site->function);
        /* One that the thread also runs much in other zones is the main loop, or a common helper. */
        const bool everywhere =
            knows_elsewhere &&
            tally_share(&sample_contrast->elsewhere, tally_key(stacks, site->function, 0)) >= TELLING_SHARE;
        /* A lambda or a comprehension is a part of the line around it. */
        if (*name == '<' && stacks->functions.items[site->function].traits & CODE_WRAPPER) continue;
        if (!strcmp(name, NO_SYMBOL)) {
            if (!own && !hot_function.library && !known_name_find(RUNTIME_LIBRARIES, text_base_name(file)))
                hot_function.library = text_base_name(file);
            /* One that also calls the program, as to start a thread, holds all of its time for that reason.
             */
            if (own && hot_function.library == text_base_name(file)) hot_function.library = NULL;
        } else if (file_is_library(file) || known_name_find(RUNTIME_LIBRARIES, text_base_name(file))) {
            if (!own && !everywhere && !known_name_find(ENTRY_FUNCTIONS, name) &&
                !known_name_find(INTERPRETERS, text_base_name(file)) &&
                (!called || says_as_much(stacks, site, called)))
                called = site;
        } else {
            own = own ? own : site;
            const bool names_thread = !strcmp(name, sample_contrast->thread);
            if (!everywhere && !names_thread && !known_name_find(ENTRY_FUNCTIONS, name) &&
                (knows_elsewhere || hot_function.count < MOST_HOT_FUNCTIONS)) {
                named = named ? named : site;
                name_caller(&hot_function, sample_contrast, site);
            }
        }
    }
    hot_function.is_own = hot_function.count > 0;
    if (!hot_function.count && (called || (own && own->line))) {
        if (called) name_caller(&hot_function, sample_contrast, called);
        if (own && own->line) {
            if (!called || !known_name_find(ENTRY_FUNCTIONS, stacks_function_name(stacks, own->function)))
                name_caller(&hot_function, sample_contrast, own);
            hot_function.file = stacks_function_file(stacks, own->function);
            hot_function.line = own->line;
            hot_function.is_callers_place = called != NULL;
        }
    }
    named = named ? named : own;
    if (named && named->line)
        name_details(&hot_function, sample_contrast, &path, named, named == own ? called : NULL);
    free(path.items);
    return hot_function;
}

/* Frees the tallies. */
static struct hot_function choose_hot_function(struct sample_contrast sample_contrast) {
    struct hot_function hot_function = name_functions(&sample_contrast);
    if (extra_part(&sample_contrast, IMPORT_KEY) > hot_function.share)
        hot_function = hot_function_of_imports(&sample_contrast);
    tally_free(&sample_contrast.these);
    tally_free(&sample_contrast.usual);
    tally_free(&sample_contrast.elsewhere);
    return hot_function;
}

static const char *thread_of(const struct span_set *these) {
    return these->run->trace->tracks.items[pieces_longest(&these->pieces).track].name;
}

static struct hot_function choose_by_samples(const struct span_set *these, const struct span_set *usual,
                                             uint32_t zone, enum stack_source source) {
    if (!pieces_length_ns(&these->pieces) || !these->run->trace->stacks.sample_counts[source])
        return (struct hot_function){0};
    /* Where the other run was not sampled, nothing says what is new. */
    if (usual->pieces.count && !usual->run->trace->stacks.sample_counts[source])
        return (struct hot_function){0};
    return choose_hot_function(
        (struct sample_contrast){tally_samples(these, source), tally_samples(usual, source),
                                 tally_elsewhere(these, zone, source), FEWEST_SAMPLES, thread_of(these)});
}

/* As "adam.step()" is for "step", and "render" for "render(int)". */
static bool is_named_for(const char *zone, const char *function) {
    const char *dot = strrchr(zone, '.'), *last = dot ? dot + 1 : zone;
    const size_t length = strcspn(last, "(");
    return length == strcspn(function, "(") && !strncmp(last, function, length);
}

struct hot_function hot_function_at_work(const struct span_set *these, const struct span_set *usual,
                                         uint32_t zone) {
    const struct hot_function native = choose_by_samples(these, usual, zone, STACKS_NATIVE);
    /* The collector runs wherever something was allocated, and that line is not to blame. */
    if (native.is_collector) return (struct hot_function){.is_collector = true};
    struct hot_function python = choose_by_samples(these, usual, zone, STACKS_PYTHON);
    python.library = native.library;
    python.is_scan = native.is_scan;
    struct hot_function hot = python.count ? python : native;
    hot.is_zone = zone != NO_ID && hot.count == 1 && !hot.call.function && !hot.is_import &&
                  is_named_for(run_zone_name(these->run, zone), hot.functions[0]);
    return hot;
}

struct hot_function hot_function_of_waits(const struct span_set *these, uint32_t zone) {
    struct hot_function python = choose_by_samples(these, &(struct span_set){0}, zone, STACKS_PYTHON);
    python.is_zone = zone != NO_ID && python.count && !python.call.function && !python.is_callers_place &&
                     is_named_for(run_zone_name(these->run, zone), python.functions[python.count - 1]);
    if (python.count || !pieces_length_ns(&these->pieces)) return python;
    struct hot_function native =
        choose_hot_function((struct sample_contrast){.these = tally_chains(these),
                                                     .elsewhere = tally_elsewhere(these, zone, STACKS_NATIVE),
                                                     .fewest = 1,
                                                     .thread = thread_of(these)});
    /* The C library's wrapper of a call says no more than the call does. */
    native.library = NULL;
    return native.is_own ? native : (struct hot_function){0};
}

int64_t collector_ns(const struct span_set *these) {
    struct tally tally = tally_samples(these, STACKS_NATIVE);
    const double share = tally_share(&tally, COLLECTOR_KEY);
    const bool enough = share * (double)tally.list.count >= ENOUGH_WHOLE_STACKS;
    tally_free(&tally);
    if (!enough) return 0;
    int64_t running_ns = 0;
    for (const struct piece_of_time *piece = these->pieces.items; piece < ARRAY_END(these->pieces); piece++)
        running_ns +=
            waits_breakdown(&run_states(these->run)->tracks[piece->track], piece->span).ns[STATE_RUNNING];
    return llround(share * (double)running_ns / these->count);
}
