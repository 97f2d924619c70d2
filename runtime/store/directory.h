/* Finds or makes the trace directory, and the folder in it that a process writes to.
 *
 * That folder is the trace directory itself. If a process changes to another user, it is a
 * subdirectory that was made for that user. */
#pragma once

#include "common/base/text.h"

/* Makes the trace directory if need be, and sets the output setting if that had no value. Returns
 * -ENOTEMPTY if the directory has other contents and is not a trace. */
int directory_prepare(void);
/* Writes the folder of the calling thread's user, and a slash, to an empty `path`. */
void directory_add_own_folder(struct text *path);
/* Whether the trace's marker file exists. If the output is set, also fills in `path` as above. */
bool directory_has_marker(struct text *path);
/* Opens the folder of the calling thread's user. */
int directory_open(void);
/* The most bytes that directory_add_own_folder() can need. */
size_t directory_folder_bytes(void);
/* For a change of user: given the open folder of the old user, opens that of `uid`. */
int directory_open_for_user(int folder, uint32_t uid);
/* Makes the folder of another user, and returns whether it exists. Needs no descriptor. */
bool directory_admit_user(uint32_t uid);
