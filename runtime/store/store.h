/* The files of this process in the trace directory.
 *
 * The process file is made at the start, while the program has one thread. All else is for the
 * drain threads, which have descriptors of their own. A failure to write stops the session. */
#pragma once

#include "common/base/text.h"
#include "common/format/format.h"

enum { STORE_RUN_PATH_BYTES = 64 };

/* Makes the directory and the process file. -ENOTEMPTY means that the directory is no trace. */
int store_start(void);
/* Whether that has worked, in this process or in the one that it is a copy of. */
bool store_has_started(void);
/* Both are empty in a forked child, until it has made its own file. */
const char *store_stem(void);
const char *store_process_path(void);
/* The path of one of the run's files in shared memory. */
void store_add_shared_run_path(struct text *path, const char *suffix);
/* Marks the run as incomplete. Returns false if another process has done so already. */
bool store_mark_run_lost(void);
/* Copies such a mark from shared memory, where it expires, into the trace. For the drain. */
void store_copy_shared_loss(void);
/* The process is about to become this user, who must be able to go on recording. It needs no
 * descriptor, so any thread may call it. */
void store_admit_user(uint32_t uid, bool owns_process_file);

/* For the drain. A forked child's file is made here. */
int store_open(void);
/* Close the ring files first. */
void store_close(void);
/* Where new files go. */
int store_directory(void);
/* The drain is about to become this user. */
void store_follow_user(uint32_t uid);

/* These three save the header. The last notes that the process is still there. */
void store_save_header(void);
void store_set_rings_in_use(uint32_t places);
void store_heartbeat(void);

/* A record whose head is `head` and then `text`, which may be NULL. */
__attribute__((warn_unused_result)) int store_append(enum dwell_record_type type, const void *head,
                                                     size_t bytes, const char *text);
/* `record` has room for a struct dwell_record, and then holds a block and its streams. */
__attribute__((warn_unused_result)) int store_append_block(void *record, size_t body_bytes);
