#include "sampler/sampler.h"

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

static INHERITED enum os_cpu_clock timer_clock;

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
    os_cpu_ns(0, timer_clock, &sampling->all_ns);
    all_ns = sampling->all_ns - all_ns;
    user_ns = MIN(sampling->user_ns - user_ns, all_ns);
    return (struct weights){user_ns, all_ns - user_ns};
}

static struct weights weigh(struct sampling *sampling, const siginfo_t *info)
{
    uint32_t period_ns = atomic_load_explicit(&sampling->perf_period_ns, memory_order_relaxed);
    struct weights weights;

    if (info->si_code == POLL_IN)
        return (struct weights){period_ns, 0};
    weights = read_ticks(sampling);
    perf_timers_note_tick(sampling);
    return period_ns ? (struct weights){0, weights.system_ns} : weights;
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
    if (weights.user_ns + weights.system_ns == 0 || !session_is_running() || !mode_is_recording() ||
        !sample_unwind_own(&sample, arch_context_registers(context)) ||
        !slow_path_enter(&path, counter))
        return;
    if (thread_make_room(thread, sample.count + 1))
        sample_put(thread, &sample, 0,
                   weights.system_ns > weights.user_ns ? DWELL_SAMPLE_SYSTEM : DWELL_SAMPLE_USER,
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

static void delete_timer(struct sampling *sampling)
{
    if (sampling->has_timer)
        os_cpu_timer_delete(sampling->timer);
    sampling->has_timer = false;
}

static void start_thread(struct thread *thread)
{
    struct sampling *sampling = &thread->sampling;

    /* A vfork child runs as its parent's thread, but has timers and handlers of its own. */
    if (!is_wanted() || thread->clock.tid != os_tid())
        return;
    sampling->was_started = true;
    sampling->ticks = 0;
    atomic_store_explicit(&sampling->busy_ns, 0, memory_order_relaxed);
    delete_timer(sampling);
    if (!signal_stack_start(thread) || !os_claim_sample_signal(on_signal))
        return;
    read_ticks(sampling);
    sampling->timer = os_cpu_timer_start(timer_clock);
    sampling->has_timer = sampling->timer >= 0;
}

static uint64_t serve(uint64_t now_ns)
{
    static PER_PROCESS uint64_t update_ns;

    if (!is_wanted())
        return UINT64_MAX;
    if (now_ns >= update_ns) {
        update_ns = now_ns + UPDATE_PERIOD_NS;
        os_claim_sample_signal(on_signal);
        for (struct thread *thread = threads_first(); thread; thread = thread->next)
            perf_timers_update(thread, now_ns);
    }
    return blocked_poll(now_ns);
}

void sampler_start(void)
{
    /* A sandbox's timers interrupt system calls. */
    if (!settings.may_sample || clock_is_sandboxed || (modules_any_instrumented() && !is_wanted()))
        return;
    timer_clock = os_timers_spare_system_calls() ? OS_CPU_TICKS_ALL : OS_CPU_TICKS_USER;
    indirect_resolve();
    slow_path_set_sampler(start_thread);
    drain_set_sampler(serve);
}

void sampler_check_signal_stack(const stack_t *stack)
{
    struct thread *thread = session_own_thread();

    if (!thread || !thread->sampling.has_timer || stack->ss_flags & SS_DISABLE ||
        signal_stack_is_safe(stack) || thread->clock.tid != os_tid())
        return;
    delete_timer(&thread->sampling);
    perf_timers_stop_own(thread);
}
