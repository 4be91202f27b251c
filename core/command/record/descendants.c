#include "core/command/record/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/units.h"

enum { TEXT_BYTES = 1024 };
/* Of /proc/PID/stat, counted from the state, which follows the name. */
enum { PARENT_FIELD = 1, USER_TICKS_FIELD = 11, SYSTEM_TICKS_FIELD = 12 };

static size_t read_about(pid_t pid, const char *what, char text[TEXT_BYTES]) {
    snprintf(text, TEXT_BYTES, "/proc/%d/%s", pid, what);
    const int file = open(text, O_RDONLY | O_CLOEXEC);
    const ssize_t got = file < 0 ? 0 : read(file, text, TEXT_BYTES - 1);
    const size_t length = (size_t)MAX(got, 0);
    if (file >= 0) close(file);
    text[length] = '\0';
    return length;
}

static int64_t field_of(const char *fields, int index) {
    while (index-- > 0 && strchr(fields, ' ')) fields = strchr(fields, ' ') + 1;
    return strtoll(fields, NULL, 10);
}

/* False if it has ended. */
static bool read_process(pid_t pid, struct descendant *process) {
    char text[TEXT_BYTES];
    read_about(pid, "stat", text);
    const char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !name_end || strlen(name_end) < 3 || name_end[2] == 'Z') return false;
    const char *fields = name_end + 2;
    *process = (struct descendant){
        .pid = pid,
        .parent = (pid_t)field_of(fields, PARENT_FIELD),
        .is_on_disk = *fields == 'D',
        .cpu_ns = (field_of(fields, USER_TICKS_FIELD) + field_of(fields, SYSTEM_TICKS_FIELD)) *
                  (NS_PER_S / sysconf(_SC_CLK_TCK))};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(name_end - name - 1), name + 1);
    return true;
}

static void recognise(struct descendant *process) {
    static const char verb[] = "\0profile";
    char arguments[TEXT_BYTES];
    process->is_nsys = !strcmp(process->name, "nsys") || text_starts_with(process->name, "nsys-") ||
                       text_starts_with(process->name, "Qdstrm");
    process->is_recorder =
        !strcmp(process->name, "nsys") &&
        memmem(arguments, read_about(process->pid, "cmdline", arguments), verb, sizeof verb);
}

struct descendants descendants_find(void) {
    struct descendants all = {0}, found = {0};
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry = NULL; processes && (entry = readdir(processes));) {
        int64_t pid = 0;
        struct descendant process;
        if (units_parse_count(entry->d_name, &pid) && read_process((pid_t)pid, &process))
            ARRAY_PUSH(all, process);
    }
    if (processes) closedir(processes);
    for (size_t next = 0; next <= found.count; next++) {
        const pid_t parent = next ? found.items[next - 1].pid : getpid();
        for (size_t i = 0; i < all.count; i++) {
            if (all.items[i].parent != parent) continue;
            ARRAY_PUSH(found, all.items[i]);
            recognise(&ARRAY_LAST(found));
            all.items[i].parent = -1;
        }
    }
    free(all.items);
    return found;
}
