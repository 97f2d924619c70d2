/* starter STEP... PROGRAM: changes its own state, and starts the program by the last step. */
#include "../scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>

enum { OTHER_ID = 65534 };

static void *stay(void *unused)
{
    pause();
    return unused;
}

static void copy_output(const char *command)
{
    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c)

    for (int next; (next = getc(output)) != EOF;)
        putchar(next);
    REQUIRE(pclose(output) == 0);
}

static void spawn(const char *name, char **words, short flags)
{
    __typeof__(posix_spawn) *start = dlsym(RTLD_DEFAULT, name);
    posix_spawnattr_t attributes;
    int child, error, status;

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, flags);
    error = start ? start(&child, words[0], NULL, &attributes, words, environ) : ENOSYS;
    if (error == ENOSYS)
        give_up(name, EXIT_SKIP);
    REQUIRE(error || (wait(&status) > 0 && status == 0));
}

static void exec_in_vfork_child(char **words)
{
    // NOLINTBEGIN(clang-analyzer-*fork)
    pid_t child = vfork();

    if (child == 0)
        _exit(execv(words[0], words));
    // NOLINTEND(clang-analyzer-*fork)
    await_success(child);
}

static void take(const char *name, char **words)
{
    if (strcmp(name, "clearenv") == 0)
        clearenv();
    else if (strcmp(name, "unsetenv") == 0)
        unsetenv("LD_PRELOAD");
    else if (strcmp(name, "setegid") == 0)
        PRIVILEGED(setegid(OTHER_ID));
    else if (strcmp(name, "seteuid") == 0)
        PRIVILEGED(seteuid(OTHER_ID));
    else if (strcmp(name, "setuid") == 0)
        PRIVILEGED(setuid(OTHER_ID));
    else if (strcmp(name, "thread") == 0)
        start_thread(stay, NULL);
    else if (strcmp(name, "system") == 0)
        REQUIRE(system(words[0]) == 0); // NOLINT(cert-env33-c)
    else if (strcmp(name, "popen") == 0)
        copy_output(words[0]);
    else if (strcmp(name, "execv") == 0)
        execv(words[0], words);
    else if (strcmp(name, "execvp") == 0)
        execvp(words[0], words);
    else if (strcmp(name, "fexecve") == 0)
        fexecve(open(words[0], O_PATH | O_CLOEXEC), words, environ);
    else if (strcmp(name, "vfork") == 0)
        exec_in_vfork_child(words);
    else if (strcmp(name, "spawn_with_real_ids") == 0)
        spawn("posix_spawn", words, POSIX_SPAWN_RESETIDS);
    else
        spawn(name, words, 0);
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count - 1; i++)
        take(arguments[i], &arguments[count - 1]);
    return 0;
}
