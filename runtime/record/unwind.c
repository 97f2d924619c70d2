/* Runs libunwind on a stack of its own, and shields the program from its locks and descriptors. */
#include "record/unwind.h"

#include "modules/imports.h"
#include "modules/loader.h"
#include "process/settings.h"
#include "record/slow_path.h"
#include "session/attach.h"
#include "session/session.h"
#include "store/identity.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#define STRING(text) #text
#define SYMBOL(name) STRING(name)

#if __has_include(<libunwind.h>)
#define UNW_LOCAL_ONLY
#include <libunwind.h>

#define FORK_WAIT_MAX_NS NS_PER_S

enum { CALLERS_MAX = 128, UNWINDER_STACK_BYTES = 128 << 10 };

static INHERITED struct {
    __typeof__(unw_init_local) *init_local;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_register;
    int (*get_context)(ucontext_t *context);
    __typeof__(makecontext) *make_context;
    __typeof__(swapcontext) *swap_context;
} library;

/* libunwind takes locks, which a forked child would never see released. So forks and unwinding take
 * turns. These counts are sequentially consistent: begin_fork() and take_turn() each raise their
 * own and then read the other. end_fork_in_child() zeroes them, because PER_PROCESS variables are
 * not zeroed until the child's first event. */
static INHERITED _Atomic uint32_t fork_count, unwinding_count;
/* How many threads are inside libunwind, and in the high half their pid. A child sees its parent's
 * count here if the fork gave up waiting or ran no handlers. */
static INHERITED _Atomic uint64_t inside;

/* The wait has a deadline, since the other side may be waiting for a lock that this thread
 * holds. */
static bool await_zero(_Atomic uint32_t *count, uint64_t deadline_ns)
{
    for (uint32_t seen; (seen = atomic_load(count)) != 0;) {
        if (os_now_ns() >= deadline_ns)
            return false;
        os_wait(count, seen, 10 * NS_PER_MS);
    }
    return true;
}

static void begin_fork(void)
{
    atomic_fetch_add(&fork_count, 1);
    await_zero(&unwinding_count, os_now_ns() + FORK_WAIT_MAX_NS);
}

static void end_fork_in_parent(void)
{
    atomic_fetch_sub(&fork_count, 1);
    os_wake_all(&fork_count);
}

static void end_fork_in_child(void)
{
    atomic_store(&unwinding_count, 0);
    atomic_store(&fork_count, 0);
}

static void end_turn(void)
{
    atomic_fetch_sub(&unwinding_count, 1);
    if (atomic_load(&fork_count) != 0)
        os_wake_all(&unwinding_count);
}

static bool take_turn(void)
{
    uint64_t deadline_ns = os_now_ns() + FORK_WAIT_MAX_NS;

    do {
        atomic_fetch_add(&unwinding_count, 1);
        if (atomic_load(&fork_count) == 0)
            return true;
        end_turn();
    } while (await_zero(&fork_count, deadline_ns));
    return false;
}

/* Fails if a thread was inside libunwind when an ancestor forked, since its locks may be held for
 * good. */
static bool enter_library(void)
{
    uint64_t own = (uint64_t)identity_get()->facts.pid << 32, seen = atomic_load(&inside);

    while ((uint32_t)seen == 0 || seen >> 32 == own >> 32) {
        if (atomic_compare_exchange_weak(&inside, &seen, own + (uint32_t)seen + 1))
            return true;
    }
    return false;
}

/* Replaces libunwind's own reader. That one tests addresses through a pipe, whose descriptors the
 * program could close and reuse. os_is_readable() needs no descriptor. */
static int access_memory(unw_addr_space_t space __attribute__((unused)), unw_word_t address,
                         unw_word_t *value, int is_write, void *cursor __attribute__((unused)))
{
    enum { PAGE_BYTES_MIN = 4096 };
    static THREAD_LOCAL uintptr_t readable_pages[2];
    uintptr_t page = address / PAGE_BYTES_MIN;

    if (is_write)
        return -UNW_EINVAL;
    if (page != 0 && page == readable_pages[page % 2] &&
        address % PAGE_BYTES_MIN <= PAGE_BYTES_MIN - sizeof *value) {
        memcpy(value, (void *)address, sizeof *value);
        return 0;
    }
    if (!os_is_readable(address, sizeof *value))
        return -UNW_EINVAL;
    readable_pages[page % 2] = page;
    memcpy(value, (void *)address, sizeof *value);
    return 0;
}

/* Each thread has an unwinder with its own stack, because libunwind needs more stack than a signal
 * handler or a coroutine may have. */
struct unwinder {
    /* Discards events while libunwind runs. It calls libc, which may call instrumented code in the
     * program. */
    struct writer scratch;
    ucontext_t program, own;
    uintptr_t traced_stack; /* Of the traced function, whose own frame is not a caller. */
    uintptr_t address;      /* In the frame that libunwind is stepping out of. */
    size_t count;
    uintptr_t callers[CALLERS_MAX];
    char stack[UNWINDER_STACK_BYTES];
};

static void walk_program_stack(void)
{
    struct unwinder *unwinder = own_writer->unwinder;
    ucontext_t context = unwinder->program;
    unw_cursor_t cursor;
    unw_word_t address, stack;

    if (library.init_local(&cursor, (unw_context_t *)&context) != 0 ||
        library.get_register(&cursor, UNW_REG_IP, &address) != 0)
        return;
    for (unwinder->address = address; unwinder->count < CALLERS_MAX && library.step(&cursor) > 0 &&
                                      library.get_register(&cursor, UNW_REG_IP, &address) == 0 &&
                                      library.get_register(&cursor, UNW_REG_SP, &stack) == 0;
         unwinder->address = address) {
        if (stack > unwinder->traced_stack && address >= DWELL_REGION_LIMIT)
            unwinder->callers[unwinder->count++] = address - 1;
    }
}

