#include "core/command/record/workload.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/knowledge/recipes.h"
#include "core/read/child.h"

/* A script's imports, and the libraries that a binary needs, are near its start. */
enum { HEAD_BYTES = 4 << 20 };
enum {
    FOR_ANY = RECORD_CUDA | RECORD_NVTX | RECORD_OS_CALLS,
    FOR_PYTHON = FOR_ANY | RECORD_PYTHON_SAMPLES,
    FOR_KIT = FOR_ANY | RECORD_VULKAN | RECORD_KIT_ZONES,
};

/* Lists of globs, parted by spaces. */
static const char PYTHONS[] = "python python[0-9]* python.sh";
static const char TORCHRUN_SWITCHES[] =
    "--standalone -m --module --no[-_]python --run[-_]path --virtual[-_]local[-_]rank";
/* Only where the value could pass for a program, as in "-p test". */
static const char SRUN_NAMING[] =
    "-[ACDJLMeiopqwx] --account --constraint --job-name --partition --qos --nodelist --exclude "
    "--reservation --*prolog --*epilog --output --error --input --comment";
static const char MPIRUN_NAMING[] = "-[xHf] -*host -*hosts -*file -*launcher* -*bootstrap*";
static const char MPIRUN_PAIRS[] = "-*mca -genv -env";

static bool is_among(const char *word, const char *globs) {
    bool found = false;
    for (; *globs && !found; globs += strspn(globs, " ")) {
        char *glob = string_printf("%.*s", (int)strcspn(globs, " "), globs);
        found = text_matches(word, glob);
        globs += strlen(glob);
        free(glob);
    }
    return found;
}

static bool is_program(const char *word) {
    char *path = child_find(word);
    const bool found = path != NULL;
    free(path);
    return found;
}

/* Empty if it is no regular file. */
static struct buffer read_head(const char *path) {
    struct buffer head = {0};
    struct stat status;
    FILE *file = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    char block[1 << 14];
    while (file && head.length < HEAD_BYTES && !feof(file) && !ferror(file))
        buffer_add_bytes(&head, block, fread(block, 1, sizeof block, file));
    if (file) fclose(file);
    return head;
}

static bool mentions(const struct buffer *head, const char *text) {
    return head->length && memmem(head->text, head->length, text, strlen(text));
}

static bool imports(const struct buffer *script, const char *module) {
    char *plain = string_printf("import %s", module), *from = string_printf("from %s", module),
         *listed = string_printf("import *, %s*", module);
    bool found = mentions(script, plain) || mentions(script, from);
    for (const char *at = buffer_text(script); !found && (at = strstr(at, "import ")); at++) {
        char *line = string_printf("%.*s", (int)strcspn(at, "\n"), at);
        found = text_matches(line, listed);
        free(line);
    }
    free(plain);
    free(from);
    free(listed);
    return found;
}

/* Moves `*at` to the launcher's last word: "python -m torch.distributed.run" has three. */
static enum launcher launcher_at(const struct word_list *command, size_t *at) {
    const char *name = text_base_name(command->items[*at]);
    if (!strcmp(name, "torchrun")) return LAUNCHER_TORCHRUN;
    if (!strcmp(name, "srun")) return LAUNCHER_SRUN;
    if (is_among(name, "mpirun mpirun.* mpiexec mpiexec.* orterun")) return LAUNCHER_MPIRUN;
    if (!is_among(name, PYTHONS) || *at + 2 >= command->count || strcmp(command->items[*at + 1], "-m") != 0 ||
        strcmp(command->items[*at + 2], "torch.distributed.run") != 0)
        return LAUNCHER_NONE;
    *at += 2;
    return LAUNCHER_TORCHRUN;
}

/* The one in torchrun's first line, or else the one beside it. */
static char *python_of(const char *launcher) {
    const char *chosen = getenv("PYTHON_EXEC");
    if (chosen && *chosen) return memory_string(chosen);
    char *path = is_among(text_base_name(launcher), PYTHONS) ? NULL : child_find(launcher);
    if (!path) return memory_string(launcher);
    struct buffer head = read_head(path);
    char *python = head.text && text_starts_with(head.text, "#!")
                       ? string_printf("%.*s", (int)strcspn(head.text + 2, " \n"), head.text + 2)
                       : NULL;
    if (!python || !is_among(text_base_name(python), PYTHONS)) {
        free(python);
        python = string_printf("%.*spython3", (int)(text_base_name(path) - path), path);
    }
    free(head.text);
    free(path);
    if (is_program(python)) return python;
    free(python);
    return memory_string("python3");
}

static size_t skip_torchrun(struct workload *workload, const struct word_list *command, size_t at) {
    bool runs_python = true;
    for (; at < command->count && *command->items[at] == '-'; at++) {
        const char *flag = command->items[at];
        if (is_among(flag, "-m --module")) workload->module_flag_at = at;
        runs_python &= !is_among(flag, "--no[-_]python");
        at +=
            !is_among(flag, TORCHRUN_SWITCHES) && !strchr(flag, '=') && (flag[1] == '-' || strlen(flag) == 2);
    }
    if (runs_python) workload->python = python_of(command->items[workload->launcher_at]);
    return at;
}

