/* The files that tell of snapshots. A snapshot is a finished trace that was copied from one that is
 * being recorded. */
#pragma once

#include "common/format/format.h"

/* In a snapshot: its struct dwell_snapshot. */
#define DWELL_SNAPSHOT_NAME "dwell-snapshot"
/* In the trace: RUN.snapshots has a struct dwell_snapshot for each that --snapshot-if has taken. */
#define DWELL_SNAPSHOTS_SUFFIX ".snapshots"
/* Those snapshots are subdirectories with this and their number for a name. DWELL_PARTIAL_SUFFIX
 * follows until they are whole. */
#define DWELL_SNAPSHOT_PREFIX "snapshot-"

/* A call that took longer than a rule of --snapshot-if allows. */
struct dwell_slow_call {
    uint64_t start_ns, end_ns;
    uint64_t duration_ns; /* Without the time of the tracer, of pauses and of other fibers. */
    uint64_t address;
    uint32_t epoch, tid;
};

struct dwell_snapshot {
    uint64_t checksum; /* Of the rest. */
    uint64_t run;
    int64_t realtime_ns; /* When the copy began. */
    /* The rest is 0 for `dwell snapshot`. */
    struct dwell_slow_call call;
    uint32_t number;
    uint32_t error;                  /* The errno for which it could not be saved, or 0. */
    uint32_t is_last;                /* It used up --max-snapshots. */
    char stem[DWELL_STEM_BYTES + 3]; /* Of the call's process. */
    char rule[144];                  /* As the user gave it, or as much as fits. */
};
static_assert(sizeof(struct dwell_snapshot) == 256, "file format");
