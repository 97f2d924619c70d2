/* A loop that calls two inline functions, of which one does three times the work of the other. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define INLINE static inline __attribute__((always_inline))

/* Each turn waits for the one before, so all turns take equally long. */
#define STIR(value, turns)                                                                         \
    for (int turn = 0; turn < (turns); turn++) {                                                   \
        (value) = (value)*6364136223846793005U + 1;                                                \
        __asm__ volatile("" : "+r"(value));                                                        \
    }

static volatile int unit = 2000;

INLINE uint64_t heavy(uint64_t value, int turns)
{
    STIR(value, 3 * turns) /* in heavy */
    return value;
}

INLINE uint64_t light(uint64_t value, int turns)
{
    STIR(value, turns) /* in light */
    return value;
}

__attribute__((noinline)) static uint64_t work(uint64_t value)
{
    int turns = unit;

    if (turns < 0) {
        puts("cold");
        puts("colder"); /* cold */
        puts("coldest");
        puts("and");
        puts("so");
        puts("on");
    }
    for (int i = 0; i < 10; i++) {
        value = heavy(value, turns); /* calls heavy */
        value = light(value, turns); /* calls light */
        STIR(value, 2 * turns)       /* own */
    }
    return value;
}

__attribute__((noinline)) static uint64_t elsewhere(uint64_t value)
{
    return light(value, 10 * unit) + 1;
}

int main(void)
{
    uint64_t (*volatile out_of_line)(uint64_t, int) = heavy;
    uint64_t value = out_of_line(1, 1);

    while (clock() < CLOCKS_PER_SEC / 3) {
        for (int i = 0; i < 10; i++)
            value = elsewhere(work(value)); /* calls both */
    }
    return value == 0;
}
