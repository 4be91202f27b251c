#include "core/analysis/torch/formulas.h"

#include <math.h>

enum { MOST_INPUTS = 16, MOST_SIDES = 8 };
/* A convolution's inputs, after its three tensors. Those of the backward pass come one place later. */
enum { STRIDE = 3, PADDING, DILATION, TRANSPOSED, OUTPUT_PADDING, GROUPS, GRADIENTS_WANTED = 10 };
/* Attention's backward pass does five products for the forward pass's two, as it repeats one of those. */
static const double ATTENTION_BACKWARD_FACTOR = 2.5;
/* More than this in one call comes from a damaged file. */
static const double MOST_WORK = 1e24;

struct numbers {
    double items[MOST_SIDES];
    size_t count;
};

struct input {
    struct numbers sides;
    double elements; /* 0 if it is no tensor with sides */
    int element_bytes;
    const char *value; /* runs on into the rest of its list; NULL if none was recorded */
};

/* Of "[1, 2]", in which True is 1. Empty for any other text. */
static struct numbers numbers_of(const char *list) {
    struct numbers numbers = {0};
    for (struct list_walk walk = {.at = list && *list == '[' ? list : NULL};
         list_walk_next(&walk) && walk.length;) {
        if (*walk.item == '[' || numbers.count == MOST_SIDES) return (struct numbers){0};
        numbers.items[numbers.count++] = *walk.item == 'T' ? 1 : (double)strtoll(walk.item, NULL, 10);
    }
    return numbers;
}

static double product_from(const struct numbers *numbers, size_t first) {
    double product = 1;
    for (size_t i = first; i < numbers->count; i++) product *= numbers->items[i];
    return product;
}

static void read_inputs(struct input inputs[MOST_INPUTS], const struct range_detail *detail) {
    struct list_walk size = {.at = detail->input_sizes}, type = {.at = detail->input_types},
                     value = {.at = detail->input_values};
    for (struct input *input = inputs; input < inputs + MOST_INPUTS && list_walk_next(&size); input++) {
        input->sides = numbers_of(size.item);
        input->elements = input->sides.count ? product_from(&input->sides, 0) : 0;
        if (list_walk_next(&type))
            input->element_bytes = tensor_element_bytes(type.item, (size_t)type.length);
        if (list_walk_next(&value) && value.length) input->value = value.item;
    }
}

/* Of some inputs, and of so many more elements of the first's type. 0 if a type is not known. */
static double bytes_of(const struct input *inputs, size_t count, double more_elements) {
    double bytes = more_elements * inputs->element_bytes;
    for (size_t i = 0; i < count; i++) {
        if (inputs[i].elements > 0 && !inputs[i].element_bytes) return 0;
        bytes += inputs[i].elements * inputs[i].element_bytes;
    }
    return bytes;
}

static struct workload product(const struct input *inputs, bool has_bias) {
    const struct input *left = &inputs[has_bias], *right = left + 1;
    const size_t sides = left->sides.count;
    if (sides < 2 || right->sides.count != sides) return (struct workload){0};
    const double inner = left->sides.items[sides - 1],
                 outputs = left->elements / inner * right->sides.items[sides - 1];
    return (struct workload){2 * outputs * inner + (has_bias ? outputs : 0),
                             bytes_of(inputs, 2 + has_bias, outputs)};
}

/* A list of one number holds for every side. */
static double setting_at(const struct input *setting, size_t side) {
    const struct numbers numbers = numbers_of(setting->value);
    return numbers.count ? numbers.items[MIN(side, numbers.count - 1)] : (double)NAN;
}

static struct workload convolution(const struct input *inputs) {
    const struct numbers *in = &inputs[0].sides, *filter = &inputs[1].sides;
    if (in->count < 3 || filter->count != in->count || !inputs[TRANSPOSED].value || !inputs[GROUPS].value)
        return (struct workload){0};
    const bool is_transposed = *inputs[TRANSPOSED].value == 'T';
    double outputs =
        in->items[0] * (is_transposed ? filter->items[1] * (double)strtoll(inputs[GROUPS].value, NULL, 10)
                                      : filter->items[0]);
    for (size_t side = 0; side + 2 < in->count; side++) {
        const double length = in->items[side + 2], stride = setting_at(&inputs[STRIDE], side),
                     reach = setting_at(&inputs[DILATION], side) * (filter->items[side + 2] - 1) -
                             2 * setting_at(&inputs[PADDING], side);
        outputs *=
            1 + (is_transposed ? (length - 1) * stride + reach + setting_at(&inputs[OUTPUT_PADDING], side)
                               : floor((length - reach - 1) / stride));
    }
    return (struct workload){2 * (is_transposed ? inputs[0].elements : outputs) * product_from(filter, 1),
                             bytes_of(inputs, 3, outputs)};
}

