/* A .tracy file while it is read. It has no index, so its parts are read in the order in which they are
 * declared here. None returns a result: the stream keeps the first fault. */
#pragma once

#include "core/read/tracy/sites.h"
#include "core/read/tracy/stream.h"

#define TRACY_VERSION(major, minor, patch) ((major) << 16 | (minor) << 8 | (patch))

enum {
    TRACY_OLDEST = TRACY_VERSION(0, 8, 0),
    TRACY_NEWEST = TRACY_VERSION(0, 14, 0),
    TRACY_LOCATIONS = 1 << 16, /* a location's id has 16 bits */
    TRACY_INDEX_BYTES = 3      /* of a string or a call stack, counted from 1; 0 is none */
};

/* A place in the source that makes zones or locks. Strings are the file's. */
struct tracy_location {
    const char *name; /* NULL if the file has no such location */
    const char *file;
    uint32_t line;
    uint32_t row;      /* of its plain zones on the CPU, plus 1; 0 until there is one */
    int64_t zones_due; /* how many the file says that it has, less those read */
};

/* The name and the text that a zone was given at run time, as string indexes. */
struct tracy_extra {
    uint32_t name, text;
};

struct tracy_frame_set {
    uint64_t name; /* an address; 0 for the set of plain FrameMark */
    ARRAY(struct span) frames;
    uint64_t track;      /* the key of the thread that seems to mark them; 0 if none yet */
    int64_t distance_ns; /* how far its zones usually begin or end from a mark */
};

/* The end of a frame, and how near to it the thread in hand has begun or ended a zone. */
struct tracy_frame_probe {
    int64_t time_ns, distance_ns;
    uint32_t set;
};

struct tracy_message {
    int64_t time_ns;
    const char *text;
};

struct tracy_file {
    struct tracy_stream stream;
    struct draft *draft;
    struct tracy_sites *sites;
    struct batch batch;
    uint64_t batches_taken;

    int version; /* 0 until it is read */
    bool is_on_demand;
    int64_t last_ns;
    uint32_t pid;
    uint64_t main_track; /* a key */
    struct map large_ids;

    struct pool texts;
    ARRAY(uint32_t) strings;      /* by index: ids in `texts` */
    struct map literals, threads; /* to such ids, from an address in the program and from a thread's id */
    struct map named_threads;     /* those whose names the draft has */
    struct tracy_location *locations;
    ARRAY(struct tracy_extra) extras;
    ARRAY(struct tracy_frame_set) frame_sets;
    ARRAY(struct tracy_frame_probe) probes; /* by time */
    ARRAY(struct tracy_message) messages;
    struct map message_ids;
};

/* header.c */
void tracy_read_header(struct tracy_file *file);
/* frames.c */
void tracy_read_frames(struct tracy_file *file);
/* strings.c */
void tracy_read_strings(struct tracy_file *file);
void tracy_read_locations(struct tracy_file *file);
/* locks.c */
void tracy_read_locks(struct tracy_file *file);
/* messages.c */
void tracy_read_messages(struct tracy_file *file);
/* zones.c */
void tracy_read_threads(struct tracy_file *file);
void tracy_read_gpu(struct tracy_file *file);
/* plots.c */
void tracy_read_plots(struct tracy_file *file);

/* frames.c: after each thread's zones have set the probes' distances; and after the last thread. */
void tracy_frames_weigh_thread(struct tracy_file *file, uint64_t track);
void tracy_frames_add(struct tracy_file *file);
/* messages.c: the list of a thread's own, which follows its zones. */
void tracy_read_marks(struct tracy_file *file, uint64_t track);

/* strings.c. These give "" for what the file lacks, as it does when a capture is stopped abruptly. */
const char *tracy_string(struct tracy_file *file, uint64_t index);
const char *tracy_literal(const struct tracy_file *file, uint64_t address);
/* Reads a reference to either. */
const char *tracy_read_reference(struct tracy_file *file);
/* Reads a location's id. At a fault, the location has no name. */
struct tracy_location *tracy_read_location(struct tracy_file *file);

/* file.c */
uint64_t tracy_thread_key(struct tracy_file *file, uint64_t id);
void tracy_add(struct tracy_file *file, uint64_t track, enum lane_kind kind, struct record record);
/* Whether a time lies within the recording, as all but the GPU's must. If not, that is a fault. */
bool tracy_check_time(struct tracy_file *file, int64_t time_ns);
/* The same for a count that the file states. */
void tracy_check_count(struct tracy_file *file, const char *what, uint64_t stated, uint64_t found);
