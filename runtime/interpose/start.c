/* Sets recording up, and arranges for its end. */
#include "clock/clock.h"
#include "drain/drain.h"
#include "drain/pause.h"
#include "filter/cache.h"
#include "filter/captures.h"
#include "filter/exclude.h"
#include "filter/patch_choice.h"
#include "filter/recording_mode.h"
#include "filter/snapshot_rules.h"
#include "interpose/loading.h"
#include "interpose/next.h"
#include "libcalls/libcalls.h"
#include "locks/rebind.h"
#include "modules/loader.h"
#include "os/jump_buffer.h"
#include "process/environment.h"
#include "process/message.h"
#include "process/mode.h"
#include "process/settings.h"
#include "record/calibrate.h"
#include "record/hooks.h"
#include "record/slow_path.h"
#include "record/unwind.h"
#include "sampler/sampler.h"
#include "session/attach.h"
#include "session/session.h"
#include "store/identity.h"
#include "store/loss.h"
#include "store/store.h"
#include "trampoline/calls.h"

#include <stdlib.h>
#include <unistd.h>

int __cxa_atexit(void (*handler)(void *), void *argument, void *module);
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *module);
EXPORT const char *__asan_default_options(void);

static INHERITED bool has_begun;

bool runtime_can_start(void)
{
    static void *const volatile relocated = (void *)&relocated;

    /* glibc sets environ when its own initialiser runs. */
    return relocated == &relocated && environ != NULL;
}

static void end_by_exit(void)
{
    session_end(DWELL_ENDING_EXIT);
}

static void end_after_destructors(void *unused __attribute__((unused)))
{
    end_by_exit();
}

/* Returns why recording cannot start, or NULL. */
static const char *open_trace(uint64_t run, uint64_t start_ns)
{
    const char *failure;
    int status;

    if (!filter_cache_start() || !patch_choice_start() || !captures_start() || !session_open())
        return dwell_loss_text(DWELL_LOSS_MEMORY);
    if (!loader_start())
        return "this loader's list of libraries cannot be read";
    if ((failure = exclude_start()) || (failure = snapshot_rules_start()) ||
        (failure = unwind_start()))
        return failure;
    /* A trace that claimed to have locks would say that none was contended. */
    if (settings.features & DWELL_FEATURE_LOCKS && !rebind_start())
        settings.features &= ~(uint32_t)DWELL_FEATURE_LOCKS;
    identity_learn(run, start_ns);
    status = store_start();
    if (status == -ENOTEMPTY)
        return "it holds something other than a trace";
    if (status == -EACCES || status == -EPERM)
        return "permission is denied";
    if (status == -EROFS)
        return "the file system is read-only";
    return status < 0 ? dwell_loss_text(loss_from_status(status)) : NULL;
}

static bool start_or_warn(uint64_t start_ns)
{
    enum dwell_setting wrong = settings_read(environ);
    uint64_t run = environment_find_run();
    const char *failure = NULL;
    bool must_warn = !environment_has_warned();

    if (wrong == DWELL_SETTING_COUNT) {
        clock_start();
        failure = open_trace(run, start_ns);
        if (failure && store_mark_run_lost() && must_warn)
            message_say("cannot record to ",
                        settings.values[DWELL_SETTING_OUTPUT]
                            ? settings.values[DWELL_SETTING_OUTPUT]
                            : DWELL_DEFAULT_OUTPUT,
                        ": ", failure, ". The program runs untraced.", NULL);
    } else if (must_warn) {
        message_say(dwell_setting_variables[wrong], "=", settings.values[wrong],
                    " makes no sense; see 'dwell record --help'. The program runs untraced.", NULL);
    }
    environment_publish(run, failure || wrong != DWELL_SETTING_COUNT);
    return !failure && wrong == DWELL_SETTING_COUNT;
}

/* The first hook or the first library to start may call this before the loader does. */
__attribute__((constructor)) void runtime_start(void)
{
    int host_errno;
    uint64_t signals;

    if (has_begun || !runtime_can_start())
        return;
    has_begun = true;
    host_errno = errno;
    signals = os_block_signals();
    next_resolve();
    os_clock_gettime = loader_find_in_libc("clock_gettime");
    os_clone = loader_find_in_libc("clone");
    jump_buffer_probe(loader_find_in_libc("_setjmp"));
    message_prepare();
    sites_reserve();
    if (start_or_warn(os_now_ns())) {
        drain_prepare();
        calibrate_set_calls(hooks_call_empty_function, libcalls_call_empty_function);
        hooks_set_real_caller(calls_real_return_address);
        attach_start(slow_path_end_thread);
        /* Not pthread_atfork(), whose handlers are removed when our destructor runs. The
         * destructors of other libraries run later, and may fork. */
        __register_atfork(NULL, NULL, os_wipe_if_forked, NULL);
        __register_atfork(slow_path_before_fork, slow_path_after_fork, session_note_fork, NULL);
        (void)at_quick_exit(end_by_exit);
        loading_start();
        sampler_start();
        mode_set(recording_mode());
        if (settings.starts_paused) {
            pause_switch(true);
            session_start_drain_early();
        }
        hooks_replay_early_calls();
    } else {
        mode_set(HOOKS_OFF);
    }
    os_restore_signals(signals);
    errno = host_errno;
}

/* The destructors of other libraries run after this one. An exit handler added now runs after them
 * all. */
__attribute__((destructor)) static void arrange_end(void)
{
    loader_run_locked_work();
    if (__cxa_atexit(end_after_destructors, NULL, NULL) != 0)
        end_by_exit();
}

/* GCC's AddressSanitizer otherwise refuses to run after another preloaded library. */
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
