/* Lets an unwinder go on from a stub, where a signal or a fault has stopped a thread. */
#pragma once

#include <stdint.h>

/* Makes an .eh_frame_hdr for one address in a stub. By it, the stub's caller is the function
 * itself, at the place where it would be. It stays valid for long enough to unwind one frame. */
void *unwind_table_make(uintptr_t address, uintptr_t original, uint32_t pushed_bytes);
