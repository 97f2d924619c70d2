/* Marks, for dwell_mark() and for wrappers. */
#pragma once

/* Puts an instant on the calling thread's timeline, with up to DWELL_TEXT_BYTES_MAX bytes of
 * `text`. It does nothing unless the process is recording. */
void mark_record(const char *text);
