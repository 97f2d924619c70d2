/* Finds or makes the trace directory, and names the files in it. */
#pragma once

#include "common/base/text.h"

/* Sets the output setting, if it had no value. -ENOTEMPTY means that it is no trace. */
int directory_prepare(void);
/* A user's folder is the trace itself, or the subdirectory that was made for that user. These three
 * go by the calling thread's user, and the first two give an empty `path` its name and a slash. */
void directory_add_own_folder(struct text *path);
bool directory_has_marker(struct text *path);
int directory_open(void);
/* The most that such a name can take. */
size_t directory_folder_bytes(void);
/* For a change of user: from the folder of the last one, opens the subdirectory of the next. */
int directory_open_for_user(int folder, uint32_t uid);
/* Makes a folder for another user, and returns whether there is one. Needs no descriptor. */
bool directory_admit_user(uint32_t uid);
