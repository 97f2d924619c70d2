/* Finds or makes the trace directory, and names the files in it. */
#pragma once

#include "dwell/text.h"

/* Sets the output setting, if it had no value. -ENOTEMPTY means that it is no trace. */
int directory_prepare(void);
/* Opens the part of the trace that the calling thread's user can write to. */
int directory_open(void);
/* Makes a part for another user, and returns whether there is one. Needs no descriptor. */
bool directory_admit_user(uint32_t uid);
/* The absolute path of a file in the trace, at the top or in a user's part. */
void directory_add_path(struct text *path, const uint32_t *uid, const char *name);
