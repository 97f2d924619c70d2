/* Runs a command that may not make memory executable, like systemd's MemoryDenyWriteExecute. */
#include <sys/prctl.h>
#include <unistd.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1, EXIT_SKIP = 77 };

int main(int argc, char **argv)
{
    if (argc < 2 || prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        return EXIT_SKIP;
    return execvp(argv[1], argv + 1);
}
