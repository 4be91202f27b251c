#include "core/build/inferring.h"

#include "core/base/sort.h"
#include "core/base/text.h"
#include "core/build/sample_loop.h"
#include "core/build/sample_parts.h"
#include "core/model/names.h"

/* A thread with fewer samples than this cannot show a loop. */
enum { FEWEST_SAMPLES = 30 };
/* One with less than this part of all samples is not worth the slower searches. */
enum { MINOR_ONE_IN = 64 };
/* Recorded steps repeat this often, hold this many samples each, and are this many times all other ranges. */
enum { FEWEST_STEPS = 3, SAMPLES_A_STEP = 2, OUTNUMBERING = 3 };
/* They fill this share of their stretch. Else they are some small part of a step. */
static const double STEPS_SHARE = 0.25;
/* The order of a batch that comes after all of a reader's, so that recorded ranges win ties. */
#define LATE_ORDER (UINT64_MAX / 2)

NAMED_ARRAY(record_list, struct record);

struct inference {
    struct draft *draft;
    struct call_tree tree;
    struct record_list recorded; /* the thread's push/pop ranges, in lane order */
    ARRAY(int64_t) edges_ns;     /* their starts and ends, rising */
    const struct keyed *pieces;  /* the thread's, in the builder */
    size_t piece_count;
    struct batch batch;
};

/* False if the thread has start/end ranges, which push/pop ranges would hide, or more ranges than its samples
 * could add to. */
static bool gather_recorded(struct inference *inference) {
    const struct piece *all = inference->draft->builder.pieces.items;
    for (size_t i = 0; i < inference->piece_count; i++) {
        const struct piece *piece = &all[inference->pieces[i].value];
        if (group_kind(piece->group) == LANE_FREE) return false;
        if (group_kind(piece->group) != LANE_NESTED) continue;
        if (inference->recorded.count + piece->count > inference->tree.count / SAMPLES_A_STEP) return false;
        for (size_t at = 0; at < piece->count; at++) {
            ARRAY_PUSH(inference->recorded, piece->records[at]);
            ARRAY_PUSH(inference->edges_ns, piece->records[at].start_ns);
            ARRAY_PUSH(inference->edges_ns, piece->records[at].end_ns);
        }
    }
    sort_by_leading_time(inference->edges_ns.items, inference->edges_ns.count, sizeof(int64_t));
    if (inference->recorded.count) records_sort(inference->recorded.items, inference->recorded.count);
    return true;
}

static bool has_children(const struct record_list *recorded, size_t index) {
    return index + 1 < recorded->count && recorded->items[index + 1].start_ns < recorded->items[index].end_ns;
}

/* No range may be open. */
static void hand_over(struct inference *inference) {
    struct inferred *inferred = &inference->draft->trace->inferred;
    inferred->range_count += inference->batch.records.count;
    builder_take(&inference->draft->builder, &inference->batch, LATE_ORDER + inferred->range_count);
}

/* Adds parts to a stretch, cut wherever a recorded range begins or ends. */
static void add_parts(struct inference *inference, struct sample_parts *parts, struct span span,
                      size_t *cursor) {
    const int64_t *edges_ns = inference->edges_ns.items;
    const size_t count = inference->edges_ns.count;
    for (size_t at = search_at_least(edges_ns, 0, count, span.start_ns); span.start_ns < span.end_ns; at++) {
        const int64_t end_ns = at < count ? MIN(edges_ns[at], span.end_ns) : span.end_ns;
        sample_parts_add(parts, (struct span){span.start_ns, end_ns}, cursor);
        span.start_ns = end_ns;
        if (inference->batch.records.count >= BATCH_RECORDS) hand_over(inference);
    }
}

/* By recorded range: an id that is the same for names that differ only in their numbers. */
static uint32_t *find_families(const struct inference *inference) {
    const struct draft *draft = inference->draft;
    uint32_t *families = memory_alloc(inference->recorded.count, sizeof *families);
    struct pool patterns = {0};
    struct buffer pattern = {0};
    for (size_t i = 0; i < inference->recorded.count; i++) {
        const uint32_t id = inference->recorded.items[i].name;
        const char *name =
            trace_zone_name(draft->trace, draft->zone_ids.items ? draft->zone_ids.items[id] : id);
        families[i] = pool_add_text(&patterns, name_pattern(name, &pattern) ? pattern.text : name);
    }
    pool_free(&patterns);
    free(pattern.text);
    return families;
}

