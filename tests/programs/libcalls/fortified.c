/* With _FORTIFY_SOURCE, each of these calls goes through an inline function of the same name. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char *volatile unknown = argv[0];
    int failures = 0;

    for (int i = 0; i < 3; i++) {
        int fd = open("/dev/null", O_RDONLY);
        failures += read(fd, unknown, argc) != 0;
        failures += pread(fd, unknown, argc, 0) != 0;
        failures += fgets(unknown, argc + 1, stdin) != NULL;
        memmove(unknown, argv[0], argc);
        close(fd);
    }
    return failures;
}
