/* A function with a loop that calls two inline functions, and a wait in its own code. The tests
 * find lines by the words in their comments. */
#include <stdlib.h>
#include <time.h>

static volatile int sink;

static inline __attribute__((always_inline)) int blend(int pixel)
{
    return pixel * 3 + sink;
}

static inline __attribute__((always_inline)) int clamp(int pixel)
{
    return pixel > sink ? sink : pixel;
}

static __attribute__((noinline)) void prepare(void)
{
    sink++;
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static __attribute__((noinline)) int count_down(int n)
{
    prepare();                            /* each level */
    return n ? count_down(n - 1) + 1 : 0; /* recurses */
}

static __attribute__((noinline)) void render(void) /* begins */
{
    int pair[] = {2, 1};

    prepare(); /* before the wait */
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    prepare(); /* after the wait */
    for (int i = 0; i < 1000; i++) {
        int pixel = blend(i); /* blends */

        sink = clamp(pixel); /* clamps */
    }
    qsort(pair, 2, sizeof *pair, compare);
} /* ends */

int main(void)
{
    render();
    return count_down(5) != 5;
}
