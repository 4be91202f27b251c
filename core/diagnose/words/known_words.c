/* The words for what the table of names knows. */
#include "core/analysis/zones/noise.h"
#include "core/analysis/zones/render_products.h"
#include "core/analysis/zones/zone_stats.h"
#include "core/diagnose/causes/steady_waits.h"
#include "core/diagnose/rules.h"
#include "core/diagnose/words/cause_words.h"

enum { SIZES_NAMED = 3 };

static void add_time(struct buffer *text, const struct run *run, const struct finding *finding) {
    if (!trace_has(run->trace, HAS_EVENTS))
        buffer_printf(text, "%s%s", time_a_frame(run, run_zones(run)[finding->grounds->zone].total_ns).text,
                      a_frame(run));
    else
        buffer_printf(text, "%s%s, %s of the %s", units_time(finding->saving_ns).text,
                      run_graph(run)->is_by_step ? a_frame(run) : "",
                      units_share(MIN(ratio(finding->saving_ns, ranking_basis_ns(run)), 1.0)).text,
                      run_graph(run)->is_by_step ? "loop" : "time");
}

void tell_known_zone(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct run *run = inquiry->run;
    const struct grounds *grounds = finding->grounds;
    const char *meaning = zone_meaning(finding->zone), *noun = grounds->known->call_noun;
    const bool is_by_step = run_graph(run)->is_by_step || !trace_has(run->trace, HAS_EVENTS);
    const double calls =
        is_by_step ? ratio(run_zones(run)[grounds->zone].count, (int64_t)run_frames_to_average(run)) : 0;
    headline_add(finding,
                 grounds->known->state == STATE_GPU_WAIT ? "The loop waits for the GPU, in %s"
                 : grounds->known->state                 ? "The loop waits in %s"
                                                         : "The loop loses time in %s",
                 NAMED(finding->zone));
    buffer_add(text, short_name(finding->zone).text);
    buffer_add(text, trace_has(run->trace, HAS_EVENTS) ? " costs " : " takes ");
    figures_start(finding, text);
    add_time(text, run, finding);
    if (calls >= 2 || (noun && calls > 0))
        buffer_printf(text, ", in %s", mean_counted(calls, noun ? noun : "call").text);
    if (meaning) buffer_printf(text, ": %s", meaning);
    finding->link = (struct link){.kind = LINK_ZONE, .id = grounds->zone};
    if (grounds->cause) {
        buffer_add(text, ". It waits for ");
        cause_add_chain(text, run, grounds->cause);
        cause_explain(finding, run, grounds->cause);
    }
    if (trace_has(run->trace, HAS_EVENTS))
        cause_add_places(&finding->evidence, run, &run_steady_waits(run)->chief,
                         is_by_step ? in_words(run, "A frame") : "In all", NULL);
    finding->advice = grounds->known->remedy;
}

void tell_render_products(struct buffer *text, const struct inquiry *inquiry, struct finding *finding) {
    const struct render_products products = render_products_find(inquiry->run->trace);
    size_t all = 0, cameras = 0, named = 0;
    double pixels = 0;
    for (const struct render_product *product = products.items; product < ARRAY_END(products); product++) {
        all += product->count;
        pixels += (double)product->width * product->height * (double)product->count;
        cameras += product->sort->remedy ? 0 : product->count;
        if (product->sort->remedy) finding->advice = product->sort->remedy;
    }
    headline_add(finding, "The GPU draws %s", units_counted(all, "render product").text);
    buffer_printf(text, "The GPU draws %s, of ", units_counted(all, "render product").text);
    figures_start(finding, text);
    buffer_printf(text, "%.1f megapixels in all", pixels / 1e6);
    for (size_t i = 0; i < MIN(products.count, (size_t)SIZES_NAMED); i++) {
        const struct render_product *product = &products.items[i];
        buffer_printf(text, "%s%s at %ux%u", i ? ", " : ": ",
                      units_counted(product->count, product->sort->short_name).text, product->width,
                      product->height);
        named += product->count;
    }
    if (named < all) buffer_printf(text, ", and %zu more", all - named);
    if (cameras > 1)
        finding->advice = finding->advice ? "Use one tiled camera in place of many. If nobody watches the "
                                            "viewport, set disable_viewport_updates."
                                          : "Use one tiled camera in place of many.";
    finding->link = (struct link){.kind = LINK_CAPTURE};
    free(products.items);
}
