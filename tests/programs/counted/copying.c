/* Spends half of its time in a tiny function and half in memcpy(), for a given CPU time.
 *
 *     copying MILLISECONDS [fill]
 *
 * With "fill", memset() takes the place of memcpy(). */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEPT __attribute__((noinline))

enum { CALLS_PER_READING = 2000 };

static char from[16384], to[sizeof from];
static volatile size_t size = sizeof from;
static volatile uint64_t sink;

static inline __attribute__((always_inline)) int64_t cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

KEPT uint64_t leaf(uint64_t state)
{
    for (int i = 0; i < 40; i++) {
        state *= state;
        __asm__ volatile("" : "+r"(state));
    }
    return state;
}

KEPT void compute(int64_t length_ns)
{
    for (int64_t end_ns = cpu_ns() + length_ns; cpu_ns() < end_ns;) {
        for (int i = 0; i < CALLS_PER_READING; i++)
            sink = leaf(sink);
    }
}

KEPT void move(int64_t length_ns, int fills)
{
    for (int64_t end_ns = cpu_ns() + length_ns; cpu_ns() < end_ns;) {
        for (int i = 0; i < CALLS_PER_READING; i++) {
            if (fills)
                memset(to, i, size);
            else
                memcpy(to, from, size);
            __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
        }
    }
}

int main(int argc, char **argv)
{
    int64_t half_ns = strtol(argv[1], NULL, 10) * 500000;

    compute(half_ns);
    move(half_ns, argc > 2);
    return 0;
}
