#include "core/diagnose/words/rank_words.h"

#include <stdio.h>

#include "core/base/shares.h"
#include "core/base/text.h"
#include "core/diagnose/rules.h"
#include "core/diagnose/words/cause_headline.h"
#include "core/diagnose/words/cause_words.h"

enum { FILE_CELLS = 32, MOST_LISTED = 6, RANKS_LISTED = 8 };

struct short_name peer_name(const struct job *job, const struct peer *peer) {
    struct short_name name;
    if (job->evidence != RANK_ORDER)
        snprintf(name.text, sizeof name.text, "%u", peer->number);
    else if (peer->source == job->peers.items[peer == job->peers.items && job->peers.count > 1].source)
        snprintf(name.text, sizeof name.text, "%u (process %u)", peer->number, peer->rank->pid);
    else
        snprintf(name.text, sizeof name.text, "%u (%.200s)", peer->number,
                 name_within(text_base_name(peer->file), FILE_CELLS).text);
    return name;
}

void ranks_add_list(struct buffer *text, const uint32_t *numbers, size_t count) {
    for (size_t from = 0, listed = 0; from < count; listed++) {
        size_t to = from + 1;
        while (to < count && numbers[to] == numbers[to - 1] + 1) to++;
        if (to - from == 2) to--;
        if (listed == MOST_LISTED) {
            buffer_printf(text, " and %zu more", count - from);
            return;
        }
        buffer_printf(text, "%s%u", !from ? "" : to == count ? " and " : ", ", numbers[from]);
        if (to - from > 1) buffer_printf(text, " to %u", numbers[to - 1]);
        from = to;
    }
}

void lag_add_clause(struct buffer *text, const struct lag_place *place) {
    enum { NEGLIGIBLE_ONE_IN = 100 };
    if (place->cost->kind == COST_GPU)
        buffer_printf(text, "its GPU computes for %s", units_time(place->ns).text);
    else
        buffer_printf(text, "%s takes %s", short_name(place->cost->name).text, units_time(place->ns).text);
    if (place->usual_ns * NEGLIGIBLE_ONE_IN > place->ns)
        buffer_printf(text, ", not %s", units_time(place->usual_ns).text);
    if (place->kernel) buffer_printf(text, ", most of all in %s", short_name(place->kernel->name).text);
}

static const struct peer *peer_at(const struct job *job, size_t index) {
    return &job->peers.items[index];
}

/* "by 14 ms a step", "by 20 ms in steps 11 to 20". */
static void add_when(struct buffer *text, const struct inquiry *inquiry, const struct delay *delay) {
    const struct job *job = inquiry->job;
    const struct run *run = inquiry->run;
    const size_t count = delay->count, first = job_step_number(job, delay->first),
                 last = job_step_number(job, delay->last);
    const struct rhythm rhythm = delay->rhythm;
    buffer_printf(text, "by %s ", units_time(delay->each_ns).text);
    if (!job_has_steps(job))
        buffer_add(text, "in all");
    else if (job->step_count == 1)
        buffer_add(text, in_words(run, "in the only frame"));
    else if ((double)count >= NEARLY_ALL * (double)job->step_count)
        buffer_add(text, in_words(run, "a frame"));
    else if (count == 1)
        buffer_printf(text, in_words(run, "in frame %zu"), first);
    else if ((double)count >= NEARLY_ALL * (double)(delay->last - delay->first + 1))
        buffer_printf(text, in_words(run, "in frames %zu to %zu"), first, last);
    else if (rhythm.period)
        buffer_printf(text, in_words(run, "%severy %zu frames"), rhythm.is_exact ? "" : "about ",
                      rhythm.period);
    else
        buffer_printf(text, in_words(run, "in %zu of %zu frames"), count, job->step_count);
}

static void add_stragglers(struct buffer *text, const struct job *job) {
    ARRAY(uint32_t) numbers = {0};
    bool *is_straggler = memory_zeroed(job->peers.count, sizeof *is_straggler);
    for (size_t i = 0; i < job->stragglers.count; i++) is_straggler[job->stragglers.items[i]] = true;
    for (size_t i = 0; i < job->peers.count; i++)
        if (is_straggler[i]) ARRAY_PUSH(numbers, peer_at(job, i)->number);
    if (numbers.count == 2)
        buffer_printf(text, "%u and rank %u", numbers.items[0], numbers.items[1]);
    else
        ranks_add_list(text, numbers.items, numbers.count);
    free(is_straggler);
    free(numbers.items);
}

static const char *each_step(const struct inquiry *inquiry) {
    return job_has_steps(inquiry->job) ? in_words(inquiry->run, "a frame") : "in all";
}

