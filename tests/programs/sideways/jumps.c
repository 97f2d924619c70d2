/* Functions that are left without returning, in C. */
#include "../scenario.h"

#include <alloca.h>
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf target;
static void (*volatile leave)(void);

static void by_longjmp(void)
{
    longjmp(target, 1);
}

static void by_bare_longjmp(void)
{
    _longjmp(target, 1);
}

static void by_exit(void)
{
    exit(7);
}

static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        leave();
}

static void afterwards(void)
{
    LINGER();
}

static void longjmp_from_callee(void)
{
    leave = by_longjmp;
    if (!setjmp(target))
        descend(5);
    LINGER();
    afterwards();
}

/* Only the stack position tells which of the six activations the jump lands in. */
static void recurse(int level)
{
    if (level == 6)
        by_longjmp();
    else if (level != 3)
        recurse(level + 1);
    else if (setjmp(target))
        afterwards();
    else
        recurse(4);
}

static void longjmp_within_recursion(void)
{
    recurse(1);
    LINGER();
}

UNTRACED __attribute__((noinline)) static void catch_untraced(void)
{
    if (!_setjmp(target))
        descend(3);
}

static void longjmp_to_untraced_function(void)
{
    leave = by_bare_longjmp;
    catch_untraced();
    LINGER();
    afterwards();
}

static void longjmp_many_times(void)
{
    leave = by_longjmp;
    for (int i = 0; i < 20000; i++)
        catch_untraced();
    afterwards();
}

static void jumping_handler(int number)
{
    siglongjmp(target, number);
}

static void by_signal(void)
{
    raise(SIGUSR1);
}

static void siglongjmp_from_handler(void)
{
    signal(SIGUSR1, jumping_handler);
    leave = by_signal;
    if (!sigsetjmp(target, 1))
        descend(3);
    LINGER();
    afterwards();
}

static void *builtin_target[5];

__attribute__((noinline)) static void by_builtin(void)
{
    __builtin_longjmp(builtin_target, 1);
}

/* No library function takes part in this jump, so only calls with frames of their own can be
 * seen to have ended. */
static void jump_without_libc(void)
{
    void (*volatile never_inlined)(int) = descend;
    leave = by_builtin;
    if (!__builtin_setjmp(builtin_target))
        never_inlined(3);
    afterwards();
}

static void exit_in_callee(void)
{
    atexit(afterwards);
    leave = by_exit;
    descend(3);
}

static void grow_frame(size_t size_bytes)
{
    volatile char *room = alloca(size_bytes);
    room[0] = 0;
    step();
}

static void alloca_moves_the_stack(void)
{
    for (size_t size_bytes = 1 << 16; size_bytes > 0; size_bytes /= 2)
        grow_frame(size_bytes);
    LINGER();
    afterwards();
}

void __cyg_profile_func_exit(void *function, void *call_site);

__attribute__((noinline)) static void exit_unentered(void)
{
    __cyg_profile_func_exit((void *)by_exit, __builtin_return_address(0));
}

static void exit_without_entry(void)
{
    exit_unentered();
    LINGER();
    afterwards();
}

MAIN(CASE(longjmp_from_callee), CASE(longjmp_within_recursion), CASE(longjmp_to_untraced_function),
     CASE(longjmp_many_times), CASE(siglongjmp_from_handler), CASE(jump_without_libc),
     CASE(exit_in_callee), CASE(alloca_moves_the_stack), CASE(exit_without_entry))
