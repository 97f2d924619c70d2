/* The files of this process in the trace directory.
 *
 * The process file is made at the start, while the program has one thread, and then only its header
 * stays mapped. All else is for the drain threads, which have descriptors of their own. A failure
 * to write stops the session. */
#pragma once

#include "dwell/encoder.h"

/* Makes the directory and the process file. -ENOTEMPTY means that the directory is no trace. */
int store_start(void);
enum dwell_loss store_loss(int status);
/* In a forked child, it is the parent's until the child has made its own. NULL before the start. */
struct dwell_header *store_header(void);
void store_forget_process(void);
/* Marks the run as incomplete. Returns false if another process has done so already. */
bool store_mark_run_lost(void);
/* While there is no drain. */
void store_set_ending(enum dwell_ending ending, uint64_t end_ns);

/* For the drain. A forked child's file is made here. */
int store_open(void);
/* The rings file goes too, unless it still holds events. */
void store_close(bool rings_are_saved);
/* Where new files go. */
int store_directory(void);
/* The process is about to become this user, who must be able to go on recording. It needs no
 * descriptor, so any thread may call it. */
void store_admit_user(uint32_t uid, bool owns_process_file);
/* The drain's user has changed. */
void store_follow_user(void);

/* A record whose head is `head` and then `text`, which may be NULL. */
bool store_append(enum dwell_record_type type, const void *head, size_t bytes, const char *text);
/* `record` has room for a struct dwell_record, and then holds a block and its streams. */
bool store_append_block(void *record, size_t body_bytes);
int store_grow_rings(uint64_t offset, size_t bytes, void **mapped);
