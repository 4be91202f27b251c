/* Two runs' GPU work in both directions: a zone's kernels, and a kernel's zones and Python lines. */
#include <math.h>

#include "core/analysis/gpu/gpu_detail.h"
#include "core/report/sheets/sheets.h"

enum { MOST_CHANGES = 8 };

/* On the comparison's basis. */
struct paired_tally {
    const char *name;
    double ns[SIDES], counts[SIDES];
};

struct pairing {
    const struct comparison *comparison;
    struct pool names;
    ARRAY(struct paired_tally) rows;
};

static void pair(struct pairing *pairing, size_t side, enum tally_subject subject,
                 const struct tallies *tallies) {
    const struct run *run = &pairing->comparison->runs[side];
    const double units = comparison_units(pairing->comparison, run);
    struct buffer name = {0};
    for (size_t i = 0; units > 0 && i < tallies->count; i++) {
        buffer_clear(&name);
        tally_add_name(&name, run->trace, subject, tallies->items[i].id);
        const uint32_t id = pool_add_text(&pairing->names, buffer_text(&name));
        if (id == pairing->rows.count)
            ARRAY_PUSH(pairing->rows, (struct paired_tally){.name = pool_text(&pairing->names, id)});
        pairing->rows.items[id].ns[side] += (double)tallies->items[i].total_ns / units;
        pairing->rows.items[id].counts[side] += (double)tallies->items[i].count / units;
    }
    free(name.text);
}

/* The largest changes first. Frees the pairing. */
static void add_pairing(struct sheet *sheet, const char *title, struct pairing *pairing) {
    ARRAY_SORT(pairing->rows, row, key_falling(llround(fabs(change_of(row->ns)))));
    for (size_t i = 0; i < MIN(pairing->rows.count, (size_t)MOST_CHANGES); i++) {
        const struct paired_tally *row = &pairing->rows.items[i];
        char *launches =
            string_printf("%.6g to %.6g", round(row->counts[0] * 10) / 10, round(row->counts[1] * 10) / 10);
        SHEET_ROW(sheet, TONE_PLAIN, NO_LINK, SHOWN(title, 0, AS_NAME(row->name)),
                  SHOWN("Before", 1, AS_TIME(llround(row->ns[0]))),
                  SHOWN("After", 1, AS_TIME(llround(row->ns[1]))),
                  SHOWN("Change", 0, AS_CHANGE(llround(change_of(row->ns)))),
                  SHOWN("Launches", 2, value_taking(VALUE_PAIR, launches)));
    }

    free(pairing->rows.items);
    pool_free(&pairing->names);
}

void sheet_add_zone_work_change(struct sheet *sheet, const struct comparison *comparison,
                                const struct change_row *zone) {
    struct pairing work = {.comparison = comparison};
    for (size_t side = 0; side < SIDES; side++) {
        if (zone->ids[side] == NO_ID) continue;
        const struct tallies launched = zone_launched_work(&comparison->runs[side], zone->ids[side]);
        pair(&work, side, OF_WORK, &launched);
        free(launched.items);
    }
    add_pairing(sheet, "GPU work that it launches", &work);
}

void sheet_add_kernel_change(struct sheet *sheet, const struct comparison *comparison,
                             const struct change_row *kernel) {
    if (!trace_has(comparison->runs[0].trace, HAS_LANES) || !trace_has(comparison->runs[1].trace, HAS_LANES))
        return;
    struct pairing zones = {.comparison = comparison}, lines = zones;
    for (size_t side = 0; side < SIDES; side++) {
        if (kernel->ids[side] == NO_ID) continue;
        const struct run *run = &comparison->runs[side];
        struct kernel_origins origins = kernel_origins_find(run, kernel->ids[side]);
        if (run->trace->range_count) pair(&zones, side, OF_ZONES, &origins.zones);
        pair(&lines, side, OF_LINES, &origins.lines);
        kernel_origins_free(&origins);
    }
    if (zones.rows.count || lines.rows.count)
        sheet_heading(sheet, "Who launches %s", short_name(kernel->name).text);
    add_pairing(sheet, "Zone", &zones);
    add_pairing(sheet, "Python line", &lines);
}
