/* Threads, futexes and the mutex, and facts about the process. */
#include "os/syscall.h"

#include <linux/close_range.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>

enum { STACK_BYTES = 256 << 10, CONTROL_BYTES = 16 << 10 };
enum { UNLOCKED, LOCKED, CONTENDED };

INHERITED int (*os_clone)(int (*run)(void *), void *stack, int flags, void *argument, ...);

uint32_t os_pid(void)
{
    return (uint32_t)os_call(getpid);
}

uint32_t os_parent_pid(void)
{
    return (uint32_t)os_call(getppid);
}

uint32_t os_tid(void)
{
    return (uint32_t)os_call(gettid);
}

bool os_thread_exists(uint32_t tid)
{
    return os_call(tgkill, os_pid(), tid, 0) != -ESRCH;
}

void os_own_name(char name[16])
{
    os_call(prctl, PR_GET_NAME, name);
}

void os_set_own_name(const char *name)
{
    os_call(prctl, PR_SET_NAME, name);
}

long os_read_thread_file(uint32_t tid, const char *name, char *text, size_t capacity)
{
    TEXT(path, 48);

    text_add(&path, "/proc/self/task/");
    text_add_decimal(&path, tid);
    text_add_all(&path, "/", name, NULL);
    return os_read_text(path.start, text, capacity);
}

void os_thread_name(uint32_t tid, char name[16])
{
    char found[17] = "";
    long length = os_read_thread_file(tid, "comm", found, sizeof found);

    if (length > 0) {
        found[length - 1] = '\0';
        memcpy(name, found, 16);
    }
}

bool os_read_run_delay(uint32_t tid, struct os_run_delay *delay)
{
    enum { CPU_TIME, DELAY, ARRIVALS, FIELDS };
    uint64_t fields[FIELDS] = {0};
    char line[FIELDS * sizeof "18446744073709551615"];
    long length = os_read_thread_file(tid, "schedstat", line, sizeof line);

    for (long i = 0, field = 0; i < length && field < FIELDS; i++) {
        if (line[i] >= '0' && line[i] <= '9')
            fields[field] = fields[field] * 10 + (uint64_t)(line[i] - '0');
        else
            field++;
    }
    *delay = (struct os_run_delay){fields[DELAY], fields[ARRIVALS]};
    /* A kernel that does not keep the sums may give zeros. */
    return delay->arrivals > 0;
}

bool os_is_being_debugged(void)
{
    static const char field[] = "\nTracerPid:\t";
    char status[512] = "";

    os_read_text("/proc/self/status", status, sizeof status);
    for (const char *line = strchr(status, '\n'); line; line = strchr(line + 1, '\n')) {
        if (strncmp(line, field, sizeof field - 1) == 0)
            return line[sizeof field - 1] != '0';
    }
    return false;
}

/* Includes a main thread that has ended. The task directory has a link for each thread, and two
 * more of its own. */
static bool has_thread_count(uint32_t count)
{
    struct stat tasks = {0};

    return os_stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == count + 2;
}

bool os_only_threads_left(uint32_t count)
{
    char target[1];

    /* /proc/self/cwd stops resolving when the main thread ends. */
    return has_thread_count(count + 1) &&
           os_read_link("/proc/self/cwd", target, sizeof target) == -ENOENT;
}

uint32_t os_allowed_cores(cpu_set_t *cores)
{
    uint32_t count = 0;

    memset(cores, 0, sizeof *cores);
    os_call(sched_getaffinity, 0, sizeof *cores, cores);
    for (size_t i = 0; i < CPU_SETSIZE; i++)
        count += CPU_ISSET(i, cores) != 0;
    return MAX(count, 1);
}

void os_set_allowed_cores(const cpu_set_t *cores)
{
    cpu_set_t current;

    /* Many services have a seccomp filter that kills the process for setting its affinity. */
    os_allowed_cores(&current);
    if (memcmp(&current, cores, sizeof current) != 0)
        os_call(sched_setaffinity, 0, sizeof *cores, cores);
}

void os_machine_names(struct utsname *names)
{
    os_call(uname, names);
}

uint64_t os_random(void)
{
    uint64_t number = 0;

    os_call(getrandom, &number, sizeof number, GRND_NONBLOCK);
    return number ^ os_clock_ns(CLOCK_REALTIME) ^ (uint64_t)os_pid() << 40;
}

