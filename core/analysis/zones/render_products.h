/* The images that a renderer draws, from the names of its zones and its GPU work. */
#pragma once

#include "core/model/trace.h"

/* The products of one sort and size. */
struct render_product {
    const struct known_name *sort;
    uint32_t width, height;
    size_t count;
};

NAMED_ARRAY(render_products, struct render_product);

/* Of the whole capture, those with the most pixels in all first. The caller frees the items. */
struct render_products render_products_find(const struct trace *trace);
