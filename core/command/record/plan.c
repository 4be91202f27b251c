#include "core/command/record/plan.h"

#include <string.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/command/record/capture_file.h"
#include "core/command/record/hook.h"
#include "core/knowledge/recipes.h"
#include "core/read/child.h"
#include "core/read/nsys/nsys_report.h"

struct planner {
    struct plan *plan;
    const struct record_request *request;
    struct workload workload;
    char *help; /* of nsys */
    const char *rank_variable;
    bool is_mpich, cannot_sample;
};

static void add(struct planner *planner, const char *word) {
    ARRAY_PUSH(planner->plan->words, memory_string(word));
}

/* What the program says to these arguments, to be freed. */
static char *ask(const char *program, const char *first, const char *second) {
    struct buffer said = {0};
    child_run((const char *const[]){program, first, second, NULL}, ".", &(struct task){0}, &said);
    return buffer_take(&said);
}

/* The user's own word for the flag that `ours` begins with, or NULL. */
static const char *users_flag(const struct record_request *request, const char *ours) {
    const size_t length = strcspn(ours, "=");
    for (size_t i = 0; i < request->nsys_flags.count; i++) {
        const char *word = request->nsys_flags.items[i],
                   *name = *word == '-' ? nsys_long_flag(word[1]) : NULL;
        if (!name) name = word;
        if (strcspn(name, "=") == length && !strncmp(name, ours, length)) return word;
    }
    return NULL;
}

/* Adds flags that are parted by spaces, but for those that the user gives. */
static void add_flags(struct planner *planner, const char *flags) {
    for (; *flags; flags += strspn(flags, " ")) {
        char *flag = string_printf("%.*s", (int)strcspn(flags, " "), flags);
        if (!users_flag(planner->request, flag)) add(planner, flag);
        flags += strlen(flag);
        free(flag);
    }
}

/* The help names each flag as "--flag=", and each thing to trace in quotes. */
static bool accepts(const char *help, const char *flag) {
    char *sign = text_starts_with(flag, NSYS_TRACE "=")
                     ? string_printf("'%s'", strchr(flag, '=') + 1)
                     : string_printf("%.*s=", (int)strcspn(flag, "="), flag);
    const bool found = strstr(help, sign) != NULL;
    free(sign);
    return found;
}

static void drop_unknown_flags(struct planner *planner) {
    for (const struct recording_recipe *recipe = RECIPES; recipe->name; recipe++) {
        if (!(planner->workload.things & recipe->thing) || accepts(planner->help, recipe->nsys)) continue;
        planner->workload.things &= ~(unsigned)recipe->thing;
        ARRAY_PUSH(planner->plan->notes,
                   string_printf("%s: not recorded, since this nsys has no %s.", recipe->name, recipe->nsys));
    }
}

/* Under srun the program runs on other machines, of which this one tells nothing. */
static void drop_forbidden_samples(struct planner *planner) {
    if (!strcmp(text_base_name(planner->request->command.items[0]), "srun")) return;
    char *status = ask(planner->plan->nsys, "status", "--environment");
    planner->cannot_sample =
        strstr(status, "(process-tree): Fail") || strstr(status, "Sampling Environment: Fail");
    free(status);
    if (!planner->cannot_sample) return;
    planner->workload.things &= ~(unsigned)(RECORD_NATIVE_SAMPLES | RECORD_EVERY_STACK);
    ARRAY_PUSH(
        planner->plan->notes,
        memory_string("Native samples and context switches: not recorded, since this machine forbids them. "
                      "`nsys status --environment` says why."));
}

static void choose_rank_variable(struct planner *planner) {
    const enum launcher launcher = planner->workload.launcher;
    char *mpirun = launcher == LAUNCHER_MPIRUN
                       ? child_find(planner->request->command.items[planner->workload.launcher_at])
                       : NULL;
    char *version = mpirun ? ask(mpirun, "--version", NULL) : NULL;
    planner->is_mpich = version && (strstr(version, "HYDRA") || strstr(version, "Intel"));
    planner->rank_variable = launcher == LAUNCHER_TORCHRUN ? "RANK"
                             : launcher == LAUNCHER_SRUN   ? "SLURM_PROCID"
                             : planner->is_mpich           ? "PMI_RANK"
                                                           : "OMPI_COMM_WORLD_RANK";
    free(version);
    free(mpirun);
}

static void add_seconds(struct planner *planner, const char *flag, int64_t ns) {
    char *word = string_printf("%s=%.10g", flag, ratio(ns, NS_PER_S));
    if (ns) add_flags(planner, word);
    free(word);
}

