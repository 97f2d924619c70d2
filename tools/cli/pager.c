#include "cli/pager.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

struct pager pager_start(void)
{
    const char *command = g_getenv("PAGER") ? g_getenv("PAGER") : "less";
    g_auto(GStrv) words = NULL;
    struct pager pager = {0};
    int input;

    if (!isatty(STDOUT_FILENO) || !g_shell_parse_argv(command, NULL, &words, NULL))
        return pager;

    /* The shell starts even if the pager does not exist, and the output would then be lost. */
    g_autofree char *program = g_find_program_in_path(words[0]);
    if (!program)
        return pager;

    /* For less: end if one screen is enough, pass colours, cut long lines, keep the screen. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRSX", false);
    if (!g_spawn_async_with_pipes(NULL, (char *[]){"/bin/sh", "-c", (char *)command, NULL},
                                  environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pager.pid,
                                  &input, NULL, NULL, NULL))
        return pager;

    /* The pager owns the terminal until it ends, so this process must not end first. */
    signal(SIGINT, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    pager.stream = fdopen(input, "w");
    return pager;
}

void pager_finish(struct pager *pager)
{
    if (!pager->stream)
        return;
    fclose(g_steal_pointer(&pager->stream));
    waitpid(pager->pid, NULL, 0);
}
