/* What to change, where a finding's grounds show more than its code does. Each remedy rests on evidence in
 * the file, and is a row of the table of names or one small function here. */
#pragma once

#include "core/diagnose/words/words.h"

/* kernel_remedies.c */
rule_words tell_kernel_fault;
/* Adds the fault of a verdict's kernel to its text, with the remedy; and the command that profiles the
 * kernel. */
void kernel_add_remedy(struct buffer *text, const struct run *run, struct finding *verdict);

/* torch_remedies.c */
rule_words tell_anomaly_detection, tell_memory_growth;
/* Adds the cause of slow steps that go to torch.compile. False, adding nothing, for any others. */
bool compile_add_cause(struct buffer *text, const struct run *run, struct finding *finding);
/* The advice for those; else NULL. */
const char *compile_remedy(const struct run *run, const struct finding *finding);

/* remedies.c */
/* The advice that replaces that of the finding's code, or NULL. */
const char *remedy_for(const struct run *run, const struct finding *finding);
