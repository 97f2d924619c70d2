/* Recognises a trace directory, and the files that belong in it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Begins the name of a file that is about to replace another, such as a compressed image. A
 * `record` that is killed just then leaves it in the trace. */
#define TEMPORARY_PREFIX ".dwell-"

/* Whether `path` is a directory that dwell made. */
bool directory_is_trace(const char *path);
bool directory_is_snapshot(const char *path);
/* When an entry was last added or removed, or 0 if there is no such directory. */
int64_t directory_modified_ns(const char *path);
/* Whether --snapshot-if gives such a name to a snapshot within a trace, whole or not. */
bool directory_names_snapshot(const char *name);

/* The full paths of a trace's own files and snapshots, sorted. Unless `foreign` is NULL, it gets
 * the path of some entry that dwell did not make, or NULL if there is none. */
GPtrArray *directory_list(const char *path, char **foreign, GError **error);
/* Creates an empty marker file. Errors are ignored. */
void directory_touch(const char *path);
