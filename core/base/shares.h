/* The shares by which most judgements are made, so that one phrase means one figure everywhere. A threshold
 * that follows from its own method, such as a test against chance, stays beside that method. */
#pragma once

/* How much of an effect one thing accounts for. */

/* A fair part. What holds less does not explain the effect, and no more than three things can hold this much.
 */
static const double TELLING_SHARE = 0.3;
/* Most of it: half as much again as all the rest together, so nothing else need be named. */
static const double CHIEF_SHARE = 0.6;
/* As a rule: a pattern holds, or two things are alike, though one case in four is an exception. */
static const double REGULAR_SHARE = 0.75;
/* Nearly all: what is left is too little to be a fair part. */
static const double NEARLY_ALL = 0.8;

/* How much of a step, or of a run, something takes. */

/* Less is too small to show. */
static const double VISIBLE_SHARE = 0.01;
/* What gains less than this is not worth a finding. */
static const double TOLD_SHARE = 0.02;
/* Less than this is within what two runs of one program differ by, so it is no problem. */
static const double PROBLEM_SHARE = 0.05;
/* Twice that: a cost that a user notices. A problem that gains this much is listed before the bound. */
static const double LEADING_SHARE = 0.1;
