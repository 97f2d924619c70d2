/* Linked with the runtime's sources and a traced program, under ThreadSanitizer. The sanitizer can
 * follow only threads that pthread_create() made, so the drain becomes one of those. */
#include "os/sampling.h"
#include "record/hooks.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

void __tsan_init(void);

struct launch {
    int (*run)(void *);
    void *argument;
    _Atomic uint32_t *tid;
    _Atomic uint32_t *started_tid; /* Unlike `tid`, it stays set if the thread ends at once. */
};

static void *run_as_clone(void *data)
{
    struct launch launch = *(struct launch *)data;

    free(data);
    atomic_store(launch.tid, os_tid());
    atomic_store(launch.started_tid, os_tid());
    os_wake_all(launch.started_tid);
    launch.run(launch.argument);
    atomic_store(launch.tid, 0);
    os_wake_all(launch.tid);
    return NULL;
}

static int clone_by_pthread(int (*run)(void *), void *stack __attribute__((unused)),
                            int flags __attribute__((unused)), void *argument, ...)
{
    struct launch *launch = malloc(sizeof *launch);
    _Atomic uint32_t *tid, started_tid = 0;
    pthread_t thread;
    va_list rest;

    va_start(rest, argument);
    tid = va_arg(rest, void *);
    va_end(rest);
    *launch = (struct launch){run, argument, tid, &started_tid};
    if (pthread_create(&thread, NULL, run_as_clone, launch) != 0)
        return -1;
    pthread_detach(thread);
    while (atomic_load(&started_tid) == 0)
        os_wait(&started_tid, 0, NS_PER_MS);
    return (int)atomic_load(&started_tid);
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

static os_signal_handler *sample_handler;

static __attribute__((no_sanitize("thread"))) bool are_in_one_module(void *first, void *second)
{
    struct dl_find_object found;

    return _dl_find_object(first, &found) == 0 && second >= found.dlfo_map_start &&
           second < found.dlfo_map_end;
}

/* The sanitizer may hold a lock while it or libc runs, and the handler's own accesses would take
 * that lock again. */
static __attribute__((no_sanitize("thread"))) void sample_if_safe(int signal, siginfo_t *info,
                                                                  void *context)
{
#ifdef __x86_64__
    void *code = (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
    void *code = (void *)((ucontext_t *)context)->uc_mcontext.pc;
#endif

    if (!are_in_one_module(code, (void *)__tsan_init) && !are_in_one_module(code, (void *)getpid))
        sample_handler(signal, info, context);
}

bool __real_os_claim_sample_signal(os_signal_handler *handler);
bool __wrap_os_claim_sample_signal(os_signal_handler *handler);

__attribute__((no_sanitize("thread"))) bool
__wrap_os_claim_sample_signal(os_signal_handler *handler)
{
    sample_handler = handler;
    return __real_os_claim_sample_signal(sample_if_safe);
}

__attribute__((constructor)) static void replace_clone(void)
{
    runtime_start();
    os_clone = clone_by_pthread;
}