/* The stretch of the recorded steps, if they have nothing inside them; else an empty one. */
static struct span find_bare_steps(const struct inference *inference) {
    const struct record_list *recorded = &inference->recorded;
    uint32_t *families = find_families(inference), commonest = NO_ID;
    for (size_t i = 0, lead = 0; i < recorded->count; i++) {
        if (!lead) commonest = families[i];
        lead = families[i] == commonest ? lead + 1 : lead - 1;
    }
    struct span span = {0};
    size_t steps = 0;
    double total_ns = 0;
    for (size_t i = 0; i < recorded->count; i++) {
        if (families[i] != commonest || has_children(recorded, i)) continue;
        if (!steps++) span.start_ns = recorded->items[i].start_ns;
        span.end_ns = recorded->items[i].end_ns;
        total_ns += (double)(recorded->items[i].end_ns - recorded->items[i].start_ns);
    }
    free(families);
    const bool are_steps = steps >= FEWEST_STEPS && steps >= OUTNUMBERING * (recorded->count - steps) &&
                           total_ns >= STEPS_SHARE * (double)span_length(span) &&
                           total_ns >= (double)steps * SAMPLES_A_STEP * (double)inference->tree.interval_ns;
    return are_steps ? span : (struct span){0};
}

static void fill_recorded_steps(struct inference *inference, struct span span) {
    const struct call_tree *tree = &inference->tree;
    size_t *counts = memory_zeroed(tree->lines.count, sizeof *counts), cursor = 0;
    for (size_t i = 0; i < tree->count; i++)
        counts[tree->line_of[i]] +=
            span.start_ns <= tree->samples[i].time_ns && tree->samples[i].time_ns < span.end_ns;
    const uint32_t call = call_tree_holder(tree, counts);
    free(counts);
    if (call == NO_ID) return;
    struct sample_parts parts = {.tree = tree, .draft = inference->draft, .batch = &inference->batch};
    sample_parts_begin(&parts, call);
    add_parts(inference, &parts, span, &cursor);
    sample_parts_free(&parts);
}

/* Ranges must nest. So a step that a recorded range reaches into, or out of, keeps the longer side of it.
 * `*next` is the first range that has not begun before the step, and `open` holds the ends of those that
 * have. */
struct range_sweep {
    const struct record_list *recorded;
    size_t next;
    ARRAY(int64_t) open_ends_ns;
};

static struct span longer_side(struct span span, int64_t cut_ns) {
    if (cut_ns <= span.start_ns || cut_ns >= span.end_ns) return span;
    return cut_ns - span.start_ns >= span.end_ns - cut_ns ? (struct span){span.start_ns, cut_ns}
                                                          : (struct span){cut_ns, span.end_ns};
}

static struct span fit_step(struct range_sweep *sweep, const struct span step) {
    struct span fitted = step;
    while (sweep->open_ends_ns.count && ARRAY_LAST(sweep->open_ends_ns) <= step.end_ns)
        fitted = longer_side(fitted, sweep->open_ends_ns.items[--sweep->open_ends_ns.count]);
    for (; sweep->next < sweep->recorded->count && sweep->recorded->items[sweep->next].start_ns < step.end_ns;
         sweep->next++) {
        const struct record *range = &sweep->recorded->items[sweep->next];
        if (range->end_ns > step.end_ns) {
            fitted = longer_side(fitted, range->start_ns);
            ARRAY_PUSH(sweep->open_ends_ns, range->end_ns);
        } else if (range->start_ns < step.start_ns) {
            fitted = longer_side(fitted, range->end_ns);
        }
    }
    return fitted;
}

static uint32_t add_step_zone(const struct inference *inference, const struct sample_loop *loop) {
    const struct call_tree *tree = &inference->tree;
    const char *file = call_tree_file(tree, loop->call);
    char *name = string_printf(INFERRED_LOOP_PREFIX "%s", call_tree_traits(tree, loop->call) & CODE_MODULE
                                                              ? text_base_name(file)
                                                              : call_tree_name(tree, loop->call));
    return sample_zone_add(
        inference->draft, name,
        (struct inferred_zone){true, memory_string(file), loop->first_line, loop->estimated});
}

static void add_steps(struct inference *inference, const struct sample_loop *loop) {
    const struct call_tree *tree = &inference->tree;
    const uint32_t name = add_step_zone(inference, loop);
    struct sample_parts parts = {.tree = tree, .draft = inference->draft, .batch = &inference->batch};
    struct range_sweep sweep = {.recorded = &inference->recorded};
    sample_parts_begin(&parts, loop->call);
    for (size_t turn = 0, cursor = 0; turn + 1 < loop->edges.count; turn++) {
        const struct span step =
            fit_step(&sweep, (struct span){call_tree_edge_ns(tree, loop->edges.items[turn]),
                                           call_tree_edge_ns(tree, loop->edges.items[turn + 1])});
        if (span_length(step) <= 0) continue;
        batch_add(&inference->batch, tree->samples->thread, LANE_NESTED,
                  (struct record){step.start_ns, step.end_ns, name, NO_ID});
        add_parts(inference, &parts, step, &cursor);
    }
    sample_parts_free(&parts);
    free(sweep.open_ends_ns.items);
}

