/* Linked with the runtime's sources and a traced program, under ThreadSanitizer. The sanitizer can
 * follow only threads that pthread_create() made, so the drain becomes one of those. */
#include "record/hooks.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>

struct launch {
    int (*run)(void *);
    void *argument;
    _Atomic uint32_t *tid;
};

static void *run_as_clone(void *data)
{
    struct launch launch = *(struct launch *)data;

    free(data);
    atomic_store(launch.tid, os_tid());
    os_wake_all(launch.tid);
    launch.run(launch.argument);
    atomic_store(launch.tid, 0);
    os_wake_all(launch.tid);
    return NULL;
}

static int clone_by_pthread(int (*run)(void *), void *stack __attribute__((unused)),
                            int flags __attribute__((unused)), void *argument, ...)
{
    struct launch *launch = malloc(sizeof *launch);
    _Atomic uint32_t *tid;
    pthread_t thread;
    va_list rest;

    va_start(rest, argument);
    tid = va_arg(rest, void *);
    va_end(rest);
    *launch = (struct launch){run, argument, tid};
    if (pthread_create(&thread, NULL, run_as_clone, launch) != 0)
        return -1;
    pthread_detach(thread);
    while (atomic_load(tid) == 0)
        os_wait(tid, 0, NS_PER_MS);
    return (int)atomic_load(tid);
}

void *__wrap_dwell_resize_memory(void *memory, size_t old_bytes, size_t new_bytes);

/* Nor can it see mremap() hand one thread's old addresses to another. */
void *__wrap_dwell_resize_memory(void *memory, size_t old_bytes __attribute__((unused)),
                                 size_t new_bytes)
{
    if (new_bytes > 0)
        return realloc(memory, new_bytes);
    free(memory);
    return NULL;
}

__attribute__((constructor)) static void replace_clone(void)
{
    runtime_start();
    os_clone = clone_by_pthread;
}
