#include "sampler/sampler.h"

#include "common/base/pattern.h"
#include "drain/drain.h"
#include "modules/modules.h"
#include "os/sampling.h"
#include "process/mode.h"
#include "process/settings.h"
#include "record/slow_path.h"
#include "sampler/blocked.h"
#include "sampler/indirect.h"
#include "sampler/perf_timers.h"
#include "sampler/sample.h"
#include "sampler/signal_stack.h"
#include "session/session.h"
#include "thread/threads.h"

#define UPDATE_PERIOD_NS (10 * NS_PER_MS)
#define HOLD_NS (30 * NS_PER_MS)

static INHERITED bool is_on, timers_spare_system_calls;
static THREAD_LOCAL bool is_forbidden;

/* The CPU time that a signal stands for. */
struct weights {
    uint64_t user_ns, system_ns;
};

static bool is_wanted(void)
{
    return settings.features & DWELL_FEATURE_SAMPLE || modules_any_patched();
}

static struct weights read_ticks(struct sampling *sampling)
{
    uint64_t all_ns = sampling->all_ns, user_ns = sampling->user_ns;

    os_cpu_ns(0, OS_CPU_TICKS_USER, &sampling->user_ns);
    os_cpu_ns(0, sampling->clock, &sampling->all_ns);
    all_ns = sampling->all_ns - all_ns;
    user_ns = MIN(sampling->user_ns - user_ns, all_ns);
    return (struct weights){user_ns, all_ns - user_ns};
}

/* A wait for io_uring has the kernel send a timer's signal at once, and so fails with EINTR. */
static bool has_io_uring(void)
{
    for (const struct module *module = modules_first_loaded(); module;
         module = module->next_loaded) {
        if (pattern_matches("liburing*", text_file_name(module->path)))
            return true;
    }
    return false;
}

/* Gives the calling thread the timer that it should have now. */
static void set_timer(struct sampling *sampling)
{
    enum os_cpu_clock clock =
        timers_spare_system_calls && !has_io_uring() ? OS_CPU_TICKS_ALL : OS_CPU_TICKS_USER;

    sampling->epoch = modules_epoch();
    if (sampling->has_timer && sampling->clock == clock)
        return;
    sampling_delete_timer(sampling);
    sampling->clock = clock;
    read_ticks(sampling);
    sampling->timer = os_cpu_timer_start(clock, sampling->all_ns + 1);
    sampling->has_timer = sampling->timer >= 0;
}

/* Both timers sample user mode, so a signal of either stands for the mean time between two. */
static uint64_t share_with_perf(uint64_t user_ns, uint32_t period_ns)
{
    return period_ns ? user_ns * period_ns / (period_ns + clock_kernel_tick_ns) : user_ns;
}

/* A signal that was blocked for a while says nothing of where the time went. It is then one of a
 * burst from the perf timer, or it stands for several ticks in user mode. */
static struct weights weigh(struct sampling *sampling, const siginfo_t *info)
{
    uint32_t period_ns = atomic_load_explicit(&sampling->perf_period_ns, memory_order_relaxed);
    uint64_t last_ns = sampling->perf_signal_ns;
    struct weights weights;

    if (info->si_code == POLL_IN) {
        sampling->perf_signal_ns = os_now_ns();
        if (period_ns == 0 || sampling->perf_signal_ns - last_ns <= period_ns / 4)
            return (struct weights){0};
        return (struct weights){share_with_perf(clock_kernel_tick_ns, period_ns), 0};
    }
    weights = read_ticks(sampling);
    perf_timers_note_tick(sampling);
    if (weights.user_ns > (uint64_t)2 * clock_kernel_tick_ns)
        return (struct weights){0};
    return (struct weights){share_with_perf(weights.user_ns, period_ns), weights.system_ns};
}

static enum dwell_sample_kind kind_of(const struct sample *sample, struct weights weights)
{
    if (weights.system_ns > weights.user_ns)
        return DWELL_SAMPLE_SYSTEM;
    return sample->is_counting ? DWELL_SAMPLE_COUNTING : DWELL_SAMPLE_USER;
}

