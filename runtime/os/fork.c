/* Resets the runtime's state in a forked child.
 *
 * MADV_WIPEONFORK zeroes memory in the child, but gVisor lacks it. There the child zeroes the
 * memory itself. It knows that it is a new child because a page marked MADV_DONTFORK is missing. */
#include "os/syscall.h"

#include <string.h>

struct mapping {
    struct mapping *next;
    void *memory;
    size_t bytes;
};

/* The mappings for which MADV_WIPEONFORK failed. Only a new child walks the list, while it has one
 * thread. */
static INHERITED struct mapping *_Atomic first_mapping;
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
    struct mapping *mapping;

    if (!memory || os_call(madvise, memory, bytes, MADV_WIPEONFORK) == 0)
        return memory;
    /* This needs no lock, since the first call comes while the process has one thread. */
    if (!first_mapping)
        uncopied_page = map_uncopied_page();
    if (!uncopied_page || !(mapping = arena_alloc(sizeof *mapping)))
        return NULL;
    *mapping = (struct mapping){first_mapping, memory, bytes};
    while (!atomic_compare_exchange_weak(&first_mapping, &mapping->next, mapping))
        continue;
    return memory;
}

void os_try_to_wipe_on_fork(void *memory, size_t bytes)
{
    os_call(madvise, memory, bytes, MADV_WIPEONFORK);
}

void os_wipe_if_forked(void)
{
    if (!uncopied_page || os_call(madvise, uncopied_page, 1, MADV_DONTFORK) != -ENOMEM)
        return;
    for (const struct mapping *mapping = first_mapping; mapping; mapping = mapping->next)
        memset(mapping->memory, 0, mapping->bytes);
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
