/* The command gets a session of its own, as nsys gives the program anyway. Ctrl-C then reaches only us, and
 * not a launcher, which would kill each rank's nsys before that has written its report. */
#include "core/command/record/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/task.h"
#include "core/base/units.h"
#include "core/command/record/descendants.h"

enum { POLL_MS = 50, KILLED_BY = 128, MOST_NAMED = 4 };
/* Processes that use less than this part of a core between them are idle. */
enum { IDLE_PARTS_OF_CORE = 10 };
static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

static volatile sig_atomic_t requests, last_signal;

struct supervisor {
    struct supervision *supervision;
    pid_t command;         /* 0 once it has ended */
    ARRAY(pid_t) stoppers; /* each runs nsys stop */
    enum { AFTER_NOTHING, AFTER_INTERRUPT, AFTER_END_ORPHANS } after_stop;
    int requests_met, rescues;
    int64_t looked_ns, active_ns, cpu_ns;
    bool has_named_orphans;
};

static void note_request(int number) {
    last_signal = number;
    requests++;
}

static void say_and_free(const struct supervisor *supervisor, char *text) {
    supervisor->supervision->say(text);
    free(text);
}

/* Returns 0 or an errno. A negative descriptor stands for /dev/null, as its stdin is then too. */
static int spawn(pid_t *child, char *const *words, int output, int errors) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t usual;
    sigemptyset(&usual);
    sigaddset(&usual, SIGPIPE);
    sigaddset(&usual, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &usual);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&files);
    if (output < 0) posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&files, MAX(output, STDIN_FILENO), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, MAX(errors, STDIN_FILENO), STDERR_FILENO);
    const int result = posix_spawnp(child, words[0], &files, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return result;
}

/* A program that outlives us writes straight to our streams, since a pipe to us would break. */
static int start(struct supervisor *supervisor) {
    struct supervision *supervision = supervisor->supervision;
    int ends[RELAY_STREAMS] = {supervision->output, STDERR_FILENO}, result = 0;
    for (size_t i = 0; i < RELAY_STREAMS; i++) {
        int pipe_ends[2] = {-1, ends[i]};
        if (!supervision->plan->leaves_running && pipe2(pipe_ends, O_CLOEXEC) != 0) result = errno;
        supervision->relay.streams[i] = (struct relay_stream){.from = pipe_ends[0], .to = ends[i]};
        ends[i] = pipe_ends[1];
    }
    if (!result) result = spawn(&supervisor->command, supervision->plan->words.items, ends[0], ends[1]);
    for (size_t i = 0; i < RELAY_STREAMS; i++)
        if (supervision->relay.streams[i].from >= 0) close(ends[i]);
    return result;
}

/* Has each nsys on this machine write its report, while the program runs on. */
static void stop_sessions(struct supervisor *supervisor) {
    struct descendants all = descendants_find();
    for (size_t i = 0; i < all.count; i++) {
        char *session = string_printf("--session=profile-%d", all.items[i].pid);
        pid_t stopper = 0;
        if (all.items[i].is_recorder &&
            !spawn(&stopper, (char *[]){supervisor->supervision->plan->nsys, "stop", session, NULL}, -1, -1))
            ARRAY_PUSH(supervisor->stoppers, stopper);
        free(session);
    }
    free(all.items);
}

enum whom { EVERYONE, RECORDERS, ORPHANS };

/* Orphans are what the program left, which nsys has adopted. */
static bool is_orphan(const struct descendants *all, const struct descendant *process) {
    for (size_t i = 0; !process->is_nsys && i < all->count; i++)
        if (all->items[i].pid == process->parent) return all->items[i].is_nsys;
    return !process->is_nsys && process->parent == getpid();
}

static void signal_all(const struct supervisor *supervisor, enum whom whom, int number) {
    struct descendants all = descendants_find();
    for (const struct descendant *process = all.items; process < ARRAY_END(all); process++)
        if (whom == EVERYONE ||
            (whom == RECORDERS ? process->is_recorder
                               : process->pid != supervisor->command && is_orphan(&all, process)))
            kill(process->pid, number);
    free(all.items);
}

