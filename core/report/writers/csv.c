/* CSV as RFC 4180 has it. Times are milliseconds; a value that was not recorded is an empty cell. */
#include <string.h>

#include "core/base/text.h"
#include "core/report/report.h"
#include "core/report/tables/tables.h"

/* A leading apostrophe stops a spreadsheet from running a name as a formula. */
static void write_name(FILE *out, const char *name) {
    struct buffer clean = {0};
    text_add_clean(&clean, name);
    const char *text = buffer_text(&clean), first = text[strspn(text, " ")];
    const bool is_formula = first && strchr("=+-@", first),
               needs_quotes = is_formula || strpbrk(text, ",;\"");
    fputs(is_formula ? "\"'" : needs_quotes ? "\"" : "", out);
    for (; *text; text++) {
        if (*text == '"') fputc('"', out);
        fputc(*text, out);
    }
    if (needs_quotes) fputc('"', out);
    free(clean.text);
}

/* NULL after the last. */
static const struct row_cell *cell_at(const struct row *row, int place) {
    for (size_t i = 0; i < row->count; i++)
        if (row->items[i].csv_place == place) return &row->items[i];
    return NULL;
}

/* A gate's reason is the first row, in the first of its cells. */
static void write_head(FILE *out, struct row row, const char *unjudged) {
    int count = 0;
    for (const struct row_cell *cell = NULL; (cell = cell_at(&row, count + 1)); count++)
        fprintf(out, "%s%s", count ? "," : "", cell_key(cell, true).text);
    fputc('\n', out);
    row_free(row);
    if (!unjudged) return;
    char *reason = string_printf("Not judged: %s", unjudged);
    write_name(out, reason);
    free(reason);
    while (--count > 0) fputc(',', out);
    fputc('\n', out);
}

static void write_row(FILE *out, struct row row) {
    const struct row_cell *cell = NULL;
    for (int place = 1; (cell = cell_at(&row, place)); place++) {
        if (place > 1) fputc(',', out);
        if (cell->value.known && value_is_text(cell->value))
            write_name(out, cell->value.text);
        else if (cell->value.known)
            fputs(value_digits(cell->value).text, out);
    }
    fputc('\n', out);
    row_free(row);
}

void report_write_peers_csv(FILE *out, const struct run *run, const struct job *job, const char *unjudged) {
    if (job->peers.count) write_head(out, peer_row(run, job, 0), unjudged);
    for (size_t i = 0; i < job->peers.count; i++) write_row(out, peer_row(run, job, i));
}

void report_write_series_csv(FILE *out, const struct trend *trend, const char *unjudged) {
    if (trend->points.count) write_head(out, trend_row(trend, 0), unjudged);
    for (size_t i = 0; i < trend->points.count; i++) write_row(out, trend_row(trend, i));
}

void report_write_zones_csv(FILE *out, const struct run *run, const struct zone_list *zones,
                            const char *unjudged) {
    write_head(out, zone_row(run, NO_ID), unjudged);
    for (size_t i = 0; i < zones->count && !ferror(out); i++) write_row(out, zone_row(run, zones->items[i]));
}

void report_write_frames_csv(FILE *out, const struct run *run, const uint32_t *frames, size_t count) {
    write_head(out, frame_row(run, 0), NULL);
    for (size_t i = 0; i < count && !ferror(out); i++) write_row(out, frame_row(run, frames[i]));
}

void report_write_comparison_csv(FILE *out, const struct comparison *comparison,
                                 const struct report_options *options) {
    for (size_t at = 0; at < CHANGE_LISTS; at++) {
        const struct change_list list = change_list_at(comparison, at);
        if (!at) write_head(out, change_list_row(&list, &(struct change_row){0}), options->unjudged);
        for (size_t i = 0; list.csv_kind && i < report_rows(options, list.order->count, USUAL_CHANGES); i++)
            write_row(out, change_list_row(&list, &list.rows->items[list.order->items[i]]));
    }
}

/* clang-format off */
static struct row range_row(const char *name, const struct track *owner, const struct lane *lane, struct span span) {
    return ROW(KEYED("name", AS_NAME(name), .csv_place = 1),
               KEYED("thread", AS_NAME(owner->name), .csv_place = 2),
               KEYED("pid", AS_ID(owner->process ? owner->process->pid : 0), .csv_place = 3),
               KEYED("tid", AS_ID(owner->is_stream ? owner->stream.id : owner->thread.tid), .csv_place = 4),
               KEYED("kind", AS_WORD(KINDS[lane->kind].name), .csv_place = 5),
               KEYED("depth", AS_COUNT(lane->depth), .csv_place = 6),
               KEYED("start", AS_TIME(span.start_ns), .csv_place = 7),
               KEYED("", known_if(!kind_is(lane->kind, KIND_OPEN_ENDED), AS_TIME(span_length(span))), .csv_place = 8));
}
/* clang-format on */

