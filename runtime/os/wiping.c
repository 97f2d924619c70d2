/* Memory that a child process finds zeroed. gVisor has no MADV_WIPEONFORK, so there the child does
 * the wiping, when it finds that a page which no fork copies is missing. */
#include "os/syscall.h"

#include <string.h>
#include <sys/mman.h>

struct region {
    struct region *next;
    void *memory;
    size_t bytes;
};

/* Those that the kernel would not take. Only a child reads the list, with its one thread. */
static INHERITED struct region *_Atomic first_region;
static INHERITED void *uncopied_page;

static void *map_uncopied_page(void)
{
    void *page = os_map(os_page_bytes());

    if (page)
        os_call(madvise, page, os_page_bytes(), MADV_DONTFORK);
    return page;
}

void *os_map_wiped_on_fork(size_t bytes)
{
    void *memory = os_map(bytes);
    struct region *region;

    if (!memory || os_call(madvise, memory, bytes, MADV_WIPEONFORK) == 0)
        return memory;
    /* The first region is mapped while the process has one thread. */
    if (!first_region)
        uncopied_page = map_uncopied_page();
    if (!uncopied_page || !(region = arena_alloc(sizeof *region)))
        return NULL;
    *region = (struct region){first_region, memory, bytes};
    while (!atomic_compare_exchange_weak(&first_region, &region->next, region))
        continue;
    return memory;
}

void os_wipe_if_forked(void)
{
    if (!uncopied_page || os_call(madvise, uncopied_page, 1, MADV_DONTFORK) != -ENOMEM)
        return;
    for (const struct region *region = first_region; region; region = region->next)
        memset(region->memory, 0, region->bytes);
    uncopied_page = map_uncopied_page();
}

/* The linker's names for the two ends of the section. */
extern char __start_dwell_per_process[] __attribute__((visibility("hidden")));
extern char __stop_dwell_per_process[] __attribute__((visibility("hidden")));

void os_reset_process_state(void)
{
    memset(__start_dwell_per_process, 0,
           (uintptr_t)__stop_dwell_per_process - (uintptr_t)__start_dwell_per_process);
}
