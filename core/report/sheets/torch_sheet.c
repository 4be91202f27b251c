#include "core/report/sheets/torch_sheet.h"

#include "core/report/sheets/sheets.h"
#include "core/report/tables/torch.h"

enum { USUAL_ROWS = 10, USUAL_OWNERS = 5 };

static void add_recipe(struct sheet *sheet, const struct run *run, const char *lack, enum recordable thing) {
    const struct recording_recipe *recipe = RECIPES;
    while (recipe->thing != thing) recipe++;
    const bool by_nsys = trace_has(run->trace, HAS_NVTX);
    sheet_text(sheet, TONE_PLAIN, "%s in this scope. To record them, give %s:", lack,
               by_nsys ? "nsys" : "torch.profiler.profile()");
    sheet_code(sheet, by_nsys ? recipe->nsys : recipe->torch);
}

static struct link link_to(struct range_ref range) {
    return link_to_range(range.lane, range.index);
}

static bool lacks_strides(const struct operators *operators) {
    for (const struct operator_figures *row = operators->rows.items; row < ARRAY_END(operators->rows);
         row++) {
        const struct known_name *known = known_name_find(OPERATOR_FORMULAS, row->name);
        if (known && known->formula == FORMULA_CONVOLUTION) return row->each.flop <= 0;
    }
    return false;
}

void sheet_add_operators(struct sheet *sheet, const struct run *run, struct row_choice choice) {
    const struct operators *operators = run_operators(run);
    const struct device_peak *peak = run_device_peak(run);
    struct linked_rows rows = {0};
    for (const struct operator_figures *row = operators->rows.items; row < ARRAY_END(operators->rows); row++)
        ARRAY_PUSH(rows, (struct linked_row){operator_row(run, row), link_to(row->slowest)});
    sheet_add_chosen_heading(sheet, "Operators by shape", &rows, choice);
    if (!rows.count)
        add_recipe(sheet, run, "No operator has shapes", RECORD_OPERATORS);
    else if (peak && operators->rows.items->type)
        sheet_text(sheet, TONE_QUIET, "This GPU's data sheet gives %.0f TFLOP/s in 16 bits, and %.0f GB/s.",
                   peak->half_tflops, peak->gb_per_s);
    if (lacks_strides(operators))
        sheet_text(sheet, TONE_QUIET,
                   "A convolution's FLOP/s needs its stride and padding, which this file lacks.");
    sheet_add_chosen_rows(sheet, rows, choice);
}

void sheet_add_module_tree(struct sheet *sheet, const struct run *run, struct row_choice choice) {
    const struct module_rows *modules = &run_modules(run)->rows;
    struct linked_rows rows = {0};
    for (const struct module_figures *row = modules->items; row < ARRAY_END(*modules); row++)
        ARRAY_PUSH(rows, (struct linked_row){module_row(run, row, false), link_to(row->slowest)});
    sheet_add_chosen_heading(sheet, "nn.Modules", &rows, choice);
    if (!rows.count) add_recipe(sheet, run, "No module is called", RECORD_MODULES);
    if (!choice_keeps_order(&rows, choice)) {
        sheet_add_chosen_rows(sheet, rows, choice);
        return;
    }
    const int64_t least_ns = modules_least_listed_ns(modules, run_has_gpu_work(run), choice.most);
    size_t listed = 0;
    for (size_t i = 0; i < rows.count; i++) {
        row_free(rows.items[i].row);
        if (module_time_ns(&modules->items[i], run_has_gpu_work(run)) < least_ns) continue;
        sheet_add_row(sheet, TONE_PLAIN, rows.items[i].link, module_row(run, &modules->items[i], true));
        listed++;
    }
    sheet_add_more(sheet, modules->count, listed, "lighter module");
    free(rows.items);
}

void sheet_add_module_classes(struct sheet *sheet, const struct run *run, struct row_choice choice) {
    const struct module_rows classes = modules_by_class(run_modules(run), run_has_gpu_work(run));
    struct linked_rows rows = {0};
    for (const struct module_figures *row = classes.items; row < ARRAY_END(classes); row++)
        ARRAY_PUSH(rows, (struct linked_row){module_row(run, row, false), link_to(row->slowest)});
    sheet_add_chosen_heading(sheet, "Classes of nn.Modules", &rows, choice);
    if (!rows.count)
        sheet_text(sheet, TONE_PLAIN, "Only PyTorch's own profiler records them, with " TORCH_STACKS ".");
    sheet_add_chosen_rows(sheet, rows, choice);
    free(classes.items);
}

