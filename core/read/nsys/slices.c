#include "core/read/nsys/slices.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"
#include "core/read/child.h"
#include "core/read/nsys/joining.h"
#include "core/read/nsys/pairing.h"

/* Each slice reads the whole report again, which takes about a twentieth of one export. */
enum { MOST_WORKERS = 8, SLICES_PER_WORKER = 2, MOST_SLICES = MOST_WORKERS * SLICES_PER_WORKER };
/* Some seconds of exporting. */
enum { REPORT_BYTES_PER_WORKER = 8 << 20 };
/* An export is several times the size of its report, so a slice under this share of it is mostly empty. */
enum { PREVIEW_PARTS_OF_REPORT = 16 };
static const double EXPORTING_SHARE = 0.9; /* of the bar; joining has the rest */

struct slice {
    char *times, *name, *path;
    double share; /* of the capture's time */
    atomic_int percent;
    atomic_int_fast64_t bytes; /* 0 until it is written */
};

struct slicing {
    const struct exporter *exporter;
    struct task *task, crew;
    int64_t report_bytes;
    struct slice slices[MOST_SLICES];
    size_t count;
    bool is_previewed;
};

bool exporter_run(const struct exporter *exporter, const char *times, const char *name, struct task *task,
                  struct buffer *said) {
    const char *arguments[12] = {exporter->nsys, "export", "--type", "sqlite"};
    size_t count = 4;
    if (exporter->has_json) {
        arguments[count++] = "--include-json";
        arguments[count++] = "true";
    }
    if (times) arguments[count++] = times;
    arguments[count++] = "--output";
    arguments[count++] = name;
    arguments[count] = exporter->report;
    return child_run(arguments, exporter->folder, task, said);
}

/* The part of one worker's time that a slice covers. The first is short, to be seen early, and the one that
 * its worker takes next makes up for that. The last ones are short too, to even out a capture that is denser
 * in places. */
static double part_of_worker(size_t index, size_t workers) {
    const double preview = 1.0 / 6, first_round = 0.6;
    if (index < workers) return index ? first_round : preview;
    return index > workers ? 1 - first_round : 1 - preview;
}

/* An event belongs to the slice in which it starts: a colon lets it end later. The outer ends are left open.
 */
static void cut(struct slicing *slicing, size_t workers, int64_t duration_ns) {
    slicing->count = workers * SLICES_PER_WORKER;
    int64_t from_ns = 0;
    for (size_t i = 0; i < slicing->count; i++) {
        struct slice *slice = &slicing->slices[i];
        slice->share = part_of_worker(i, workers) / (double)workers;
        const int64_t to_ns = from_ns + (int64_t)(slice->share * (double)duration_ns);
        slice->times = !i ? string_printf("--times=:/%" PRId64 ":", to_ns)
                       : i + 1 < slicing->count
                           ? string_printf("--times=%" PRId64 "/%" PRId64 ":", from_ns, to_ns)
                           : string_printf("--times=%" PRId64 "/:", from_ns);
        slice->name = string_printf("slice-%zu.sqlite", i);
        slice->path = string_printf("%s/%s", slicing->exporter->folder, slice->name);
        from_ns = to_ns + 1;
    }
}

static bool watch_crew(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    struct slicing *slicing = context;
    double done = 0;
    for (const struct slice *slice = slicing->slices; slice < slicing->slices + slicing->count; slice++) {
        done += slice->share * slice->percent / 100;
        if (slicing->is_previewed || slice->bytes <= slicing->report_bytes / PREVIEW_PARTS_OF_REPORT)
            continue;
        slicing->is_previewed = true;
        if (slicing->task->preview) slicing->task->preview(slicing->task->context, slice->path);
    }
    return task_advance(slicing->task, done);
}

struct slice_watch {
    struct slicing *slicing;
    struct slice *slice;
    size_t worker;
};

static bool watch_slice(void *context, const char *stage, double fraction) {
    (void)stage;
    const struct slice_watch *watch = context;
    watch->slice->percent = (int)(100 * fraction);
    return task_continues_on(&watch->slicing->crew, watch->worker);
}

static void export_slice(void *context, size_t index, size_t worker) {
    struct slicing *slicing = context;
    struct slice *slice = &slicing->slices[index];
    struct task own = {
        .watch = watch_slice, .context = &(struct slice_watch){slicing, slice, worker}, .stage_to = 1};
    struct buffer said = {0};
    struct stat status;
    if (exporter_run(slicing->exporter, slice->times, slice->name, &own, &said) &&
        stat(slice->path, &status) == 0)
        slice->bytes = status.st_size;
    else
        slicing->crew.cancelled = true;
    free(said.text);
}

static bool join(const struct slicing *slicing) {
    const char *paths[MOST_SLICES] = {0};
    for (size_t i = 0; i < slicing->count; i++) paths[i] = slicing->slices[i].path;
    char *whole = string_printf("%s/" WHOLE_EXPORT, slicing->exporter->folder);
    task_stage(slicing->task, "Joining the slices", EXPORTING_SHARE, 1);
    const bool ok = join_slices(paths, slicing->count, whole, slicing->task);
    if (!ok) unlink(whole);
    free(whole);
    return ok;
}

bool slices_export(const struct exporter *exporter, struct task *task) {
    struct stat status;
    if (stat(exporter->report, &status) != 0) return false;
    const size_t workers =
        MIN(MIN(task_workers(task), (size_t)MOST_WORKERS), (size_t)status.st_size / REPORT_BYTES_PER_WORKER);
    const int64_t duration_ns = workers > 1 ? report_duration_ns(exporter->report) : 0;
    if (!duration_ns) return false;
    struct slicing slicing = {
        exporter, task, {.threads = workers, .watch = watch_crew}, .report_bytes = status.st_size};
    slicing.crew.context = &slicing;
    cut(&slicing, workers, duration_ns);
    task_stage(task, "Exporting with nsys", 0, EXPORTING_SHARE);
    const bool ok = task_run(&slicing.crew, slicing.count, export_slice, &slicing) && join(&slicing);
    for (struct slice *slice = slicing.slices; slice < slicing.slices + slicing.count; slice++) {
        unlink(slice->path);
        free(slice->times);
        free(slice->name);
        free(slice->path);
    }
    return ok;
}
