/* Prints the number of each SIGINT, SIGUSR1 and SIGUSR2 that it gets, and ends after SIGUSR2. */
#include <signal.h>
#include <stdio.h>

static int next_signal(const sigset_t *signals)
{
    return sigwaitinfo(signals, NULL);
}

int main(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setlinebuf(stdout);
    puts("ready");
    for (int number = 0; number != SIGUSR2;) {
        number = next_signal(&signals);
        printf("%d\n", number);
    }
    return 0;
}