static struct link link_to_moment(uint32_t track, int64_t time_ns) {
    return (struct link){.kind = LINK_TIME, .id = track, .span = {time_ns, time_ns}};
}

static void add_pool(struct sheet *sheet, const struct run *run, const struct memory_use *use,
                     struct row_choice choice) {
    struct linked_rows rows = {0};
    for (const struct memory_owner *owner = use->owners.items; owner < ARRAY_END(use->owners); owner++)
        ARRAY_PUSH(rows, (struct linked_row){
                             memory_owner_row(use, owner),
                             owner->track == NO_ID ? NO_LINK : link_to_moment(owner->track, owner->time_ns)});
    const int64_t resolution_ns = span_length(use->span) / 100;
    struct buffer text = {0};
    buffer_printf(&text, "%s memory, %s to %s", memory_device_name(use).text,
                  units_moment(use->span.start_ns, resolution_ns).text,
                  units_moment(use->span.end_ns, resolution_ns).text);
    sheet_add_chosen_heading(sheet, text.text, &rows, choice);
    buffer_clear(&text);
    buffer_printf(&text, "The peak is %s, at %s", units_bytes((double)use->peak_bytes).text,
                  units_moment(use->peak_ns, resolution_ns).text);
    if (use->has_growth && use->growth_bytes > 0)
        buffer_printf(&text, in_words(run, "; it grows by %s a frame"),
                      units_bytes((double)use->growth_bytes).text);
    else if (use->has_growth)
        buffer_add(&text, in_words(run, "; it does not grow from frame to frame"));
    sheet_bullet(sheet, TONE_STRONG, link_to_moment(NO_ID, use->peak_ns), text.text);
    free(text.text);
    double curve[MEMORY_CURVE_POINTS];
    for (size_t i = 0; i < MEMORY_CURVE_POINTS; i++) curve[i] = ratio(use->curve_bytes[i], use->peak_bytes);
    sheet_chart(sheet, curve, MEMORY_CURVE_POINTS);
    if (use->is_drivers && trace_runs_pytorch(run->trace))
        sheet_text(sheet, TONE_QUIET, "This is PyTorch's cache as the driver sees it, and not its tensors.");
    sheet_add_chosen_rows(sheet, rows, choice);
}

void sheet_add_memory(struct sheet *sheet, const struct run *run, struct row_choice choice) {
    const struct memory_uses *uses = run_memory(run);
    for (const struct memory_use *use = uses->pools.items; use < ARRAY_END(uses->pools); use++)
        add_pool(sheet, run, use, choice);
    if (uses->pools.count) return;
    sheet_heading(sheet, "Memory");
    add_recipe(sheet, run, "There are no allocations", RECORD_GPU_MEMORY);
}

void sheet_add_gpu_collectives(struct sheet *sheet, const struct run *run, struct row_choice choice) {
    const struct collective_list *list = run_collective_list(run);
    struct linked_rows rows = {0};
    int64_t total_ns = 0, hidden_ns = 0;
    bool has_sizes = false;
    for (const struct collective_figures *row = list->items; row < ARRAY_END(*list); row++) {
        ARRAY_PUSH(rows, (struct linked_row){collective_row(row), link_to(row->slowest)});
        total_ns += row->total_ns;
        hidden_ns += row->hidden_ns;
        has_sizes |= row->size.bytes > 0;
    }
    sheet_add_chosen_heading(sheet, "Collectives on the GPU", &rows, choice);
    if (rows.count)
        sheet_text(sheet, TONE_PLAIN, "Compute hides %s of their %s. %s",
                   units_share(ratio(hidden_ns, total_ns)).text, units_time(total_ns).text,
                   has_sizes
                       ? "The bus bandwidth is that of the shortest."
                       : "For their sizes, record with a recent torch.profiler and record_shapes=True.");
    else
        sheet_text(sheet, TONE_PLAIN, "No communication kernel ran in this scope.");
    sheet_add_chosen_rows(sheet, rows, choice);
}

void sheet_add_torch_tables(struct sheet *sheet, const struct run *run,
                            const struct report_options *options) {
    const struct row_choice choice = {.most = report_rows(options, SIZE_MAX, USUAL_ROWS)};
    if (run_operators(run)->rows.count) sheet_add_operators(sheet, run, choice);
    if (run_modules(run)->rows.count) sheet_add_module_tree(sheet, run, choice);
    if (run_memory(run)->pools.count)
        sheet_add_memory(sheet, run,
                         (struct row_choice){.most = report_rows(options, SIZE_MAX, USUAL_OWNERS)});
    if (run_collective_list(run)->count) sheet_add_gpu_collectives(sheet, run, choice);
}
