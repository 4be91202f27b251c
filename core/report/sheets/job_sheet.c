/* A job's ranks side by side, and a series of runs. */
#include "core/diagnose/words/rank_words.h"
#include "core/report/sheets/sheets.h"

enum { USUAL_RANKS = 16, USUAL_SPREADS = 10, USUAL_RUNS = 60 };

void sheet_describe_job(struct buffer *text, const struct job *job) {
    if (job_size(job) > job->peers.count && job->evidence != RANK_ORDER)
        buffer_printf(text, "%s of %s ranks", units_count(job->peers.count).text,
                      units_count(job_size(job)).text);
    else
        buffer_add(text, units_counted(job->peers.count, "rank").text);
    if (job->host_count) buffer_printf(text, " on %s", units_counted(job->host_count, "host").text);
}

size_t *sheet_order_peers(const struct job *job, bool latest_first) {

    size_t *order = memory_alloc(job->peers.count, sizeof *order);
    for (size_t i = 0; i < job->peers.count; i++) order[i] = i;
    if (latest_first)
        SORT_BY(order, job->peers.count, peer, key_falling(job->peers.items[*peer].late_total_ns));
    return order;
}

enum tone sheet_tone_of_peer(const struct job *job, size_t peer) {
    for (size_t i = 0; job->balance != MOVING_STRAGGLER && i < job->stragglers.count; i++)
        if (job->stragglers.items[i] == peer) return TONE_BAD;
    return job->peers.items[peer].is_apart ? TONE_QUIET : TONE_PLAIN;
}

static struct link link_to_peer(size_t peer) {
    return (struct link){.kind = LINK_RANK, .id = (uint32_t)peer, .index = SIZE_MAX};
}

static const char *each_step(const struct run *run, const struct job *job) {
    return job_has_steps(job) ? in_words(run, "per frame") : "in total";
}

void sheet_add_peers(struct sheet *sheet, const struct run *run, const struct job *job,
                     const struct report_options *options) {
    const size_t count = report_rows(options, job->peers.count, USUAL_RANKS);
    size_t *order = sheet_order_peers(job, count < job->peers.count);
    sheet_heading(sheet, "Ranks%s", count < job->peers.count && job->lost_steps ? ", the latest first" : "");
    for (size_t i = 0; i < count; i++)
        sheet_add_row(sheet, sheet_tone_of_peer(job, order[i]), link_to_peer(order[i]),
                      peer_row(run, job, order[i]));
    sheet_add_more(sheet, job->peers.count, count, "rank");
    free(order);
}

static void add_spreads(struct sheet *sheet, struct spreads spreads, const char *title, bool are_costs,
                        size_t rows) {
    for (size_t i = 0; i < MIN(spreads.count, rows); i++) {
        const struct spread *spread = &spreads.items[i];
        const struct link link = {.kind = LINK_COST, .id = (uint32_t)spread->peer, .index = spread->cost};
        sheet_add_row(sheet, TONE_PLAIN, are_costs ? link : NO_LINK, spread_row(spread, title));
    }
    sheet_add_more(sheet, spreads.count, rows, "other");
    free(spreads.items);
}

void sheet_add_costs(struct sheet *sheet, const struct run *run, const struct job *job, size_t rows) {
    sheet_heading(sheet, "Zones across the ranks, %s, without communication", each_step(run, job));
    add_spreads(sheet, spreads_of_costs(job), "Zone", true, rows);
}

void sheet_add_collectives(struct sheet *sheet, const struct run *run, const struct job *job, size_t rows) {
    sheet_heading(sheet, "Communication, %s", each_step(run, job));
    add_spreads(sheet, spreads_of_collectives(job), "Call", false, rows);
    if (job->meeting_count)
        sheet_text(
            sheet, TONE_QUIET,
            "%s of %s ended together on all ranks. The least is nearest to their cost; the rest is waiting.",
            units_count(job->meeting_count).text, units_counted(job->collective_count, "collective").text);
}

