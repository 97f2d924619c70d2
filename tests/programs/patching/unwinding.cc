// Unwinding that begins in a stub or passes through a landing. Built with -rdynamic.
#include "patching.h"

#include <boost/context/detail/fcontext.hpp>
#include <csetjmp>
#include <csignal>
#include <dlfcn.h>
#include <execinfo.h>
#include <string>
#include <sys/mman.h>
#include <unwind.h>

enum { FRAMES_MAX = 64, PAGE_BYTES = 4096, STACK_BYTES = 256 << 10 };

struct Frames {
    void *addresses[FRAMES_MAX];
    int count = 0;
};

static volatile int effect;
static int *guarded;

extern "C" {
// Its first instruction reads the word.
KEPT int read_first(const int *word)
{
    return *word * 12345 + effect;
}

KEPT int call_reader(const int *word)
{
    return read_first(word) + 1;
}

KEPT int tail_call_reader(const int *word)
{
    effect = 0;
    return call_reader(word);
}

KEPT int outermost(const int *word)
{
    return tail_call_reader(word) + 1;
}
}

static _Unwind_Reason_Code add_frame(_Unwind_Context *context, void *data)
{
    auto *frames = static_cast<Frames *>(data);

    frames->addresses[frames->count++] = reinterpret_cast<void *>(_Unwind_GetIP(context));
    return frames->count < FRAMES_MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static Frames unwind()
{
    Frames frames;

    _Unwind_Backtrace(add_frame, &frames);
    return frames;
}

// The exported functions of the program, and nothing for the others.
static std::string names(const Frames &frames)
{
    Dl_info program, found;
    std::string list;

    dladdr(reinterpret_cast<void *>(outermost), &program);
    for (int i = 0; i < frames.count; i++) {
        if (dladdr(frames.addresses[i], &found) && found.dli_fbase == program.dli_fbase &&
            found.dli_sname)
            list += std::string(found.dli_sname) + " ";
    }
    return list;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {};

    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    REQUIRE(sigaction(number, &action, nullptr) == 0);
    guarded = static_cast<int *>(mmap(nullptr, PAGE_BYTES, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static void show_fault(int, siginfo_t *, void *)
{
    Frames frames;

    frames.count = backtrace(frames.addresses, FRAMES_MAX);
    printf("%d: %s\n%s\n", frames.count, names(frames).c_str(), names(unwind()).c_str());
    mprotect(guarded, PAGE_BYTES, PROT_READ);
}

static void fault_in_moved_instruction()
{
    static const int word = 1;

    handle(SIGSEGV, show_fault);
    for (int i = 0; i < 3; i++) {
        mprotect(guarded, PAGE_BYTES, PROT_NONE);
        printf("%d\n", outermost(guarded));
        for (int j = 0; j < ROUNDS; j++)
            outermost(&word);
    }
    TELL_CALLS(read_first, 3L * (ROUNDS + 1));
}

struct Cleanup {
    ~Cleanup()
    {
        step();
    }
};

KEPT static int read_and_clean_up(const int *word)
{
    Cleanup cleanup;

    return outermost(word);
}

// Needs -fnon-call-exceptions.
static void exception_from_moved_instruction()
{
    int caught = 0;

    handle(SIGSEGV, [](int, siginfo_t *, void *) { throw 1; });
    for (int i = 0; i < ROUNDS; i++) {
        try {
            read_and_clean_up(guarded);
        } catch (int) {
            caught++;
        }
    }
    printf("%d\n", caught);
    TELL_CALLS(read_first, ROUNDS);
    TELL_CALLS(step, ROUNDS);
}

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100, SYSCALL_INSTRUCTION = 0x050f, STEPPED_ROUNDS = 4 };

static volatile bool is_stepping;
static long steps_taken;
static void *outermost_frame;

static void *last_frame()
{
    Frames frames = unwind();

    return frames.addresses[frames.count - 2];
}

// Stepping ends before a system call, which might block this signal.
static void check_step(int, siginfo_t *, void *context)
{
    greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;

    REQUIRE(last_frame() == outermost_frame);
    steps_taken++;
    if (is_stepping && *reinterpret_cast<uint16_t *>(registers[REG_RIP]) != SYSCALL_INSTRUCTION)
        registers[REG_EFL] |= TRAP_FLAG;
    else
        registers[REG_EFL] &= ~TRAP_FLAG;
}

static void signal_at_every_instruction()
{
    static const int word = 1;

    handle(SIGTRAP, check_step);
    outermost_frame = last_frame();
    for (int i = 0; i < STEPPED_ROUNDS; i++) {
        is_stepping = true;
        __asm__ volatile("int3" ::: "memory");
        effect = outermost(&word);
        is_stepping = false;
        for (int j = 0; j < ROUNDS; j++)
            outermost(&word);
    }
    REQUIRE(steps_taken > 10L * STEPPED_ROUNDS);
    TELL_CALLS(read_first, STEPPED_ROUNDS * (ROUNDS + 1L));
}
#else
static void signal_at_every_instruction()
{
    give_up("single steps are written for x86-64", EXIT_SKIP);
}
#endif

static jmp_buf target;
static void (*volatile leave)();

KEPT static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        leave();
    effect = depth;
}

KEPT static void afterwards()
{
    LINGER();
}

static void exceptions_and_jumps()
{
    for (volatile int i = 0; i < ROUNDS; i = i + 1) {
        leave = [] { throw 1; };
        try {
            Cleanup cleanup;

            descend(5);
        } catch (int) {
            leave = [] { longjmp(target, 1); };
        }
        if (!setjmp(target))
            descend(5);
    }
    afterwards();
    TELL_CALLS(descend, 10L * ROUNDS);
    TELL_CALLS(step, ROUNDS);
}

static void *await_cancellation(void *)
{
    Cleanup cleanup;

    leave = [] {};
    for (int i = 0; i < ROUNDS; i++)
        descend(5);
    leave = [] { pause(); };
    descend(5);
    return nullptr;
}

static void cancellation()
{
    pthread_t thread = start_thread(await_cancellation, nullptr);

    pthread_cancel(thread);
    REQUIRE(join(thread) == PTHREAD_CANCELED);
    TELL_CALLS(descend, 5 * (ROUNDS + 1L));
    TELL_CALLS(step, 1);
}

namespace boost_context = boost::context::detail;

static void first_in_fiber(boost_context::transfer_t from)
{
    LINGER();
    for (;;) {
        step();
        from = boost_context::jump_fcontext(from.fctx, nullptr);
    }
}

static void boost_fiber()
{
    static char stack[STACK_BYTES];
    auto fiber = boost_context::make_fcontext(stack + sizeof stack, sizeof stack, first_in_fiber);

    for (int i = 0; i < ROUNDS; i++)
        fiber = boost_context::jump_fcontext(fiber, nullptr).fctx;
    TELL_CALLS(first_in_fiber, 1);
    TELL_CALLS(step, ROUNDS);
}

MAIN(CASE(fault_in_moved_instruction), CASE(exception_from_moved_instruction),
     CASE(signal_at_every_instruction), CASE(exceptions_and_jumps), CASE(cancellation),
     CASE(boost_fiber))
