/* What a snapshot is taken from, and where it goes. */
#pragma once

#include "common/format/snapshot.h"

enum { DWELL_SNAPSHOT_FOLDERS_MAX = 64 };

struct dwell_snapshot_job {
    /* The trace directory, and then its folders for other users: see dwell_snapshot_open(). */
    int folders[DWELL_SNAPSHOT_FOLDERS_MAX];
    unsigned folder_count;

    /* Set by the caller. If the note has a stem, only that process's run is copied. */
    struct dwell_snapshot note;
    uint64_t boot, pid_namespace; /* The caller's. */

    /* Results. */
    uint32_t processes, running_processes;

    /* Private. */
    int to;
    uint64_t shared_bytes; /* Of the blocks files that have got a second name. */
};
