/* What the scenario programs share. A program holds several cases, and its first argument picks
 * one.
 *
 * Standard output must be the same traced and untraced. What differs from run to run goes to
 * standard error as facts, which the test holds against the trace:
 *
 *     @ waited FUNCTION NS        FUNCTION itself slept this long
 *     @ called FUNCTION MIN MAX   FUNCTION was called this often
 *
 * Nothing here is traced, except step() and main(). */
#pragma once

#include "untraced.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define HELPER UNTRACED __attribute__((unused)) static
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    EXIT_SKIP = 77,
    EXIT_BROKEN = 99,
    NS_PER_MS = 1000 * 1000,
    NS_PER_S = 1000 * NS_PER_MS,
    LINGER_NS = 20 * NS_PER_MS,
    /* Enough calls to fill the smallest ring many times over. */
    MANY = 200000,
};

__attribute__((unused)) static char **program_arguments;

/* Ends the program unless a condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, EXIT_BROKEN))
/* The same for a call that needs a privilege: the test is skipped. */
#define PRIVILEGED(call) ((call) == 0 ? (void)0 : give_up(#call, EXIT_SKIP))

HELPER __attribute__((noreturn)) void give_up(const char *what, int status)
{
    printf("failed: %s (%s)\n", what, strerror(errno));
    (void)fflush(stdout);
    _exit(status);
}

/* One write and no allocation, so that facts from many threads stay whole. */
HELPER __attribute__((format(printf, 1, 2))) void tell(const char *format, ...)
{
    char line[128];
    va_list values;
    va_start(values, format);
    int length = vsnprintf(line, sizeof line, format, values);
    va_end(values);
    REQUIRE(write(STDERR_FILENO, line, length) == length);
}

HELPER void tell_calls(const char *function, long least, long most)
{
    tell("@ called %s %ld %ld\n", function, least, most);
}

HELPER long long read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

HELPER void sleep_ns(long long duration_ns)
{
    struct timespec duration = {duration_ns / NS_PER_S, duration_ns % NS_PER_S};
    REQUIRE(nanosleep(&duration, NULL) == 0);
}

/* Spends time that the trace must charge to the calling function. */
#define LINGER() linger(__func__)

HELPER void linger(const char *function)
{
    /* Under an emulator, the first sleep takes milliseconds of CPU time. */
    long long waited_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);

    waited_ns -= read_clock_ns(CLOCK_MONOTONIC);
    sleep_ns(LINGER_NS);
    waited_ns += read_clock_ns(CLOCK_MONOTONIC);
    tell("@ waited %s %lld\n", function, waited_ns - read_clock_ns(CLOCK_THREAD_CPUTIME_ID));
}

__attribute__((noinline, unused)) static void step(void)
{
    /* Without padding, a function of one byte would have no room for a jump. */
    __asm__ volatile("nop; nop; nop; nop");
}

HELPER void steps(long count)
{
    for (long i = 0; i < count; i++)
        step();
}

HELPER pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

HELPER pthread_t start_thread_with_stack(void *(*body)(void *), size_t stack_bytes)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
    REQUIRE(pthread_create(&thread, &attributes, body, NULL) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

HELPER void *join(pthread_t thread)
{
    void *result;
    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

/* Runs `body` on that many threads at once. */
HELPER void run_threads(void *(*body)(void *), int count)
{
    pthread_t threads[64];
    REQUIRE(count <= (int)COUNT_OF(threads));
    for (int i = 0; i < count; i++)
        threads[i] = start_thread(body, NULL);
    for (int i = 0; i < count; i++)
        join(threads[i]);
}

HELPER void await_success(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    REQUIRE(status == 0);
}

struct scenario_case {
    const char *name;
    void (*run)(void);
};

HELPER int run_case(const struct scenario_case *cases, size_t count, char **arguments)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    program_arguments = arguments;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(cases[i].name, arguments[1]) == 0) {
            cases[i].run();
            printf("%s finished\n", cases[i].name);
            return EXIT_SUCCESS;
        }
    }
    give_up("no such case", EXIT_BROKEN);
}

// clang-format off
#define CASE(function) {#function, function}
// clang-format on

#define MAIN(...)                                                                                  \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static const struct scenario_case cases[] = {__VA_ARGS__};                                 \
        REQUIRE(argc > 1);                                                                         \
        return run_case(cases, COUNT_OF(cases), argv);                                             \
    }
