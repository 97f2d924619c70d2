/* Saves a snapshot of the run within its trace, for --snapshot-if.
 *
 * The processes of a run take turns by a lock on its RUN.snapshots file, and count the notes in it
 * against the limit. */
#pragma once

#include "common/format/snapshot.h"

/* `note` has the call and the rule. Nothing is saved if another snapshot was taken after
 * `last_end_ns`, since that has the slow calls. Returns false once the limit is reached. It needs
 * the drain's descriptors. */
bool snapshot_writer_save(const struct dwell_snapshot *note, uint64_t last_end_ns);
