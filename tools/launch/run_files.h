/* The files in shared memory through which `record` and the processes of a run talk. */
#pragma once

#include "launch/recording.h"

/* Tells the processes of the run to stop waiting for a stalled disk, since the user wants to end.
 */
void recording_ask_for_end(uint64_t run);
/* Notes in the trace how the program ended and whether the runtime reported a loss, and removes the
 * run's files from shared memory. `pid` is 0 if the program never started. */
void recording_close_run(const struct recording *recording, uint64_t run, int pid, int wait_status);
/* Copies the rings that dead processes left in shared memory into the trace. They hold the last
 * calls, and cannot be read from another machine. */
void recording_rescue_rings(const struct recording *recording);