static void reap(struct supervisor *supervisor) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == supervisor->command) {
            supervisor->supervision->status =
                WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY + WTERMSIG(status);
            supervisor->command = 0;
        }
        for (size_t i = 0; i < supervisor->stoppers.count; i++)
            if (supervisor->stoppers.items[i] == ended)
                supervisor->stoppers.items[i] = supervisor->stoppers.items[--supervisor->stoppers.count];
    }
}

static void follow_stop(struct supervisor *supervisor) {
    if (supervisor->stoppers.count) return;
    if (supervisor->after_stop == AFTER_INTERRUPT) kill(supervisor->command, SIGINT);
    if (supervisor->after_stop == AFTER_END_ORPHANS) signal_all(supervisor, ORPHANS, SIGTERM);
    supervisor->after_stop = AFTER_NOTHING;
}

/* One nsys passes an interrupt on to its program, and then writes the report. */
static void meet_request(struct supervisor *supervisor) {
    const struct supervision *supervision = supervisor->supervision;
    switch (supervisor->requests_met++) {
    case 0:
        supervision->say("Ending the recording. Its report takes a moment to write.");
        if (supervision->plan->is_job || supervision->relay.awaits_orphans) stop_sessions(supervisor);
        supervisor->after_stop = supervision->relay.awaits_orphans && !supervision->plan->is_job
                                     ? AFTER_END_ORPHANS
                                     : AFTER_INTERRUPT;
        break;
    case 1:
        supervision->say("Still ending it. One more Ctrl-C kills everything, and may lose the capture.");
        if (!supervisor->stoppers.count) stop_sessions(supervisor);
        supervisor->after_stop = AFTER_INTERRUPT;
        break;
    default: signal_all(supervisor, EVERYONE, SIGKILL);
    }
}

static void name_orphans(struct supervisor *supervisor, const struct descendants *all) {
    struct buffer names = {0};
    size_t count = 0;
    for (const struct descendant *process = all->items; process < ARRAY_END(*all); process++)
        if (process->pid != supervisor->command && is_orphan(all, process) && count++ < MOST_NAMED)
            buffer_printf(&names, "%s%s (pid %d)", names.length ? ", " : "", process->name, process->pid);
    supervisor->has_named_orphans = count > 0;
    if (count)
        say_and_free(supervisor, string_printf("The program has ended, and nsys waits for what it left "
                                               "running: %s%s. After %s of idling (--patience), "
                                               "or at Ctrl-C, the capture is saved and that is ended.",
                                               names.text, count > MOST_NAMED ? " and more" : "",
                                               units_time(supervisor->supervision->patience_ns).text));
    free(names.text);
}

/* An interrupt makes nsys give up downloading symbols, which is what it usually waits for. */
static void rescue(struct supervisor *supervisor, bool has_orphans) {
    struct supervision *supervision = supervisor->supervision;
    const char *last_line = supervision->relay.lines[RELAY_LINES - 1];
    if (has_orphans && !supervisor->rescues) {
        stop_sessions(supervisor);
        supervisor->after_stop = AFTER_END_ORPHANS;
    } else if (has_orphans) {
        signal_all(supervisor, ORPHANS, SIGKILL);
    } else if (!supervisor->rescues) {
        say_and_free(supervisor,
                     string_printf("The program has ended, but nsys has been idle for %s, so it is "
                                   "interrupted. If it waits for symbols from a server, "
                                   "--nsys=--resolve-symbols=false avoids that. The last line was: %s",
                                   units_time(supervision->patience_ns).text,
                                   last_line ? last_line : "(none)"));
        signal_all(supervisor, RECORDERS, SIGINT);
    } else {
        supervision->say("nsys still hangs, so it is killed.");
        supervision->was_stuck = true;
        signal_all(supervisor, EVERYONE, SIGKILL);
    }
    supervisor->rescues++;
}

static void note_use(struct supervisor *supervisor, int64_t cpu_ns, int64_t now_ns) {
    if ((cpu_ns - supervisor->cpu_ns) * IDLE_PARTS_OF_CORE > now_ns - supervisor->looked_ns)
        supervisor->active_ns = now_ns;
    supervisor->cpu_ns = cpu_ns;
    supervisor->looked_ns = now_ns;
}

