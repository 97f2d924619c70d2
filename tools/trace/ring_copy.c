#include "trace/ring_copy.h"

#include "common/base/compare.h"
#include "common/format/shared_memory.h"
#include "common/snapshot/chunks.h"
#include "trace/liveness.h"
#include "trace/records.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHARED_PATH_START DWELL_SHARED_DIRECTORY "/" DWELL_SHARED_PREFIX

char *shared_run_path(uint64_t run, const char *suffix)
{
    return g_strdup_printf(SHARED_PATH_START "%016" PRIx64 "%s", run, suffix);
}

static char *sibling(const char *process_file, const char *suffix)
{
    return g_strdup_printf("%.*s%s", (int)(strlen(process_file) - strlen(DWELL_PROCESS_SUFFIX)),
                           process_file, suffix);
}

/* The path of the process's rings in shared memory, or NULL. Anyone can create a file there, so it
 * must belong to this user or to the owner of the process file. */
static char *find_shared_file(const char *process_file)
{
    g_autofree char *name = sibling(strrchr(process_file, '/') + 1, DWELL_RINGS_SUFFIX);
    g_autofree char *path = g_strconcat(SHARED_PATH_START, name, NULL);
    struct stat shared, process;

    return lstat(path, &shared) == 0 && S_ISREG(shared.st_mode) &&
                   stat(process_file, &process) == 0 &&
                   (shared.st_uid == process.st_uid || shared.st_uid == geteuid())
               ? g_steal_pointer(&path)
               : NULL;
}

/* Returns NULL if the chunk is free, or if the drain recycled it while it was being copied. */
static struct chunk_copy *copy_chunk(int fd, uint64_t offset)
{
    g_autofree struct dwell_chunk *chunk = g_new(struct dwell_chunk, 1);
    int count = dwell_read_chunk(fd, offset, chunk);
    struct chunk_copy *copy;

    if (count < 0)
        return NULL;
    copy = g_malloc(sizeof *copy + (size_t)count * sizeof *copy->slots);
    copy->header = chunk->header;
    copy->slot_count = (uint32_t)count;
    memcpy(copy->slots, chunk->slots, (size_t)count * sizeof *copy->slots);
    return copy;
}

static int compare_chunks(const void *a, const void *b)
{
    const struct dwell_chunk_header *first = *(void *const *)a, *second = *(void *const *)b;
    uint64_t one = (uint64_t)first->thread << 32 | first->number;
    uint64_t other = (uint64_t)second->thread << 32 | second->number;

    return COMPARE(one, other);
}

/* Returns whether the file exists and is complete. `head` is zeroed if the file has none, as in
 * format 1. */
static bool add_file(struct ring_copy *copy, const char *path, struct dwell_rings_head *head)
{
    uint64_t bytes;
    int fd = path ? open_regular_file(path, &bytes) : -1;

    if (fd < 0 || pread(fd, head, sizeof *head, 0) != sizeof *head || head->zero != 0)
        *head = (struct dwell_rings_head){0};
    if (fd < 0)
        return false;
    head->process_path[sizeof head->process_path - 1] = '\0';
    if (head->loss != DWELL_LOSS_NONE)
        copy->loss = head->loss;
    for (uint64_t offset = 0; offset < bytes; offset += DWELL_CHUNK_BYTES) {
        struct chunk_copy *chunk = copy_chunk(fd, offset);

        if (chunk)
            g_ptr_array_add(copy->chunks, chunk);
    }
    close(fd);
    /* The sort is stable, so of two copies of a chunk the first added is used. */
    g_ptr_array_sort(copy->chunks, compare_chunks);
    return bytes == sizeof *head || (bytes > 0 && bytes % DWELL_CHUNK_BYTES == 0);
}

struct ring_copy ring_copy_take(const char *process_file, const char *in_trace)
{
    struct ring_copy copy = {.chunks = g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *shared = process_file ? find_shared_file(process_file) : NULL;
    g_autofree char *rescued = process_file ? sibling(process_file, DWELL_RESCUED_SUFFIX) : NULL;
    struct dwell_rings_head head;

