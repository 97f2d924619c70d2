/* Whether the process of a process file is still there, and how its parent saw it end.
 *
 * A recording process holds a lock on its file. One that has no drain may have lost it, as on
 * overlayfs, so a process of this machine is also looked for by its pid. */
#pragma once

#include "common/format/format.h"

#include <glib.h>

struct liveness {
    bool is_running;
    bool may_have_rings;
    bool is_copy; /* This is not the file that the process wrote. */
    bool was_seen_to_exit, was_seen_killed;
};

/* Ask before reading the file: a process that is gone by then has written all that it will. */
struct liveness liveness_check(const char *process_file);
/* For a parent that has reaped `pid`. The runtime sees neither a signal nor a raw exit_group. */
void liveness_note_end(const char *directory, uint64_t run, uint32_t pid, int wait_status);