void os_prepare_barriers(void)
{
    os_call(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void os_barrier_all_threads(void)
{
    os_call(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

/* How much memory a new thread needs on each side of its thread pointer. glibc's clone() uses
 * errno, which lies beyond all of the program's thread-local storage: below the thread pointer on
 * some processors, and above it on others. */
static size_t tls_margin_bytes(void)
{
    intptr_t offset = (char *)&errno - (char *)__builtin_thread_pointer();

    return ((size_t)(offset < 0 ? -offset : offset) / CONTROL_BYTES + 2) * CONTROL_BYTES;
}

bool os_thread_start(struct os_thread *thread, int (*run)(void *), void *argument)
{
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                      CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    size_t margin_bytes = tls_margin_bytes();
    int host_errno = errno;
    int tid;

    if (!thread->memory && !(thread->memory = os_map(STACK_BYTES + 2 * margin_bytes)))
        return false;
    /* The thread gets just enough of a thread control block for a stack protector and for errno. */
    tid = os_clone(run, thread->memory + STACK_BYTES, flags, argument, &thread->tid,
                   arch_thread_pointer((void *)(thread->memory + STACK_BYTES + margin_bytes)),
                   &thread->tid);
    errno = host_errno;
    thread->last_tid = (uint32_t)tid;
    return tid > 0;
}

void os_thread_join(struct os_thread *thread)
{
    /* Pairs with the kernel's store when the thread ends. */
    for (uint32_t tid; (tid = atomic_load_explicit(&thread->tid, memory_order_acquire));)
        os_wait(&thread->tid, tid, NS_PER_S);
}

void os_thread_await_removal(struct os_thread *thread)
{
    /* Bounded, because a debugger can hold on to an ended thread. */
    for (int i = 0; i < 10000 && thread->last_tid && os_thread_exists(thread->last_tid); i++)
        os_wait(&thread->tid, 0, 20 * NS_PER_US);
    thread->last_tid = 0;
}

bool os_detach_descriptors(void)
{
    struct rlimit limit = {0};

    /* gVisor refuses a larger number. */
    if (os_call(close_range, 0, INT_MAX, CLOSE_RANGE_UNSHARE) == 0)
        return true;
    if (os_call(unshare, CLONE_FILES) < 0)
        return false;
    os_call(prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
    for (uint64_t fd = 0; fd < MIN(limit.rlim_cur, 1 << 20); fd++)
        os_close((int)fd);
    return true;
}

struct call {
    void (*work)(void *data);
    void *data;
};

static int run_detached(void *data)
{
    const struct call *call = data;

    if (os_detach_descriptors())
        call->work(call->data);
    return 0;
}

void os_run_with_descriptors(void (*work)(void *data), void *data)
{
    uint64_t signals = os_block_signals();
    struct os_thread thread = {0};

    /* The forked child of a threaded program has one thread, but glibc's flag does not say so. */
    if (__libc_single_threaded || has_thread_count(1)) {
        work(data);
    } else if (os_clone && os_thread_start(&thread, run_detached, &(struct call){work, data})) {
        os_thread_join(&thread);
    }
    if (thread.memory)
        os_unmap(thread.memory, STACK_BYTES + 2 * tls_margin_bytes());
    os_restore_signals(signals);
}

void os_wait(_Atomic uint32_t *word, uint32_t while_value, uint64_t timeout_ns)
{
    struct timespec timeout = {(time_t)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S)};

    os_call(futex, word, FUTEX_WAIT, while_value, &timeout);
}

void os_sleep(uint64_t ns)
{
    _Atomic uint32_t unchanging = 0;

    os_wait(&unchanging, 0, ns);
}

void os_wake(_Atomic uint32_t *word, int threads)
{
    os_call(futex, word, FUTEX_WAKE, threads);
}

bool os_try_lock(struct os_lock *lock)
{
    uint32_t expected = UNLOCKED;

    /* Pairs with the release in os_unlock(), as does the exchange in os_lock(). */
    return atomic_compare_exchange_strong_explicit(&lock->state, &expected, LOCKED,
                                                   memory_order_acquire, memory_order_relaxed);
}

void os_lock(struct os_lock *lock)
{
    if (os_try_lock(lock))
        return;
    while (atomic_exchange_explicit(&lock->state, CONTENDED, memory_order_acquire) != UNLOCKED)
        os_call(futex, &lock->state, FUTEX_WAIT_PRIVATE, CONTENDED, 0);
}

void os_unlock(struct os_lock *lock)
{
    /* Pairs with the acquires in os_try_lock() and os_lock(). */
    if (atomic_exchange_explicit(&lock->state, UNLOCKED, memory_order_release) == CONTENDED)
        os_call(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
