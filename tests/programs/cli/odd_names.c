/* Gives its argument as a name to a thread, a region and a mark. ODD_SYMBOL names a function. */
#include <dwell.h>
#include <sys/prctl.h>

static volatile int sink;

#ifndef ODD_SYMBOL
#define ODD_SYMBOL "odd"
#endif

void odd(void) __asm__(ODD_SYMBOL);

void odd(void)
{
    sink++;
}

int main(int argc, char **argv)
{
    prctl(PR_SET_NAME, argv[argc - 1]);
    dwell_mark(argv[argc - 1]);
    for (int i = 0; i < 20000; i++) {
        DWELL_REGION(argv[argc - 1]);

        odd();
    }
    return 0;
}
