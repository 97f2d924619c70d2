#include "record/mark.h"

#include "process/mode.h"
#include "record/slow_path.h"
#include "thread/thread.h"

#include <string.h>

void mark_record(const char *text)
{
    size_t length = text ? MIN(strlen(text), DWELL_TEXT_BYTES_MAX) : 0;
    struct slow_path path;

    if (!mode_is_recording() || !slow_path_enter(&path, 0))
        return;
    /* Make room for the whole text first, so that the end of a block cannot split it. */
    thread_make_room(path.thread, (uint32_t)(length / sizeof(uint64_t) + 1));
    for (size_t done = 0; done <= length; done += sizeof(uint64_t)) {
        uint64_t piece = 0;

        if (done < length)
            memcpy(&piece, text + done, MIN(length - done, sizeof piece));
        slow_path_put(&path, DWELL_NOTE_TEXT, done + sizeof piece > length, piece);
    }
    slow_path_leave(&path, NULL);
}
