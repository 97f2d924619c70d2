/* Where a command's result goes: stdout, or the file of -o.
 *
 * Output for a regular file goes to an unnamed temporary file, which replaces the old file only
 * in destination_commit(). So no error or signal, not even SIGKILL, harms the old file or leaves
 * a part of the new one behind. Pipes and devices are written directly. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct destination {
    FILE *stream;

    /* Private. */
    char *path;
    bool is_unnamed;
} Destination;

/* `path` is NULL or "-" for stdout. Open it before long work, so that a bad path fails early. */
struct destination *destination_open(const char *path, GError **error);
/* Puts the file in place. Fails if any write failed. */
bool destination_commit(struct destination *destination, GError **error);
/* The same, for a file that the user did not name and may have edited. If the old file differs,
 * it is first renamed to PATH.~N~, and stderr says so. */
bool destination_commit_with_backup(struct destination *destination, GError **error);
/* Discards what was not committed. */
void destination_close(struct destination *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_close)

/* Fails if any write to `stream` failed, unless the cause is a pipe whose reader has gone. */
bool destination_flush(FILE *stream, const char *name, GError **error);
