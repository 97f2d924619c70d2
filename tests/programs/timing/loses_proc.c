/* Sleeps in a root directory that has no /proc. */
#include "../scenario.h"

static void sleeps(void)
{
    sleep_ns(25 * NS_PER_MS);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2 && chroot(argv[1]) == 0);
    sleeps();
    return 0;
}