static void add_late_ranks(struct evidence *evidence, const struct inquiry *inquiry, const size_t *late,
                           size_t count) {
    const struct job *job = inquiry->job;
    evidence_heading(evidence, "Who came late", in_words(inquiry->run, "Frames"), "Each by");
    for (size_t i = 0; i < MIN(count, (size_t)RANKS_LISTED); i++) {
        const struct peer *peer = peer_at(job, late[i]);
        char *what = string_printf("rank %s%s%s", peer_name(job, peer).text, peer->host ? " on " : "",
                                   peer->host ? short_name(peer->host).text : "");
        evidence_add(evidence, (struct link){.kind = LINK_RANK, .id = (uint32_t)late[i], .index = SIZE_MAX},
                     what, units_count(peer->late_steps).text,
                     units_time(mean_of(peer->late_total_ns, (int64_t)peer->late_steps)).text);
        free(what);
    }
}

/* The subject and its verb. */
static void add_who(struct buffer *text, const struct job *job, const struct grounds *grounds,
                    bool starts_sentence) {
    const struct peer *lead = peer_at(job, grounds->indices[0]);
    const size_t count = grounds->delay.is_alone ? 1 : job->stragglers.count;
    if (!grounds->delay.is_alone && job->balance == MOVING_STRAGGLER) {
        buffer_printf(text, "%sifferent ranks take turns to hold the job back, ",
                      starts_sentence ? "D" : "d");
        return;
    }
    const bool is_host = !grounds->delay.is_alone && job->balance == SLOW_HOST;
    if (is_host)
        buffer_printf(text, "%s %s, with ", starts_sentence ? "Host" : "host", short_name(lead->host).text);
    buffer_printf(text, "%s%s ", starts_sentence && !is_host ? "Rank" : "rank", count > 2 ? "s" : "");
    if (count == 1 && !is_host)
        buffer_add(text, peer_name(job, lead).text);
    else
        add_stragglers(text, job);
    buffer_printf(text, "%s the job back ", is_host ? ", holds" : count == 1 ? " holds" : " hold");
}

static void headline_add_delay(struct finding *finding, const struct job *job) {
    const struct grounds *grounds = finding->grounds;
    const struct peer *lead = peer_at(job, grounds->indices[0]);
    const struct step_cost *cost = grounds->delay.place.cost;
    if (grounds->delay.is_alone ||
        (job->stragglers.count == 1 && job->balance != SLOW_HOST && job->balance != MOVING_STRAGGLER))
        headline_add(finding, "Rank %u holds the job back", lead->number);
    else if (job->balance == SLOW_HOST)
        headline_add(finding, "Host %s holds the job back", NAMED(lead->host));
    else if (job->balance == MOVING_STRAGGLER)
        headline_add(finding, "The ranks take turns to be late");
    else
        headline_add(finding, "%zu ranks hold the job back", job->stragglers.count);
    if (grounds->cause)
        headline_add_cause(finding, grounds->kept_run, grounds->cause);
    else if (cost)
        headline_add(finding, ", in %s", cost->kind == COST_GPU ? "GPU work" : NAMED(cost->name));
}

static void add_delay(struct buffer *text, const struct inquiry *inquiry, struct finding *finding,
                      bool starts_sentence) {
    const struct grounds *grounds = finding->grounds;
    const struct step_cost *cost = grounds->delay.place.cost;
    add_who(text, inquiry->job, grounds, starts_sentence);
    /* The headline does not list several ranks. */
    if (starts_sentence && (grounds->delay.is_alone || inquiry->job->stragglers.count == 1))
        figures_start(finding, text);
    add_when(text, inquiry, &grounds->delay);
    if (grounds->cause && cost && !cause_has_zone(grounds->kept_run, grounds->cause, cost->name))
        buffer_printf(text, ", in %s", short_name(cost->name).text);
    buffer_add(text, ": ");
    if (grounds->cause)
        cause_add_clause(text, grounds->kept_run, grounds->cause);
    else if (cost)
        lag_add_clause(text, &grounds->delay.place);
    else
        buffer_add(text, "no one zone accounts for it");
}

