/* The functions behind dwell.h: regions, marks and pausing. */
#include "dwell.h"

#include "drain/pause.h"
#include "process/mode.h"
#include "record/hooks.h"
#include "record/region_cache.h"
#include "record/slow_path.h"
#include "session/session.h"
#include "thread/thread.h"

#include <string.h>

static void begin_region(const char *name)
{
    if (mode_is_recording() || pause_is_on())
        hooks_region(region_cache_find(name ? name : ""));
}

static void end_region(void)
{
    hooks_region(0);
}

static void mark(const char *text)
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

static void switch_on_drain(void *is_paused)
{
    pause_switch(*(bool *)is_paused);
}

static void pause_request(bool is_paused)
{
    if (is_paused != pause_is_on())
        session_run_on_drain(switch_on_drain, &is_paused);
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
