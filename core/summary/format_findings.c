/* "findings" and "notices" among the results, as they were worded. */
#include "core/diagnose/findings.h"
#include "core/diagnose/words/headline.h"
#include "core/summary/format.h"
#include <string.h>

/* Any other link leads to events, and so to the timeline, which says where they are. */
static void code_link(struct codec codec, struct link *link) {
    static const char *const targets[] = {[LINK_FRAME] = "frame", [LINK_FRAME_LENGTHS] = "frame_lengths",
                                          [LINK_ZONE] = "zone",   [LINK_TIME] = "events",
                                          [LINK_GPU] = "gpu",     [LINK_CAPTURE] = "capture",
                                          [LINK_RANKS] = "ranks"};
    static const char *const pages[] = {
        [GPU_PAGE_SUMMARY] = "summary",  [GPU_PAGE_KERNELS] = "kernels",
        [GPU_PAGE_IDLE] = "idle",        [GPU_PAGE_CALLS] = "calls",
        [GPU_PAGE_MEMORY] = "memory",    [GPU_PAGE_COLLECTIVES] = "collectives",
        [GPU_PAGE_COUNTERS] = "counters"};
    if (!codec_object_if(codec, "link", link->kind != LINK_NONE, &codec)) return;
    enum link_kind kind = link->kind < COUNT_OF(targets) && targets[link->kind] ? link->kind
                          : link->kind == LINK_RANK                             ? LINK_RANKS
                                                                                : LINK_TIME;
    CODEC_WORD(codec, "to", kind, targets);
    if (codec_has_read(codec)) *link = (struct link){.kind = kind, .id = kind == LINK_TIME ? NO_ID : 0};
    if (kind == LINK_FRAME) codec_index(codec, "frame", &link->index, coded_frames(codec)->count, 1);
    if (kind == LINK_ZONE) codec_zone(codec, "zone", &link->id, REQUIRED);
    if (kind == LINK_GPU) CODEC_WORD(codec, "page", link->id, pages);
    if (kind != LINK_FRAME_LENGTHS) return;
    codec_integer(codec, "from_ns", &link->span.start_ns, 0, LIMIT_TIME_NS);
    codec_integer(codec, "below_ns", &link->span.end_ns, link->span.start_ns, INT64_MAX);
}

static void code_figure(struct codec codec, const char *key, struct figure *figure) {
    const char *text = figure->text;
    codec_text(codec, key, &text, REQUIRED);
    if (codec_has_read(codec))
        snprintf(figure->text, sizeof figure->text, "%s", text_is_plain(text) ? text : "");
}

static void code_clue(struct codec codec, void *item) {
    struct clue *clue = item;
    codec_flag(codec, "is_heading", &clue->is_heading);
    codec_kept_text(codec, "what", &clue->what, REQUIRED);
    code_figure(codec, "figure", &clue->figures[0]);
    code_figure(codec, "second_figure", &clue->figures[1]);
    code_link(codec, &clue->link);
}

/* Version 1 has only whether a finding is an aside. */
static void code_ranking(struct codec codec, struct finding *finding) {
    static const char *const precedences[] = {"first",   "leading", "startup", "bound",
                                              "problem", "note",    "aside"};
    if (codec.coding->version == 1) {
        bool is_aside = false;
        codec_flag(codec, "is_aside", &is_aside);
        finding->precedence = is_aside                                ? STANDS_ASIDE
                              : finding->severity == SEVERITY_PROBLEM ? STANDS_LEADING
                                                                      : STANDS_AS_NOTE;
        return;
    }
    CODEC_WORD(codec, "precedence", finding->precedence, precedences);
    CODEC_WORD(codec, "state", finding->state, STATE_WORDS);
    CODEC_WORD_OR(codec, "bound", finding->bound, BOUND_NAMES, BOUND_UNKNOWN);
    codec_kept_text(codec, "clause", &finding->clause, NULLABLE);
}

static void code_headline(struct codec codec, struct finding *finding) {
    if (finding->about >= ABOUT_CAPTURE) return;
    if (codec.coding->version > 1) {
        codec_kept_text(codec, "headline", &finding->headline, REQUIRED);
        codec_kept_text(codec, "figures", &finding->figures, REQUIRED);
    } else if (finding->text) {
        finding->headline = codec_keep(codec, headline_from_text(finding->text));
        finding->figures =
            strcmp(finding->headline, finding->text) != 0 ? finding->text : strchr(finding->text, '\0');
    }
}

static void code_finding(struct codec codec, void *item) {
    static const char *const severities[] = {[SEVERITY_NOTE] = "note", [SEVERITY_PROBLEM] = "problem"};
    static const char *const tones[] = {
        [TONE_PLAIN] = "plain", [TONE_QUIET] = "quiet",     [TONE_STRONG] = "strong",
        [TONE_GOOD] = "good",   [TONE_WARNING] = "warning", [TONE_BAD] = "bad"};
    static const char *const subjects[] = {[ABOUT_PROGRAM] = "program",
                                           [ABOUT_RANKS] = "ranks",
                                           [ABOUT_CAPTURE] = "capture",
                                           [ABOUT_JOB] = "job"};
    struct finding *finding = item;
    uint32_t rank = finding->has_rank ? finding->rank : NO_ID;
    codec_text(codec, "code", &finding->code, REQUIRED);
    CODEC_WORD(codec, "severity", finding->severity, severities);
    CODEC_WORD(codec, "tone", finding->tone, tones);
    CODEC_WORD(codec, "about", finding->about, subjects);
    code_ranking(codec, finding);
    codec_flag(codec, "waits_for_ranks", &finding->waits_for_ranks);
    codec_kept_text(codec, "text", &finding->text, REQUIRED);
    code_headline(codec, finding);
    codec_text(codec, "advice", &finding->advice, NULLABLE);
    codec_kept_text(codec, "fix", &finding->fix, NULLABLE);
    codec_time(codec, "saving_ns", &finding->saving_ns);
    codec_text(codec, "zone", &finding->zone, NULLABLE);
    codec_text(codec, "thread", &finding->thread, NULLABLE);
    codec_text(codec, "function", &finding->function, NULLABLE);
    codec_number(codec, "rank", &rank);
    code_link(codec, &finding->link);
    CODEC_LIST(codec, "evidence", finding->evidence, code_clue, 0);
    if (!codec_has_read(codec)) return;
    codec_check(codec, "evidence", !finding->evidence.count || finding->evidence.items[0].is_heading);
    /* Lines to type are printed as they are. */
    codec_check(codec, "fix", !finding->fix || text_is_plain(finding->fix));
    finding->has_rank = rank != NO_ID;
    finding->rank = rank;
}

void code_findings(struct codec codec, void *findings) {
    CODEC_LIST(codec, "items", *(struct findings *)findings, code_finding, 0);
}
