#include "record/unwind.h"

#include "modules/modules.h"
#include "process/settings.h"
#include "record/hooks.h"
#include "record/visit.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/uio.h>

#define STRING(text) #text
#define SYMBOL(name) STRING(name)

#if __has_include(<libunwind.h>)
#define UNW_LOCAL_ONLY
#include <libunwind.h>

enum { CALLERS_MAX = 128 };

static struct {
    __typeof__(unw_init_local) *init_local;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_register;
    int (*get_context)(ucontext_t *context);
} library;

/* libunwind tests addresses through a pipe, which the program could close and whose numbers it
 * could then reuse. Reading our own memory as another process would needs no descriptor. */
static int access_memory(unw_addr_space_t space __attribute__((unused)), unw_word_t address,
                         unw_word_t *value, int is_write, void *cursor __attribute__((unused)))
{
    enum { NEAR_BYTES = 4096 };
    static THREAD_LOCAL uintptr_t readable_pages[2];
    uintptr_t page = address / NEAR_BYTES;
    const struct iovec here = {value, sizeof *value}, there = {(void *)address, sizeof *value};

    if (is_write)
        return -UNW_EINVAL;
    if (page != 0 && page == readable_pages[page % 2] &&
        address % NEAR_BYTES <= NEAR_BYTES - sizeof *value) {
        memcpy(value, (void *)address, sizeof *value);
        return 0;
    }
    if (os_call(process_vm_readv, os_tid(), &here, 1, &there, 1) == -EFAULT)
        return -UNW_EINVAL;
    readable_pages[page % 2] = page;
    memcpy(value, (void *)address, sizeof *value);
    return 0;
}

/* It is loaded privately because it also defines _Unwind_*, which would break C++ exceptions. */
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
    library.get_context = modules_find_in_libc("getcontext");
    get_accessors = dlsym(handle, SYMBOL(unw_get_accessors));
    space = dlsym(handle, SYMBOL(unw_local_addr_space));
    if (!library.init_local || !library.step || !library.get_register || !get_accessors || !space)
        return "libunwind.so.8 lacks a function that --unwind needs";
    /* Its first use opens that pipe, at the numbers that ours gets here. */
    if (os_call(pipe2, pipe_ends, O_CLOEXEC) < 0)
        return "--unwind needs two free descriptors to start";
    os_close(pipe_ends[0]);
    os_close(pipe_ends[1]);
    get_accessors(*space)->access_mem = access_memory;
    os_close(pipe_ends[0]);
    os_close(pipe_ends[1]);
    return NULL;
}

struct callers {
    uintptr_t stack; /* Of the traced function, whose own frame is not one of them. */
    size_t count;
    uintptr_t addresses[CALLERS_MAX];
};

static void find_callers(void *data)
{
    struct callers *callers = data;
    /* libunwind calls libc, which may call instrumented code of the program's. */
    struct writer muted = {.is_scratch = true, .outermost_stack = UINTPTR_MAX};
    struct writer *writer = own_writer;
    int host_errno = errno;
    ucontext_t context;
    unw_cursor_t cursor;
    unw_word_t address, stack;

    own_writer = &muted;
    library.get_context(&context);
    if (library.init_local(&cursor, (unw_context_t *)&context) == 0) {
        while (callers->count < CALLERS_MAX && library.step(&cursor) > 0 &&
               library.get_register(&cursor, UNW_REG_IP, &address) == 0 &&
               library.get_register(&cursor, UNW_REG_SP, &stack) == 0) {
            if (stack > callers->stack && address >= DWELL_REGION_LIMIT)
                callers->addresses[callers->count++] = address - 1;
        }
    }
    own_writer = writer;
    errno = host_errno;
}

static __attribute__((noinline)) void record_with_callers(const struct event *event)
{
    struct callers callers = {.stack = event->stack};
    uint64_t signals = os_block_signals();
    struct visit visit;

    visit_aside(find_callers, &callers);
    if (visit_begin(&visit, 0)) {
        while (callers.count > 0)
            visit_put(&visit, DWELL_NOTE_HOST, callers.addresses[--callers.count], 0);
        own_writer->outermost_stack = event->stack;
        own_writer->outermost_address = dwell_slot_address(event->what);
        visit_end(&visit, event);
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
