/* A child that is killed in its first call. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void die(void)
{
    (void)raise(SIGKILL);
}

static void start_worker(void)
{
    if (fork() == 0)
        die();
}

int main(void)
{
    start_worker();
    return wait(NULL) < 0;
}
