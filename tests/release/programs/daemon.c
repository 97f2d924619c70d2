/* A service of systemd, of the type that its argument names. It serves a hundred requests at its
 * start and at each SIGHUP. At SIGUSR1 it serves a hundred more and is killed at once. The type
 * "notify" ends by itself at SIGTERM, and "oneshot" after the first hundred. */
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static volatile int served;

__attribute__((noipa)) void serve(void)
{
    served++;
}

__attribute__((noipa)) void serve_hundred(void)
{
    for (int i = 0; i < 100; i++)
        serve();
}

static int say_ready(void)
{
    static const char message[] = "READY=1";
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    strncpy(address.sun_path, getenv("NOTIFY_SOCKET") ?: "", sizeof address.sun_path - 1);
    return (int)sendto(socket(AF_UNIX, SOCK_DGRAM, 0), message, sizeof message - 1, 0,
                       (struct sockaddr *)&address, sizeof address);
}

int main(int count, char **words)
{
    const char *type = count > 1 ? words[1] : "";
    sigset_t awaited;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGHUP);
    sigaddset(&awaited, SIGUSR1);
    if (strcmp(type, "notify") == 0)
        sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    if (strcmp(type, "forking") == 0 && daemon(0, 0) < 0)
        return 1;
    serve_hundred();
    if (strcmp(type, "notify") == 0 && say_ready() < 0)
        return 1;
    for (int number;
         strcmp(type, "oneshot") != 0 && (number = sigwaitinfo(&awaited, NULL)) != SIGTERM;) {
        if (number > 0)
            serve_hundred();
        if (number == SIGUSR1)
            raise(SIGKILL);
    }
    return 0;
}