/* The gradients of the input and of the filter each take as much as the forward pass. */
static struct workload convolution_backward(const struct input *inputs) {
    const struct numbers wanted = numbers_of(inputs[GRADIENTS_WANTED].value);
    if (wanted.count < 2 || !inputs[TRANSPOSED + 1].value) return (struct workload){0};
    const bool is_transposed = *inputs[TRANSPOSED + 1].value == 'T';
    return (struct workload){
        2 * inputs[is_transposed].elements * product_from(&inputs[2].sides, 1) *
            (wanted.items[0] + wanted.items[1]),
        bytes_of(inputs, 3, wanted.items[0] * inputs[1].elements + wanted.items[1] * inputs[2].elements)};
}

/* An old operator, whose inputs are a size, the output's gradient and the filter. */
static struct workload convolution_input_gradient(const struct input *inputs) {
    return (struct workload){
        .flop = inputs[2].sides.count < 3 ? 0 : 2 * inputs[1].elements * product_from(&inputs[2].sides, 1)};
}

/* In each of these operators, is_causal is the first flag after the rate of dropout. NULL if not recorded. */
static const char *causal_flag(const struct input *inputs) {
    bool after_dropout = false;
    for (size_t i = 0; i < MOST_INPUTS; i++) {
        const char *value = inputs[i].value;
        if (value && after_dropout && (*value == 'T' || *value == 'F')) return value;
        after_dropout |= value && value[0] == '0' && value[1] == '.';
    }
    return NULL;
}

/* Each tensor is batch, heads, length, size. A causal mask that is not square may hide any part of the work.
 */
static struct workload attention(const struct input *inputs, bool is_backward) {
    const struct input *query = &inputs[is_backward];
    const struct numbers *queries = &query[0].sides, *keys = &query[1].sides, *values = &query[2].sides;
    const char *causal = causal_flag(inputs);
    if (queries->count != 4 || keys->count != 4 || values->count != 4) return (struct workload){0};
    const double rows = query->elements / queries->items[3],
                 share = !causal                                                 ? 0
                         : *causal == 'F'                                        ? 1
                         : (int64_t)queries->items[2] == (int64_t)keys->items[2] ? 0.5
                                                                                 : 0;
    return (struct workload){2 * rows * keys->items[2] * (queries->items[3] + values->items[3]) * share *
                                 (is_backward ? ATTENTION_BACKWARD_FACTOR : 1),
                             bytes_of(query, 3, rows * values->items[3]) * (is_backward ? 2 : 1)};
}

/* The inputs are broadcast against each other, and the result has the wider type. */
static struct workload elementwise(const struct input *inputs) {
    const struct numbers *left = &inputs[0].sides, *right = &inputs[1].sides;
    double outputs = left->count || right->count ? 1 : 0;
    for (size_t back = 1; back <= MAX(left->count, right->count); back++)
        outputs *= fmax(back <= left->count ? left->items[left->count - back] : 1,
                        back <= right->count ? right->items[right->count - back] : 1);
    const double read = bytes_of(inputs, 2, 0);
    return (struct workload){.bytes = read > 0
                                          ? read + outputs * MAX(left->count ? inputs[0].element_bytes : 0,
                                                                 right->count ? inputs[1].element_bytes : 0)
                                          : 0};
}

static struct workload apply(enum formula formula, const struct input *inputs) {
    switch (formula) {
    case FORMULA_PRODUCT: return product(inputs, false);
    case FORMULA_PRODUCT_WITH_BIAS: return product(inputs, true);
    case FORMULA_CONVOLUTION: return convolution(inputs);
    case FORMULA_CONVOLUTION_BACKWARD: return convolution_backward(inputs);
    case FORMULA_CONVOLUTION_INPUT_GRADIENT: return convolution_input_gradient(inputs);
    case FORMULA_ATTENTION: return attention(inputs, false);
    case FORMULA_ATTENTION_BACKWARD: return attention(inputs, true);
    case FORMULA_ELEMENTWISE: return elementwise(inputs);
    case FORMULA_COPY: break;
    }
    return (struct workload){.bytes = bytes_of(inputs, 2, 0)};
}

static double if_sound(double amount) {
    return amount > 0 && amount < MOST_WORK ? amount : 0;
}

struct workload workload_of(enum formula formula, const struct range_detail *inputs) {
    struct input read[MOST_INPUTS] = {0};
    read_inputs(read, inputs);
    const struct workload workload = apply(formula, read);
    return (struct workload){if_sound(workload.flop), if_sound(workload.bytes)};
}
