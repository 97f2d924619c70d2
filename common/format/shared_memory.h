/* The files of a run in shared memory. docs/format.md says when rings are kept there.
 *
 * Their names are the prefix, then a process's stem or a run's number, then a suffix. */
#pragma once

#include "common/format/format.h"

#define DWELL_SHARED_DIRECTORY "/dev/shm"
#define DWELL_SHARED_PREFIX "dwell-"
/* What a rings file from shared memory is called once it is in the trace. */
#define DWELL_RESCUED_SUFFIX "-1" DWELL_RINGS_SUFFIX
/* Empty. `record` touches it when it is asked to end the run. */
#define DWELL_ENDING_SUFFIX ".ending"

/* Whether a file in shared memory that `note_user` owns may speak for the run. Anyone can create
 * files there, so the owner must be the run's user, unless that is root: root's processes may have
 * become any user. */
static inline bool dwell_trusts_note(uint32_t run_user, uint32_t note_user)
{
    return run_user == 0 || note_user == run_user;
}

/* Takes the place of a rings file's first chunk. Its leading zero makes it read as a free chunk. */
struct dwell_rings_head {
    uint32_t zero;
    uint32_t loss; /* enum dwell_loss, repeated here in case the process file cannot be written. */
    char process_path[4088];
};
static_assert(sizeof(struct dwell_rings_head) == 4096, "file format");