void sheet_add_cost(struct sheet *sheet, const struct run *run, const struct job *job,
                    const struct step_cost *like) {
    ARRAY(struct keyed) order = {0};
    int64_t most_ns = 0;
    for (size_t i = 0; i < job->peers.count; i++) {
        const struct step_cost *cost = rank_find_cost(job->peers.items[i].rank, like->kind, like->name);
        if (cost) ARRAY_PUSH(order, (struct keyed){key_falling(cost->mean_ns), i});
        most_ns = MAX(most_ns, cost ? cost->mean_ns : 0);
    }
    sort_keyed(order.items, order.count);
    sheet_heading(sheet, "%s, %s", short_name(like->name).text, each_step(run, job));
    for (size_t i = 0; i < order.count; i++) {
        const struct peer *peer = &job->peers.items[order.items[i].value];
        const int64_t time_ns = rank_find_cost(peer->rank, like->kind, like->name)->mean_ns;
        SHEET_ROW(sheet, sheet_tone_of_peer(job, order.items[i].value), link_to_peer(order.items[i].value),
                  SHOWN("Rank", 0, AS_ID(peer->number)),
                  SHOWN("Host", 1, known_if(job->host_count > 1, AS_NAME(peer->host))),
                  SHOWN("Time", 0, AS_TIME(time_ns)), SHOWN("", 0, AS_BAR(time_ns, most_ns)));
    }
    if (order.count < job->peers.count)
        sheet_text(sheet, TONE_QUIET, "It is not among the chief zones of %s.",
                   units_counted(job->peers.count - order.count, "other rank").text);
    free(order.items);
}

void sheet_add_job(struct sheet *sheet, const struct run *run, const struct group *group,
                   const struct report_options *options) {
    const struct job *job = &group->job;
    const struct loop_facts *loop = &job->peers.items[job->reference].rank->loop;
    const size_t rows = report_rows(options, SIZE_MAX, USUAL_SPREADS);
    struct buffer facts = {0};
    sheet_describe_job(&facts, job);
    if (loop->stats.runtime)
        buffer_printf(&facts, in_words(run, ": %s fps, %s a frame, over %s of the marker %s"),
                      units_rate(frame_stats_headline(&loop->stats, loop->frame_model)).text,
                      units_time(loop->stats.lengths.mean_ns).text,
                      units_counted(loop->stats.runtime, in_words(run, "frame")).text,
                      short_name(loop->marker).text);
    sheet_heading(sheet, "%s", group->name);
    sheet_text(sheet, TONE_STRONG, "%s.", facts.text);
    free(facts.text);
    if (group->findings.count) sheet_add_findings_heading(sheet, &group->findings);
    sheet_add_findings(sheet, run, &group->findings, options);
    sheet_add_peers(sheet, run, job, options);
    sheet_add_costs(sheet, run, job, rows);
    sheet_drop_empty_heading(sheet);
    sheet_add_collectives(sheet, run, job, rows);
    sheet_drop_empty_heading(sheet);
    if (group->notices.count) sheet_heading(sheet, "Notices");
    sheet_add_findings(sheet, run, &group->notices, options);
}

void sheet_add_series(struct sheet *sheet, const struct run *run, const struct group *group,
                      const struct report_options *options) {
    const struct trend *trend = &group->trend;
    const size_t count = trend->points.count, first = count - report_rows(options, count, USUAL_RUNS);
    double *fractions = memory_alloc(count, sizeof *fractions);
    sheet_heading(sheet, "%s, by %s %s", units_counted(count, "run").text,
                  ARRAY_LAST(trend->points).is_per_frame ? statistic_name(run->query->statistic) : "the",
                  ARRAY_LAST(trend->points).is_per_frame ? in_words(run, "frame time") : "span of the work");
    sheet_add_findings(sheet, run, &group->findings, options);
    for (size_t i = 0; i < group->notices.count; i++)
        sheet_add_finding(sheet, run, &group->notices, i, HEADLINE_ONLY);
    for (size_t i = 0; i < count; i++)
        fractions[i] = trend->points.items[i].measured_ns / MAX(trend->most_ns, 1);
    sheet_heading(sheet, "Each against the best median of those before it");
    if (count > USUAL_RANKS) sheet_chart(sheet, fractions, count);
    free(fractions);
    sheet_add_more(sheet, count, count - first, "earlier run");
    for (size_t i = first; i < count; i++) {
        const enum verdict verdict = trend->points.items[i].verdict;
        sheet_add_row(sheet, verdict == VERDICT_SAME ? TONE_PLAIN : sheet_tone_of_verdict(verdict),
                      (struct link){.kind = LINK_RUN, .index = i}, trend_row(trend, i));
    }
}

void sheet_add_shown_rank(struct sheet *sheet, const struct collection *collection) {
    const struct job *before = &collection->groups[0].job, *after = &collection->groups[1].job;
    struct buffer sizes[SIDES] = {{0}};
    sheet_describe_job(&sizes[0], before);
    sheet_describe_job(&sizes[1], after);
    sheet_text(sheet, before->peers.count == after->peers.count ? TONE_QUIET : TONE_WARNING,
               "Two jobs: %s, then %s. The figures are those of rank %s.", sizes[0].text, sizes[1].text,
               peer_name(after, &after->peers.items[collection->shown[1]]).text);
    free(sizes[0].text);
    free(sizes[1].text);
}
