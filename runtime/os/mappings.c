#include "os/mappings.h"

#include "os/syscall.h"

#include <sys/resource.h>

/* The kernel's default limit on the mappings of a process. */
enum { MAPPINGS_MAX = 1 << 16 };

/* The linker's names for the two ends of the runtime itself. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

struct range {
    uintptr_t start, end;
};

/* A start of 0 marks a free entry. These variables need no ordering: a reader that misses a
 * concurrent change only locks one mapping too many. */
static INHERITED struct {
    _Atomic uintptr_t start, end;
} ours[MAPPINGS_MAX];
static INHERITED _Atomic uint32_t used_count;
static INHERITED _Atomic bool locks_future;

#define LOAD(word) atomic_load_explicit(&(word), memory_order_relaxed)

static bool take_entry(uint32_t index, uintptr_t start, size_t bytes)
{
    uintptr_t free = 0;

    if (LOAD(ours[index].start) != 0 ||
        !atomic_compare_exchange_strong_explicit(&ours[index].start, &free, start,
                                                 memory_order_relaxed, memory_order_relaxed))
        return false;
    atomic_store_explicit(&ours[index].end, os_whole_pages(start + bytes), memory_order_relaxed);
    return true;
}

static uint32_t entry_count(void)
{
    return MIN(LOAD(used_count), MAPPINGS_MAX);
}

void mappings_add(void *memory, size_t bytes)
{
    /* Pairs with the release in mappings_remove(). */
    uint32_t index = atomic_load_explicit(&used_count, memory_order_acquire);

    for (index = MIN(index, MAPPINGS_MAX); index > 0; index--) {
        if (take_entry(index - 1, (uintptr_t)memory, bytes))
            return;
    }
    do
        index = atomic_fetch_add_explicit(&used_count, 1, memory_order_relaxed);
    while (index < MAPPINGS_MAX && !take_entry(index, (uintptr_t)memory, bytes));
}

void mappings_remove(void *memory)
{
    /* The kernel orders one thread's last use of an address before another's next mapping of it,
     * but a race detector cannot see that. Pairs with the acquire in mappings_add(). */
    uint32_t index = atomic_fetch_add_explicit(&used_count, 0, memory_order_release);

    index = MIN(index, MAPPINGS_MAX);
    while (index > 0 && LOAD(ours[index - 1].start) != (uintptr_t)memory)
        index--;
    if (index > 0) {
        atomic_store_explicit(&ours[index - 1].end, 0, memory_order_relaxed);
        atomic_store_explicit(&ours[index - 1].start, 0, memory_order_relaxed);
    }
}

bool mappings_would_be_locked(void)
{
    return LOAD(locks_future);
}

/* Index `count` stands for the runtime's own library. A free entry gives an empty range. */
static struct range own_range(uint32_t index, uint32_t count)
{
    uintptr_t start = index < count ? LOAD(ours[index].start) : (uintptr_t)__ehdr_start;
    uintptr_t end = index < count ? LOAD(ours[index].end) : os_whole_pages((uintptr_t)_end);

    return start && start < end ? (struct range){start, end} : (struct range){0};
}

/* The first of our ranges that ends after `address`. */
static struct range next_own_range(uintptr_t address)
{
    struct range next = {UINTPTR_MAX, UINTPTR_MAX};

    for (uint32_t i = 0, count = entry_count(); i <= count; i++) {
        struct range range = own_range(i, count);

        if (range.end > address && range.start < next.start)
            next = range;
    }
    return next;
}

struct locking {
    int flags;
    bool only_counts, is_done;
    uint64_t bytes;
};

/* Counts or locks the parts of `range` that are the program's. The kernel merges adjacent mappings
 * of the same kind, so a range may be partly ours. */
static void take_range(struct locking *locking, struct range range)
{
    while (range.start < range.end) {
        struct range own = next_own_range(range.start);
        uint64_t bytes = MIN(MAX(own.start, range.start), range.end) - range.start;

        locking->bytes += bytes;
        /* Like mlockall(), this ignores memory that cannot be locked. */
        if (bytes > 0 && !locking->only_counts)
            os_call(mlock2, range.start, bytes, locking->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
        range.start = own.end;
    }
}

/* Calls take_range() for each line of the maps file, which starts with "START-END " in hex. */
static bool take_all_ranges(struct locking *locking)
{
    int fd = os_open(AT_FDCWD, "/proc/thread-self/maps", O_RDONLY);
    uintptr_t ends[2] = {0};
    char text[1024] = "";
    size_t field = 0;

    for (long bytes; (bytes = os_call(read, fd, text, sizeof text)) > 0;) {
        for (const char *next = text; next < text + bytes; next++) {
            if (*next == '\n') {
                take_range(locking, (struct range){ends[0], ends[1]});
                ends[0] = ends[1] = field = 0;
            } else if (*next == '-' || *next == ' ') {
                field++;
            } else if (field < COUNT_OF(ends)) {
                ends[field] = ends[field] << 4 | (*next <= '9' ? *next - '0' : *next - 'a' + 10);
            }
        }
    }
    os_close(fd);
    return fd >= 0;
}

/* The first pass only counts, so that nothing is locked if the total is over the limit. */
static void lock_range_by_range(void *data)
{
    struct locking *locking = data;
    struct rlimit limit = {0};

    locking->only_counts = true;
    os_call(prlimit64, 0, RLIMIT_MEMLOCK, 0, &limit);
    if (!take_all_ranges(locking) || locking->bytes > limit.rlim_cur)
        return;
    locking->only_counts = false;
    if (locking->flags & MCL_FUTURE)
        os_call(mlockall, locking->flags & ~MCL_CURRENT);
    locking->is_done = take_all_ranges(locking);
}

void mappings_expect_lock(int flags)
{
    if (flags & MCL_FUTURE)
        atomic_store_explicit(&locks_future, true, memory_order_relaxed);
}

bool mappings_lock_program(int flags)
{
    struct locking locking = {.flags = flags};

    os_run_with_descriptors(lock_range_by_range, &locking);
    return locking.is_done;
}

void mappings_unlock_own(void)
{
    for (uint32_t i = 0, count = entry_count(); i <= count; i++) {
        struct range range = own_range(i, count);

        os_call(munlock, range.start, range.end - range.start);
    }
}
