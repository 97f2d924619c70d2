/* Wraps malloc and its relatives, so that a failed allocation anywhere in dwell or its libraries
 * ends the command with a clear message. Given NULL, GLib would abort, json-c would write null
 * in place of a value, and a failure in libelf would be taken for a damaged file. */
#include "cli/memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

/* The allocator that the program would use otherwise, which may be a preloaded one. */
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static void *_Atomic next;                                                                 \
        (__typeof__(&(name)))find_next(&next, #name);                                              \
    })

static void *find_next(void *_Atomic *cache, const char *name)
{
    /* Relaxed, with no partner: every thread would store the same address. */
    void *next = atomic_load_explicit(cache, memory_order_relaxed);

    if (G_UNLIKELY(!next)) {
        next = dlsym(RTLD_NEXT, name);
        atomic_store_explicit(cache, next, memory_order_relaxed);
    }
    return next;
}

static void *checked(void *memory, size_t bytes)
{
    if (G_UNLIKELY(!memory && bytes > 0))
        memory_refuse();
    return memory;
}

EXPORTED void *malloc(size_t size)
{
    return checked(NEXT(malloc)(size), size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    return checked(NEXT(calloc)(nmemb, size), MIN(nmemb, size));
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    return checked(NEXT(realloc)(ptr, size), size);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    int error = NEXT(posix_memalign)(memptr, alignment, size);

    if (error == ENOMEM)
        memory_refuse();
    return error;
}
