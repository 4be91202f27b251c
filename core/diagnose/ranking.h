/* Prices findings by replay, and puts them in order. */
#pragma once

#include "core/diagnose/findings.h"

/* What shares of a run are of: a step; or without steps the scope, less what it does only once. */
int64_t ranking_basis_ns(const struct run *run);
/* Sets the saving of each finding that has a turn, and drops those that need one and have none. The change
 * that gains most is applied, and the rest are priced again, so that the savings add up. */
void ranking_price(const struct run *run, struct findings *findings);
/* Sets a finding's severity and precedence from its weighing and its saving. */
void ranking_weigh(struct finding *finding, int64_t basis_ns);
/* By precedence, and then by saving. */
void findings_sort(struct findings *findings);
