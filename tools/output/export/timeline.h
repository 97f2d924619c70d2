/* Chooses the slices that the Perfetto and Chrome formats write. A slice is one call as a bar on a
 * timeline. */
#pragma once

#include "analysis/sequence/slices.h"
#include "output/export/export.h"

/* Perfetto 47 tracks only 255 levels, and matches deeper slices with the wrong end events. */
enum { PERFETTO_DEPTH_MAX = 250 };

/* "region", "libcall", "untimed" or "function". */
const char *timeline_category(const struct function *function);

/* Passes the job's slices, to a depth of `depth`, to `consumer`, and notes what was left out. */
void timeline_write(struct export_job *job, uint32_t depth, const struct slice_consumer *consumer,
                    void *state);
