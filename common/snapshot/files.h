/* The operations on files that a snapshot takes. They run in the traced program too, so they make
 * raw system calls and return -errno on failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Never blocks, and follows no link. */
int files_open(int folder, const char *name, int flags);
int files_create(int folder, const char *name);
void files_close(int fd);
bool files_exist(int folder, const char *name);
/* 0 for anything but a regular file. */
uint64_t files_size(int fd);
/* Returns whether the file had all the bytes. */
bool files_read(int fd, void *data, size_t bytes, uint64_t offset);
/* These two leave the disk's last free space alone. */
int files_write(int fd, const void *data, size_t bytes, uint64_t offset);
/* Copies the first `bytes` of `from` to a new file. */
int files_copy(int from, uint64_t bytes, int folder, const char *name);
/* Makes a hard link with the same name in `to`. Where there can be none, or the file has been
 * deleted since, it copies `from`, which is the file held open. */
int files_share(int folder, const char *name, int from, int to);
/* Calls `take` for each entry, until that returns something other than 0. */
int files_list(int folder, int (*take)(int folder, const char *name, void *data), void *data);
int files_make_directory(int folder, const char *name);
/* Removes a directory that has only files. */
void files_remove_directory(int folder, const char *name);
