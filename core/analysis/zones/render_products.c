#include "core/analysis/zones/render_products.h"

#include <string.h>

#include "core/base/sort.h"

/* Reads one side of an image. Returns where it ends, or NULL. */
static const char *read_side(const char *text, uint32_t *pixels) {
    enum { MOST_DIGITS = 5 };
    const size_t digits = strspn(text, "0123456789");
    if (!digits || digits > MOST_DIGITS) return NULL;
    *pixels = (uint32_t)strtoul(text, NULL, 10);
    return text + digits;
}

/* Reads the first "_WxH". Returns the length of the name up to its end, or 0. */
static size_t read_size(const char *name, struct render_product *product) {
    for (const char *at = strchr(name, '_'); at; at = strchr(at + 1, '_')) {
        const char *cross = read_side(at + 1, &product->width),
                   *end = cross && *cross == 'x' ? read_side(cross + 1, &product->height) : NULL;
        if (end) return (size_t)(end - name);
    }
    return 0;
}

static void count_product(struct render_products *products, struct render_product one) {
    for (struct render_product *known = products->items; known < ARRAY_END(*products); known++) {
        if (known->sort->short_name != one.sort->short_name || known->width != one.width ||
            known->height != one.height)
            continue;
        known->count++;
        return;
    }
    ARRAY_PUSH(*products, one);
}

/* A product has several zones, whose names differ only after its size. */
static void add_names(struct render_products *products, struct pool *seen, const struct pool *names) {
    enum { MOST_SIZES = 256 };
    for (uint32_t id = 0; id < pool_count(names) && products->count < MOST_SIZES; id++) {
        const char *name = pool_text(names, id);
        struct render_product one = {.count = 1};
        const size_t length = read_size(name, &one);
        const uint32_t fresh = pool_count(seen);
        one.sort = length ? known_name_find(RENDER_PRODUCTS, name) : NULL;
        if (one.sort && pool_add(seen, name, length) == fresh) count_product(products, one);
    }
}

struct render_products render_products_find(const struct trace *trace) {
    struct render_products products = {0};
    struct pool seen = {0};
    add_names(&products, &seen, pool_count(&trace->unfolded_zones) ? &trace->unfolded_zones : &trace->zones);
    add_names(&products, &seen, &trace->symbols);
    pool_free(&seen);
    ARRAY_SORT(products, item, ~((uint64_t)item->width * item->height * item->count));
    return products;
}
