#include "core/read/nsys/slices.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "core/base/memory.h"
#include "core/read/child.h"
#include "core/read/nsys/joining.h"
#include "core/read/nsys/pairing.h"

/* Each slice reads the whole report again, which takes a twentieth of one export. So a worker gets one slice,
 * and there is one more to be seen early. That has a share of the capture's time, and costs a share of one
 * export: little more than the reading, since most runs start slowly. */
static const double PREVIEW_SHARE = 0.04, PREVIEW_COST = 0.05;
/* A report does not tell when its events are dense. Stripes that are dealt out in turn make even slices
 * anyway. */
enum { MOST_WORKERS = 8, STRIPES_PER_WORKER = 32, MOST_STRIPES = 1 + MOST_WORKERS * STRIPES_PER_WORKER };
/* Some seconds of exporting. */
enum { REPORT_BYTES_PER_WORKER = 8 << 20 };
/* An export is several times the size of its report, so a slice under this share of it is mostly empty. */
enum { PREVIEW_PARTS_OF_REPORT = 64 };

struct slice {
    struct buffer times;
    char *name, *path;
    double share; /* of the capture's time */
    atomic_int percent;
    atomic_int_fast64_t bytes; /* 0 until it is written */
};

struct slicing {
    const struct exporter *exporter;
    struct task *task, crew;
    int64_t report_bytes;
    struct slice slices[1 + MOST_WORKERS];
    size_t count;
    int64_t stripe_starts_ns[MOST_STRIPES];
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

/* The first stripe is the preview. Its worker goes on to the last slice, whose stripes are narrower for that.
 * An event belongs to the stripe in which it starts: a colon lets it end later. The outer ends are left open.
 */
static size_t cut(struct slicing *slicing, size_t workers, int64_t duration_ns) {
    const size_t stripes = 1 + workers * STRIPES_PER_WORKER;
    const double even = (1 - PREVIEW_SHARE + PREVIEW_COST) / (double)workers;
    slicing->count = 1 + workers;
    for (size_t i = 0; i < slicing->count; i++) {
        struct slice *slice = &slicing->slices[i];
        slice->share = !i ? PREVIEW_SHARE : i < workers ? even : even - PREVIEW_COST;
        slice->name = string_printf("slice-%zu.sqlite", i);
        slice->path = string_printf("%s/%s", slicing->exporter->folder, slice->name);
    }
    int64_t from_ns = 0;
    for (size_t i = 0; i < stripes; i++) {
        struct slice *slice = &slicing->slices[i ? 1 + (i - 1) % workers : 0];
        const int64_t to_ns =
            from_ns + (int64_t)(slice->share * (double)duration_ns) / (i ? STRIPES_PER_WORKER : 1);
        buffer_add(&slice->times, slice->times.length ? "," : "--times=");
        buffer_printf(&slice->times, i ? "%" PRId64 "/" : ":/", from_ns);
        buffer_printf(&slice->times, i + 1 < stripes ? "%" PRId64 ":" : ":", to_ns);
        slicing->stripe_starts_ns[i] = from_ns = to_ns + 1;
    }
    return stripes;
}

static bool watch_crew(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    struct slicing *slicing = context;
    struct task *task = slicing->task;
    if (task->preview && !slicing->is_previewed &&
        slicing->slices[0].bytes > slicing->report_bytes / PREVIEW_PARTS_OF_REPORT) {
        slicing->is_previewed = true;
        task->preview(task->context, slicing->slices[0].path);
    }
    double done = 0;
    for (size_t i = 0; i < slicing->count; i++)
        done += slicing->slices[i].share * slicing->slices[i].percent / 100;
    return task_advance(task, done);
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
    if (exporter_run(slicing->exporter, slice->times.text, slice->name, &own, &said) &&
        stat(slice->path, &status) == 0)
        slice->bytes = status.st_size;
    else
        slicing->crew.cancelled = true;
    free(said.text);
}

bool slices_export(const struct exporter *exporter, struct database *db, struct task *task,
                   struct error *error) {
    struct stat status;
    if (stat(exporter->report, &status) != 0) return false;
    const size_t workers =
        MIN(MIN(task_workers(task), (size_t)MOST_WORKERS), (size_t)status.st_size / REPORT_BYTES_PER_WORKER);
    const int64_t duration_ns = workers > 1 ? report_duration_ns(exporter->report) : 0;
    if (!duration_ns) return false;
    struct slicing slicing = {
        exporter, task, {.threads = workers, .watch = watch_crew}, .report_bytes = status.st_size};
    slicing.crew.context = &slicing;
    const size_t stripes = cut(&slicing, workers, duration_ns);
    const char *paths[COUNT_OF(slicing.slices)] = {0};
    for (size_t i = 0; i < slicing.count; i++) paths[i] = slicing.slices[i].path;
    task_stage(task, "Exporting with nsys", 0, 1);
    const bool ok =
        task_run(&slicing.crew, slicing.count, export_slice, &slicing) &&
        joining_open(db, &(struct slice_set){paths, slicing.count, slicing.stripe_starts_ns, stripes}, task,
                     error);
    for (struct slice *slice = slicing.slices; slice < slicing.slices + slicing.count; slice++) {
        free(slice->times.text);
        free(slice->name);
        free(slice->path);
    }
    return ok;
}