void tell_delay(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct job *job = inquiry->job;
    const struct grounds *grounds = finding->grounds;
    const struct cause *cause = grounds->cause;
    const struct step_cost *cost = grounds->delay.place.cost;
    const bool is_alone = grounds->delay.is_alone;
    struct buffer clause = {0};
    headline_add_delay(finding, job);
    add_delay(&clause, inquiry, finding, false);
    finding->clause = clause.text;
    add_delay(text, inquiry, finding, true);
    if (job->meeting_name)
        buffer_printf(text, "; the %s in %s", job->peers.count == 2 ? "other waits" : "others wait",
                      short_name(job->meeting_name).text);
    if (cause) cause_explain(finding, grounds->kept_run, cause);
    if (cause) cause_add_places(&finding->evidence, grounds->kept_run, cause, "Late rank", "Usual rank");
    add_late_ranks(&finding->evidence, inquiry, is_alone ? grounds->indices : job->stragglers.items,
                   is_alone ? 1 : job->stragglers.count);
    finding->link =
        (struct link){.kind = LINK_RANK, .id = (uint32_t)grounds->indices[0], .index = grounds->delay.worst};
    /* Rebalancing is advised only for work, and not for a wait or an unknown cause. */
    if (finding->advice || is_alone ||
        (cause ? cause->place.state != STATE_RUNNING : !cost || !inquiry->usual_run))
        return;
    finding->advice = job->balance == MOVING_STRAGGLER
                          ? "No one rank is to blame: even that work out, or do it on all ranks at once."
                      : cost && cost->kind == COST_GPU
                          ? "Compare that GPU's clocks and its share of the work with the others'."
                          : "Share the work more evenly between the ranks.";
}

void tell_slow_communication(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct job *job = inquiry->job;
    finding->clause =
        string_printf("communication takes %s %s, most of it in %s", units_time(job->least_wait_ns).text,
                      each_step(inquiry), short_name(job->meeting_name).text);
    headline_add(finding, "Communication is slow on every rank");
    buffer_add(text, "Communication takes ");
    figures_start(finding, text);
    buffer_printf(text, "%s %s, %s of the time, even on the rank that comes last, most of it in %s: %s",
                  units_time(job->least_wait_ns).text, each_step(inquiry),
                  units_share(ratio(job->least_wait_ns, job->step_ns)).text,
                  short_name(job->meeting_name).text,
                  job_size(job) > job->peers.count ? "it is slow, or waits for a rank that is missing"
                  : finding->grounds->ns           ? "the transfers themselves are slow"
                                                   : "the messages are slow, or the ranks work in turns");
    finding->link.kind = LINK_RANKS;
}

/* The rank that a finding names, to which it leads. */
static struct short_name named_rank(const struct job *job, struct finding *finding) {
    finding->link =
        (struct link){.kind = LINK_RANK, .id = (uint32_t)finding->grounds->indices[0], .index = SIZE_MAX};
    return peer_name(job, peer_at(job, finding->grounds->indices[0]));
}

void tell_least_waiting_rank(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct short_name rank = named_rank(inquiry->job, finding);
    headline_add(finding, "Rank %s comes last", NAMED(rank.text));
    finding->clause = string_printf("rank %s comes last", rank.text);
    buffer_printf(
        text,
        in_words(inquiry->run, "Rank %s waits least for the others, %s a frame against the usual %s, so it "
                               "comes last; but several ranks are late, and %s cannot show why"),
        rank.text, units_time(finding->grounds->ns).text, units_time(finding->grounds->usual_ns).text,
        units_counted(inquiry->job->step_count, in_words(inquiry->run, "frame")).text);
}

void tell_lagging_rank(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct grounds *grounds = finding->grounds;
    finding->clause =
        string_printf(in_words(inquiry->run, "rank %s lags: its frames take %s, against %s on rank %s"),
                      named_rank(inquiry->job, finding).text, units_time(grounds->ns).text,
                      units_time(grounds->usual_ns).text,
                      peer_name(inquiry->job, peer_at(inquiry->job, grounds->indices[1])).text);
    headline_add(finding, "Rank %u is slower than the others",
                 peer_at(inquiry->job, grounds->indices[0])->number);
    buffer_printf(text, "R%s", finding->clause + 1);
}

void tell_stopped_rank(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    headline_add(finding, "Rank %u stops early", peer_at(inquiry->job, finding->grounds->indices[0])->number);
    buffer_printf(text,
                  "Rank %s stops after %s, while others go on to %s: it died, or its recording ended early",
                  named_rank(inquiry->job, finding).text,
                  units_counted(peer_at(inquiry->job, finding->grounds->indices[0])->rank->loop.stats.end,
                                in_words(inquiry->run, "frame"))
                      .text,
                  units_count(finding->grounds->count).text);
}

void tell_balanced_ranks(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const double share = ratio(finding->grounds->ns, inquiry->job->step_ns);
    const struct figure ranks = units_counted(finding->grounds->count, "rank");
    headline_add(finding, "The %s are balanced", ranks.text);
    buffer_printf(text, "The %s are balanced: ", ranks.text);
    figures_start(finding, text);
    buffer_printf(text, "waiting for whichever comes last takes %s %s, %s of the time%s",
                  units_time(finding->grounds->ns).text, each_step(inquiry), units_share(share).text,
                  share >= PROBLEM_SHARE ? ", as all of them jitter" : "");
    finding->link.kind = LINK_RANKS;
}
