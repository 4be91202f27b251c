#include "core/diagnose/causes/hot_details.h"

#include <math.h>
#include <string.h>

#include "core/base/shares.h"
#include "core/base/sort.h"

/* A line of a function, and its part of the extra time. */
struct line_time {
    int64_t line;
    double ns;
};

NAMED_ARRAY(line_times, struct line_time);

/* Adds the line that `own` is at in each stack, of those in which it calls `called`, unless that is NO_ID.
 * Returns the time of the stacks that hold the innermost of the two, wherever it is called from. */
static double add_lines(struct line_times *lines, const struct tally *tally, double sign, uint32_t own,
                        uint32_t called) {
    double total_ns = 0;
    for (size_t i = 0; i < tally->list.count; i++) {
        const double ns = sign * tally->ns / (double)tally->list.count;
        bool is_below = called == NO_ID;
        uint32_t level = tally->list.items[i];
        if (python_import_of(tally->stacks, level).text) continue;
        for (; level != NO_ID; level = tally->stacks->levels.items[level].caller) {
            const uint32_t function = stacks_site_of(tally->stacks, level)->function;
            if (is_below && function == own) break;
            is_below |= function == called;
        }
        if (level != NO_ID)
            ARRAY_PUSH(*lines, (struct line_time){stacks_site_of(tally->stacks, level)->line, ns});
        if (level != NO_ID || (is_below && called != NO_ID)) total_ns += ns;
    }
    return total_ns;
}

static void merge_lines(struct line_times *lines) {
    size_t kept = 0;
    sort_by_leading_time(lines->items, lines->count, sizeof *lines->items);
    for (size_t i = 0; i < lines->count; i++) {
        if (kept && lines->items[kept - 1].line == lines->items[i].line)
            lines->items[kept - 1].ns += lines->items[i].ns;
        else
            lines->items[kept++] = lines->items[i];
    }
    lines->count = kept;
}

/* Consecutive lines, and their time. */
struct line_run {
    int64_t first, last;
    double ns;
};

/* The shortest run that holds enough; failing that, the heaviest of those that are short enough to point at.
 */
static struct line_run choose_run(const struct line_times *lines, double enough_ns) {
    enum { WIDEST = 20 };
    struct line_run best = {0};
    for (const struct line_time *first = lines->items; first < ARRAY_END(*lines); first++) {
        struct line_run run = {.first = first->line};
        for (const struct line_time *last = first;
             last < ARRAY_END(*lines) && last->line - run.first <= WIDEST; last++) {
            run.last = last->line;
            run.ns += last->ns;
            const int64_t shorter_by = (best.last - best.first) - (run.last - run.first);
            if (run.ns >= enough_ns && best.ns >= enough_ns && shorter_by ? shorter_by > 0 : run.ns > best.ns)
                best = run;
        }
    }
    return best;
}

void hot_function_name_lines(struct hot_function *hot_function, const struct sample_contrast *sample_contrast,
                             uint32_t own, uint32_t called) {
    const struct stacks *stacks = sample_contrast->these.stacks;
    struct line_times lines = {0};
    double total_ns = add_lines(&lines, &sample_contrast->these, 1, own, called), own_ns = 0;
    if (sample_contrast->usual.stacks == stacks)
        total_ns += add_lines(&lines, &sample_contrast->usual, -1, own, called);
    merge_lines(&lines);
    for (size_t i = 0; i < lines.count; i++) own_ns += lines.items[i].ns;
    const struct line_run run = lines.count ? choose_run(&lines, CHIEF_SHARE * own_ns) : (struct line_run){0};
    free(lines.items);
    if (run.ns <= 0 || total_ns <= 0) return;
    const double part = extra_part(sample_contrast, tally_key(stacks, called == NO_ID ? own : called, 0));
    hot_function->line = (uint32_t)run.first;
    hot_function->last_line = (uint32_t)run.last;
    hot_function->share = MIN(part * run.ns / total_ns, 1.0);
}

NAMED_ARRAY(hot_imports, struct hot_import);

static void add_imports(struct hot_imports *imports, const struct tally *tally, double sign) {
    for (size_t i = 0; i < tally->list.count; i++) {
        const struct path_part module = python_import_of(tally->stacks, tally->list.items[i]);
        if (!module.length) continue;
        size_t at = 0;
        while (at < imports->count &&
               (imports->items[at].module.length != module.length ||
                memcmp(imports->items[at].module.text, module.text, (size_t)module.length) != 0))
            at++;
        if (at == imports->count) ARRAY_PUSH(*imports, (struct hot_import){.module = module});
        imports->items[at].ns += llround(sign * tally->ns / (double)tally->list.count);
    }
}

struct hot_function hot_function_of_imports(const struct sample_contrast *sample_contrast) {
    enum { NAMED_ONE_IN = 10 };
    struct hot_function hot_function = {.functions = {"import"},
                                        .count = 1,
                                        .is_import = true,
                                        .share = extra_part(sample_contrast, IMPORT_KEY)};
    struct hot_imports imports = {0};
    add_imports(&imports, &sample_contrast->these, 1);
    add_imports(&imports, &sample_contrast->usual, -1);
    ARRAY_SORT(imports, item, key_falling(item->ns));
    for (size_t i = 0; i < MIN(imports.count, (size_t)MOST_HOT_IMPORTS); i++)
        if (imports.items[i].ns > MAX(imports.items[0].ns / NAMED_ONE_IN, 0))
            hot_function.imports[hot_function.import_count++] = imports.items[i];
    free(imports.items);
    return hot_function;
}
