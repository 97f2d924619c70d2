#include "os/sampling.h"

#include "os/syscall.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* The kernel's struct sigaction. */
struct action {
    os_signal_handler *handler;
    unsigned long flags;
    uintptr_t restorer;
    uint64_t mask;
};

/* Sequentially consistent. The system call that installs our handler orders the store. */
static INHERITED os_signal_handler *_Atomic displaced;

static void keep_displaced(const struct action *old, os_signal_handler *own)
{
    if (old->handler != own && old->flags & SA_SIGINFO)
        atomic_store(&displaced, old->handler);
}

bool os_claim_sample_signal(os_signal_handler *handler)
{
    enum { HAS_RESTORER = 0x04000000 };
    const uintptr_t restorer = ARCH_SIGNAL_RETURN;
    const struct action own = {handler,
                               SA_SIGINFO | SA_RESTART | SA_ONSTACK | (restorer ? HAS_RESTORER : 0),
                               restorer, UINT64_MAX};
    struct action old = {0};

    if (os_call(rt_sigaction, OS_SAMPLE_SIGNAL, 0, &old, sizeof own.mask) < 0)
        return false;
    if (old.handler == handler)
        return true;
    keep_displaced(&old, handler);
    if (os_call(rt_sigaction, OS_SAMPLE_SIGNAL, &own, &old, sizeof own.mask) < 0)
        return false;
    /* glibc may have installed its handler between the two calls. */
    keep_displaced(&old, handler);
    return true;
}

void os_forward_sample_signal(siginfo_t *info, void *context)
{
    os_signal_handler *handler = atomic_load(&displaced);

    if (handler)
        handler(OS_SAMPLE_SIGNAL, info, context);
}

void os_unblock_sample_signal(void)
{
    const uint64_t set = OS_SAMPLE_BIT;

    os_call(rt_sigprocmask, SIG_UNBLOCK, &set, 0, sizeof set);
}

/* Reads decimal or lower-case hex digits, and skips the character after them. */
static uint64_t take_number(const char **text, unsigned base)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t number = 0;

    for (const char *digit; **text && (digit = strchr(digits, **text)); ++*text)
        number = number * base + (uint64_t)(digit - digits);
    *text += **text != '\0';
    return number;
}

/* Since Linux 5.16 at the latest, a CPU timer's signal is sent on the way back to user mode. */
bool os_timers_spare_system_calls(void)
{
    struct utsname names = {0};
    const char *release = names.release;
    uint64_t major;

    os_machine_names(&names);
    major = take_number(&release, 10);
    return major > 5 || (major == 5 && take_number(&release, 10) >= 16);
}

static uint64_t soft_limit(int resource)
{
    struct rlimit limit = {0};

    os_call(prlimit64, 0, resource, 0, &limit);
    return limit.rlim_cur;
}

/* A count, which needs no ordering. */
static PER_PROCESS _Atomic uint32_t timer_count;

int os_cpu_timer_set(int id, uint64_t first_ns)
{
    /* The period is shorter than any tick, which is when the kernel looks at such timers. */
    const struct itimerspec times = {{0, NS_PER_MS / 2},
                                     {(time_t)(first_ns / NS_PER_S), (long)(first_ns % NS_PER_S)}};

    return (int)os_call(timer_settime, id, TIMER_ABSTIME, &times, 0);
}

int os_cpu_timer_start(enum os_cpu_clock clock, uint64_t first_ns)
{
    /* Each timer holds a place in the user's queue of signals, which the program needs too. */
    enum { QUEUE_DIVISOR = 8 };
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = OS_SAMPLE_SIGNAL};
    int id = 0;
    long status;

    event._sigev_un._tid = (pid_t)os_tid();
    if (atomic_load_explicit(&timer_count, memory_order_relaxed) >=
        soft_limit(RLIMIT_SIGPENDING) / QUEUE_DIVISOR)
        return -EAGAIN;
    if ((status = os_call(timer_create, os_cpu_clock_id(0, clock), &event, &id)) < 0)
        return (int)status;
    atomic_fetch_add_explicit(&timer_count, 1, memory_order_relaxed);
    if ((status = os_cpu_timer_set(id, first_ns)) < 0)
        os_cpu_timer_delete(id);
    return status < 0 ? (int)status : id;
}

void os_cpu_timer_delete(int id)
{
    os_call(timer_delete, id);
    atomic_fetch_sub_explicit(&timer_count, 1, memory_order_relaxed);
}

/* A seccomp filter may answer perf_event_open() by killing the process. So may the kernel, by
 * SIGIO, if it has no room to queue a signal. */
static bool may_use_perf(void)
{
    enum { QUEUED_SIGNALS_MIN = 4096 };

    return os_call(prctl, PR_GET_SECCOMP) == 0 &&
           soft_limit(RLIMIT_SIGPENDING) >= QUEUED_SIGNALS_MIN;
}

int os_perf_timer_start(uint32_t tid, uint64_t period_ns)
{
    const struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                               .size = sizeof attributes,
                                               .config = PERF_COUNT_SW_TASK_CLOCK,
                                               .sample_period = period_ns,
                                               .exclude_kernel = true,
                                               .exclude_hv = true};
    const struct f_owner_ex owner = {F_OWNER_TID, (pid_t)tid};
    long fd = may_use_perf()
                  ? os_call(perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC)
                  : -EPERM;

    /* The drain needs descriptors for the trace too. */
    if (fd >= 0 && ((uint64_t)fd >= soft_limit(RLIMIT_NOFILE) / 2 ||
                    os_call(fcntl, fd, F_SETOWN_EX, &owner) < 0 ||
                    os_call(fcntl, fd, F_SETSIG, OS_SAMPLE_SIGNAL) < 0 ||
                    os_call(fcntl, fd, F_SETFL, O_ASYNC) < 0)) {
        os_close((int)fd);
        return -EAGAIN;
    }
    return (int)fd;
}

/* Blocking more signals changes nothing, but makes the kernel read the word. */
bool os_probe_word(uintptr_t address)
{
    return address != 0 && os_call(rt_sigprocmask, SIG_BLOCK, address, 0, sizeof(uint64_t)) == 0;
}

bool os_find_blocked_thread(uint32_t tid, struct arch_registers *registers)
{
    char line[256] = "";

    *registers = (struct arch_registers){0};
    os_read_thread_file(tid, "syscall", line, sizeof line);
    /* The line ends with the stack pointer and the address, in hex, unless it is "running". */
    for (const char *next = line; (next = strchr(next, 'x'));) {
        next++;
        registers->stack = registers->address;
        registers->address = take_number(&next, 16);
    }
    return registers->stack != 0 && registers->address != 0;
}
