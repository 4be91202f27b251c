/* What finding the loop, and the findings, add to a load. */
#pragma once

/* Prints rows of a Markdown table. It loads the file in a child, so that this process stays small. */
void bench_shares(const char *path, const char *what);

/* The same for inferring steps from Python samples, which is a part of loading; `tenth` has a tenth of the
 * samples. */
void bench_sampled_loop(const char *path, const char *tenth);
