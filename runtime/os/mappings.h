/* A list of the runtime's own mappings, so that the program's mlockall() neither locks them nor
 * counts them against RLIMIT_MEMLOCK. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* memory.c calls these for each mapping that it makes or removes. They take no lock. */
void mappings_add(void *memory, size_t bytes);
void mappings_remove(void *memory);
/* Whether the program has asked that all new mappings be locked. */
bool mappings_would_be_locked(void);

/* Call this before mlockall(), with the same flags. */
void mappings_expect_lock(int flags);
/* Locks what mlockall(MCL_CURRENT) would lock without the runtime. Returns whether it could. */
bool mappings_lock_program(int flags);
void mappings_unlock_own(void);
