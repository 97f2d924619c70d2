/* Saves a snapshot of a trace, from outside its processes. */
#pragma once

#include "common/snapshot/job.h"

#include <glib.h>

/* `output` appears once it is whole, and a trace that was there moves to OUTPUT.old. `job` must be
 * zeroed, and gets the results. */
bool snapshot_save(const char *trace, const char *output, struct dwell_snapshot_job *job,
                   GError **error);
