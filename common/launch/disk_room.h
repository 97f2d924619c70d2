/* Keeps a trace from filling its disk. */
#pragma once

#include <stdint.h>

/* Returns -ENOSPC if `bytes` more would take the disk's last free space, and -EFBIG if a file may
 * not grow to `file_bytes`. */
int dwell_check_room(int fd, uint64_t bytes, uint64_t file_bytes);
