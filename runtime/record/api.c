/* What dwell.h calls. */
#include "dwell.h"

#include "process/session.h"
#include "record/hooks.h"
#include "record/pause.h"
#include "record/regions.h"

#include <string.h>

static void begin_region(const char *name)
{
    if (hooks_are_recording() || pause_is_on())
        hooks_region(regions_find(name ? name : ""));
}

static void end_region(void)
{
    hooks_region(0);
}

static void mark(const char *text)
{
    size_t length = text ? MIN(strlen(text), DWELL_TEXT_BYTES_MAX) : 0;
    struct visit visit;

    if (!hooks_are_recording() || !visit_begin(&visit, 0))
        return;
    /* The pieces must not be parted by the end of a block. */
    ring_make_room(visit.ring, (uint32_t)(length / sizeof(uint64_t) + 1));
    for (size_t done = 0; done <= length; done += sizeof(uint64_t)) {
        uint64_t piece = 0;

        if (done < length)
            memcpy(&piece, text + done, MIN(length - done, sizeof piece));
        visit_put(&visit, DWELL_NOTE_TEXT, done + sizeof piece > length, piece);
    }
    visit_end(&visit, NULL);
}

static void pause_recording(void)
{
    pause_request(true);
}

static void resume_recording(void)
{
    pause_request(false);
}

EXPORT const struct dwell_runtime_calls dwell_runtime = {begin_region, end_region, mark,
                                                         pause_recording, resume_recording};
