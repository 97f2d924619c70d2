/* Every way to start a program. The program started is this one, with the case new_image. */
#include "../scenario.h"

#include <fcntl.h>
#include <spawn.h>

enum exec_function { EXECL, EXECLP, EXECLE, EXECV, EXECVP, EXECVPE, EXECVE, FEXECVE, EXECVEAT };

static char *own_environment[] = {"GREETING=hello", NULL};

static void new_image(void)
{
    const char *greeting = getenv("GREETING");
    printf("greeting: %s, home: %d\n", greeting ? greeting : "none", getenv("HOME") != NULL);
    steps(10);
}

static void replace_image(enum exec_function function, char **environment)
{
    char *self = program_arguments[0];
    char *words[] = {self, "new_image", NULL};
    switch (function) {
    case EXECL:
        execl(self, self, words[1], NULL);
        break;
    case EXECLP:
        execlp(self, self, words[1], NULL);
        break;
    case EXECLE:
        execle(self, self, words[1], NULL, environment);
        break;
    case EXECV:
        execv(self, words);
        break;
    case EXECVP:
        execvp(self, words);
        break;
    case EXECVPE:
        execvpe(self, words, environment);
        break;
    case EXECVE:
        execve(self, words, environment);
        break;
    case FEXECVE:
        fexecve(open(self, O_RDONLY), words, environment);
        break;
    case EXECVEAT:
        execveat(AT_FDCWD, self, words, environment, 0);
        break;
    }
    give_up("exec", EXIT_BROKEN);
}

static void exec_keeps_earlier_calls(void)
{
    steps(MANY);
    replace_image(EXECV, NULL);
}

static void every_exec_function(void)
{
    clearenv();
    for (enum exec_function function = EXECL; function <= EXECVEAT; function++) {
        pid_t child = fork();
        if (child == 0)
            replace_image(function, own_environment);
        await_success(child);
    }
}

static void exec_with_null_environment(void)
{
    replace_image(EXECVE, NULL);
}

static void afterwards(void)
{
    LINGER();
}

static void failed_exec(void)
{
    for (int i = 0; i < 3; i++) {
        REQUIRE(execl("missing", "missing", NULL) == -1 && errno == ENOENT);
        steps(MANY);
    }
    afterwards();
}

static void *exec_in_thread(void *argument)
{
    replace_image(EXECV, NULL);
    return argument;
}

static void exec_from_second_thread(void)
{
    steps(100);
    run_threads(exec_in_thread, 1);
}

static void vfork_then_exec(void)
{
    for (int i = 0; i < 3; i++) {
        // NOLINTBEGIN(clang-analyzer-*fork): shells do call functions in a vfork child.
        pid_t child = vfork();
        if (child == 0)
            replace_image(EXECVE, own_environment);
        // NOLINTEND(clang-analyzer-*fork)
        await_success(child);
    }
    LINGER();
    afterwards();
}

static void spawn_with_any_environment(void)
{
    char *words[] = {program_arguments[0], "new_image", NULL};
    char **environments[] = {environ, own_environment, NULL};
    pid_t child;
    for (size_t i = 0; i < COUNT_OF(environments); i++) {
        REQUIRE(posix_spawn(&child, words[0], NULL, NULL, words, environments[i]) == 0);
        await_success(child);
        REQUIRE(posix_spawnp(&child, words[0], NULL, NULL, words, environments[i]) == 0);
        await_success(child);
    }
    REQUIRE(posix_spawn(&child, "missing", NULL, NULL, words, environ) == ENOENT);
}

static void system_and_popen(void)
{
    const char *command = "\"$PROGRAM\" new_image";
    setenv("PROGRAM", program_arguments[0], 1);
    REQUIRE(system(command) == 0);      // NOLINT(cert-env33-c)
    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c)
    for (char line[80]; fgets(line, sizeof line, output);)
        fputs(line, stdout);
    REQUIRE(pclose(output) == 0);
}

MAIN(CASE(new_image), CASE(exec_keeps_earlier_calls), CASE(every_exec_function),
     CASE(exec_with_null_environment), CASE(failed_exec), CASE(exec_from_second_thread),
     CASE(vfork_then_exec), CASE(spawn_with_any_environment), CASE(system_and_popen))
