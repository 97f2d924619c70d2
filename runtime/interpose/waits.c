/* Notes how a child ended, in case the child could not do so itself: see store/exit_notes.h. */
#include "interpose/next.h"
#include "os/os.h"
#include "store/exit_notes.h"
#include "store/store.h"

#include <sys/resource.h>
#include <sys/wait.h>

static pid_t note_status(pid_t child, const int *status)
{
    if (child > 0 && store_has_started() && (WIFEXITED(*status) || WIFSIGNALED(*status)))
        exit_notes_write((uint32_t)child, WIFEXITED(*status));
    return child;
}

#define WRAP_WAIT(name, parameters, ...)                                                           \
    EXPORT pid_t name parameters                                                                   \
    {                                                                                              \
        int own_status = 0;                                                                        \
                                                                                                   \
        status = status ? status : &own_status;                                                    \
        return note_status(NEXT(name)(__VA_ARGS__), status);                                       \
    }

WRAP_WAIT(wait, (int *status), status)
WRAP_WAIT(waitpid, (pid_t pid, int *status, int options), pid, status, options)
WRAP_WAIT(wait3, (int *status, int options, struct rusage *usage), status, options, usage)
WRAP_WAIT(wait4, (pid_t pid, int *status, int options, struct rusage *usage), pid, status, options,
          usage)

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
    int result = NEXT(waitid)(type, id, info, options);

    if (result == 0 && info && info->si_code >= CLD_EXITED && info->si_code <= CLD_DUMPED)
        note_status(info->si_pid, &(int){info->si_code == CLD_EXITED ? 0 : SIGKILL});
    return result;
}
