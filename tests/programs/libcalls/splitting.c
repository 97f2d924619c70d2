/* Library calls that run in user mode and in the kernel, for about 100 us each, by turns. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char zeros[4 << 20];
    const double until = strtod(argv[argc - 1], NULL) * CLOCKS_PER_SEC;
    int fd = open("/dev/zero", O_RDONLY);

    while ((double)clock() < until) {
        for (int i = 0; i < 10; i++) {
            if (read(fd, zeros, sizeof zeros) < 0 || memchr(zeros, argc, sizeof zeros))
                return EXIT_FAILURE;
        }
    }
}
