/* Rules about what PyTorch programs often get wrong on the CPU, and about memory. */
#include <string.h>

#include "core/analysis/gpu/gpu_figures.h"
#include "core/analysis/stacks/profile.h"
#include "core/analysis/torch/memory_use.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"
#include "core/model/names.h"

/* Slower growth would take more steps than this to double the peak. */
enum { STEPS_TO_DOUBLE = 2000 };

struct loader_choice {
    const struct trace *trace;
    const bool *is_other_zone;
};

static bool choose_loading(const void *context, const struct node *node, struct edit *edit) {
    const struct loader_choice *choice = context;
    edit->own = edit->wait = 1;
    return node_is(node, NODE_ON_LOOP) &&
           trace_innermost_at(choice->trace, node->track, node->start_ns, choice->is_other_zone).lane !=
               NO_ID;
}

/* With a GPU, the wait for input is one of the things that waste its time. */
void find_inline_loader(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    bool *marks = run_has_gpu_time(run) || !run_graph(run)->is_by_step
                      ? NULL
                      : mark_known_zones(run->trace, INLINE_LOADERS);
    if (!marks) return;
    uint32_t loader = NO_ID;
    for (uint32_t zone = 0; zone < run_zone_count(run); zone++) {
        if (marks[zone]) loader = zone;
        marks[zone] = !marks[zone];
    }
    struct change change =
        change_of_choice(run_graph(run), choose_loading, &(struct loader_choice){run->trace, marks});
    struct replay replay = replay_make(run_graph(run));
    struct cost cost = cost_of_change(run, &replay, &change);
    const struct cause *chief = &run_steady_waits(run)->chief;
    cost.zone = loader;
    cost.zone_share = 1;
    replay_free(&replay);
    free(marks);
    if (ratio(cost.ns, ranking_basis_ns(run)) < LEADING_SHARE) {
        change_free(&change);
        return;
    }
    inquiry_find(inquiry,
                 (struct finding){.code = "input-wait",
                                  .weighing = IF_COSTLY,
                                  .change = change,
                                  .pricing = {.turn = PRICED_BY_GAIN, .needs_saving = true}},
                 (struct grounds){.waste = WASTE_INPUT,
                                  .cost = cost,
                                  .cause = chief->is_found && chief->place.zone == loader ? chief : NULL})
        ->zone = run_zone_name(run, loader);
}

/* The function through which autograd records where each of its nodes was made, or NO_ID. */
static uint32_t traceback_function(const struct stacks *stacks) {
    for (uint32_t id = 0; id < stacks->functions.count; id++)
        if (!strcmp(stacks_function_name(stacks, id), "format_stack") &&
            known_name_find(ANOMALY_FILES, stacks_function_file(stacks, id)))
            return id;
    return NO_ID;
}

/* Of the loop's thread: the share of its Python time that is inside this function. */
static double share_inside(const struct run *run, uint32_t function) {
    const struct stacks *stacks = &run->trace->stacks;
    struct profile profile;
    profile_build(&profile, run,
                  &(struct profile_filter){STACKS_PYTHON, run_scope(run), NO_ID, run_lead_track(run)});
    const enum weight weight = profile_natural_weight(&profile);
    int64_t inside = 0;
    for (const struct profile_leaf *leaf = profile.leaves.items; leaf < ARRAY_END(profile.leaves); leaf++) {
        uint32_t stack = leaf->stack;
        while (stack != NO_ID && stacks_site_of(stacks, stack)->function != function)
            stack = stacks->levels.items[stack].caller;
        if (stack != NO_ID) inside += leaf->weights[weight];
    }
    const double share = ratio(inside, profile.totals[weight]);
    profile_free(&profile);
    return share;
}

void find_anomaly_detection(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    const uint32_t function = traceback_function(&run->trace->stacks);
    if (function == NO_ID || run_lead_track(run) == NO_ID) return;
    const double share = share_inside(run, function);
    if (share < PROBLEM_SHARE) return;
    inquiry_find(inquiry,
                 (struct finding){.weighing = IF_COSTLY,
                                  .thread = run->trace->tracks.items[run_lead_track(run)].name,
                                  .function = stacks_function_name(&run->trace->stacks, function),
                                  .change = change_of_running(run, share),
                                  .pricing = {.turn = PRICED_BY_GAIN, .needs_saving = true}},
                 (struct grounds){.share = share});
}

/* A model that generates text is meant to grow its cache, so only in training is it surely a fault. */
void find_memory_growth(const struct inquiry *inquiry) {
    const struct run *run = inquiry->run;
    for (const struct memory_use *use = run_memory(run)->pools.items; use < ARRAY_END(run_memory(run)->pools);
         use++)
        if (use->grows_steadily && use->growth_bytes > use->peak_bytes / STEPS_TO_DOUBLE)
            inquiry_find(inquiry,
                         (struct finding){.weighing = known_name_in(BACKWARD_NODES, &run->trace->zones)
                                                          ? AS_PROBLEM
                                                          : AS_NOTE},
                         (struct grounds){.memory = use});
}