/* Replaces dl_iterate_phdr() in libunwind. While the runtime unwinds, it gives only the module of
 * the current frame, which needs no lock because code on the stack stays loaded. If the program
 * uses libunwind too, its calls get the real function. */
static int iterate_modules(int (*visit)(struct dl_phdr_info *info, size_t bytes, void *data),
                           void *data)
{
    const struct unwinder *unwinder = own_writer->unwinder;
    const struct link_map *link;
    struct dl_phdr_info info;

    if (!unwinder || own_writer != &unwinder->scratch)
        return dl_iterate_phdr(visit, data);
    if (!(link = loader_find(unwinder->address)))
        return 0;
    info = loader_describe(link);
    return visit(&info, offsetof(struct dl_phdr_info, dlpi_adds), data);
}

/* libunwind is loaded with RTLD_LOCAL because it also defines _Unwind_*, which would break C++
 * exceptions. */
const char *unwind_start(void)
{
    unw_accessors_t *(*get_accessors)(unw_addr_space_t space);
    unw_addr_space_t *space;
    int pipe_ends[2] = {0};
    void *handle;

    if (!(settings.features & DWELL_FEATURE_UNWIND))
        return NULL;
    handle = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return "--unwind needs libunwind.so.8 (Debian's libunwind8)";
    library.init_local = dlsym(handle, SYMBOL(unw_init_local));
    library.step = dlsym(handle, SYMBOL(unw_step));
    library.get_register = dlsym(handle, SYMBOL(unw_get_reg));
    library.get_context = loader_find_in_libc("getcontext");
    library.make_context = loader_find_in_libc("makecontext");
    library.swap_context = loader_find_in_libc("swapcontext");
    get_accessors = dlsym(handle, SYMBOL(unw_get_accessors));
    space = dlsym(handle, SYMBOL(unw_local_addr_space));
    if (!library.init_local || !library.step || !library.get_register || !get_accessors || !space)
        return "libunwind.so.8 lacks a function that --unwind needs";
    imports_redirect(loader_find((uintptr_t)library.step), "dl_iterate_phdr", iterate_modules);
    /* The first call into libunwind opens the pipe that access_memory() makes needless. Opening and
     * closing a pipe just before shows which descriptors it will get, so that they can be
     * closed. */
    if (os_make_pipe(pipe_ends) < 0)
        return "--unwind needs two free descriptors to start";
    os_close(pipe_ends[0]);
    os_close(pipe_ends[1]);
    get_accessors(*space)->access_mem = access_memory;
    os_close(pipe_ends[0]);
    os_close(pipe_ends[1]);
    pthread_atfork(begin_fork, end_fork_in_parent, end_fork_in_child);
    return NULL;
}

static void find_callers(void *data)
{
    struct unwinder *unwinder = data;
    struct writer *writer = own_writer;
    int host_errno = errno;

    if (!take_turn())
        return;
    if (enter_library()) {
        unwinder->scratch = (struct writer){
            .is_scratch = true, .outermost_stack = UINTPTR_MAX, .unwinder = unwinder};
        own_writer = &unwinder->scratch;
        library.make_context(&unwinder->own, walk_program_stack, 0);
        library.swap_context(&unwinder->program, &unwinder->own);
        own_writer = writer;
        atomic_fetch_sub(&inside, 1);
    }
    end_turn();
    errno = host_errno;
}

/* Returns the thread's unwinder, and makes it if need be. Signals must be blocked: the unwinder's
 * context takes its signal mask from here. */
static struct unwinder *find_unwinder(void)
{
    struct unwinder *unwinder;

    if (!session_await_running() || !attach_own_thread())
        return NULL;
    if (own_writer->unwinder || !(unwinder = os_map(sizeof *unwinder)))
        return own_writer->unwinder;
    library.get_context(&unwinder->own);
    unwinder->own.uc_stack = (stack_t){.ss_sp = unwinder->stack, .ss_size = sizeof unwinder->stack};
    unwinder->own.uc_link = &unwinder->program;
    return own_writer->unwinder = unwinder;
}

static __attribute__((noinline)) void record_with_callers(const struct event *event)
{
    uint64_t signals = os_block_signals();
    struct unwinder *unwinder = find_unwinder();
    struct slow_path path;

    if (unwinder) {
        unwinder->traced_stack = event->stack;
        unwinder->count = 0;
        slow_path_run_as_overhead(find_callers, unwinder);
    }
    if (slow_path_enter(&path, 0)) {
        while (unwinder && unwinder->count > 0)
            slow_path_put(&path, DWELL_NOTE_UNWOUND, unwinder->callers[--unwinder->count], 0);
        own_writer->outermost_stack = event->stack;
        own_writer->outermost_address = dwell_slot_address(event->what);
        slow_path_leave(&path, event);
    }
    os_restore_signals(signals);
}

bool unwind_takes_event(const struct event *event)
{
    struct writer *writer = own_writer;

    if (event->stack < writer->outermost_stack)
        return false;
    if (event->what & DWELL_SLOT_ENTER && event->stack > writer->outermost_stack) {
        record_with_callers(event);
        return true;
    }
    if (event->what & DWELL_SLOT_EXIT &&
        dwell_slot_address(event->what) == writer->outermost_address)
        writer->outermost_stack = 0;
    return false;
}
#else
const char *unwind_start(void)
{
    return settings.features & DWELL_FEATURE_UNWIND ? "dwell was built without libunwind" : NULL;
}

bool unwind_takes_event(const struct event *event __attribute__((unused)))
{
    return false;
}
#endif
