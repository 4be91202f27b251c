#include <math.h>
#include <stdio.h>

#include "core/analysis/gpu/gpu_detail.h"
#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/stacks/source_site.h"
#include "core/diagnose/words/words.h"

void evidence_add(struct evidence *evidence, struct link link, const char *what, const char *figure,
                  const char *second_figure) {
    struct clue clue = {.what = memory_string(what), .link = link};
    snprintf(clue.figures[0].text, sizeof clue.figures[0].text, "%s", figure ? figure : "");
    snprintf(clue.figures[1].text, sizeof clue.figures[1].text, "%s", second_figure ? second_figure : "");
    ARRAY_PUSH(*evidence, clue);
}

void evidence_heading(struct evidence *evidence, const char *heading, const char *title,
                      const char *second_title) {
    evidence_add(evidence, (struct link){0}, heading, title, second_title);
    ARRAY_LAST(*evidence).is_heading = true;
}

const char *a_frame(const struct run *run) {
    return run_frames_in_scope(run) ? in_words(run, " a frame") : "";
}

struct figure time_a_frame(const struct run *run, int64_t total_ns) {
    return units_time(mean_of(total_ns, (int64_t)MAX(run_frames_in_scope(run), 1)));
}

struct figure mean_counted(double mean, const char *noun) {
    static const double NEARLY_ONE = 0.9;
    if (mean >= NEARLY_ONE) return units_counted((uint64_t)llround(mean), noun);
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.2g%.24s", mean, units_counted(0, noun).text + 1);
    return figure;
}

struct link link_to_node(const struct run *run, uint32_t id) {
    if (id == NO_ID) return (struct link){0};
    const struct node *node = &run_graph(run)->nodes.items[id];
    return (struct link){.kind = LINK_TIME,
                         .id = node->track,
                         .span = node_is(node, NODE_ON_GPU) ? node_own_span(node) : node_span(node)};
}

void call_add_line(struct buffer *text, const struct run *run, uint32_t id, struct finding *finding) {
    const struct gpu *gpu = &run->trace->gpu;
    const struct gpu_calls *calls = &run_gpu(run)->calls;
    for (const struct call_site *site = calls->sites.items; id != NO_ID && site < ARRAY_END(calls->sites);
         site++) {
        if (site->name != gpu->calls.items[id].name || site->zone != gpu->calls.items[id].zone ||
            site->role != gpu->effects[id].role)
            continue;
        const struct tallies lines = gpu_site_lines(run, site);
        if (lines.count && 2 * lines.items[0].total_ns >= site->total_ns) {
            buffer_add(text, ", from ");
            finding->function = source_site_add(text, run->trace, lines.items[0].id);
        }
        free(lines.items);
    }
}
