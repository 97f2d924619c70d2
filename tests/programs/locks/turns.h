/* Makes one thread wait for another, however busy the machine is. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define UNTRACED __attribute__((noinline, no_instrument_function, unused))

enum { HOLD_US = 10000 };

static pthread_t waiter;
static int waiter_tid;
static void (*waiter_function)(void);

static UNTRACED void *run_waiter(void *unused)
{
    __atomic_store_n(&waiter_tid, gettid(), __ATOMIC_SEQ_CST);
    waiter_function();
    return unused;
}

/* Whether the waiter is in a system call on a word of `object`. */
static UNTRACED int is_asleep_on(const void *object)
{
    char text[256];
    FILE *file;
    unsigned long word = 0;

    snprintf(text, sizeof text, "/proc/self/task/%d/syscall",
             __atomic_load_n(&waiter_tid, __ATOMIC_SEQ_CST));
    if (!(file = fopen(text, "r")))
        return 0;
    if (fgets(text, sizeof text, file) && strchr(text, ' '))
        word = strtoul(strchr(text, ' '), NULL, 16);
    fclose(file);
    return word - (unsigned long)object < sizeof(pthread_cond_t);
}

/* Returns HOLD_US after the waiter has gone to sleep on `object`. */
static UNTRACED void keep_waiting(const void *object)
{
    while (!is_asleep_on(object))
        usleep(200);
    usleep(HOLD_US);
}

static UNTRACED void start_waiter(void (*function)(void))
{
    waiter_function = function;
    pthread_create(&waiter, NULL, run_waiter, NULL);
}

static UNTRACED void make_wait(void (*function)(void), const void *object)
{
    start_waiter(function);
    keep_waiting(object);
}

static UNTRACED void join_waiter(void)
{
    pthread_join(waiter, NULL);
}
