/* Creates the trace directory, and moves an earlier trace out of the way.
 *
 * The ranks of an MPI or Slurm job all do this at once, perhaps on many machines, so they take
 * turns under a lock file. For each run that it will make, a rank appends a claim to the trace's
 * marker file: a line with its job and its rank. A rank that finds only the claims of other
 * ranks of its job joins their trace. A rank that finds its own claim has been started again,
 * and replaces the trace unless --append was given. */
#pragma once

#include "launch/recording.h"

/* Also numbers the runs. An error in the domain G_FILE_ERROR means that no trace can be written
 * there, so the program may run unrecorded. After any other error the program must not run. */
bool recording_claim_directory(struct recording *recording, GError **error);
/* Moves an earlier trace to PATH.old, in place of the trace that was there. Fails if `path` holds
 * anything else. */
bool claim_vacate(const char *path, GError **error);
