/* Functions that count their own calls, in the file "counts", which outlasts a kill. A call is
 * counted by the tracer just before it counts itself, so one that is cut short between the two is
 * in the trace only. DOUBTFUL says how many such calls there may be. */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define COUNTED __attribute__((noinline, noipa, unused)) static

enum { DOUBTFUL, LEAF, BRANCH, DESCEND, THROWER, FIRST_PLUGIN, SECOND_PLUGIN, COUNTS };

static uint64_t *counts;

static inline __attribute__((always_inline)) void add(int which, int64_t calls)
{
    __atomic_fetch_add(&counts[which], calls, __ATOMIC_RELAXED);
}

__attribute__((constructor)) static void map_counts(void)
{
    int fd = open("counts", O_RDWR | O_CREAT, 0600);

    if (ftruncate(fd, COUNTS * sizeof *counts) < 0)
        abort();
    counts =
        (uint64_t *)mmap(NULL, COUNTS * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

COUNTED void leaf(void)
{
    add(LEAF, 1);
}

COUNTED void branch(void)
{
    add(BRANCH, 1);
    leaf();
    leaf();
    __asm__ volatile("");
}

COUNTED void descend(int depth)
{
    add(DESCEND, 1);
    if (depth > 0) {
        descend(depth - 1);
        descend(depth - 1);
    }
    __asm__ volatile("");
}

COUNTED void work(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        branch();
        if (i % 16 == 0)
            descend((int)(i / 16 % 6));
    }
}