/* Nothing is done about processes that work or write, however long they take. */
static void look_for_hang(struct supervisor *supervisor, int64_t now_ns) {
    const struct supervision *supervision = supervisor->supervision;
    struct descendants all = descendants_find();
    int64_t cpu_ns = 0;
    bool has_program = false, is_on_disk = false;
    for (const struct descendant *process = all.items; process < ARRAY_END(all); process++) {
        cpu_ns += process->cpu_ns;
        has_program |= !process->is_nsys;
        is_on_disk |= process->is_on_disk;
    }
    const bool has_orphans = has_program && supervision->relay.awaits_orphans;
    if (has_orphans && !supervisor->has_named_orphans) name_orphans(supervisor, &all);
    if ((has_program && !has_orphans) || is_on_disk) supervisor->active_ns = now_ns;
    note_use(supervisor, cpu_ns, now_ns);
    if (now_ns - supervisor->active_ns >= supervision->patience_ns) {
        rescue(supervisor, has_orphans);
        supervisor->active_ns = now_ns;
    }
    free(all.items);
}

static void attend(struct supervisor *supervisor) {
    struct supervision *supervision = supervisor->supervision;
    const int64_t began_ns = supervisor->looked_ns = supervisor->active_ns = clock_now_ns();
    for (; supervisor->command; reap(supervisor)) {
        const bool has_output = relay_pass(&supervision->relay, POLL_MS);
        const int64_t now_ns = clock_now_ns();
        if (has_output) supervisor->active_ns = now_ns;
        if (supervisor->requests_met < requests) meet_request(supervisor);
        follow_stop(supervisor);
        if (now_ns - supervisor->looked_ns >= MIN(NS_PER_S, supervision->patience_ns))
            look_for_hang(supervisor, now_ns);
    }
    supervision->took_ns = clock_now_ns() - began_ns;
}

/* Once one rank has ended, a launcher kills the nsys of the others. Their daemons still write the reports,
 * but nothing ends their programs. */
static void see_job_out(struct supervisor *supervisor) {
    struct supervision *supervision = supervisor->supervision;
    signal_all(supervisor, ORPHANS, SIGTERM);
    supervisor->active_ns = clock_now_ns();
    for (bool has_nsys = true; has_nsys && supervisor->requests_met == requests &&
                               clock_now_ns() - supervisor->active_ns < supervision->patience_ns;) {
        struct descendants all = descendants_find();
        int64_t cpu_ns = 0;
        has_nsys = false;
        for (const struct descendant *process = all.items; process < ARRAY_END(all); process++) {
            has_nsys |= process->is_nsys;
            cpu_ns += process->is_nsys ? process->cpu_ns : 0;
        }
        free(all.items);
        note_use(supervisor, cpu_ns, clock_now_ns());
        if (has_nsys) relay_pass(&supervision->relay, 4 * POLL_MS);
        reap(supervisor);
    }
}

bool supervise(struct supervision *supervision, struct error *error) {
    struct supervisor supervisor = {.supervision = supervision};
    struct sigaction before[COUNT_OF(ENDING)];
    requests = last_signal = 0;
    for (size_t i = 0; i < COUNT_OF(ENDING); i++)
        if (sigaction(ENDING[i], NULL, &before[i]) == 0 && before[i].sa_handler != SIG_IGN)
            sigaction(ENDING[i], &(struct sigaction){.sa_handler = note_request}, NULL);
    /* nsys starts a daemon that does its work, and this keeps it among our descendants. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const int cause = start(&supervisor);
    if (!cause) attend(&supervisor);
    if (!cause && supervision->plan->is_job && supervision->status && !supervision->plan->leaves_running)
        see_job_out(&supervisor);
    relay_finish(&supervision->relay);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    for (size_t i = 0; i < COUNT_OF(ENDING); i++) sigaction(ENDING[i], &before[i], NULL);
    supervision->signal = last_signal;
    free(supervisor.stoppers.items);
    return !cause || error_set(error, "%.400s cannot be started: %s", supervision->plan->words.items[0],
                               strerror(cause));
}
