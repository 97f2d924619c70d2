/* The file of recent events has room for one chunk of each thread, which is updated in place. */
#include "drain/recent.h"

#include "drain/blocked_threads.h"
#include "ring/ring.h"
#include "store/store.h"
#include "thread/thread.h"
#include "thread/threads.h"

enum {
    /* A hook may have claimed this many slots and not yet filled them, so the next copy repeats
     * them. */
    UNFILLED_SLOTS_MAX = 2,
    /* An idle thread's chunk changes only in when it was last seen, so it is copied only once in
     * this many rounds. */
    IDLE_PERIOD_ROUNDS = 10,
};

static PER_PROCESS struct file {
    bool is_open;
    int fd;
    uint32_t places;
} file;

/* Opens the file, or removes it if `flags` is 0. */
static int open_file(int flags)
{
    TEXT(name, DWELL_STEM_BYTES + sizeof DWELL_RECENT_SUFFIX);

    text_add_all(&name, store_stem(), DWELL_RECENT_SUFFIX, NULL);
    return flags ? os_open(store_directory(), name.start, flags)
                 : os_unlink(store_directory(), name.start);
}

static void write_part(const struct dwell_chunk *chunk, uint32_t place, const void *start,
                       const void *end)
{
    uint64_t offset =
        (place - 1) * sizeof *chunk + (uint64_t)((const char *)start - (const char *)chunk);
    size_t bytes = (size_t)((const char *)end - (const char *)start);

    if (os_check_room(file.fd, bytes, offset + bytes) == 0)
        os_write_at(file.fd, start, bytes, offset);
}

/* The chunk may be reused during the copy. Its events are in a block by then, so readers ignore the
 * copy. */
static void copy_chunk(struct recent_copy *copy, const struct dwell_chunk *chunk, uint32_t slots)
{
    if (!copy->place)
        copy->place = ++file.places;
    if (copy->slots == 0) {
        /* If another chunk was copied here before, write the whole of this one to overwrite it. */
        write_part(chunk, copy->place, chunk,
                   copy->thread ? chunk + 1 : (void *)&chunk->slots[slots]);
    } else {
        write_part(chunk, copy->place,
                   &chunk->slots[copy->slots - MIN(copy->slots, UNFILLED_SLOTS_MAX)],
                   &chunk->slots[MAX(slots, copy->slots)]);
        write_part(chunk, copy->place, chunk, chunk->slots);
    }
    copy->slots = slots;
    copy->idle_rounds = 0;
}

static void save_thread(struct thread *thread)
{
    struct recent_copy *copy = &thread->recent;
    const struct dwell_chunk *chunk;
    uint32_t sealed, slots, serial;

    /* The lock is released before the write, or a slow disk would hold up the thread. */
    if (!os_try_lock(&thread->lock))
        return;
    /* A reader that has only this file cannot see the counters. */
    if (copy->idle_rounds == 1 && thread->ring.chunk)
        blocked_threads_note_counted_calls(thread);
    chunk = thread->ring.chunk;
    slots = thread_claimed_slots(thread);
    serial = chunk ? thread->serial : 0;
    sealed = atomic_load_explicit(&thread->ring.sealed, memory_order_relaxed);
    os_unlock(&thread->lock);
    /* A thread that has sealed a chunk since the last round needs no copy, since its recent events
     * go into blocks. */
    if (sealed != copy->sealed) {
        copy->sealed = sealed;
        copy->slots = 0;
    } else if (chunk && (slots != copy->slots || ++copy->idle_rounds == IDLE_PERIOD_ROUNDS) &&
               (file.is_open ||
                (file.is_open = (file.fd = open_file(O_WRONLY | O_CREAT | O_NOFOLLOW)) >= 0))) {
        copy_chunk(copy, chunk, slots);
        copy->thread = serial;
    }
}

void recent_save(void)
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        save_thread(thread);
}

void recent_close(bool has_unsaved_events)
{
    if (!file.is_open)
        return;
    if (!has_unsaved_events && open_file(0) < 0)
        os_truncate(file.fd, 0);
    os_close(file.fd);
    file.is_open = false;
}
