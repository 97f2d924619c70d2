#include "symbols/lazy_section.h"

#include "common/format/format.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

/* Most frames are only passed through on the way to a function, so all but the newest are dropped.
 * One that is read again stays, and so none is decompressed more than twice. */
enum { NEWEST_FRAMES = 128 };

struct lazy_section {
    char *memory;
    uint64_t bytes, frame_count;
    const uint8_t *ends; /* Of the frames, from the start of `frames`. Unaligned. */
    struct cursor frames;
    bool *was_filled;
    uint64_t newest[NEWEST_FRAMES], first_fills; /* A ring of the frames that were filled once. */
};

/* The handler takes the lock too. That is safe, as no holder of it reads a section. */
static struct {
    GMutex lock;
    GSList *sections;
    ZSTD_DCtx *decompressor; /* Made beforehand, so that a fault needs no allocation. */
    struct sigaction earlier_action;
} lazy;

static uint64_t frame_start(const struct lazy_section *section, uint64_t index)
{
    uint64_t start = 0;

    if (index > 0)
        memcpy(&start, section->ends + (index - 1) * sizeof start, sizeof start);
    return MIN(start, cursor_left(&section->frames));
}

static bool map_frames(struct lazy_section *section, uint64_t first, uint64_t count, bool is_usable)
{
    return mmap(section->memory + first * DWELL_IMAGE_FRAME_BYTES, count * DWELL_IMAGE_FRAME_BYTES,
                is_usable ? PROT_READ | PROT_WRITE : PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | (is_usable ? MAP_POPULATE : 0), -1,
                0) != MAP_FAILED;
}

/* A damaged frame reads as damaged DWARF. */
static bool fill_frames(struct lazy_section *section, uint64_t first, uint64_t count)
{
    if (!map_frames(section, first, count, true))
        return false;
    for (uint64_t index = first; index < first + count; index++) {
        uint64_t offset = index * DWELL_IMAGE_FRAME_BYTES;
        uint64_t start = frame_start(section, index), end = frame_start(section, index + 1);

        ZSTD_decompressDCtx(lazy.decompressor, section->memory + offset,
                            MIN(section->bytes - offset, DWELL_IMAGE_FRAME_BYTES),
                            section->frames.next + start, MAX(start, end) - start);
    }
    return true;
}

static bool fill(struct lazy_section *section, uintptr_t address)
{
    uint64_t index = (address - (uintptr_t)section->memory) / DWELL_IMAGE_FRAME_BYTES;
    uint64_t *oldest = &section->newest[section->first_fills % NEWEST_FRAMES];

    if (index >= section->frame_count)
        return false;
    if (!section->was_filled[index]) {
        if (section->first_fills++ >= NEWEST_FRAMES)
            map_frames(section, *oldest, 1, false);
        *oldest = index;
        section->was_filled[index] = true;
    }
    /* Scattered frames can use up the process's mappings. The whole section takes only one. */
    if (fill_frames(section, index, 1) || fill_frames(section, 0, section->frame_count))
        return true;
    /* There is no memory, and this fails in the usual way. The fault was not in the allocator. */
    g_free(g_malloc(section->bytes));
    return false;
}

static void handle_fault(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    int old_errno = errno;
    bool is_fault = info->si_code > 0, is_handled = false;

    g_mutex_lock(&lazy.lock);
    for (GSList *item = lazy.sections; item && is_fault && !is_handled; item = item->next)
        is_handled = fill(item->data, (uintptr_t)info->si_addr);
    g_mutex_unlock(&lazy.lock);
    /* Any other fault happens again on return, and then takes its usual course. */
    if (!is_handled)
        sigaction(number, &lazy.earlier_action, NULL);
    if (!is_fault)
        raise(number);
    errno = old_errno;
}

static bool can_handle_faults(void)
{
    struct sigaction action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO};
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lazy.lock);
    sigset_t blocked;

    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (sigismember(&blocked, SIGSEGV) || sysconf(_SC_PAGESIZE) > DWELL_IMAGE_FRAME_BYTES)
        return false;
    if (!lazy.decompressor && (lazy.decompressor = ZSTD_createDCtx()))
        sigaction(SIGSEGV, &action, &lazy.earlier_action);
    return lazy.decompressor != NULL;
}

struct lazy_section *lazy_section_create(struct cursor packed, uint64_t bytes)
{
    struct lazy_section section = {.bytes = bytes, .frame_count = dwell_image_frame_count(bytes)};
    struct dwell_image_frames head;

    cursor_copy(&packed, &head, sizeof head);
    section.ends = cursor_take(&packed, head.table_bytes);
    section.frames = packed;
    if (packed.failed || head.magic != DWELL_IMAGE_FRAMES_MAGIC ||
        head.table_bytes != section.frame_count * sizeof(uint64_t) || !can_handle_faults())
        return NULL;
    section.memory = mmap(NULL, section.frame_count * DWELL_IMAGE_FRAME_BYTES, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (section.memory == MAP_FAILED)
        return NULL;
    section.was_filled = g_new0(bool, section.frame_count);

    struct lazy_section *stored = g_memdup2(&section, sizeof section);

    g_mutex_lock(&lazy.lock);
    lazy.sections = g_slist_prepend(lazy.sections, stored);
    g_mutex_unlock(&lazy.lock);
    return stored;
}

void lazy_section_destroy(struct lazy_section *section)
{
    g_mutex_lock(&lazy.lock);
    lazy.sections = g_slist_remove(lazy.sections, section);
    g_mutex_unlock(&lazy.lock);
    munmap(section->memory, section->frame_count * DWELL_IMAGE_FRAME_BYTES);
    g_free(section->was_filled);
    g_free(section);
}

void *lazy_section_bytes(const struct lazy_section *section)
{
    return section->memory;
}