    if (add_file(&copy, in_trace, &head))
        copy.places |= DWELL_RINGS_IN_TRACE;
    /* Shared memory is read first, since another reader may be moving the rings to the rescued
     * file. */
    if (add_file(&copy, shared, &head) || add_file(&copy, rescued, &head))
        copy.places |= DWELL_RINGS_IN_SHARED_MEMORY;
    return copy;
}

void ring_copy_add_recent(struct ring_copy *copy, const char *recent_file)
{
    add_file(copy, recent_file, &(struct dwell_rings_head){0});
}

static void add_chunk_counters(GArray *counters, int fd, uint64_t offset)
{
    g_autofree struct dwell_counter *found = g_new(struct dwell_counter, 2 * DWELL_CHUNK_COUNTERS);

    g_array_append_vals(counters, found, (guint)dwell_read_counters(fd, offset, found));
}

/* Returns whether the file exists. */
static bool add_counters(GArray *counters, const char *path)
{
    uint64_t bytes;
    int fd = path ? open_regular_file(path, &bytes) : -1;

    if (fd < 0)
        return false;
    for (uint64_t offset = 0; offset < bytes; offset += DWELL_CHUNK_BYTES) {
        if (dwell_read_chunk_thread(fd, offset) == DWELL_COUNTER_CHUNK)
            add_chunk_counters(counters, fd, offset);
    }
    close(fd);
    return true;
}

static int compare_counters(const void *a, const void *b)
{
    return COMPARE(((const struct dwell_counter *)a)->thread,
                   ((const struct dwell_counter *)b)->thread);
}

GArray *ring_copy_counters(const char *process_file, const char *in_trace)
{
    GArray *counters = g_array_new(FALSE, FALSE, sizeof(struct dwell_counter));
    g_autofree char *shared = process_file ? find_shared_file(process_file) : NULL;
    g_autofree char *rescued = process_file ? sibling(process_file, DWELL_RESCUED_SUFFIX) : NULL;

    add_counters(counters, in_trace);
    if (!add_counters(counters, shared))
        add_counters(counters, rescued);
    g_array_sort(counters, compare_counters);
    return counters;
}

void ring_copy_clear(struct ring_copy *copy)
{
    g_clear_pointer(&copy->chunks, g_ptr_array_unref);
}

static bool write_rings(const char *path, const struct dwell_rings_head *head,
                        const GPtrArray *chunks)
{
    size_t bytes = (chunks->len + (size_t)1) * DWELL_CHUNK_BYTES;
    g_autofree struct dwell_chunk *file = g_try_malloc0(bytes);
    /* If this process is killed, what it leaves must still have the name of a trace's file. */
    g_autofree char *partial =
        g_strdup_printf("%.*s-%08x" DWELL_PARTIAL_SUFFIX,
                        (int)(strlen(path) - strlen(DWELL_RINGS_SUFFIX)), path, g_random_int());

    if (!file)
        return false;
    memcpy(file, head, sizeof *head);
    for (guint i = 0; i < chunks->len; i++) {
        const struct chunk_copy *chunk = chunks->pdata[i];

        file[i + 1].header = chunk->header;
        memcpy(file[i + 1].slots, chunk->slots, chunk->slot_count * sizeof *chunk->slots);
    }
    if (g_file_set_contents_full(partial, (const char *)file, (gssize)bytes,
                                 G_FILE_SET_CONTENTS_DURABLE, DWELL_FILE_MODE, NULL) &&
        rename(partial, path) == 0)
        return true;
    unlink(partial);
    return false;
}

void ring_copy_rescue(const char *process_file)
{
    g_autofree char *shared = find_shared_file(process_file);
    g_autofree char *rescued = sibling(process_file, DWELL_RESCUED_SUFFIX);
    g_autofree char *recent = sibling(process_file, DWELL_RECENT_SUFFIX);
    g_auto(RingCopy) copy = {.chunks = g_ptr_array_new_with_free_func(g_free)};
    struct dwell_rings_head head;
    struct stat own, original;

    /* A copy of a trace looks dead while its original is still being recorded. */
    if (!add_file(&copy, shared, &head) || stat(process_file, &own) < 0 ||
        liveness_check(head.process_path).is_running || !write_rings(rescued, &head, copy.chunks))
        return;
    if (lchown(rescued, own.st_uid, (gid_t)-1) == 0)
        unlink(recent);
    if (stat(head.process_path, &original) < 0 ||
        (original.st_dev == own.st_dev && original.st_ino == own.st_ino))
        unlink(shared);
}

/* flock() would not do: the runtime takes that lock, and a child that outlives it can keep it. */
static bool is_taken_by_another(int fd)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0 && errno == EAGAIN;
}

void ring_copy_rescue_unless_taken(const char *process_file)
{
    g_autofree char *shared = find_shared_file(process_file);

    if (!shared || liveness_check(process_file).is_running)
        return;

    int fd = open(shared, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0 || !is_taken_by_another(fd))
        ring_copy_rescue(process_file);
    if (fd >= 0)
        close(fd);
}
