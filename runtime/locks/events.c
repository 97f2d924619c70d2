#include "locks/events.h"

#include "clock/clock.h"
#include "modules/modules.h"
#include "process/mode.h"
#include "record/append.h"

/* A lock that is a variable is named by its module's symbols. */
static void ask_for_image(const void *object)
{
    static THREAD_LOCAL const void *last_object;
    struct module *module =
        object != last_object ? modules_find((uintptr_t)object, UINT32_MAX) : NULL;

    last_object = object;
    if (module)
        atomic_store_explicit(&module->needs_image, true, memory_order_relaxed);
}

void events_put(enum dwell_lock_op op, const void *object, struct dwell_lock_site site,
                uint64_t when_ns)
{
    if (!mode_is_recording())
        return;
    if (op <= DWELL_LOCK_WAIT_CONDITION)
        ask_for_image(object);
    append_event((struct event){dwell_note_what(DWELL_NOTE_LOCK, (uintptr_t)object),
                                dwell_lock_pack(op, site.release_offset),
                                dwell_note_what(DWELL_NOTE_LOCK_SITE, site.address), when_ns},
                 clock_counter(), true);
}
