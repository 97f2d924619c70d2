/* Which memory is the runtime's, so that mlockall() locks and counts only the program's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For memory.c. They take no lock. */
void mappings_add(void *memory, size_t bytes);
void mappings_remove(void *memory);
/* Whether the program has asked that all new mappings be locked. */
bool mappings_would_be_locked(void);

/* Before mlockall(), with its flags. */
void mappings_expect_lock(int flags);
/* Does as mlockall(MCL_CURRENT) would in a process without the runtime. Returns whether it could.
 */
bool mappings_lock_program(int flags);
void mappings_unlock_own(void);