void report_write_ranges_csv(FILE *out, const struct run *run, const uint32_t *lanes, size_t lane_count,
                             struct span span) {
    write_head(out, range_row(NULL, &(struct track){0}, &(struct lane){0}, span), NULL);
    for (size_t at = 0; at < lane_count; at++) {
        const struct lane *lane = trace_lane(run->trace, lanes[at]);
        for (size_t i = search_at_least(lane->end_ns, 0, lane->count, span.start_ns);
             i < lane->count && lane->start_ns[i] < span.end_ns && !ferror(out); i++)
            if (!lane_names_zones(lane) || !run_hidden(run)[lane->name[i]])
                write_row(out, range_row(trace_label(run->trace, lane, i), trace_track_of(run->trace, lane),
                                         lane, lane_span(lane, i)));
    }
}

/* `level` is NO_ID for a sample that was in no function, and `depth` SIZE_MAX where that is not known. */
static struct row level_row(const struct run *run, size_t index, uint32_t level, size_t depth) {
    const struct profile *profile = run_profile(run);
    const struct stacks *stacks = &run->trace->stacks;
    const bool exists = index < profile->samples.count;
    const struct sample_ref ref = exists ? profile->samples.items[index] : (struct sample_ref){0};
    const struct track *track = &run->trace->tracks.items[ref.track];
    const struct profile_call call =
        exists ? profile_call_of(profile, index) : (struct profile_call){.name = NO_ID};
    const struct stack_site *site = level == NO_ID ? NULL : stacks_site_of(stacks, level);
    const bool has_call = call.name != NO_ID;
    /* clang-format off */
    return ROW(KEYED("sample", AS_COUNT(index + 1), .csv_place = 1),
               KEYED("time", AS_TIME(ref.time_ns), .csv_place = 2),
               KEYED("thread", AS_NAME(track->name), .csv_place = 3),
               KEYED("pid", AS_ID(track->process->pid), .csv_place = 4),
               KEYED("tid", AS_ID(track->thread.tid), .csv_place = 5),
               KEYED("depth", known_if(depth != SIZE_MAX, AS_COUNT(depth)), .csv_place = 6),
               KEYED("function", AS_NAME(site ? stacks_function_name(stacks, site->function) : NULL), .csv_place = 7),
               KEYED("file", AS_NAME(site ? stacks_function_file(stacks, site->function) : NULL), .csv_place = 8),
               KEYED("line", known_if(site && site->line, AS_ID(site ? site->line : 0)), .csv_place = 9),
               KEYED("call", AS_NAME(has_call ? trace_symbol(run->trace, call.name) : NULL), .csv_place = 10),
               KEYED("call", known_if(has_call, AS_TIME(call.call_ns)), .csv_place = 11),
               KEYED("gpu", known_if(has_call && profile->source == STACKS_CUDA, AS_TIME(call.gpu_ns)), .csv_place = 12));
    /* clang-format on */
}

void report_write_samples_csv(FILE *out, const struct run *run, const char *unjudged) {
    const struct profile *profile = run_profile(run);
    const struct stacks *stacks = &run->trace->stacks;
    ARRAY(uint32_t) levels = {0};
    write_head(out, level_row(run, SIZE_MAX, NO_ID, 0), unjudged);
    for (size_t i = 0; i < profile->samples.count && !ferror(out); i++) {
        const uint32_t stack = profile_sample(profile, i)->stack;
        levels.count = 0;
        for (uint32_t level = stack; level != NO_ID; level = stacks->levels.items[level].caller)
            ARRAY_PUSH(levels, level);
        if (stack == NO_ID || stacks_is_leaf_only(stacks, profile->source, stack))
            write_row(out, level_row(run, i, stack, SIZE_MAX));
        else
            for (size_t depth = 0; depth < levels.count; depth++)
                write_row(out, level_row(run, i, levels.items[levels.count - 1 - depth], depth));
    }
    free(levels.items);
}

void report_write_prediction_csv(FILE *out, const struct run *run, const struct prediction *prediction) {
    write_head(out, prediction_row(run, prediction), NULL);
    write_row(out, prediction_row(run, prediction));
}
