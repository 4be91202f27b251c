#include "core/base/fitting.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/sort.h"
#include "core/base/text.h"

enum { SHORTEST_HEAD = 6 };

/* Items that read alike, in the order of their names. */
struct group {
    struct fitting **items;
    size_t count;
};

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Adds as much of the start of the text as fits. Returns whether that is all of it. */
static bool add_start(struct buffer *out, const char *text, int cells) {
    struct text_reader reader = {.at = text};
    for (uint32_t c = text_next(&reader); c; c = text_next(&reader)) {
        if ((cells -= text_cells_of(c)) < 0) return false;
        text_add_code_point(out, c);
    }
    return true;
}

static void add_cut_at_end(struct buffer *out, const char *text, int cells) {
    if (!add_start(out, text, cells - (text_cells(text) > cells))) buffer_add(out, "…");
}

/* Keeps the start of the name, and the word in which the byte at `differs` lies. */
static void refit_around(struct fitting *item, size_t differs) {
    const char *name = item->name;
    const size_t cells = (size_t)item->cells;
    size_t from = differs;
    while (from && differs - from < cells / 2 && isalnum((unsigned char)name[from - 1])) from--;
    /* A name that only ends sooner than the other shows its own end. */
    if (!name[from]) from -= MIN(from, cells / 2);
    while (from && continues_character(name[from])) from--;
    int word = 0;
    while (isalnum((unsigned char)name[from + (size_t)word])) word++;
    const int rest = text_cells(name + from), shown = MIN(rest, MAX(word + 1, item->cells * 3 / 5));
    struct buffer text = {0};
    if (from + (size_t)MAX(word, 1) < cells) {
        add_cut_at_end(&text, name, item->cells);
    } else {
        /* A stump of the first word would tell nothing. */
        const int head = item->cells - 1 - shown;
        if (head >= SHORTEST_HEAD) add_start(&text, name, head);
        if (from) buffer_add(&text, "…");
        add_cut_at_end(&text, name + from, item->cells - text_cells(buffer_text(&text)));
    }
    free(item->fitted);
    item->fitted = buffer_take(&text);
}

static size_t shared_bytes(const char *a, const char *b) {
    size_t count = 0;
    while (a[count] && a[count] == b[count]) count++;
    return count;
}

/* A name differs latest from one of its neighbours in the order. */
static void show_differences(struct group group) {
    for (size_t from = 0, to = 0; from < group.count; from = to) {
        const char *name = group.items[from]->name;
        while (to < group.count && !strcmp(group.items[to]->name, name)) to++;
        const size_t differs = MAX(from ? shared_bytes(name, group.items[from - 1]->name) : 0,
                                   to < group.count ? shared_bytes(name, group.items[to]->name) : 0);
        for (size_t i = from; i < to; i++)
            if (text_cells(name) > group.items[i]->cells) refit_around(group.items[i], differs);
    }
}

static void add_numbers(struct group group, size_t *last) {
    for (size_t i = 0; i < group.count; i++) {
        struct fitting *item = group.items[i];
        struct buffer text = {0};
        char suffix[24];
        *last += !i || strcmp(item->name, group.items[i - 1]->name) != 0;
        const int length = snprintf(suffix, sizeof suffix, "~%zu", *last);
        if (length > item->cells || text_cells(item->name) <= item->cells) continue;
        add_start(&text, item->fitted, item->cells - length);
        buffer_add(&text, suffix);
        free(item->fitted);
        item->fitted = buffer_take(&text);
    }
}

static int compare_fitted(const void *a, const void *b, void *unused) {
    (void)unused;
    const struct fitting *left = *(struct fitting *const *)a, *right = *(struct fitting *const *)b;
    const int order = strcmp(left->fitted, right->fitted);
    return order ? order : strcmp(left->name, right->name);
}

void fit_distinctly(struct fitting *items, size_t count) {
    ARRAY(struct fitting *) order = {0};
    for (struct fitting *item = items; item < items + count; item++) {
        struct buffer text = {0};
        buffer_add(&text, "");
        text_add_fitted(&text, item->name, item->cells);
        item->fitted = buffer_take(&text);
        if (item->cells > 1) ARRAY_PUSH(order, item);
    }
    size_t last_number = 0;
    for (int pass = 0; pass < 2; pass++) {
        sort_with(order.items, order.count, sizeof(struct fitting *), compare_fitted, NULL);
        for (size_t from = 0, to = 0; from < order.count; from = to) {
            while (to < order.count && !strcmp(order.items[to]->fitted, order.items[from]->fitted)) to++;
            if (!strcmp(order.items[from]->name, order.items[to - 1]->name)) continue;
            const struct group group = {order.items + from, to - from};
            if (pass)
                add_numbers(group, &last_number);
            else
                show_differences(group);
        }
    }
    free(order.items);
}
