/* Runs the program as our child, and makes `dwell record` look like that program to whoever
 * started it: signals are passed on, and we end with the program's status.
 *
 * The program stays in our process group. A signal sent to the group therefore reaches it
 * directly, and must not be passed on a second time (see sentinel.h). */
#pragma once

#include "launch/recording.h"

#include <sys/types.h>

struct launch {
    pid_t pid;
    int wait_status;
    int exec_errno;       /* Why the program could not be started, or 0. */
    bool was_interrupted; /* We got SIGINT, SIGQUIT or SIGTERM from anyone but the program. */
};

/* Runs the program once, and waits for it. If `is_last`, we close all our descriptors except stderr
 * and the marker, so that a reader of the program's pipes need not wait for us to end too. */
struct launch launch_program(char **words, const struct recording *recording, uint64_t run,
                             bool is_last);
/* Returns the program's exit status, or kills this process with the signal that killed it. */
int launch_end_likewise(int wait_status);
/* After the last run all signals stay blocked, and a stalled disk could make us hang. This lets
 * SIGINT and SIGTERM end us again, still with the program's status. */
void launch_allow_interruption(int wait_status);
/* For work that can be left undone. From now on, running out of memory ends us with the program's
 * status, and not with a failure of our own or by the OOM killer. */
void launch_allow_lack_of_memory(int wait_status);