/* Ranges in most of the turns are the program's own account of its loop. */
static bool is_annotated(const struct inference *inference, const struct sample_loop *loop) {
    const struct span span = {call_tree_edge_ns(&inference->tree, loop->edges.items[0]),
                              call_tree_edge_ns(&inference->tree, ARRAY_LAST(loop->edges))};
    size_t inside = 0;
    for (const struct record *range = inference->recorded.items; range < ARRAY_END(inference->recorded);
         range++)
        inside += range->end_ns > span.start_ns && range->start_ns < span.end_ns;
    return 2 * inside >= loop->edges.count;
}

static struct sample_loop find_loop(const struct inference *inference) {
    const struct draft *draft = inference->draft;
    struct tick_lists ticks = {0};

    for (size_t i = 0; i < inference->piece_count; i++)
        ticks_add(&ticks, &draft->builder.pieces.items[inference->pieces[i].value], &draft->trace->symbols);
    ticks_sort(&ticks);
    const struct sample_loop loop = sample_loop_find(
        &(struct loop_evidence){&inference->tree, &ticks, &draft->trace->capture,
                                inference->tree.count < draft->samples.count / MINOR_ONE_IN});

    ticks_free(&ticks);
    return loop;
}

static void infer_loop(struct inference *inference) {
    struct inferred *inferred = &inference->draft->trace->inferred;
    const struct sample_loop loop = find_loop(inference);
    if (loop.edges.count && !is_annotated(inference, &loop)) add_steps(inference, &loop);
    if (loop.too_quick != NO_ID && !inferred->too_quick)
        inferred->too_quick =
            memory_string(call_tree_traits(&inference->tree, loop.too_quick) & CODE_MODULE
                              ? text_base_name(call_tree_file(&inference->tree, loop.too_quick))
                              : call_tree_name(&inference->tree, loop.too_quick));
    free(loop.edges.items);
}

static void infer_thread(struct inference *inference, uint32_t *scratch) {
    call_tree_build(&inference->tree, scratch);
    const struct span bare_steps = find_bare_steps(inference);
    if (span_length(bare_steps))
        fill_recorded_steps(inference, bare_steps);
    else
        infer_loop(inference);
    hand_over(inference);
    batch_free(&inference->batch);
    call_tree_free(&inference->tree);
}

/* The builder's pieces by thread, each thread's in the order in which they were read. */
static struct keyed *index_pieces(const struct builder *builder) {
    struct keyed *index = memory_alloc(builder->pieces.count, sizeof *index);
    for (size_t i = 0; i < builder->pieces.count; i++)
        index[i] = (struct keyed){builder->pieces.items[i].order, i};
    sort_keyed(index, builder->pieces.count);
    for (size_t i = 0; i < builder->pieces.count; i++)
        index[i].key = builder->pieces.items[index[i].value].group >> KIND_BITS;
    sort_keyed(index, builder->pieces.count);
    return index;
}

void inferring_add_ranges(struct draft *draft, struct task *task) {
    const struct stacks *stacks = &draft->trace->stacks;
    if (!stacks->python_interval_ns) return;
    const size_t piece_count = draft->builder.pieces.count;
    struct keyed *pieces = index_pieces(&draft->builder);

    uint32_t *scratch = memory_zeroed(stacks->levels.count, sizeof *scratch);
    for (size_t from = 0, count = 0, first = 0; from < draft->samples.count && task_continues(task);
         from += count) {
        const struct sample_record *samples = &draft->samples.items[from];
        count = sampling_series_length(&draft->samples, from);
        if (samples->source != STACKS_PYTHON || count < FEWEST_SAMPLES) continue;
        while (first < piece_count && pieces[first].key < samples->thread) first++;
        size_t end = first;
        while (end < piece_count && pieces[end].key == samples->thread) end++;
        struct inference inference = {.draft = draft,
                                      .pieces = pieces + first,
                                      .piece_count = end - first,

                                      .tree = {.stacks = stacks,

                                               .samples = samples,
                                               .count = count,
                                               .interval_ns = stacks->python_interval_ns}};
        if (gather_recorded(&inference)) infer_thread(&inference, scratch);
        free(inference.recorded.items);
        free(inference.edges_ns.items);
    }
    free(scratch);

    free(pieces);
}
