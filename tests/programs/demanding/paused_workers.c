/* A server that forks a worker, which makes no call until a request comes on standard input. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void answer(void)
{
}

static void start_worker(void)
{
    if (fork() == 0) {
        puts("ready");
        (void)fflush(stdout);
        while (getchar() != EOF)
            answer();
        _exit(0);
    }
}

int main(void)
{
    start_worker();
    return wait(NULL) < 0;
}
