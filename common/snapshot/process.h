/* Copies the files of one process into a snapshot. Errors are returned as -errno. */
#pragma once

#include "common/snapshot/job.h"

/* Asks the process's drain to bring its rings up to date, if it has a drain. */
int process_ask(struct dwell_snapshot_job *job, const char *stem);
/* Returns 1 if the process has yet to answer, and otherwise 0. */
int process_is_asked(struct dwell_snapshot_job *job, const char *stem);
int process_withdraw(struct dwell_snapshot_job *job, const char *stem);

int process_copy(struct dwell_snapshot_job *job, const char *stem);
/* Whether process_copy() has left the process's blocks files to the caller. They no longer change,
 * so that one pass over the directory can take those of all such processes. */
bool process_lacks_blocks(const struct dwell_snapshot_job *job, const char *stem);