/* A launcher may start its ranks in another folder. nsys expands % in the path. */
static void add_output(struct planner *planner) {
    const struct plan *plan = planner->plan;
    char *here = plan->is_job && *plan->capture != '/' ? getcwd(NULL, 0) : NULL;
    char *path = string_printf("%s%s%s", here ? here : "", here ? "/" : "", plan->capture);
    struct buffer flag = {0};
    buffer_add(&flag, "--output=");
    for (const char *at = path; *at; at++) buffer_printf(&flag, *at == '%' ? "%%%c" : "%c", *at);
    if (plan->is_job) buffer_printf(&flag, "/rank%%q{%s}", planner->rank_variable);
    if (!plan->is_job) add_flags(planner, "--force-overwrite=true");
    ARRAY_PUSH(planner->plan->words, flag.text);
    free(path);
    free(here);
}

static bool add_hook(struct planner *planner, struct error *error) {
    if (!planner->request->modules) return true;
    char *folder = hook_install(error);
    if (!folder) return false;
    const char *others = getenv("PYTHONPATH");
    add(planner, "env");
    ARRAY_PUSH(planner->plan->words, others && *others ? string_printf("PYTHONPATH=%s:%s", folder, others)
                                                       : string_printf("PYTHONPATH=%s", folder));
    ARRAY_PUSH(planner->plan->words, string_printf(HOOK_MODULES "=%s", planner->request->modules));
    free(folder);
    return true;
}

static void add_nsys(struct planner *planner) {
    const struct record_request *request = planner->request;
    char *on_path = child_find("nsys");
    add(planner, on_path && !strcmp(on_path, planner->plan->nsys) && !planner->plan->is_job
                     ? "nsys"
                     : planner->plan->nsys);
    free(on_path);
    add(planner, "profile");
    add_flags(planner, nsys_flags(planner->workload.things).text);
    if (planner->cannot_sample) add_flags(planner, NSYS_NO_SAMPLES);
    if (planner->is_mpich && planner->workload.things & RECORD_MPI) add_flags(planner, NSYS_FOR_MPICH);
    add_seconds(planner, "--delay", request->skip_ns);
    add_seconds(planner, "--duration", request->for_ns);
    for (size_t i = 0; i < request->nsys_flags.count; i++) add(planner, request->nsys_flags.items[i]);
    add_output(planner);
}

/* The user's own choice of Kit's arguments, or of its profiler, stands. */
static void add_kit_arguments(struct planner *planner) {
    const struct word_list *command = &planner->request->command;
    if (!(planner->workload.things & RECORD_KIT_ZONES)) return;
    const struct recording_recipe *recipe = RECIPES;
    while (recipe->thing != RECORD_KIT_ZONES) recipe++;
    for (size_t i = 0; i < command->count; i++) {
        if (!text_starts_with(command->items[i], "--kit_args") &&
            !strstr(command->items[i], "profilerBackend"))
            continue;
        ARRAY_PUSH(planner->plan->notes,
                   string_printf("Your arguments for Kit are left as they are. Its zones need: %s",
                                 recipe->program));
        return;
    }
    if (planner->workload.is_isaac_lab)
        ARRAY_PUSH(planner->plan->words, string_printf("--kit_args=%s", recipe->program));
    else
        add_flags(planner, recipe->program);
}

/* A version manager's shim, such as pyenv's, runs dozens of programs on its way to Python, and nsys is slow
 * to enter each. */
static void add_program(struct planner *planner, const char *word) {
    char *path = child_find(word);
    char *said = path && text_matches(path, "*/shims/python*")
                     ? ask(path, "-Sc", "import sys; print(sys.executable, end='')")
                     : NULL;
    char *real = said && *said == '/' ? child_find(said) : NULL;
    add(planner, real ? real : word);
    free(real);
    free(said);
    free(path);
}

/* nsys goes inside the launcher, so that each rank writes a file. torchrun then no longer starts Python, so
 * we do as it would. */
static bool compose(struct planner *planner, struct error *error) {
    const struct workload *workload = &planner->workload;
    const struct word_list *command = &planner->request->command;
    for (size_t i = 0; i < workload->program_at; i++)
        if (!i || i != workload->module_flag_at) add(planner, command->items[i]);
    if (workload->python) add(planner, "--no-python");
    if (!add_hook(planner, error)) return false;
    add_nsys(planner);
    if (workload->python) add(planner, workload->python);
    if (workload->python) add(planner, "-u");
    if (workload->module_flag_at) add(planner, "-m");
    add_program(planner, command->items[workload->program_at]);
    for (size_t i = workload->program_at + 1; i < command->count; i++) add(planner, command->items[i]);
    add_kit_arguments(planner);
    ARRAY_PUSH(planner->plan->words, NULL);
    return true;
}

