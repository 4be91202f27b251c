/* Writes a value to a summary's JSON or reads it back, by one and the same call, so that the two cannot drift
 * apart. Writing changes nothing that it is given. Reading checks every type and range; after the first fault
 * it leaves values as they are, so whatever relies on them must ask codec_has_read() first. A NULL key stands
 * for the current item of a list. */
#pragma once

#include <cjson/cJSON.h>
#include <stdio.h>

#include "core/analysis/lender.h"
#include "core/base/arena.h"

/* One that was read owns all that it points to, and belongs to its trace. One that was gathered borrows from
 * its run. */
struct summary {
    struct lender lender; /* first, so that a trace's lender is its summary */
    struct format format;
    struct arena arena;
    struct pool texts;
};

/* What all the codecs of one file share. */
struct coding {
    bool reading, failed;
    int64_t version; /* of the format */
    struct summary *summary;
    struct trace *trace;
    struct error *error;
    const struct pool *folding; /* optional, while reading: zones that fit these patterns are merged */
    bool *lists_zone;           /* while writing, by zone: it gets a row */
    int64_t total_ns;   /* of all the lengths read, which is bounded so that no sum of them can overflow */
    size_t spare_bytes; /* while reading: the memory that the rest of the file may still take */
    const char *fault;  /* after a failure, the key of the impossible value; NULL if the memory ran out */
};

/* A place in the file. */
struct codec {
    struct coding *coding;
    cJSON *node;
    const char *place; /* the key of the nearest object or list, for messages */
    void *context;     /* for the function that codes a list's items */
};

enum presence { REQUIRED, NULLABLE };

static inline bool codec_writes(struct codec codec) {
    return !codec.coding->reading;
}

static inline bool codec_has_read(struct codec codec) {
    return codec.coding->reading && !codec.coding->failed;
}

/* While reading, fails unless the condition holds of this key. Returns whether all is well. */
bool codec_check(struct codec codec, const char *key, bool holds);
/* While reading, fails if so many items would take more memory than is spare. Returns whether all is well. */
bool codec_spend(struct codec codec, size_t count, size_t size);
/* Whether the file being read has this key, with anything but null. */
bool codec_has(struct codec codec, const char *key);
/* Whether a key that is written only if it `exists` is there. */
bool codec_is_present(struct codec codec, const char *key, bool exists);
/* Gives memory to the summary. Returns it. */
void *codec_keep(struct codec codec, void *memory);
/* Zeroed, and owned by the summary. */
void *codec_allocate(struct codec codec, size_t count, size_t size);

struct codec codec_object(struct codec codec, const char *key);
/* An object that is written only if it `exists`. Returns whether it is there. */
bool codec_object_if(struct codec codec, const char *key, bool exists, struct codec *inner);

typedef void item_codec(struct codec codec, void *item);

enum list_trait {
    LIST_OF_VALUES = 1 << 0, /* and not of objects */
    LIST_NOT_KEPT = 1 << 1,  /* the array that is read is the caller's to free, and not the summary's */
};

/* `array` is any ARRAY. Items are zeroed before they are read. */
void codec_list(struct codec codec, const char *key, void *array, size_t item_size, item_codec *code,
                unsigned traits);
#define CODEC_LIST(codec, key, array, code, traits)                                                          \
    codec_list(codec, key, &(array), sizeof *(array).items, code, traits)

void codec_integer(struct codec codec, const char *key, int64_t *value, int64_t low, int64_t high);
/* How many there were. */
void codec_tally(struct codec codec, const char *key, int64_t *count);
void codec_count(struct codec codec, const char *key, size_t *count);
/* A place among `count`. It is written from `first`: 1 for frames, which people number so. */
void codec_index(struct codec codec, const char *key, size_t *index, size_t count, size_t first);
/* A number that the system gave, such as a pid. NO_ID is null. */
void codec_number(struct codec codec, const char *key, uint32_t *number);
void codec_length(struct codec codec, const char *key, int64_t *ns);
/* A sum of lengths, which may overlap or be on many threads. */
void codec_total(struct codec codec, const char *key, int64_t *ns);
/* An object with a total for each word. */
void codec_lengths(struct codec codec, const char *key, int64_t *ns, const char *const *words, size_t count);
/* A moment, or a length that may be negative. */
void codec_time(struct codec codec, const char *key, int64_t *ns);
void codec_span(struct codec codec, const char *key, struct span *span);
/* From `low` to `high`, or NAN, which is null. */
void codec_real(struct codec codec, const char *key, double *value, double low, double high,
                enum presence presence);
void codec_flag(struct codec codec, const char *key, bool *flag);
/* `count` packed numbers. Those that are read belong to the summary. */
void codec_column(struct codec codec, const char *key, int64_t **values, size_t count, int64_t low,
                  int64_t high);
/* Sorted, disjoint stretches. */
void codec_stretches(struct codec codec, const char *key, struct scope *scope);
/* Counts a length that was read in some other way towards `total_ns`. */
void codec_add_length(struct codec codec, const char *key, int64_t ns);

/* Text that is read belongs to the summary. */
void codec_text(struct codec codec, const char *key, const char **text, enum presence presence);
/* The same for a member that its struct would own, if the summary did not. */
void codec_kept_text(struct codec codec, const char *key, char **text, enum presence presence);
/* Text that is read is the caller's to free. */
void codec_string(struct codec codec, const char *key, char **text, enum presence presence);
void codec_texts(struct codec codec, const char *key, struct pool *texts);
/* A string of packed numbers, which is not looked into. */
void codec_packed(struct codec codec, const char *key, const char **text);
/* Whether a text is the same after cleaning, line by line. */
bool text_is_plain(const char *text);

/* Returns the value. One without a word is written as null, which is read as `of_null`; give -1 to refuse
 * null. */
int codec_word(struct codec codec, const char *key, int value, const char *const *words, size_t count,
               int of_null);
#define CODEC_WORD_OR(codec, key, value, words, of_null)                                                     \
    do {                                                                                                     \
        const int coded = codec_word(codec, key, (int)(value), words, COUNT_OF(words), of_null);             \
        if (!codec_writes(codec)) (value) = coded;                                                           \
    } while (0)
#define CODEC_WORD(codec, key, value, words) CODEC_WORD_OR(codec, key, value, words, -1)

/* The name under which a zone is read. */
const char *codec_folded_name(struct codec codec, const char *name);
/* Zones and symbols are written by name, and tracks by their place in the file's list. NO_ID is null. */
void codec_zone(struct codec codec, const char *key, uint32_t *zone, enum presence presence);
void codec_symbol(struct codec codec, const char *key, uint32_t *symbol);
void codec_track(struct codec codec, const char *key, uint32_t *track, enum presence presence);
