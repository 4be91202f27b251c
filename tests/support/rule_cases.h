/* The table that the tests of RULES share. A rule needs one row, and a function that writes its input on
 * either side of the rule's condition. A rule may have further rows. */
#pragma once

#include "core/diagnose/rules.h"
#include "tests/support/export_file.h"
#include "tests/support/program.h"

struct rule_case {
    const char *code;
    /* Starts the program on an input where the rule fires, or else on one where it nearly does. */
    struct program *(*start)(bool fires);
    /* The fields of the finding. 0 and NULL stand for JSON's null. */
    enum severity severity;
    double saving_ms;
    const char *zone, *thread, *function;
};

/* These two print each fault, and return how many there were. */
size_t rule_cases_count_wrong(const struct rule_case *cases, size_t count, enum rule_subject subject);
size_t rule_cases_count_missing(const struct rule_case *cases, size_t count, enum rule_subject subject);

#define KIT_MARKER "App Update"
#define MAIN_THREAD "Main"
#define FRAME_NS (10 * MS)
enum { LOOP_FRAMES = 20 };

/* An export in the scratch folder, on a thread called MAIN_THREAD. */
struct export_file loop_create(const char *name);
/* Frames of FRAME_NS, end to end from time 0. */
void loop_add_frames(struct export_file *file, const char *marker, int count);
/* A range at the same place in each of LOOP_FRAMES such frames. */
void loop_add_zone(struct export_file *file, const char *name, int64_t offset_ns, int64_t length_ns);
/* Python samples, two a millisecond, of `function` called from main. */
void loop_add_samples(struct export_file *file, const char *function, int64_t start_ns, int64_t end_ns);