static void note_ending(struct plan *plan, const struct record_request *request, const char *kind) {
    const char *kill = users_flag(request, "--kill");
    const bool has_own_end = users_flag(request, "--duration") || users_flag(request, NSYS_CAPTURE_RANGE);
    plan->ends_after_ns = request->for_ns && !has_own_end ? request->skip_ns + request->for_ns : 0;
    plan->leaves_running = kill && text_ends_with(kill, "=none") && (request->for_ns || has_own_end);
    plan->ends_early = (request->for_ns || has_own_end) && !plan->leaves_running;
    struct buffer note = {0};
    buffer_printf(&note, "Recording %s%s", kind, plan->is_job ? " on each rank" : "");
    if (request->skip_ns) buffer_printf(&note, ", from %s on", units_time(request->skip_ns).text);
    if (request->for_ns) buffer_printf(&note, ", for %s", units_time(request->for_ns).text);
    buffer_add(&note, plan->leaves_running ? ". The program will be left running."
                      : plan->ends_early   ? ". The program will be ended when the recording is."
                                           : ", until it ends.");
    buffer_add(&note, " Ctrl-C ends both, and opens what there is.");
    ARRAY_PUSH(plan->notes, note.text);
}

static bool find_nsys(struct planner *planner, struct error *error) {
    planner->plan->nsys = nsys_find();
    if (!planner->plan->nsys)
        return error_set(
            error,
            "recording needs NVIDIA's nsys, and %s. It comes with the CUDA Toolkit, so try `module load "
            "cuda`. Without root, conda-forge has one:\n"
            "  conda create -p ~/nsight -c conda-forge nsight-compute\n"
            "  export NVTOP_REPORT_NSYS=$(echo ~/nsight/nsight-compute-*/host/target-linux-*/nsys)",
            nsys_chosen() ? "NVTOP_REPORT_NSYS names no program" : "none is installed here");
    planner->help = ask(planner->plan->nsys, "profile", "--help");
    return strstr(planner->help, NSYS_TRACE) ||
           error_set(error,
                     "%.400s does not work. Point NVTOP_REPORT_NSYS at another nsys. Asked for its help, it "
                     "said:\n  %.600s",
                     planner->plan->nsys, *planner->help ? planner->help : "nothing");
}

bool plan_make(struct plan *plan, const struct record_request *request, struct error *error) {
    struct planner planner = {.plan = plan, .request = request};
    *plan = (struct plan){0};
    if (users_flag(request, "--output"))
        return error_set(error, "name the capture with -o, and not through --nsys");
    bool ok = workload_examine(&planner.workload, &request->command, error) && find_nsys(&planner, error);
    plan->is_job = planner.workload.launcher != LAUNCHER_NONE;
    ok = ok && (plan->capture = capture_name(request->output, planner.workload.name, plan->is_job, error));
    if (ok) {
        /* Samples would mostly find the hook, and blame it. */
        if (request->modules) planner.workload.things &= ~(unsigned)RECORD_PYTHON_SAMPLES;
        drop_unknown_flags(&planner);
        drop_forbidden_samples(&planner);
        choose_rank_variable(&planner);
        ok = compose(&planner, error);
        note_ending(plan, request, planner.workload.kind);
    }
    free(planner.workload.python);
    free(planner.help);
    return ok;
}

char *plan_text(const struct plan *plan, bool with_capture) {
    struct buffer text = {0};
    if (with_capture) {
        buffer_add(&text, plan->is_job ? "mkdir -m 700 " : "(set -C; umask 077; true >");
        buffer_add_shell_word(&text, plan->capture);
        buffer_add(&text, plan->is_job ? " && " : ") && ");
    }
    for (char **word = plan->words.items; *word; word++) {
        buffer_add(&text, word == plan->words.items ? "" : " ");
        buffer_add_shell_word(&text, *word);
    }
    return text.text;
}

void plan_free(struct plan *plan) {
    for (size_t i = 0; i < plan->words.count; i++) free(plan->words.items[i]);
    for (size_t i = 0; i < plan->notes.count; i++) free(plan->notes.items[i]);
    free(plan->words.items);
    free(plan->notes.items);
    free(plan->nsys);
    free(plan->capture);
}
