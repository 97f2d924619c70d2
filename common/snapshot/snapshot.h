/* Copies a trace that is being recorded into a finished one. `dwell snapshot` does so from outside,
 * and the runtime does so for --snapshot-if. The recording processes do not wait for it.
 *
 * Files that no longer change are shared by hard links where the file system allows. Errors are
 * returned as -errno. */
#pragma once

#include "common/snapshot/job.h"

/* Finds the trace's folders. The job owns the descriptor `trace` from here on. */
void dwell_snapshot_open(struct dwell_snapshot_job *job, int trace);
void dwell_snapshot_close(struct dwell_snapshot_job *job);

/* Fills the empty directory `name`, or removes it after a failure. Sets the note's time. */
int dwell_snapshot_take(struct dwell_snapshot_job *job, int folder, const char *name);

uint64_t dwell_snapshot_checksum(const struct dwell_snapshot *note);
