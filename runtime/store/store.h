/* The files of this process in the trace directory.
 *
 * The process file is made at the start, while the program has one thread. After that the drain
 * threads do the writing, with descriptors that the program cannot see. */
#pragma once

#include "common/base/text.h"
#include "common/format/format.h"

enum { STORE_RUN_PATH_BYTES = 64 };

/* Makes the directory and the process file. Returns -ENOTEMPTY if the directory has other contents
 * and is not a trace. */
int store_start(void);
/* Whether store_start() has succeeded, in this process or in an ancestor that it was forked
 * from. */
bool store_has_started(void);
/* The start of the names of this process's files, and the path of its process file. Both are empty
 * in a forked child, until it has made its own file. */
const char *store_stem(void);
const char *store_process_path(void);
/* Adds the path of one of the run's files in shared memory. */
void store_add_shared_run_path(struct text *path, const char *suffix);
/* Marks the run as incomplete. Returns false if another process has done so already. */
bool store_mark_run_lost(void);
/* Such a mark goes to shared memory if the trace cannot be reached, and expires there. This copies
 * it into the trace. Only for the drain. */
void store_copy_shared_loss(void);
/* Prepares the trace so that the process can go on recording after it becomes this user. It needs
 * no descriptor, so any thread may call it. */
void store_admit_user(uint32_t uid, bool owns_process_file);

/* The rest is only for the drain. store_open() also makes a forked child's process file. */
int store_open(void);
/* Close the ring files first. */
void store_close(void);
/* The descriptor of the folder for new files. */
int store_directory(void);
/* Moves to the folder of the user that the drain is about to become. */
void store_follow_user(uint32_t uid);

/* These three save the header. The heartbeat sets its end time, to show that the process is
 * alive. */
void store_save_header(void);
void store_set_rings_in_use(uint32_t places);
void store_heartbeat(void);

/* Keeps the blocks from this time on, even beyond --keep-last: see segments.h. */
enum { STORE_HOLD_NOTHING = 0 };
void store_hold_blocks(uint64_t from_ns);
bool store_holds_nearly_all_it_may(void);

/* Appends a record whose head is `head` followed by `text`, which may be NULL. This function and
 * the next return 0 or -errno, which the caller passes to loss_stop_on_error(). */
__attribute__((warn_unused_result)) int store_append(enum dwell_record_type type, const void *head,
                                                     size_t bytes, const char *text);
/* `record` has room for a struct dwell_record, and then holds a block and its streams. Unless
 * `calls` is NULL, it has the block's calls of each origin, which are to outlast the block. */
__attribute__((warn_unused_result)) int store_append_block(void *record, size_t body_bytes,
                                                           const struct dwell_origin *origins,
                                                           const uint64_t *calls);
