#include "tests/bench/cost.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/task.h"
#include "core/base/units.h"
#include "tests/support/basics.h"

struct cost run_into(const char *output, const char *const *arguments) {
    REQUIRE(arguments[0]);
    struct rusage usage;
    int status = 0;
    fflush(stdout);
    const int64_t began_ns = clock_now_ns();
    const pid_t child = fork();
    if (!child)
        _exit(dup2(open(output, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR), STDOUT_FILENO) < 0
                  ? 1
                  : execvp(arguments[0], (char *const *)arguments));
    REQUIRE(wait4(child, &status, 0, &usage) == child);
    return (struct cost){.seconds = ratio(clock_now_ns() - began_ns, NS_PER_S),
                         .bytes = 1024.0 * (double)usage.ru_maxrss,
                         .ok = status == 0};
}

struct cost run_once(const char *const *arguments) {
    return run_into("/dev/null", arguments);
}

struct cost quickest(const char *const *arguments) {
    enum { FEW_ROUNDS = 3 };
    struct cost best = run_once(arguments);
    for (int round = 1; best.ok && round < FEW_ROUNDS; round++) {
        const struct cost once = run_once(arguments);
        if (once.seconds < best.seconds) best = once;
    }
    return best;
}
