/* Locks. Each wait that another thread caused becomes a range, and so does the hold whose end let it go on.
 *
 * A release is recorded just after the lock is free, so the next owner's event can come first, and newer
 * versions then put the release down to that next owner. So a hold ends when releases have caught up with
 * acquisitions, or when another thread has the lock. */
#include "core/model/names.h"
#include "core/read/tracy/file.h"

enum lock_event { WAIT, OBTAIN, RELEASE, WAIT_SHARED, OBTAIN_SHARED, RELEASE_SHARED, LOCK_EVENT_COUNT };
enum { MOST_LOCK_THREADS = 256, LOCK_BYTES = 43, EVENT_BYTES = 12 };

struct hold {
    struct span span;
    uint64_t track; /* a key; 0 for no hold */
    uint32_t row;   /* NO_ID until it has made a thread wait */
};

struct lock_user {
    uint64_t track;
    bool is_waiting;
    int64_t waiting_since_ns, sharing_since_ns;
    size_t shares;
};

struct lock {
    struct tracy_file *file;
    const char *name;
    uint32_t next_row;
    ARRAY(struct lock_user) users;
    const struct lock_user *owner; /* NULL if there is none */
    int64_t owned_since_ns;
    size_t releases_due;
    struct hold last_owned, last_ended; /* the latest exclusive hold to end, and the latest of either sort */
};

static void end_ownership(struct lock *lock, int64_t time_ns) {
    if (lock->owner)
        lock->last_ended = lock->last_owned =
            (struct hold){{lock->owned_since_ns, time_ns}, lock->owner->track, NO_ID};
    lock->owner = NULL;
}

static void end_sharing(struct lock *lock, struct lock_user *user, int64_t time_ns) {
    if (user->shares) lock->last_ended = (struct hold){{user->sharing_since_ns, time_ns}, user->track, NO_ID};
    user->shares = 0;
}

static void end_wait(struct lock *lock, struct lock_user *user, struct hold *hold, int64_t time_ns) {
    const bool was_held_up = user->is_waiting && hold->track && hold->track != user->track &&
                             hold->span.end_ns > MAX(user->waiting_since_ns, hold->span.start_ns) &&
                             time_ns > user->waiting_since_ns;
    user->is_waiting = false;
    if (!was_held_up) return;
    const uint32_t name = pool_add_text(&lock->file->draft->trace->symbols, lock->name);
    tracy_charge(&lock->file->stream, strlen(lock->name));
    if (hold->row == NO_ID) {
        hold->row = lock->next_row++;
        tracy_add(lock->file, hold->track, LANE_LOCK_HOLDS,
                  (struct record){hold->span.start_ns, hold->span.end_ns, name, hold->row});
    }
    tracy_add(lock->file, user->track, LANE_LOCK_WAITS,
              (struct record){user->waiting_since_ns, time_ns, name, hold->row});
}

static void obtain(struct lock *lock, struct lock_user *user, int64_t time_ns) {
    if (lock->owner != user) end_ownership(lock, time_ns);
    for (size_t i = 0; i < lock->users.count; i++) end_sharing(lock, &lock->users.items[i], time_ns);
    const bool was_owned = lock->last_ended.track == lock->last_owned.track &&
                           lock->last_ended.span.end_ns == lock->last_owned.span.end_ns;
    end_wait(lock, user, was_owned ? &lock->last_owned : &lock->last_ended, time_ns);
    if (!lock->owner) lock->owned_since_ns = time_ns;
    lock->owner = user;
    lock->releases_due++;
}

static void take_event(struct lock *lock, struct lock_user *user, enum lock_event event, int64_t time_ns) {
    if (event == WAIT || event == WAIT_SHARED) {
        user->is_waiting = true;
        user->waiting_since_ns = time_ns;
    } else if (event == OBTAIN) {
        obtain(lock, user, time_ns);
    } else if (event == RELEASE) {
        if (lock->releases_due && !--lock->releases_due) end_ownership(lock, time_ns);
    } else if (event == OBTAIN_SHARED) {
        end_ownership(lock, time_ns);
        end_wait(lock, user, &lock->last_owned, time_ns);
        if (!user->shares++) user->sharing_since_ns = time_ns;
    } else if (user->shares > 1) {
        user->shares--;
    } else {
        end_sharing(lock, user, time_ns);
    }
}

static void read_lock(struct lock *lock) {
    struct tracy_file *file = lock->file;
    struct tracy_stream *stream = &file->stream;
    tracy_skip(stream, 4); /* its id */
    const char *given_name = tracy_string(file, tracy_number(stream, TRACY_INDEX_BYTES)),
               *declaration = tracy_read_location(file)->name;
    lock->name = *given_name ? given_name : declaration && *declaration ? declaration : UNNAMED_ZONE;
    tracy_skip(stream, 2); /* whether it can be shared, and whether it was announced */
    int64_t clock_ns = (int64_t)tracy_number(stream, 8);
    tracy_skip(stream, 8); /* when it was destroyed */
    const uint64_t users = tracy_count(stream, 8);
    if (users > MOST_LOCK_THREADS) tracy_fail(stream, TRACY_MISFIT, "a lock has too many threads");
    while (lock->users.count < users && tracy_ok(stream))
        ARRAY_PUSH(lock->users, (struct lock_user){.track = tracy_thread_key(file, tracy_number(stream, 8))});
    for (uint64_t left = tracy_count(stream, EVENT_BYTES); left && tracy_ok(stream); left--) {
        const int64_t time_ns = tracy_next_time(stream, &clock_ns);
        tracy_skip(stream, 2); /* a location that the program may mark */
        const uint64_t user = tracy_number(stream, 1), event = tracy_number(stream, 1);
        if (user >= lock->users.count || event >= LOCK_EVENT_COUNT)
            tracy_fail(stream, TRACY_MISFIT, "a lock has an impossible event");
        else if (tracy_check_time(file, time_ns))
            take_event(lock, &lock->users.items[user], (enum lock_event)event, time_ns);
    }
    free(lock->users.items);
}

void tracy_read_locks(struct tracy_file *file) {
    uint32_t next_row = 0;
    for (uint64_t left = tracy_count(&file->stream, LOCK_BYTES); left && tracy_ok(&file->stream); left--) {
        struct lock lock = {.file = file, .next_row = next_row};
        read_lock(&lock);
        next_row = lock.next_row;
    }
}
