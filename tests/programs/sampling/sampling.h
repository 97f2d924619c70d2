/* What the programs that test sampling share.
 *
 * They spend their time in functions of libc, which get a row only if samples fall in them. */
#pragma once

#include "../patching/patching.h"

#include <signal.h>

enum { HAYSTACK_BYTES = 1 << 16, SEARCHES = 16, WORK_MS = 60, PERF_MS = 120 };

__attribute__((unused)) static char haystack[HAYSTACK_BYTES];
__attribute__((unused)) static const void *volatile found;
__attribute__((unused)) static volatile int needle = 1;

/* Some microseconds in memrchr(). */
KEPT __attribute__((unused)) static void search(void)
{
    for (int i = 0; i < SEARCHES; i++)
        found = memrchr(haystack, needle, sizeof haystack);
}

/* Reading the CPU clock lets the kernel end a time slice between two ticks, so it is seldom read.
 */
#define FOR_CPU_MS(ms)                                                                             \
    for (long long end_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) + (long long)(ms)*NS_PER_MS;    \
         read_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;)                                         \
        for (long long pause_ns = read_clock_ns(CLOCK_MONOTONIC) + 10LL * NS_PER_MS;               \
             read_clock_ns(CLOCK_MONOTONIC) < pause_ns;)

/* Long enough to get a perf timer, where that is allowed. */
KEPT __attribute__((unused)) static void warm_up(void)
{
    FOR_CPU_MS(PERF_MS)
    found = memrchr(haystack, needle, sizeof haystack);
}

/* Each case calls it where sampling is most in doubt, and the test looks for memchr(). */
KEPT __attribute__((unused)) static void be_sampled(void)
{
    FOR_CPU_MS(WORK_MS)
    found = memchr(haystack, needle, sizeof haystack);
}

HELPER void *be_sampled_in_thread(void *argument)
{
    be_sampled();
    return argument;
}

HELPER void handle(int signal, void (*handler)(int), int flags)
{
    struct sigaction action = {};

    action.sa_handler = handler;
    action.sa_flags = flags;
    REQUIRE(sigaction(signal, &action, NULL) == 0);
}

/* Unlike sigfillset(), this includes glibc's own signals. */
HELPER sigset_t all_ones(void)
{
    sigset_t set;

    memset(&set, 0xff, sizeof set);
    return set;
}

HELPER int rounds_or(int usual)
{
    return program_arguments[2] ? (int)strtol(program_arguments[2], NULL, 10) : usual;
}

HELPER int count_lines(const char *path, const char *start)
{
    char line[512];
    int count = 0;
    FILE *file = fopen(path, "r");

    while (file && fgets(line, sizeof line, file))
        count += strncmp(line, start, strlen(start)) == 0;
    if (file)
        (void)fclose(file);
    return count;
}
