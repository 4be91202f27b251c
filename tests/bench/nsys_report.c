#include "tests/bench/nsys_report.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/buffer.h"
#include "core/read/nsys/nsys_report.h"
#include "tests/bench/interactive.h"

static void print_share(const char *what, double seconds, double export_seconds, const char *target) {
    printf("| a .nsys-rep of 10 million ranges, %s | %.1f s: %.2f × the %.1f s of `nsys export` | %s |\n",
           what, seconds, seconds / export_seconds, export_seconds, target);
}

void bench_nsys_report(const struct bench *bench) {
    char *nsys = nsys_find(), *report = string_printf("%s/ranges.nsys-rep", bench->folder),
         *export = string_printf("%s/ranges.sqlite", bench->folder);
    const char *const record[] = {nsys,
                                  "profile",
                                  "-t",
                                  "nvtx",
                                  "-s",
                                  "none",
                                  "--cpuctxsw=none",
                                  "-o",
                                  report,
                                  "python3",
                                  "-B",
                                  "tests/bench/ranges.py",
                                  NULL};
    const char *const plain[] = {nsys,      "export", "--type", "sqlite", "--include-json", "true",
                                 "--quiet", "true",   "-o",     export,   report,           NULL};
    unlink(export);
    const struct cost alone =
        nsys && (access(report, F_OK) == 0 || run_once(record).ok) ? run_once(plain) : (struct cost){0};
    unlink(export);
    if (alone.ok) {
        const struct screens screens = bench_open_report(bench->program, report);
        print_share("to a first screen", screens.first_seconds, alone.seconds, "0.2 ×");
        print_share("to the whole", screens.whole_seconds, alone.seconds, "0.65 ×");
    } else {
        printf("| a .nsys-rep of 10 million ranges | not measured: %s | 0.2 ×, 0.65 × |\n",
               nsys ? "nsys failed" : "no nsys");
    }
    unlink(export);
    free(export);
    free(report);
    free(nsys);
}
