#include "core/read/child.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/memory.h"

enum { POLL_MS = 30, MOST_KEPT_BYTES = 1 << 20, CANNOT_START = 127 };

/* Its absolute path, if it is a program. Links are kept: nsys may be a wrapper that looks at its own name. */
static char *as_program(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0) return NULL;
    char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    char *program = here ? string_printf("%s/%s", here, path) : memory_string(path);
    free(here);
    return program;
}

static char *find_on_path(const char *name) {
    const char *folders = getenv("PATH");
    char *program = NULL;
    while (!program && folders && *folders) {
        const int length = (int)strcspn(folders, ":");
        char *path = string_printf("%.*s/%s", length, folders, name);
        if (length) program = as_program(path);
        free(path);
        folders += length + (folders[length] == ':');
    }
    return program;
}

char *child_find(const char *name) {
    return strchr(name, '/') ? as_program(name) : find_on_path(name);
}

const char *child_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static _Noreturn void become(const char *const arguments[], const char *folder, int output, int errors) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    /* Worker threads block signals, and a child inherits that. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    const int nothing = open("/dev/null", O_RDONLY);
    if (nothing >= 0) dup2(nothing, STDIN_FILENO);
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0 && chdir(folder) == 0)
        execv(arguments[0], (char *const *)arguments);
    const char *cause = strerror(errno);
    _exit(write(STDERR_FILENO, cause, strlen(cause)) < 0 ? 1 : CANNOT_START);
}

static double last_percentage(const struct buffer *said) {
    const char *sign = said->text ? memrchr(said->text, '%', said->length) : NULL, *digits = sign;
    while (digits && digits > said->text && sign - digits < 3 && isdigit((unsigned char)digits[-1])) digits--;
    const long percent = digits ? strtol(digits, NULL, 10) : 0;
    return (double)CLAMP(percent, 0, 100) / 100;
}

/* False at the end of the output. */
static bool take_output(int from, struct buffer *said) {
    char block[4096];
    const ssize_t length = read(from, block, sizeof block);
    if (said->length > MOST_KEPT_BYTES) buffer_clear(said);
    if (length > 0) buffer_add_bytes(said, block, strnlen(block, (size_t)length));
    return length > 0 || (length < 0 && errno == EINTR);
}

bool child_run_into(int file, const char *const arguments[], const char *folder, struct task *task,
                    struct buffer *said) {
    int ends[2] = {-1, -1};
    const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) become(arguments, folder, file < 0 ? ends[1] : file, ends[1]);
    if (child < 0) buffer_add(said, strerror(errno));
    if (ends[1] >= 0) close(ends[1]);
    struct pollfd output = {.fd = ends[0], .events = POLLIN};
    int status = -1;
    for (bool running = child > 0; running;) {
        if (!task_advance(task, last_percentage(said))) {
            kill(-child, SIGKILL);
            kill(child, SIGKILL);
            while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
            break;
        }
        /* It has finished when it has exited and nothing is left to read; a helper of its own may keep the
         * pipe open. */
        if (poll(&output, 1, output.fd < 0 ? 2 : POLL_MS) <= 0)
            running = waitpid(child, &status, WNOHANG) == 0;
        else if (!take_output(output.fd, said))
            output.fd = -1;
    }
    if (ends[0] >= 0) close(ends[0]);
    return status == 0 && !task->cancelled;
}

bool child_run(const char *const arguments[], const char *folder, struct task *task, struct buffer *said) {
    return child_run_into(-1, arguments, folder, task, said);
}

pid_t child_fork_detached(void) {
    enum { LOWEST_PRIORITY = 19 };
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const pid_t child = fork();
    if (child != 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        return child;
    }
    /* Not setsid(): Linux shares the CPU evenly between sessions, whatever their priority. */
    setpgid(0, 0);
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    const int nothing = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) dup2(nothing, stream);
    return 0;
}
