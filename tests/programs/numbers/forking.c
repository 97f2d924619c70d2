/* Children that live long, forked by calls that end at once. The argument names the case. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LIFE_US = 300000, STEPS = 600000 };

static volatile int sink;

static void step(void)
{
    sink++;
}

/* The steps fill many blocks, so that the sleep is read apart from the fork. */
static void child_work(void)
{
    for (int i = 0; i < STEPS; i++)
        step();
    usleep(LIFE_US);
}

static void spawn(int generations) /* NOLINT(misc-no-recursion) */
{
    if (fork() != 0)
        return;
    if (generations > 1)
        spawn(generations - 1);
    child_work();
    wait(NULL);
    _exit(0);
}

static void spawn_inline(void)
{
    if (fork() == 0) {
        step();
        usleep(LIFE_US);
        step();
        _exit(0);
    }
}

static void detach(void)
{
    if (fork() != 0)
        exit(0);
}

static void daemonize(void)
{
    detach();
    setsid();
    detach();
}

static void start(const char *name)
{
    if (strcmp(name, "daemon") == 0)
        daemonize();
    else if (strcmp(name, "inline") == 0)
        spawn_inline();
    else
        spawn(strcmp(name, "nested") == 0 ? 2 : 1);
}

int main(int count, char **words)
{
    const char *name = count > 1 ? words[1] : "";

    start(name);
    if (wait(NULL) < 0)
        child_work();
    return 0;
}