/* These have hundreds of flags, which differ by version, so the program is the first word that names one. */
static size_t skip_to_program(enum launcher launcher, const struct word_list *command, size_t at) {
    for (; at < command->count && (*command->items[at] == '-' || !is_program(command->items[at])); at++) {
        const char *word = command->items[at];
        if (strchr(word, '=')) continue;
        if (launcher == LAUNCHER_MPIRUN && is_among(word, MPIRUN_PAIRS))
            at += 2;
        else
            at += is_among(word, launcher == LAUNCHER_SRUN ? SRUN_NAMING : MPIRUN_NAMING) &&
                  !is_among(word, "--display-*file --no*");
    }
    return at;
}

static bool find_program(struct workload *workload, const struct word_list *command, struct error *error) {
    for (size_t at = 0; !workload->python; workload->program_at = at) {
        const size_t first = at;
        const enum launcher launcher = launcher_at(command, &at);
        if (!launcher) break;
        workload->launcher = launcher;
        workload->launcher_at = first;
        at = launcher == LAUNCHER_TORCHRUN ? skip_torchrun(workload, command, at + 1)
                                           : skip_to_program(launcher, command, at + 1);
        if (at >= command->count)
            return error_set(error,
                             "no program follows %.200s. Check its name, and give its path, as in ./app",
                             command->items[first]);
    }
    for (size_t at = workload->program_at; workload->launcher == LAUNCHER_MPIRUN && at < command->count; at++)
        if (!strcmp(command->items[at], ":"))
            return error_set(error, "mpirun is given several programs, and record takes one. Put --dry-run's "
                                    "command before each");
    return true;
}

static void examine_script(struct workload *workload, const struct buffer *script) {
    const bool is_torch = workload->launcher == LAUNCHER_TORCHRUN || imports(script, "torch");
    workload->kind = is_torch ? "PyTorch" : "Python";
    workload->things = FOR_PYTHON;
    if (is_torch || imports(script, "multiprocessing") || mentions(script, "ProcessPoolExecutor"))
        workload->things |= RECORD_FORKS;
    if (imports(script, "mpi4py")) workload->things |= RECORD_MPI;
    workload->is_isaac_lab = mentions(script, "add_app_launcher_args");
    if (workload->is_isaac_lab) {
        workload->kind = "Isaac Lab";
        workload->things = FOR_KIT | FOR_PYTHON;
    } else if (imports(script, "isaacsim") || imports(script, "isaaclab") || imports(script, "omni.")) {
        /* Its own parser may refuse Kit's arguments. */
        workload->kind = "Python with Kit";
        workload->things = FOR_PYTHON | RECORD_VULKAN;
    }
}

static void examine_binary(struct workload *workload, const struct buffer *binary) {
    workload->kind = "a native program";
    workload->things = FOR_ANY | RECORD_NATIVE_SAMPLES | RECORD_EVERY_STACK;
    if (mentions(binary, "libvulkan.so")) workload->things |= RECORD_VULKAN;
    if (mentions(binary, "libGL.so") || mentions(binary, "libEGL.so") || mentions(binary, "libOpenGL.so"))
        workload->things |= RECORD_OPENGL;
    if (mentions(binary, "libmpi")) workload->things |= RECORD_MPI;
}

/* The first word from the program on that matches, or NULL. */
static const char *find_word(const struct workload *workload, const struct word_list *command,
                             const char *globs) {
    for (size_t at = workload->program_at; at < command->count; at++)
        if (is_among(text_base_name(command->items[at]), globs)) return command->items[at];
    return NULL;
}

/* Python is sought in every word, so that it is found behind env, uv or conda. */
static void examine_program(struct workload *workload, const struct word_list *command) {
    const char *program = command->items[workload->program_at],
               *script = find_word(workload, command, "*.py"),
               *app = find_word(workload, command, "*.kit *.kit.sh kit isaac-sim*.sh");
    char *path = child_find(program);
    struct buffer head = read_head(script && !app ? script : path);
    workload->name = script ? script : app ? app : program;
    const char *first_line_end = strchrnul(buffer_text(&head), '\n'),
               *python = strstr(buffer_text(&head), "python");
    if (app) {
        workload->kind = "a Kit app";
        workload->things = FOR_KIT;
    } else if (script || workload->python || find_word(workload, command, PYTHONS) ||
               (python && python < first_line_end && *head.text == '#')) {
        if (!script && !text_starts_with(buffer_text(&head), "#!")) buffer_clear(&head);
        examine_script(workload, &head);
    } else if (text_starts_with(buffer_text(&head), "\177ELF") &&
               !is_among(text_base_name(program), "sh bash dash zsh env make uv")) {
        examine_binary(workload, &head);
    } else {
        workload->kind = "a script that may start Python";
        workload->things = FOR_PYTHON;
    }
    if (workload->launcher == LAUNCHER_MPIRUN) workload->things |= RECORD_MPI;
    free(head.text);
    free(path);
}

bool workload_examine(struct workload *workload, const struct word_list *command, struct error *error) {
    const char *first = command->items[0];
    *workload = (struct workload){0};
    if (!is_program(first))
        return error_set(error,
                         "%.200s is no program on PATH, nor the path of one that may be run. Give the "
                         "command as you would type it, as in: %s%.200s",
                         first, text_ends_with(first, ".py") ? "python " : "./", text_base_name(first));
    if (is_among(text_base_name(first), "nsys"))
        return error_set(
            error, "record starts nsys itself. Give only the program, and each flag of nsys as --nsys=FLAG");
    if (!find_program(workload, command, error)) return false;
    examine_program(workload, command);
    return true;
}
