/* What a trace directory may hold. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether `path` is a directory that dwell made. */
bool directory_is_trace(const char *path);

/* The full paths of a trace's own files, sorted. `foreign`, unless NULL, gets the path of one thing
 * in it that dwell did not put there, or NULL. */
GPtrArray *directory_list(const char *path, char **foreign, GError **error);
/* Makes an empty file, whose name and time are all that it says. */
void directory_touch(const char *path);
