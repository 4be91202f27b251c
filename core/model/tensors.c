#include "core/model/tensors.h"

#include <string.h>
#include <strings.h>

bool list_walk_next(struct list_walk *walk) {
    if (!walk->at || (*walk->at != '[' && *walk->at != ',')) return false;
    walk->at += 1 + strspn(walk->at + 1, " ");
    walk->item = walk->at;
    for (int depth = 0; *walk->at && (depth || (*walk->at != ',' && *walk->at != ']')); walk->at++)
        depth += (*walk->at == '[') - (*walk->at == ']');
    walk->length = (int)(walk->at - walk->item);
    return true;
}

int tensor_element_bytes(const char *type, size_t length) {
    static const char space[] = "c10::", eight_bits[] = "Float8_";
    static const struct {
        const char *type;
        int bytes;
    } sizes[] = {{"Float", 4},    {"BFloat16", 2},  {"Half", 2},          {"Double", 8},     {"Long", 8},
                 {"Int", 4},      {"Short", 2},     {"Byte", 1},          {"Char", 1},       {"Bool", 1},
                 {"long int", 8}, {"short int", 2}, {"unsigned char", 1}, {"signed char", 1}};
    const size_t skipped = length > strlen(space) && !strncmp(type, space, strlen(space)) ? strlen(space) : 0;
    type += skipped;
    length -= skipped;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (strlen(sizes[i].type) == length && !strncasecmp(type, sizes[i].type, length))
            return sizes[i].bytes;
    return length > strlen(eight_bits) && !strncmp(type, eight_bits, strlen(eight_bits));
}
