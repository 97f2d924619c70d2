/* Spends its time where only samples can find it.
 *
 *     profile mixed|libraries|rare ROUNDS
 *
 * It prints what it measured itself: times in ns, and a count. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { PHASE_NS = 4000000, RARE_NS = 10000000, MID_CALLS = 100000, KEYS = 20000 };
enum { QUICK_CALLS = 50021 };

static char from[1 << 18], to[1 << 18];
static volatile size_t copied_bytes = sizeof to;
static volatile uint64_t sink, comparisons;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t turn;
static int64_t rehash_ns, blocked_ns;

static inline __attribute__((always_inline, no_instrument_function)) int64_t now_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#define CPU_NS() now_ns(CLOCK_THREAD_CPUTIME_ID)
#define WORK(state, steps)                                                                         \
    for (int step = 0; step < (steps); step++) {                                                   \
        (state) = (state)*6364136223846793005 + 1;                                                 \
        __asm__ volatile("" : "+r"(state));                                                        \
    }

KEPT uint64_t tiny(uint64_t state)
{
    WORK(state, 30)
    return state;
}

KEPT uint64_t mid(uint64_t state)
{
    return tiny(tiny(state)) + 1;
}

KEPT int compare(const void *a, const void *b)
{
    uint64_t state = comparisons++;

    WORK(state, 15)
    return *(const int *)a - *(const int *)b;
}

KEPT void compute(void)
{
    for (int i = 0; i < MID_CALLS; i++)
        sink = mid(sink);
}

KEPT void sort(void)
{
    static int keys[KEYS];

    for (int i = 0; i < KEYS; i++)
        keys[i] = i * 7919 % KEYS;
    qsort(keys, KEYS, sizeof *keys, compare);
    sink = (uint64_t)keys[1];
}

KEPT int64_t copy(void)
{
    int64_t start_ns = CPU_NS();

    while (CPU_NS() - start_ns < PHASE_NS) {
        for (int i = 0; i < 50; i++) {
            memcpy(to, from, copied_bytes);
            __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
        }
    }
    return CPU_NS() - start_ns;
}

KEPT void allocate(void)
{
    for (int64_t start_ns = CPU_NS(); CPU_NS() - start_ns < 2 * PHASE_NS;) {
        for (int i = 0; i < 5000; i++) {
            void *volatile block = malloc(2000);

            free(block);
        }
    }
}

KEPT void insert(int must_rehash)
{
    uint64_t state = sink;

    if (must_rehash) {
        int64_t start_ns = CPU_NS();

        while (CPU_NS() - start_ns < RARE_NS)
            WORK(state, 100000)
        rehash_ns += CPU_NS() - start_ns;
    }
    sink = state + 1;
}

KEPT void acquire(int is_contended)
{
    int64_t start_ns = is_contended ? now_ns(CLOCK_MONOTONIC) : 0;

    pthread_mutex_lock(&lock);
    if (is_contended)
        blocked_ns += now_ns(CLOCK_MONOTONIC) - start_ns;
    pthread_mutex_unlock(&lock);
    sink++;
}

KEPT void *hold_lock(void *rounds)
{
    for (intptr_t round = 0; round < (intptr_t)rounds; round++) {
        pthread_barrier_wait(&turn);
        pthread_mutex_lock(&lock);
        pthread_barrier_wait(&turn);
        usleep(RARE_NS / 1000 + 1000);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

KEPT void run_rare(intptr_t rounds)
{
    pthread_t holder;

    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&holder, NULL, hold_lock, (void *)rounds);
    for (intptr_t round = 0; round < rounds; round++) {
        for (int i = 1; i <= QUICK_CALLS; i++) {
            insert(i == QUICK_CALLS);
            acquire(0);
        }
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        acquire(1);
    }
    pthread_join(holder, NULL);
    printf("insert %lld\nacquire %lld\n", (long long)rehash_ns, (long long)blocked_ns);
}

int main(int argc, char **argv)
{
    intptr_t rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    int64_t copy_ns = 0;

    if (argc > 1 && strcmp(argv[1], "rare") == 0) {
        run_rare(rounds);
        return 0;
    }
    for (intptr_t round = 0; round < rounds; round++) {
        if (strcmp(argv[1], "mixed") == 0) {
            compute();
            sort();
        }
        copy_ns += copy();
        allocate();
    }
    printf("memcpy %lld\ncomparisons %llu\n", (long long)copy_ns, (unsigned long long)comparisons);
    return 0;
}
