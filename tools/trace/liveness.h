/* Finds out whether the process that wrote a process file still runs, and how its parent saw it
 * end.
 *
 * A recording process holds a lock on its file. A process without a drain thread can lose that
 * lock, as on overlayfs, so a process on this machine is also looked up by its pid. For a process
 * elsewhere, the heartbeat in its header is watched. */
#pragma once

#include "common/format/format.h"

#include <glib.h>

struct liveness {
    bool is_running;
    bool may_have_rings; /* In shared memory. */
    bool is_copy;        /* The file is a copy of the one that the process wrote. */
    bool was_seen_to_exit, was_seen_killed;
};

/* A pid is unique only within one boot and one pid namespace. */
struct pid_scope {
    uint64_t boot, pid_namespace;
};

struct pid_scope liveness_own_scope(void);
/* Call this before reading the file: a process that was gone by then has written all its data. */
struct liveness liveness_check(const char *process_file);
/* Records how `pid` ended, for the parent that has reaped it. The runtime inside that process sees
 * neither a fatal signal nor a raw exit_group. */
void liveness_note_end(const char *directory, uint64_t run, uint32_t pid, int wait_status);
