/* CSV as RFC 4180 has it. Times are milliseconds; a value that was not recorded is an empty cell. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/analysis/frames/causes.h"
#include "core/base/text.h"
#include "core/report/report.h"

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

static void write_time(FILE *out, int64_t ns) {
    fprintf(out, ",%s", units_exact_ms(ns).text);
}

void report_write_zones_csv(FILE *out, const struct run *run, const struct zone_list *zones) {
    for (enum zone_column column = ZONE_NAME; column < ZONE_COLUMN_COUNT; column++)
        fprintf(out, "%s%s%s", column == ZONE_NAME ? "" : ",", zone_column_key(column),
                column > ZONE_COUNT ? "_ms" : "");
    fputc('\n', out);
    for (size_t i = 0; i < zones->count && !ferror(out); i++) {
        write_name(out, run_zone_name(run, zones->items[i]));
        for (enum zone_column column = ZONE_COUNT; column < ZONE_COLUMN_COUNT; column++) {
            int64_t value = 0;
            if (!zone_value(run, zones->items[i], column, &value))
                fputc(',', out);
            else if (column == ZONE_COUNT)
                fprintf(out, ",%" PRId64, value);
            else
                write_time(out, value);
        }
        fputc('\n', out);
    }
}

void report_write_frames_csv(FILE *out, const struct run *run, const uint32_t *frames, size_t count) {
    fputs("frame,kind,start_ms,ms,gpu_busy_ms\n", out);
    for (size_t i = 0; i < count && !ferror(out); i++) {
        const struct span span = frames_span(run_frames(run), frames[i]);
        fprintf(out, "%" PRIu32 ",%s", frames[i] + 1,
                frames_is_loading(run_frames(run), frames[i]) ? "loading"
                : frames_is_hitch(run_frames(run), frames[i]) ? "hitch"
                                                              : "runtime");
        write_time(out, span.start_ns);
        write_time(out, span_length(span));
        fprintf(out, ",%s\n",
                run_has_gpu_work(run)
                    ? units_exact_ms(gpu_activity_busy_ns(run_activity(run), run_frames(run)->pid, span)).text
                    : "");
    }
}

static void write_changes(FILE *out, const struct comparison *comparison, const struct change_rows *rows,
                          const struct row_list *list, const char *kind,
                          const struct report_options *options) {
    for (size_t i = 0; i < report_rows(options, list->count, USUAL_CHANGES); i++) {
        const struct change_row *row = &rows->items[list->items[i]];
        write_name(out, row->name);
        fprintf(out, ",%s,%s", kind, comparison->per_frame ? "per-frame" : "total");
        for (size_t side = 0; side < SIDES; side++) write_time(out, llround(row->time_ns[side]));
        write_time(out, llround(change_of(row->time_ns)));
        fprintf(out, ",%s",
                comparison->has_self ? units_exact_ms(llround(change_of(row->self_ns))).text : "");
        for (size_t side = 0; side < SIDES; side++) write_time(out, row->totals[side].total_ns);
        fprintf(out, ",%" PRId64 ",%" PRId64 "\n", row->totals[0].count, row->totals[1].count);
    }
}

void report_write_comparison_csv(FILE *out, const struct comparison *comparison,
                                 const struct report_options *options) {
    fputs("name,change,basis,before_ms,after_ms,delta_ms,self_delta_ms,before_total_ms,after_total_ms,before_"
          "count,after_count\n",
          out);
    write_changes(out, comparison, &comparison->zones, &comparison->regressions, "regression", options);
    write_changes(out, comparison, &comparison->zones, &comparison->improvements, "improvement", options);
    write_changes(out, comparison, &comparison->zones, &comparison->added, "new", options);
    write_changes(out, comparison, &comparison->zones, &comparison->removed, "removed", options);
    write_changes(out, comparison, &comparison->kernels, &comparison->kernel_changes, "kernel", options);
}

void report_write_ranges_csv(FILE *out, const struct run *run, const uint32_t *lanes, size_t lane_count,
                             struct span span) {
    fputs("name,thread,pid,tid,kind,depth,start_ms,ms\n", out);
    for (size_t at = 0; at < lane_count; at++) {
        const struct lane *lane = trace_lane(run->trace, lanes[at]);
        const struct track *track = trace_track_of(run->trace, lane);
        for (size_t i = search_at_least(lane->end_ns, 0, lane->count, span.start_ns);
             i < lane->count && lane->start_ns[i] < span.end_ns && !ferror(out); i++) {
            if (lane_names_zones(lane) && run_hidden(run)[lane->name[i]]) continue;
            write_name(out, trace_label(run->trace, lane, i));
            fputc(',', out);
            write_name(out, track->name);
            fprintf(out, ",%" PRIu32 ",%" PRIu32 ",%s,%" PRIu32, track->process->pid,
                    track->is_stream ? track->stream.id : track->thread.tid, KINDS[lane->kind].name,
                    lane->depth);
            write_time(out, lane->start_ns[i]);
            fprintf(out, ",%s\n",
                    kind_is(lane->kind, KIND_OPEN_ENDED)
                        ? ""
                        : units_exact_ms(span_length(lane_span(lane, i))).text);
        }
    }
}
