/* A lock-free bump allocator, for memory that is never freed. */
#include "os/os.h"

#include <string.h>

enum { SLAB_BYTES = 1 << 16, ALIGNMENT = 64 };

void *arena_alloc(size_t bytes)
{
    /* The slab in use. Its first word counts the bytes that it has handed out. */
    static INHERITED _Atomic size_t *_Atomic current;

    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (bytes > SLAB_BYTES / 4)
        return os_map(bytes);
    for (;;) {
        /* Pairs with the release below. If two threads both map a new slab, one slab is left partly
         * unused, which does no harm. */
        _Atomic size_t *slab = atomic_load_explicit(&current, memory_order_acquire);
        size_t used =
            slab ? atomic_fetch_add_explicit(slab, bytes, memory_order_relaxed) : SLAB_BYTES;

        if (ALIGNMENT + used + bytes <= SLAB_BYTES)
            return (char *)slab + ALIGNMENT + used;
        slab = os_map(SLAB_BYTES);
        if (!slab)
            return NULL;
        atomic_store_explicit(&current, slab, memory_order_release);
    }
}

char *arena_string(const char *string)
{
    size_t bytes = strlen(string) + 1;
    char *copy = arena_alloc(bytes);

    return copy ? memcpy(copy, string, bytes) : NULL;
}
