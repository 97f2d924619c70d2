/* Starts itself anew while paused, while recording, and while paused again. */
#include <dwell.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void in_child(void)
{
}

/* Like a shell, it passes on the copy of the environment that it made at the start. */
static void start_children(char *program, char **environment)
{
    pid_t child;

    setenv("PROGRAM", program, 1);
    if (system("\"$PROGRAM\" child") != 0) // NOLINT(cert-env33-c)
        abort();
    posix_spawn(&child, program, NULL, NULL, (char *[]){program, "child", NULL}, environment);
    wait(NULL);
}

int main(int count, char **arguments)
{
    enum { VARIABLES_MAX = 1000 };
    static char *copy[VARIABLES_MAX + 1];

    if (count > 1) {
        in_child();
        return 0;
    }
    for (size_t i = 0; environ[i] && i < VARIABLES_MAX; i++)
        copy[i] = strdup(environ[i]);
    start_children(arguments[0], copy);
    dwell_resume();
    start_children(arguments[0], copy);
    dwell_pause();
    start_children(arguments[0], copy);
    return 0;
}