static void take_sample(void *info, void *context)
{
    uint64_t counter = clock_counter();
    struct thread *thread = session_own_thread();
    stack_t *signal_stack = &((ucontext_t *)context)->uc_stack;
    struct slow_path path;
    struct weights weights;
    struct sample sample;

    /* If ours was set within a signal handler, the return from that has disabled it. */
    if (signal_stack->ss_size == 0)
        *signal_stack = signal_stack_own();
    if (!thread || atomic_load(&thread->state) != THREAD_ACTIVE)
        return;
    weights = weigh(&thread->sampling, info);
    if (thread->sampling.has_timer && thread->sampling.epoch != modules_epoch())
        set_timer(&thread->sampling);
    blocked_note_running(thread);
    if (weights.user_ns + weights.system_ns == 0 || !session_is_running() || !mode_is_recording() ||
        !sample_unwind_own(&sample, arch_context_registers(context)) ||
        !slow_path_enter(&path, counter))
        return;
    slow_path_note_epoch(&path);
    if (thread_make_room(thread, sample.count + 1))
        sample_put(thread, &sample, 0, kind_of(&sample, weights),
                   weights.user_ns + weights.system_ns);
    slow_path_leave(&path, NULL);
}

static void on_signal(int signal __attribute__((unused)), siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER && info->si_code != POLL_IN)
        os_forward_sample_signal(info, context);
    else if (signal_stack_work_top())
        arch_call_on_stack(take_sample, info, context, signal_stack_work_top());
}

/* A vfork child runs as its parent's thread, but has timers and handlers of its own. */
static bool is_own(const struct thread *thread)
{
    return thread && thread->clock.tid == os_tid();
}

static void start_thread(struct thread *thread)
{
    if (!is_wanted() || !is_own(thread))
        return;
    thread->sampling.was_started = true;
    if (!is_forbidden && signal_stack_start(thread) && os_claim_sample_signal(on_signal))
        set_timer(&thread->sampling);
}

static uint64_t serve(uint64_t now_ns)
{
    static PER_PROCESS uint64_t update_ns;
    uint64_t poll_ns;

    if (!is_wanted())
        return UINT64_MAX;
    poll_ns = blocked_poll(now_ns);
    /* The drain may have been woken for an update, so one that is too soon is only put off. */
    if (now_ns < update_ns)
        return MIN(update_ns, poll_ns);
    update_ns = now_ns + UPDATE_PERIOD_NS;
    os_claim_sample_signal(on_signal);
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        perf_timers_update(thread, now_ns);
    return poll_ns;
}

void sampler_start(void)
{
    /* A sandbox's timers interrupt system calls. */
    if (!settings.may_sample || clock_is_sandboxed || (modules_any_instrumented() && !is_wanted()))
        return;
    is_on = true;
    timers_spare_system_calls = os_timers_spare_system_calls();
    indirect_resolve();
    slow_path_set_sampler(start_thread);
    drain_set_sampler(serve);
}

bool sampler_is_on(void)
{
    return is_on;
}

void sampler_forbid(bool is_now_forbidden)
{
    struct thread *thread = session_own_thread();
    uint64_t signals;

    if (!is_on || is_forbidden == is_now_forbidden)
        return;
    is_forbidden = is_now_forbidden;
    if (!is_own(thread))
        return;
    signals = os_block_signals();
    thread->sampling.was_started = false;
    sampling_delete_timer(&thread->sampling);
    perf_timers_stop_own(thread);
    os_restore_signals(signals);
}

/* Only for a while, since a signal handler may jump out of the wait. */
void sampler_hold_ticks(bool is_held)
{
    const struct thread *thread = session_own_thread();

    if (thread && thread->sampling.has_timer)
        os_cpu_timer_set(thread->sampling.timer, thread->sampling.all_ns + (is_held ? HOLD_NS : 1));
}
