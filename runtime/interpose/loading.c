/* Notices libraries as they are loaded.
 *
 * Every library's start-up code calls __gmon_start__ if anything defines it: after relocation,
 * before constructors, and with the loader's lock held. The runtime does, so dlopen() can keep
 * its caller. A library in another namespace, or one linked without start-up files, makes no such
 * call. The program can reach its code only through a handle, so dlsym() and dlclose() look for it.
 */
#include "interpose/loading.h"

#include "drain/module_writer.h"
#include "filter/cache.h"
#include "interpose/binding.h"
#include "interpose/next.h"
#include "modules/dynamic.h"
#include "modules/loader.h"
#include "modules/modules.h"
#include "process/mode.h"
#include "record/hooks.h"
#include "record/slow_path.h"
#include "sampler/blocked.h"
#include "session/session.h"
#include "thread/threads.h"
#include "trampoline/calls.h"

#include <dlfcn.h>

EXPORT void __gmon_start__(void);

/* A host may delete or replace a library's file long before its first call. So if there is no drain
 * thread yet, one runs just long enough to save the library's symbols. That is not needed at the
 * start of an instrumented program, whose first call will start the drain anyway. */
static void save_symbols_now(const struct module_changes *news)
{
    bool is_drain_due =
        modules_epoch() == 0 && modules_first_loaded()->record.flags & DWELL_MODULE_INSTRUMENTED;

    if (news->has_library_with_hooks && !is_drain_due && !session_is_running() &&
        session_await_running())
        session_run_parked(NULL, NULL);
}

static void announce_modules(void *news)
{
    if (session_is_current()) {
        threads_alert();
        if (pause_is_on())
            session_start_drain_early();
        session_call_drain(module_writer_update, NULL);
    }
    save_symbols_now(news);
}

/* With the loader's lock held. `initialising` is an address in the library that is starting. */
static void update(uintptr_t initialising)
{
    int host_errno = errno;
    uint64_t signals = os_block_signals();
    struct module_changes news = modules_scan(initialising, filter_cache_forget);

    if (news.has_module)
        slow_path_run_as_overhead(announce_modules, &news);
    binding_patch_new_modules(initialising);
    os_restore_signals(signals);
    errno = host_errno;
}

static void update_missed_modules(void)
{
    if (loader_is_consistent())
        update(0);
}

void loading_start(void)
{
    update((uintptr_t)loading_start);
    loader_set_locked_work(update_missed_modules);
}

void __gmon_start__(void)
{
    if (!runtime_can_start())
        return;
    runtime_start();
    if (modules_newest())
        update((uintptr_t)__builtin_return_address(0));
}

EXPORT int dlclose(void *handle)
{
    int result;

    loader_run_locked_work();
    blocked_begin_unloading();
    result = NEXT(dlclose)(handle);
    blocked_end_unloading();
    if (result == 0)
        loader_run_locked_work();
    return result;
}

/* A timed function that calls one of these by a tail call would pass on its landing as the caller.
 * Each namespace has a glibc, and so a dlerror(), of its own. */
static void *prepare(uintptr_t *return_address, uintptr_t stack, const char *name,
                     enum wrapped which)
{
    const struct module *module;

    calls_restore_return_address(return_address, stack);
    module = modules_find(*return_address, UINT32_MAX);
    return module && module->is_loaded && module->own_libc
               ? dynamic_find_function(&module->own_libc->dynamic, name)
               : next_function(which);
}

/* The wrappers in loading_*.S call these with their own first argument, and then jump to the
 * function that is returned. A jump, because it must see the program's own return address. */
#define PREPARE(name, needs_scan)                                                                  \
    void *name##_prepare(void *first, uintptr_t *return_address, uintptr_t stack);                 \
    void *name##_prepare(void *first, uintptr_t *return_address, uintptr_t stack)                  \
    {                                                                                              \
        if ((needs_scan) && first != RTLD_DEFAULT && first != RTLD_NEXT)                           \
            loader_run_locked_work();                                                              \
        return prepare(return_address, stack, #name, WRAPPED_##name);                              \
    }

PREPARE(dlopen, false)
PREPARE(dlmopen, false)
PREPARE(dlsym, true)
PREPARE(dlvsym, true)
